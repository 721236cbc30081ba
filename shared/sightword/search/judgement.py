"""Final verdicts: the pixels confirm or overturn what keypoints and thumbnails suggest."""

from collections.abc import Iterable, Sequence
from functools import partial

import numpy as np

from sightword.features.geometry import STEPS
from sightword.runtime.threads import ahead, promptly
from sightword.runtime.timing import stage
from sightword.search import polygons
from sightword.search.canvas import Canvas
from sightword.search.fit import Fit
from sightword.search.gallery import Gallery
from sightword.search.ransac import TOLERANCE
from sightword.search.siblings import Contender, is_seen_whole
from sightword.search.sightings import Sighting, by_place
from sightword.search.verification import core_of, verify_either_way

SIDE = 320  # that of a stored preview, which costs next to nothing to read
FINE_SIDE = 1280  # for small print, and for a tile of a large page
MOST_IN_FINE_PRINT = 3  # pictures of one place
LEADERS = 3  # see `_compare`
SECOND_CHANCE = 1.5  # times the inliers, with which a sibling is judged anew
UNEVEN = 0.006  # inliers that stray by this share of their span are not of a flat thing
UPRIGHT = 0.015  # of its length, by which an edge may slant

# See `_is_beyond_doubt`.
MANY_INLIERS = 40
ONE_COLOUR = 0.3  # of a picture's pixels
GAP, IN_GAPS = 0.1, 0.06  # of the inliers' span, and the share of keypoints so far from them all

# See `_is_hollow`. Under a watermark about half of the cells agree, and in another case up to 0.3.
FIRM_EVIDENCE = 3.0
LEAST_AT_THE_CORE, AT_THE_CORE = 50, 0.35  # cells with detail, and the share of them that agree

BLANK_DIFFERENCE = 4  # levels, between two copies of a picture with no detail


def judge(sightings: Iterable[Sighting], gallery: Gallery) -> None:
    """Set the verdicts and the differences. Of one page in one place, only the best is verified."""
    likely = [one for one in sightings if one.is_likely]
    likely.sort(
        key=lambda one: (
            not one.is_whole_frame,
            -one.inliers * (SECOND_CHANCE if one.is_sibling else 1),
        )
    )
    with stage("compare"):
        for place in by_place(likely):
            while place and _is_hollow(place[0], gallery):
                hollow = place.pop(0)
                hollow.impression = hollow.verdict = "similar"
            pages: dict[tuple[int, int], Sighting] = {}
            for one in place:
                best = pages.setdefault((gallery.picture(one.position), one.view.page), one)
                if best is not one:
                    best.is_doubted |= one.is_sibling
                    one.verdict, one.differences = "similar", []
            # Known siblings stay so, but a few are needed to show where the design varies.
            siblings = [one for one in pages.values() if one.is_sibling]
            if len(siblings) < len(pages):
                _judge_place(
                    [one for one in pages.values() if one not in siblings[LEADERS:]], gallery
                )


def _is_hollow(sighting: Sighting, gallery: Gallery) -> bool:
    """Whether a weak match is only of a frame, a case or a layout, around other content."""
    if sighting.is_whole_frame or sighting.is_sibling or not sighting.view.is_whole:
        return False
    if sighting.verified.evidence >= FIRM_EVIDENCE:
        return False
    if (raster := gallery.raster(sighting.position, SIDE)) is None:
        return False
    canvas = Canvas(sighting, raster.zoom)
    fit = Fit(canvas.query, canvas.lay(raster, sighting.transform)).refocused()
    agreeing = fit.agreeing[canvas.mask(core_of(sighting.core)) & fit.either]
    return len(agreeing) >= LEAST_AT_THE_CORE and bool(agreeing.mean() < AT_THE_CORE)


def _judge_place(rivals: Sequence[Sighting], gallery: Gallery) -> None:
    for one in rivals:
        if not one.is_sibling:
            one.verdict, one.differences = one.impression, []
    leader = rivals[0]
    if len(rivals) == 1 and (_is_the_query(leader, gallery) or _is_beyond_doubt(leader, gallery)):
        return
    # Two photos of something that is not flat always disagree, so their pixels prove nothing.
    if not leader.look.scene.raster(0).is_cut_out:
        if leader.is_whole_frame:  # the query is stored, and its siblings would be framed alike
            rivals = [one for one in rivals if _is_framed_alike(one)]
        if not any(map(is_seen_whole, rivals)):
            rivals = [one for one in rivals if one.is_whole_frame or _is_flat(one)]
    if all(_is_the_query(one, gallery) for one in rivals):
        return
    side = SIDE
    if not rivals[0].view.is_whole:
        if len(rivals) == 1:
            return  # its original may be huge, and there is no sibling to tell it from
        side = FINE_SIDE
    contenders = _compare(rivals, gallery, side)
    unsure = [c.sighting for c in contenders if c.sighting.is_verified and c.has_fine_print]
    if side < FINE_SIDE and not all(_is_the_query(one, gallery) for one in unsure):
        read, unread = unsure[:MOST_IN_FINE_PRINT], unsure[MOST_IN_FINE_PRINT:]
        _compare(read, gallery, FINE_SIDE)
        if not read[-1].is_verified:  # those that fit even worse are no copies either
            for one in unread:
                one.verdict = "similar"


def _compare(rivals: Sequence[Sighting], gallery: Gallery, side: int) -> list[Contender]:
    unread = (one for one in rivals if not _is_the_query(one, gallery))
    rasters = {one: ahead(partial(gallery.raster, one.position, side)) for one in unread}
    canvas = Canvas(rivals[0], min(1, side / max(rivals[0].page_size)))

    def laid(sighting: Sighting) -> Contender | None:
        if sighting not in rasters:
            return Contender(sighting, canvas, canvas.query, sighting.look.scene.raster(0))
        if (raster := rasters[sighting]()) is None:
            sighting.verdict, sighting.is_unread = "similar", True  # it may as well be a sibling
            return None
        layer = canvas.lay(
            raster, _by_way_of(rivals[0], sighting), bend=not sighting.is_whole_frame
        )
        return Contender(sighting, canvas, layer, raster)

    def overturn(contender: Contender, cells: np.ndarray | None) -> None:
        if cells is not None:
            contender.sighting.verdict = "similar"
            contender.sighting.differences = canvas.outlines(cells, contender.sighting)

    contenders = [one for one in promptly(laid, rivals) if one]
    for one in contenders:
        if one.sighting.is_verified and not _is_the_query(one.sighting, gallery):
            if one.is_print or one.sighting.is_whole_frame:
                one.sighting.differences = canvas.outlines(one.fit.changed & one.core, one.sighting)
            if one.sighting.is_whole_frame and _differs(one):
                is_match = one.sighting.verified.is_match or one.share(one.fit.agreeing) > 0.5
                one.sighting.verdict = "match" if is_match else "similar"
            overturn(one, one.alone())

    # Each is held against the best, and against the next best if that turns out to be a sibling.
    waiting = sorted(contenders, key=lambda one: -np.count_nonzero(one.fit.agreeing))
    for _ in range(LEADERS):
        leader = next((one for one in waiting if one.sighting.is_verified), None)
        if leader is None:
            break
        waiting.remove(leader)
        for other in waiting:
            between = Fit(leader.layer, other.layer)
            for one, rival in ((other, leader), (leader, other)):
                if one.sighting.is_verified and not _is_the_query(one.sighting, gallery):
                    overturn(one, one.against(rival, between))
        if leader.sighting.is_verified:
            break
    return contenders


def _by_way_of(leader: Sighting, sighting: Sighting) -> np.ndarray:
    """A sighting's transform. Stored pictures may align better with each other."""
    if sighting is leader or sighting.is_whole_frame or leader.is_whole_frame:
        return sighting.transform
    link = verify_either_way(leader.verified.b, sighting.verified.b)
    if link.inliers < sighting.inliers:
        return sighting.transform
    onto, off = (polygons.placement(1, one.view.box[:2]) for one in (sighting, leader))
    transform = onto @ link.transform @ polygons.inverse(off) @ leader.transform
    errors = np.hypot(
        *(polygons.mapped(sighting.points[:, :2], transform) - sighting.points[:, 2:]).T
    )
    return (
        transform
        if np.median(errors) < TOLERANCE * max(sighting.view.box[2:])
        else sighting.transform
    )


def _is_the_query(sighting: Sighting, gallery: Gallery) -> bool:
    return sighting.impression == "duplicate" and gallery.is_the_query(sighting.position)


def _is_beyond_doubt(sighting: Sighting, gallery: Gallery) -> bool:
    """Whether a match with no rivals has no room for other content, so that no pixels need be read.

    That takes inliers all over it, and a picture that is not mostly paper.
    """
    verified = sighting.verified
    if sighting.is_whole_frame or verified.inliers < MANY_INLIERS:
        return False
    if (gallery.cell("histogram", sighting.position).max() / 255) ** 2 > ONE_COLOUR:
        return False
    inliers, spots = verified.points[:, 2:], verified.b.places[:, :2] / STEPS
    spots = spots[polygons.inside(spots, polygons.hull(inliers))]
    gaps = np.abs(spots @ (1, 1j) - (inliers @ (1, 1j))[:, None]).min(axis=0, initial=1)
    return bool((gaps > GAP * np.ptp(inliers, axis=0).max()).sum() <= IN_GAPS * len(spots))


def _is_framed_alike(sighting: Sighting) -> bool:
    """Whether it is neither turned nor tilted against the query."""
    corners = polygons.mapped(polygons.frame(sighting.page_size), sighting.back)
    (x0, y0), (x1, y1), (x2, y2), (x3, y3) = corners.tolist()
    skew = max(abs(y0 - y1), abs(y2 - y3), abs(x0 - x3), abs(x1 - x2))
    return bool(skew < UPRIGHT * max(abs(x2 - x0), abs(y2 - y0)))


def _is_flat(sighting: Sighting) -> bool:
    in_query = sighting.points[:, :2]
    errors = np.hypot(*(polygons.mapped(sighting.points[:, 2:], sighting.back) - in_query).T)
    return bool((errors < UNEVEN * np.ptp(in_query, axis=0).max()).mean() > 0.5)


def _differs(contender: Contender) -> bool:
    """Whether anything at all does, in two pictures with one frame."""
    fit = contender.fit
    if fit.changed.any():
        return True
    faint = np.abs(fit.seen.colour - fit.stored.colour).max() > BLANK_DIFFERENCE
    return bool(faint and not fit.detailed.any() and contender.sighting.impression == "duplicate")
