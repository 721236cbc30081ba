"""Lloyd's k-means, flat and hierarchical, on float32 points of shape (n, dimensions)."""

import numpy as np

from sightword.runtime.kernels import kernel
from sightword.runtime.threads import promptly

# Distances are computed for this many point-centre pairs at a time, to stay in the cache.
PAIRS_AT_ONCE = 2**18


def nearest(points: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """The index of each point's nearest centre, exactly."""
    points, centres = np.asarray(points, np.float32), np.asarray(centres, np.float32)
    half_norms = np.einsum("ij,ij->i", centres, centres) / 2
    labels = np.empty(len(points), np.int32)
    step = max(256, PAIRS_AT_ONCE // len(centres))
    for start in range(0, len(points), step):
        closeness = points[start : start + step] @ centres.T
        closeness -= half_norms
        labels[start : start + step] = closeness.argmax(axis=1)
    return labels


def kmeans(
    points: np.ndarray, k: int, iterations: int = 20, restarts: int = 1, seed: int = 0
) -> np.ndarray:
    """At most `k` centres: those of the restart with the least squared error."""
    points = np.ascontiguousarray(points, np.float32)
    random = np.random.default_rng(seed)
    runs = [_lloyd(points, min(k, len(points)), iterations, random) for _ in range(restarts)]
    return min(runs, key=lambda run: run[1])[0]


def hierarchical_kmeans(
    points: np.ndarray, words: int, levels: int = 2, iterations: int = 8, seed: int = 0
) -> np.ndarray:
    """The leaves of a k-means tree (Nistér and Stewénius, 2006): `words` of them, points allowing.

    Each branch gets leaves in proportion to its points, so that words are about equally common.
    """
    words = min(words, len(points))
    branches = round(words ** (1 / levels))
    if levels == 1 or branches < 2:
        return kmeans(points, words, iterations, seed=seed)
    # A hundred points place a branch well enough.
    thinned = points[:: max(1, len(points) // (100 * branches))]
    labels = nearest(points, kmeans(thinned, branches, iterations, seed=seed))
    ends = np.cumsum(np.bincount(labels))
    shares = np.diff(ends * words // len(points), prepend=0)
    members = np.split(np.argsort(labels, kind="stable"), ends[:-1])

    def leaves(branch: int) -> np.ndarray:
        rows, share = members[branch], int(shares[branch])
        return hierarchical_kmeans(points[rows], share, levels - 1, iterations, seed)

    return np.concatenate([*promptly(leaves, np.flatnonzero(shares).tolist())])


def _lloyd(
    points: np.ndarray, k: int, iterations: int, random: np.random.Generator
) -> tuple[np.ndarray, float]:
    centres = points[random.choice(len(points), k, replace=False)]
    previous, errors = None, np.zeros(1)
    for _ in range(iterations):
        labels = nearest(points, centres)
        if previous is not None and np.array_equal(labels, previous):
            break
        centres, counts, errors = _means(points, labels, k)
        if len(empty := np.flatnonzero(counts == 0)):  # they go where the fit is worst
            centres[empty] = points[np.argpartition(errors, -len(empty))[-len(empty) :]]
        previous = labels
    return centres, float(errors.sum())


@kernel
def _means(
    points: np.ndarray, labels: np.ndarray, k: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each cluster's mean and size, and each point's squared distance from its mean."""
    n, dimensions = points.shape
    means = np.zeros((k, dimensions), np.float32)
    counts = np.zeros(k, np.int64)
    for i in range(n):
        label = labels[i]
        counts[label] += 1
        share = np.float32(1 / counts[label])
        for d in range(dimensions):
            means[label, d] += share * (points[i, d] - means[label, d])
    errors = np.empty(n, np.float32)
    for i in range(n):
        label, error = labels[i], np.float32(0)
        for d in range(dimensions):
            error += (points[i, d] - means[label, d]) ** 2
        errors[i] = error
    return means, counts, errors
