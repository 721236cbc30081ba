"""Gathers evidence on the stored pages that may lie in one place of a query, as decisions ask."""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from sightword.compare import epipolar, polygons
from sightword.compare.canvas import Canvas
from sightword.compare.decide import decide
from sightword.compare.evidence import EXACT, Evidence, Pixels
from sightword.compare.maps import Maps, Side
from sightword.compare.raster import Raster
from sightword.compare.regions import regions
from sightword.compare.registration import Registration
from sightword.runtime.threads import ahead, promptly

SIDE = 320  # that of a stored preview, which costs next to nothing to read
FINE_SIDE = 1280  # of a canvas on which small print is legible
MOST_SIDE = 2560  # at which a page is read, to have that for a small part of it

ReadQuery = Callable[[float], Raster]  # with about so many pixels for each of its own


class Rival(NamedTuple):
    registration: Registration
    # Its page, with a longest side of about so many pixels; None if that is out of reach.
    read: Callable[[int], Raster | None]
    evidence: Evidence


def gather(query: ReadQuery, rivals: Sequence[Rival]) -> list[Evidence]:
    """The first rival is the best registered, and gives the place."""
    leader, evidence = rivals[0].registration, [one.evidence for one in rivals]
    page, shown = max(leader.page_size), np.ptp(leader.overlap, axis=0).max()
    in_query = polygons.zoom_at(leader.overlap.mean(axis=0), leader.back)
    finest = min(1, in_query, FINE_SIDE / shown, MOST_SIDE / page)
    for want, zoom in (("pixels", min(SIDE / page, finest)), ("finer", finest)):
        if not (unsure := [n for n, one in enumerate(evidence) if decide(one).wants == want]):
            continue
        coming = [ahead(partial(rivals[n].read, max(SIDE, round(zoom * page)))) for n in unsure]
        canvas = Canvas(leader, zoom)
        seen = Side(canvas.lay(query(zoom / in_query)))
        pages = [
            (raster, rivals[n])
            for n, read in zip(unsure, coming, strict=True)
            if (raster := read())
        ]
        if len(pages) < len(unsure):  # the one that cannot be read might show the others wrong
            break
        maps = [*promptly(partial(_compared, canvas, seen), pages)]
        measured = promptly(partial(_measured, canvas, maps, finest / zoom), maps)
        for n, one, pixels in zip(unsure, maps, measured, strict=True):
            finer = pixels if want == "finer" else None
            evidence[n] = evidence[n]._replace(pixels=evidence[n].pixels or pixels, finer=finer)
            if decide(evidence[n]).wants and not rivals[n].registration.is_whole_frame:
                canvas.refine(rivals[n].registration, one.flow)
    return evidence


def with_epipolar(query: ReadQuery, rival: Rival) -> Evidence:
    if (page := rival.read(epipolar.SIDE)) is None:
        return rival.evidence._replace(pixels=None)
    seen = query(epipolar.SIDE / max(rival.registration.query_size))
    return rival.evidence._replace(epipolar=epipolar.epipolar(seen, page))


def _compared(canvas: Canvas, seen: Side, page: tuple[Raster, Rival]) -> Maps:
    return Maps(seen, Side(canvas.lay(page[0], page[1].registration)))


def _measured(canvas: Canvas, maps: Sequence[Maps], headroom: float, one: Maps) -> Pixels:
    others = [other for other in maps if other is not one]
    agreement = one.agreement(bool(others))
    if agreement.fidelity > EXACT:
        return Pixels(agreement, tuple(regions(one, others, canvas)), headroom)
    # Views from two sides differ all over, so only the largest differences tell anything.
    return Pixels(agreement, tuple(islice(regions(one, (), canvas), 2)), headroom)
