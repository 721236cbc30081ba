"""Measures of retrieval and clustering, as plain functions over arrays.

`right` is a boolean (queries, ranks) array: whether each ranked answer is a right one, best first.
`totals` is (queries,): how many right answers the index holds for each query.
Retrieval measures come per query, so take the mean over whichever queries are of interest.

Measures of confidence take one answer for each query, its first hit, so there `confidence` and
`right` are (queries,). With `weights`, also (queries,), a query counts as that many.
"""

from collections import Counter
from collections.abc import Hashable, Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike

Label = TypeVar("Label", bound=Hashable)

RECALL_LEVELS = np.linspace(0, 1, 11)


def right_in_top(right: np.ndarray, k: int) -> np.ndarray:
    """With k = 4 and the query among the answers, the mean is UKBench's N-S score."""
    return right[:, :k].sum(axis=1)


def top_k(right: np.ndarray, k: int) -> np.ndarray:
    """Whether any of the first `k` answers is right."""
    return right_in_top(right, k) > 0


def precision_at(right: np.ndarray, k: int) -> np.ndarray:
    return right_in_top(right, k) / k


def recall_at(right: np.ndarray, totals: ArrayLike, k: int) -> np.ndarray:
    """With k = 40 and the query among the answers, the mean is MPEG-7's bullseye score."""
    return right_in_top(right, k) / np.asarray(totals)


def average_precision(right: np.ndarray, totals: ArrayLike) -> np.ndarray:
    """The mean precision at the rank of each right answer. One that is not ranked counts as 0."""
    return (_precisions(right) * right).sum(axis=1) / np.asarray(totals)


def precision_recall(right: np.ndarray, totals: ArrayLike) -> np.ndarray:
    """(queries, 11): the best precision at or beyond each of the `RECALL_LEVELS`."""
    precision = _precisions(right)
    recall = right.cumsum(axis=1) / np.reshape(totals, (-1, 1))
    best = [precision.max(axis=1, initial=0, where=recall >= at - 1e-9) for at in RECALL_LEVELS]
    return np.stack(best, axis=1)


def calibration_error(
    confidence: ArrayLike, right: ArrayLike, *, weights: ArrayLike | None = None, bins: int = 10
) -> float:
    """Expected calibration error: how far the share of right answers is from their confidence.

    The gap is taken in each of `bins` equal bins from 0 to 1, and averaged by the bins' weights.
    A bin includes its lower edge, and the last one includes 1. With no answers it is 0.
    """
    stated = np.asarray(confidence, float)
    weight = _weights(weights, len(stated))
    binned = np.minimum((stated * bins).astype(int), bins - 1)
    gaps = np.bincount(binned, weight * (np.asarray(right, bool) - stated))
    return float(np.abs(gaps).sum() / weight.sum()) if weight.any() else 0.0


def recall_at_precision(
    confidence: ArrayLike,
    right: ArrayLike,
    answerable: ArrayLike,
    precision: float = 0.98,
    *,
    weights: ArrayLike | None = None,
) -> float:
    """The share of answerable queries that are answered rightly, at the lowest threshold of
    confidence at which `precision` of the answers that pass are right. 0 if there is none.

    `answerable` is (queries,): whether the index holds a right answer. Answers of equal confidence
    pass or fail together.
    """
    levels = np.unique(-np.asarray(confidence, float), return_inverse=True)[1]
    weight = _weights(weights, len(levels))
    passed = np.bincount(levels, weight).cumsum()
    found = np.bincount(levels, weight * np.asarray(right, bool)).cumsum()
    most = found.max(initial=0, where=found >= (precision - 1e-9) * passed)
    return float(most / weight[np.asarray(answerable, bool)].sum()) if most else 0.0


def vote(nearest: Sequence[Label]) -> Label | None:
    """The commonest label among a query's nearest pictures. A tie goes to the nearer one."""
    return Counter(nearest).most_common(1)[0][0] if len(nearest) else None


def nmi(labels: ArrayLike, clusters: ArrayLike) -> float:
    """Mutual information of two partitions, over the arithmetic mean of their entropies."""
    a, b = (np.unique(np.asarray(side), return_inverse=True)[1] for side in (labels, clusters))
    apart = _entropy(a) + _entropy(b)
    together = _entropy(a * (b.max() + 1) + b)
    return max(0.0, 2 * (apart - together) / apart) if apart else 1.0


def _weights(weights: ArrayLike | None, count: int) -> np.ndarray:
    return np.ones(count) if weights is None else np.asarray(weights, float)


def _precisions(right: np.ndarray) -> np.ndarray:
    return right.cumsum(axis=1) / np.arange(1, right.shape[1] + 1)


def _entropy(codes: np.ndarray) -> float:
    shares = np.unique(codes, return_counts=True)[1] / len(codes)
    return float(-(shares * np.log(shares)).sum())
