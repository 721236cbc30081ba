"""A score whose range says what the verdict does."""

from sightword.schema import Verdict

BANDS: dict[Verdict, tuple[float, float]] = {
    "similar": (0.0, 0.5),
    "match": (0.5, 0.99),
    "duplicate": (0.99, 1.0),
}
HALF_WAY = 0.1  # the strength that scores in the middle of a band
CHANCE_INLIERS = 3
INLIERS_TO_DOUBLE = 2


def boost(inliers: float) -> float:
    """What geometry multiplies the other evidence by."""
    return 1 + max(0, inliers - CHANCE_INLIERS) / INLIERS_TO_DOUBLE


def score_of(verdict: Verdict, strength: float) -> float:
    """`strength` is 0 or more. Its root spreads the scores, as it spans several powers of ten."""
    low, high = BANDS[verdict]
    return low + (high - low) * strength**0.5 / (strength**0.5 + HALF_WAY**0.5)
