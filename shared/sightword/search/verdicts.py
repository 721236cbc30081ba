"""From what verification found to a verdict, and a score whose range says the same."""

import numpy as np

from sightword.features.perceptual_hash import same_picture
from sightword.schema import Verdict
from sightword.search.verification import Verified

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
CHANCE_INLIERS = 4
INLIERS_TO_DOUBLE = 4


def verdict_of(verified: Verified, thumbnail_a: np.ndarray, thumbnail_b: np.ndarray) -> Verdict:
    keypoints = min(len(verified.a.places), len(verified.b.places))
    plausible = keypoints < RICH or verified.inliers >= SHARE_OF_DUPLICATE * keypoints
    if plausible and same_picture(thumbnail_a, verified.a.size, thumbnail_b, verified.b.size):
        return "duplicate"
    return "match" if verified.is_match else "similar"


def boost(inliers: float) -> float:
    """What geometry multiplies the other evidence by."""
    return 1 + max(0, inliers - CHANCE_INLIERS) / INLIERS_TO_DOUBLE


def score_of(verdict: Verdict, strength: float) -> float:
    """`strength` is 0 or more. Its root spreads the scores, as it spans several powers of ten."""
    low, high = BANDS[verdict]
    return low + (high - low) * strength**0.5 / (strength**0.5 + HALF_WAY**0.5)
