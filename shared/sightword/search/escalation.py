"""The closer look, for a query that the glance leaves largely unexplained.

Cheap looks of many kinds give leads: a few keypoints that agree on where a stored view may be.
Each good lead is then followed up, by laying that part of the query flat and describing it anew.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from sightword.features.extraction import KEYPOINT_SIDE, KEYPOINTS
from sightword.features.views import Box, grid
from sightword.runtime.threads import promptly
from sightword.search import glance, polygons
from sightword.search.gallery import Gallery
from sightword.search.glance import LEAD, LEAST_KEYPOINTS
from sightword.search.judgement import is_copy, judge
from sightword.search.scene import Look
from sightword.search.sightings import Sighting
from sightword.search.verification import LEAST_INLIERS

WHOLE = (24, 32)  # candidates for the whole of the dense look: if something has matched, and if not
EACH_WINDOW = 3
EACH_VARIANT = 4  # a tilt, or the negative
EACH_VIEW = 3  # windows in which one view is tried
WHOLE_KEYPOINTS = 2000
LEAST_WINDOW = 260  # pixels of the dense look
WINDOW_OVERLAP = 0.4
UNEXPLAINED = 1 / 3  # of a window's keypoints, for it to be searched
TILTS = np.arange(3) * math.pi / 3

SURE = 100  # inliers; with so many, a match is aligned as well as it can be
FIRM = 12  # with fewer inliers, perspective is guesswork
PATIENCE = 6  # leads in a row that come to nothing; one that chance could give counts as three
MOST_FOLLOWED = 96
RIVALS = 6
PROMOTED = 3  # the most that are tried; see `_promote`
CROWD = 16  # siblings of one place, after which the right picture is not among the rest
MARGIN = 0.04  # of a view's side, around what is laid flat


def look_closer(
    first: Look, gallery: Gallery, known: Sequence[Sighting], hints: Callable[[], Sequence[int]]
) -> list[Sighting]:
    """The `known` sightings of the `first` look and more, judged. `hints` adds candidates."""
    scene, sightings = first.scene, [*known]
    dense = scene.dense()
    tasks = [*_in_windows(dense, gallery, known)]
    whole, _ = dense.within((0, 0, *dense.geometry.size[0].tolist()), WHOLE_KEYPOINTS)
    likeliest = gallery.candidates(whole)[: WHOLE[0] if _any_seen(known) else WHOLE[1]]
    tasks += [(whole, position) for position in dict.fromkeys([*likeliest, *hints()])]
    sightings += _follow(_sight(gallery, tasks), sightings, gallery)
    _promote(sightings, gallery)

    if not _any_seen(sightings) and (other := scene.on_the_other_backdrop()):
        sightings += glance.glance(other.glance(), gallery)
    for variants in (lambda: [first.negative()], lambda: promptly(scene.tilted, TILTS)):
        if not _any_seen(sightings):
            tasks = [
                (look, at) for look in variants() for at in gallery.candidates(look)[:EACH_VARIANT]
            ]
            sightings += _follow(_sight(gallery, tasks), sightings, gallery)
    glance.expand(sightings)
    judge(sightings, gallery)
    return sightings


def _promote(sightings: Sequence[Sighting], gallery: Gallery) -> None:
    """A small crop, or a copy under a watermark, keeps too few keypoints. Its pixels can tell."""
    best = {}
    for one in sorted(
        sightings,
        key=lambda one: (one.impression == "similar", not one.is_followed, -one.verified.inliers),
    ):
        best.setdefault(one.position, one)
    weak = [
        one for one in best.values() if one.impression == "similar" and one.verified.inliers > LEAD
    ]
    weak = sorted(weak, key=lambda one: -one.verified.inliers)[:PROMOTED]
    for one, verdict in zip(
        weak, promptly(lambda one: is_copy(one, gallery), weak) if weak else (), strict=True
    ):
        if verdict:
            one.impression = one.verdict = "match"


def _any_seen(sightings: Sequence[Sighting]) -> bool:
    """Whether anything has matched, if only by its design."""
    return any(one.impression != "similar" for one in sightings)


def _sight(gallery: Gallery, tasks: Sequence[tuple[Look, int]]) -> list[Sighting]:
    return [*promptly(lambda task: gallery.sight(*task), tasks)] if tasks else []


def _in_windows(
    dense: Look, gallery: Gallery, known: Sequence[Sighting]
) -> Iterator[tuple[Look, int]]:
    unexplained = ~glance.explained(dense, known)
    windows = [dense.within(box, KEYPOINTS) for box in _windows(dense.geometry.size[0].tolist())]
    windows = [
        (look, mask)
        for look, mask in windows
        if (mask & unexplained).sum() >= max(LEAST_KEYPOINTS, UNEXPLAINED * mask.sum())
    ]
    masks = [mask & unexplained for _, mask in windows]
    found = gallery.candidates_within(dense, masks, EACH_WINDOW)
    offers = [
        (prominence, look, position)
        for (look, _), candidates in zip(windows, found, strict=True)
        for position, prominence in candidates.items()
    ]
    taken: Counter[int] = Counter()
    for _, look, position in sorted(offers, key=lambda offer: -offer[0]):
        if taken.total() >= len(windows):
            return
        # Unless there is little else to try, as when two pictures are compared.
        if taken[position] < EACH_VIEW or len(offers) == len(windows):
            taken[position] += 1
            yield look, position


def _windows(size: tuple[int, int]) -> Iterator[Box]:
    side = min(min(size), 0.6 * math.sqrt(math.prod(size)))
    while True:
        yield from grid(size, round(max(side, LEAST_WINDOW)), WINDOW_OVERLAP)
        if (side := side / 2) < 0.75 * LEAST_WINDOW:
            return


def _follow(
    leads: Sequence[Sighting], known: Sequence[Sighting], gallery: Gallery
) -> list[Sighting]:
    """The leads, and what comes of them and of the known sightings that fell short."""
    for lead in leads:  # a window shows too little of a thing to judge it by
        lead.impression = lead.verdict = "similar"
    done, waiting = [], []
    for one in (*known, *leads):
        is_sure = one.impression != "similar" and one.verified.inliers >= SURE
        if one.is_whole_frame or one.verified.inliers >= LEAD:
            (done if one.is_whole_frame or one.is_followed or is_sure else waiting).append(one)
    waiting.sort(key=lambda one: -one.verified.inliers)
    found: list[Sighting] = []
    patience, effort = PATIENCE, MOST_FOLLOWED
    for lead in waiting:
        here = [one for one in done if lead.lies_in(one.place)]
        seen = [one for one in here if one.impression != "similar"]
        if (
            any(one.position == lead.position for one in here)
            or sum(one.is_sibling for one in seen) >= CROWD
        ):
            continue
        if patience <= 0 or effort <= 0:
            break
        lead.is_followed, latest = True, []
        if flat := next((one.look for one in seen if one.is_followed), None):
            latest = [gallery.sight(flat, lead.position)]
        elif look := _flattened(lead):
            latest = [gallery.sight(look, lead.position)]
            patience -= 1 if lead.verified.inliers >= LEAST_INLIERS else 3
            effort -= 1
            if latest[0].is_verified:
                patience = PATIENCE
                (rivals,) = gallery.candidates_within(
                    look, [np.ones(len(look.descriptors), bool)], RIVALS
                )
                tried = {lead.position, *(one.position for one in seen)}
                latest += _sight(gallery, [(look, at) for at in rivals if at not in tried])
        for one in latest:
            one.is_followed = True
            if one.verified.inliers < FIRM:  # the lead's own inliers may be chance, and come again
                one.impression = one.verdict = "similar"
        found += latest
        done += [lead, *(one for one in latest if one.verified.inliers >= LEAD)]
    return [*leads, *found]


def _flattened(lead: Sighting) -> Look | None:
    """The query as the lead's view would show it, at the size at which that was described."""
    scene, points, view = lead.look.scene, lead.points, lead.view
    back = lead.back
    if len(points) < FIRM:
        back = np.eye(3)
        back[:2] = np.linalg.lstsq(np.c_[points[:, 2:], np.ones(len(points))], points[:, :2])[0].T
    stretches = np.linalg.svd(back[:2, :2], compute_uv=False)
    if len(points) < FIRM and stretches[0] >= 6 * stretches[1]:
        return None
    zoom = min(KEYPOINT_SIDE / max(view.box[2:]), 2)
    zoom = min(zoom, 2.5 * polygons.zoom_at(points[:, 2:].mean(axis=0), back))
    margin = MARGIN * max(view.box[2:])
    corner = np.array(view.box[:2]) - margin
    back = back @ polygons.placement(1 / zoom, corner)
    size = (np.array(view.box[2:]) + 2 * margin) * zoom
    anchor = (points[:, 2:].mean(axis=0) - corner) * zoom
    shown = polygons.covered(size, back, np.zeros(2), scene.size, anchor)
    return scene.seen(back, shown) if np.ptp(shown, axis=0).min() >= 16 else None
