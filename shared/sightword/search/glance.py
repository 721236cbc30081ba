"""The first look: one scan with the query's usual keypoints, and verification of the likeliest."""

import math
from collections.abc import Sequence

import numpy as np

from sightword.compare import polygons
from sightword.compare.keypoints import LEAST_INLIERS
from sightword.features.perceptual_hash import same_picture
from sightword.runtime.timing import stage
from sightword.search.gallery import RICH, Gallery
from sightword.search.judgement import judge
from sightword.search.ranking import PART
from sightword.search.scene import Look
from sightword.search.sightings import LEAD, Sighting

# Verification ends after this many candidates in a row fail: once one has matched, and until then.
PATIENCE = (4, 16)
MOST_VERIFIED = 32
ENOUGH = 12  # and after this many have matched, since each has its pixels compared
MORE_TURNS = 3
SETTLED = 0.5  # of a query's keypoints, inside one match
PROBED = 4  # candidates for the remaining keypoints
LEAST_KEYPOINTS = 30  # fewer find nothing


def glance(look: Look, gallery: Gallery) -> list[Sighting]:
    """The candidates that were tried, judged."""
    candidates = gallery.candidates(look)
    sightings = verify(look, gallery, candidates[:MOST_VERIFIED])
    if len(look.descriptors) < RICH or not any(one.is_likely for one in sightings):
        sightings += copies(look, gallery, {one.position for one in sightings})
    judge(sightings, gallery, LEAST_INLIERS)
    latest = sightings
    for _ in range(MORE_TURNS):  # among many siblings, the right one may come late
        if not is_full(latest) or any(one.is_verified for one in latest):
            break
        seen = {one.position for one in sightings}
        latest = verify(look, gallery, [at for at in candidates if at not in seen])
        judge([*latest, *sightings[:2]], gallery, LEAST_INLIERS)
        sightings = sightings + latest
    return sightings


def is_full(sightings: Sequence[Sighting]) -> bool:
    """Whether `verify` stopped because it had enough, so that there may be more."""
    return sum(one.is_likely for one in sightings) >= ENOUGH


def copies(look: Look, gallery: Gallery, seen: set[int]) -> list[Sighting]:
    """Of the views with the query's thumbnail, which keypoints may have missed."""
    features = look.scene.features

    def is_alike(position: int) -> bool:
        stored = (gallery.cell(name, position) for name in ("thumbnail", "size"))
        return same_picture(features["thumbnail"], features["size"], *stored)

    unseen = [position for position in gallery.lookalikes(look.scene) if position not in seen]
    return verify(look, gallery, [*filter(is_alike, unseen)])


def verify(look: Look, gallery: Gallery, positions: Sequence[int]) -> list[Sighting]:
    """In order, until too many in a row have failed, or enough have matched."""
    sightings: list[Sighting] = []
    patience = PATIENCE[1]
    with stage("verify"):  # a few at a time, to share among the cores
        while patience > 0 and (turn := positions[len(sightings) :][: 4 if patience > 2 else 2]):
            for sighting in gallery.sight_all([(look, position) for position in turn]):
                sightings.append(sighting)
                patience = PATIENCE[0] if sighting.is_likely else patience - 1
            if is_full(sightings):
                break
    return sightings


def explained(look: Look, sightings: Sequence[Sighting]) -> np.ndarray:
    """Which of a look's keypoints lie inside something that has been found."""
    found = np.zeros(len(look.descriptors), bool)
    if len(found):
        spots = polygons.mapped(look.spots, look.placement)
        for sighting in sightings:
            if sighting.is_verified and not sighting.is_whole_frame and not found.all():
                found |= polygons.inside(spots, sighting.outlines[0])
    return found


def _is_a_part(sighting: Sighting) -> bool:
    """Whether all of the stored picture would lie in a small part of the query."""
    corners = polygons.mapped(polygons.frame(sighting.page_size), sighting.affine())
    return polygons.area(corners) < PART * math.prod(sighting.query_size)


def is_settled(look: Look, sightings: Sequence[Sighting], gallery: Gallery) -> bool:
    """Whether one match accounts for most of the query's detail, and the rest hints at nothing."""
    if any(one.is_verified and one.is_whole_frame for one in sightings):
        # A stored photo of a table is itself, and may show other stored things too.
        return not any(one.inliers >= LEAD - 1 and _is_a_part(one) for one in sightings)
    each = [explained(look, [one]) for one in sightings if one.is_verified]
    if not any(some.any() and some.mean() >= SETTLED for some in each):
        return False
    found = np.any(each, axis=0)
    if len((rest := look.only(~found)).descriptors) < LEAST_KEYPOINTS:
        return True
    seen = {gallery.picture(one.position) for one in sightings if one.is_verified}
    (likeliest,) = gallery.shortlists(look, [~found], PROBED)
    others = [(rest, at) for at in likeliest if gallery.picture(at) not in seen]
    return all(one.inliers < LEAD for one in gallery.sight_all(others))
