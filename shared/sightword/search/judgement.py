"""Chooses the sightings that are worth judging, and hands them to the judge a place at a time."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from sightword.compare import polygons
from sightword.compare.decide import Decision, decide
from sightword.compare.evidence import Context, Evidence
from sightword.compare.judge import SIDE, Rival, gather, with_epipolar
from sightword.compare.registration import FIRM
from sightword.runtime.timing import stage
from sightword.search.gallery import Gallery
from sightword.search.sightings import Sighting, by_place

UNLIKELY = 3  # pictures that are judged although their keypoints fall short, the strongest first
LEAST_AREA = 64  # pixels of the query; a homography that chance gave may leave none


def judge(sightings: Sequence[Sighting], gallery: Gallery, least_inliers: int) -> None:
    """Set the decisions. Of one page in one place, only the best registration is judged."""
    best: list[Sighting] = []
    for one in sorted(sightings, key=lambda s: (s.is_whole_frame, s.is_likely, s.inliers))[::-1]:
        one.decision, one.evidence = Decision(), None
        is_worth_it = one.is_likely or one.inliers >= least_inliers
        if is_worth_it and not any(_is_again(one, other, gallery) for other in best):
            best.append(one)
    standings = gallery.standings(sightings)
    unlikely = [one for one in best if not one.is_likely]
    unlikely.sort(key=lambda one: -standings.strengths[one.position])
    chosen = [one for one in best if one not in unlikely[UNLIKELY:]]
    with stage("compare"):
        for one in chosen:
            _refine(one, gallery)
        for place in by_place(one for one in chosen if _is_sound(one)):
            contexts = [standings.context(one.position) for one in place]
            if (key := tuple(place)) not in gallery.judged:
                rivals = [*map(partial(_rival, gallery), place, contexts)]
                gallery.judged[key] = gather(place[0].look.scene.raster, rivals)
            for one, context, evidence in zip(place, contexts, gallery.judged[key], strict=True):
                one.evidence = evidence._replace(context=context)
                one.decision = decide(one.evidence)


def judge_in_depth(sightings: Sequence[Sighting], gallery: Gallery) -> None:
    """If nothing matches, seek the epipolar geometry of the likeliest. That takes its original."""
    best = max(sightings, key=lambda one: one.decision.confidence, default=None)
    if best and best.evidence and best.decision.is_doubtful:
        with stage("compare"):
            rival = Rival(best, partial(gallery.raster, best.position), best.evidence)
            best.evidence = with_epipolar(best.look.scene.raster, rival)
        best.decision = decide(best.evidence)
        if best.is_verified and best.evidence.epipolar and best.evidence.epipolar.outlines:
            in_query, on_page = map(np.array, best.evidence.epipolar.outlines)
            best.outlines = in_query, on_page


def _is_again(one: Sighting, better: Sighting, gallery: Gallery) -> bool:
    pages = {(gallery.picture(s.position), s.view.page) for s in (one, better)}
    return len(pages) == 1 and (not one.is_likely or one.lies_in(better.place))


def _is_sound(one: Sighting) -> bool:
    return one.is_whole_frame or min(map(polygons.area, (one.place, one.overlap))) > LEAST_AREA


def _refine(one: Sighting, gallery: Gallery) -> None:
    is_rough = one.inliers < FIRM and not one.is_whole_frame and one.refined is None
    if is_rough and one.may_be_a_crop and (page := gallery.raster(one.position, SIDE)):
        one.refine(one.look.scene.raster(0), page)


def _rival(gallery: Gallery, one: Sighting, context: Context) -> Rival:
    evidence = Evidence(
        context,
        one.keypoint_evidence(),
        is_same_file=one.is_whole_frame and gallery.is_the_query(one.position),
        is_altered=one.look.scene.is_altered,
    )
    return Rival(one, partial(gallery.raster, one.position), evidence)
