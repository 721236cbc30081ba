"""Following up leads: a few keypoints that agree on where in the query a stored view may be.

That part of the query is laid flat as the view would show it, and described anew. This undoes any
tilt and change of scale, so a true lead gains many inliers, and one that chance gave gains none.
"""

from collections.abc import Sequence

import numpy as np

from sightword.compare import polygons
from sightword.compare.keypoints import LEAST_INLIERS
from sightword.compare.registration import FIRM
from sightword.features.extraction import KEYPOINT_SIDE, MOST_ENLARGEMENT
from sightword.search.gallery import Gallery
from sightword.search.scene import Look
from sightword.search.sightings import LEAD, Sighting

SURE = 100  # with so many, a match is aligned as well as it can be
WEAK_COST = 3  # of patience, for a lead that chance could have given
MOST_FLATTENED = 96  # which bounds the time of a query that shows very many things
RIVALS = 6  # candidates sought for each place in which something is found
CROWD = 16  # siblings of one place, after which the right picture is not among the rest

MARGIN = 0.04  # of a view's side, around what is laid flat
MOST_STRETCH = 6  # along one axis against the other; no real view is so steep
MOST_QUERY_ENLARGEMENT = 2.5
LEAST_SIDE = 16  # pixels


def follow(
    leads: Sequence[Sighting], known: Sequence[Sighting], gallery: Gallery, patience: int
) -> list[Sighting]:
    """The leads, and what comes of them and of the `known` sightings, the strongest first.

    It ends once `patience` leads in a row have come to nothing.
    """
    for lead in leads:  # a window shows too little of a thing to judge it by
        lead.is_likely = False
    done: list[Sighting] = []
    waiting: list[Sighting] = []
    for one in (*known, *leads):
        if one.is_whole_frame or one.inliers >= LEAD:
            is_sure = one.is_whole_frame or (one.is_likely and one.inliers >= SURE)
            (done if is_sure or one.is_followed else waiting).append(one)

    found, left, effort = [*leads], patience, MOST_FLATTENED
    for lead in sorted(waiting, key=lambda one: -one.inliers):
        if left <= 0 or effort <= 0:
            break
        here = [one for one in done if lead.lies_in(one.place)]
        if any(one.position == lead.position for one in here):
            continue
        if sum(one.is_sibling for one in here) >= CROWD:
            continue
        lead.is_followed, latest = True, []
        if flat := next((one.look for one in here if one.is_likely and one.is_followed), None):
            latest = _sight(flat, [lead.position], gallery)
        elif flat := _flattened(lead):
            latest = _sight(flat, [lead.position], gallery)
            left -= 1 if lead.inliers >= LEAST_INLIERS else WEAK_COST
            effort -= 1
            if latest[0].is_likely:
                left, tried = patience, {lead.position, *(o.position for o in here if o.is_likely)}
                rivals = gallery.shortlist(flat, RIVALS)
                latest += _sight(flat, [at for at in rivals if at not in tried], gallery)
        found += latest
        done += [lead, *(one for one in latest if one.inliers >= LEAD)]
    return found


def _sight(flat: Look, positions: Sequence[int], gallery: Gallery) -> list[Sighting]:
    sightings = gallery.sight_all([(flat, position) for position in positions])
    for one in sightings:
        one.is_followed = True
        if one.inliers < FIRM:  # the lead's own inliers come again, even if they were chance
            one.is_likely = False
    return sightings


def _flattened(lead: Sighting) -> Look | None:
    """The query as the lead's view would show it, at the size at which that was described."""
    scene, points, view = lead.look.scene, lead.points, lead.view
    back = lead.back
    if len(points) < FIRM:
        back = lead.affine()
        longer, shorter = np.linalg.svd(back[:2, :2], compute_uv=False)
        if longer >= MOST_STRETCH * shorter:
            return None
    zoom = min(KEYPOINT_SIDE / max(view.box[2:]), MOST_ENLARGEMENT)
    zoom = min(zoom, MOST_QUERY_ENLARGEMENT * polygons.zoom_at(points[:, 2:].mean(axis=0), back))
    if not zoom * min(view.box[2:]) >= LEAST_SIDE:
        return None
    margin = MARGIN * max(view.box[2:])
    corner = np.array(view.box[:2]) - margin
    back = back @ polygons.placement(1 / zoom, corner)
    size = (np.array(view.box[2:]) + 2 * margin) * zoom
    anchor = (points[:, 2:].mean(axis=0) - corner) * zoom
    shown = polygons.covered(size, back, np.zeros(2), scene.size, anchor)
    return scene.seen(back, shown) if np.ptp(shown, axis=0).min() >= LEAST_SIDE else None
