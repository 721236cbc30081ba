"""From what verification found to a verdict, and a score whose range says the same."""

from collections.abc import Callable

import numpy as np

from sightword.features.perceptual_hash import same_picture
from sightword.schema import Verdict
from sightword.search.sightings import Sighting

# Pages of text, or forms, can have equal thumbnails. Where both pictures are rich in keypoints,
# a duplicate must have a good share of them in common too.
RICH = 200
SHARE_OF_DUPLICATE = 0.15

BANDS: dict[Verdict, tuple[float, float]] = {
    "similar": (0.0, 0.5),
    "match": (0.5, 0.99),
    "duplicate": (0.99, 1.0),
}
HALF_WAY = 0.1  # the strength that scores in the middle of a band
CHANCE_INLIERS = 3
INLIERS_TO_DOUBLE = 2


def first_impression(
    sighting: Sighting, thumbnail: np.ndarray, is_the_query: Callable[[], bool]
) -> None:
    """Give a verdict by keypoints and thumbnails, which the pixels may yet overturn."""
    verified, scene = sighting.verified, sighting.look.scene
    keypoints = min(len(verified.a.places), len(verified.b.places))
    if (
        sighting.look.is_glance
        and sighting.view.is_whole
        and same_picture(scene.features["thumbnail"], verified.a.size, thumbnail, verified.b.size)
        # In a repeating pattern, not even a picture's own keypoints pair up.
        and (
            keypoints < RICH or verified.inliers >= SHARE_OF_DUPLICATE * keypoints or is_the_query()
        )
    ):
        sighting.is_whole_frame = True
        sighting.impression = "match" if scene.is_altered else "duplicate"
    elif verified.is_match:
        sighting.impression = "match"
    sighting.verdict = sighting.impression


def boost(inliers: float) -> float:
    """What geometry multiplies the other evidence by."""
    return 1 + max(0, inliers - CHANCE_INLIERS) / INLIERS_TO_DOUBLE


def score_of(verdict: Verdict, strength: float) -> float:
    """`strength` is 0 or more. Its root spreads the scores, as it spans several powers of ten."""
    low, high = BANDS[verdict]
    return low + (high - low) * strength**0.5 / (strength**0.5 + HALF_WAY**0.5)
