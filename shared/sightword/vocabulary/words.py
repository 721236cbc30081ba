"""Steps that vocabularies share: draw descriptors, cluster them, assign to the words."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from sightword.vocabulary.kmeans import nearest
from sightword.vocabulary.leader_follower import leader_follower, leader_follower_of_size
from sightword.vocabulary.pca import Pca

LEADER_DIMENSIONS = 16  # about the most in which the leader-follower paper found clusters
TREE_DIMENSIONS = 8  # past this, a kD-tree opens so many leaves that a matrix product is faster
PCA_POINTS = 20_000  # settle the leading components of 128


def draw(pictures: Sequence[np.ndarray], count: int) -> np.ndarray:
    """Up to `count` of the pictures' rows, shuffled, in the same way for the same lengths."""
    rows = np.concatenate(pictures)
    return rows[np.random.default_rng(0).permutation(len(rows))[:count]]


def leader_words(
    points: np.ndarray, words: int, bandwidth: float | None = None
) -> tuple[np.ndarray, float]:
    """Leader-follower centres, at `bandwidth` or else of size `words`, and their bandwidth.

    Points of many dimensions are clustered by their leading components, and averaged in full.
    """
    reduced = points
    if points.shape[1] > LEADER_DIMENSIONS:
        reduced = Pca.fit(points[:PCA_POINTS], LEADER_DIMENSIONS).project(points)
    if bandwidth is None:
        found = leader_follower_of_size(reduced, words)
    else:
        found = leader_follower(reduced, bandwidth)
    if reduced is points:
        return found.centres, found.bandwidth
    labels = assigner(found.centres)(reduced)
    sizes = np.bincount(labels)
    sums = np.stack([np.bincount(labels, axis) for axis in points.T], axis=1)
    return (sums[sizes > 0] / sizes[sizes > 0, None]).astype(np.float32), found.bandwidth


def assigner(centres: np.ndarray) -> Callable[[np.ndarray], np.ndarray]:
    """A function from points to their nearest centres, exactly."""
    if centres.shape[1] > TREE_DIMENSIONS:
        return partial(nearest, centres=centres)
    from scipy.spatial import KDTree

    tree = KDTree(centres, leafsize=64)
    return lambda points: tree.query(points)[1].astype(np.int32)
