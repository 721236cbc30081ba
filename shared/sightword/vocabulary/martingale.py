"""The DBSCAN-Martingale: how many dense patterns the descriptors of one picture hold.

Gialampoukidis, Vrochidis and Kompatsiaris, "Incremental estimation of visual vocabulary size for
image retrieval", 2016. A realisation runs DBSCAN at a few random radii, smallest first, and keeps
the clusters that bring at least `min_points` points which no kept cluster holds.
"""

import numpy as np

from sightword.runtime.kernels import kernel
from sightword.vocabulary.dbscan import (
    NOISE,
    Neighbours,
    Ordering,
    label,
    neighbours_of,
    ordering_of,
)

# The authors' settings.
LEVELS = 5
REALISATIONS = 100
MIN_POINTS = range(5, 31)
# The largest radius, for descriptors of length 512. It holds the same share of a picture's pairs
# in RootSIFT as in SIFT, about one in 2,000; rescale it for any other descriptor.
REACH = 200.0


def draw_radii(reach: float = REACH, realisations: int = REALISATIONS, seed: int = 0) -> np.ndarray:
    """The density levels of each realisation, (realisations, LEVELS), rising along each row."""
    return np.sort(np.random.default_rng(seed).uniform(0, reach, (realisations, LEVELS)))


def realise(points: np.ndarray, radii: np.ndarray, min_points: range = MIN_POINTS) -> np.ndarray:
    """The number of clusters among (n, d) points, as (len(min_points), realisations)."""
    neighbours = neighbours_of(points, radii.max(), min_points[0], min_points[-1])
    return _count(neighbours, radii, np.array(min_points))


def clusters(points: np.ndarray, radii: np.ndarray, min_points: int) -> np.ndarray:
    """One realisation, over rising `radii`: each point's cluster, from 0, or `NOISE`."""
    neighbours = neighbours_of(points, radii.max(), min_points, min_points)
    found = np.empty(len(neighbours.points), np.int64)
    _realise(neighbours, ordering_of(neighbours, min_points), radii, min_points, found)
    labels = np.full(len(points), NOISE)
    labels[neighbours.points] = found
    return labels


def distribution(counts: np.ndarray) -> np.ndarray:
    """The share of realisations that found 0, 1, 2... clusters."""
    return np.bincount(counts) / len(counts)


def stable_count(points: np.ndarray, radii: np.ndarray) -> int:
    """The majority vote that holds for the most values of `min_points`.

    Every picture votes for zero once `min_points` is large enough, so zero counts only where
    nothing else was found.
    """
    counts = realise(points, radii)
    votes = np.array([distribution(row).argmax() for row in counts[counts.any(axis=1)]], int)
    return int(np.bincount(votes[votes > 0], minlength=1).argmax())


@kernel
def _count(neighbours: Neighbours, radii: np.ndarray, min_points: np.ndarray) -> np.ndarray:
    counts = np.zeros((len(min_points), len(radii)), np.int64)
    found = np.empty(len(neighbours.points), np.int64)
    for row in range(len(min_points)):
        ordering = ordering_of(neighbours, min_points[row])
        if len(ordering.walk) == 0:
            break
        for trial in range(len(radii)):
            counts[row, trial] = _realise(
                neighbours, ordering, radii[trial], min_points[row], found
            )
    return counts


@kernel
def _realise(
    neighbours: Neighbours,
    ordering: Ordering,
    radii: np.ndarray,
    min_points: int,
    found: np.ndarray,
) -> int:
    found[:] = NOISE
    labels, newcomers, numbers = np.empty_like(found), np.empty_like(found), np.empty_like(found)
    first_core = np.inf
    for point in ordering.walk:
        first_core = min(first_core, ordering.core[point])
    count = 0
    for radius in radii:
        if radius * radius < first_core:
            continue
        label(neighbours, ordering, radius, labels)
        newcomers[:] = 0
        for point in range(len(found)):
            if labels[point] != NOISE and found[point] == NOISE:
                newcomers[labels[point]] += 1
        for cluster in range(len(found)):
            numbers[cluster] = count if newcomers[cluster] >= min_points else NOISE
            count += newcomers[cluster] >= min_points
        for point in range(len(found)):
            if labels[point] != NOISE and found[point] == NOISE:
                found[point] = numbers[labels[point]]
    return count
