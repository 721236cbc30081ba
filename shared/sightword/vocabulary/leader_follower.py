"""Hierarchical leader-follower clustering.

Dahl and Aanæs, "Effective image database search via dimensionality reduction", 2008. Each point,
seen once, follows the nearest centre within the bandwidth or leads a new cluster. Each level
splits the clusters of the level above with a smaller bandwidth. At the end, centres closer than
the bandwidth merge, and small clusters join their nearest neighbour.

It needs few dimensions: in many, a running mean is closer to every point than the points are to
each other, and one cluster swallows the rest.
"""

from typing import NamedTuple

import numpy as np

from sightword.runtime.kernels import kernel
from sightword.vocabulary.kmeans import nearest

LEVELS = 3  # so that no point is compared with every centre
SMALLEST = 3  # points in a cluster; fewer describe an accident, not a pattern
TRIALS = 12  # of the search for a bandwidth, which usually ends after two to four
# The search accepts a count within this factor of the words, and keeps the largest clusters. Short
# counts must do too: in 15 dimensions, 400,000 points make no more than about 10,000 real clusters.
TOLERANCE = 1.1
PRECISION = 1.02  # bandwidths closer than this differ in their counts by chance alone
MOST_COMPARED = 2**15  # largest clusters checked for closeness, a step that is quadratic


class Clusters(NamedTuple):
    centres: np.ndarray  # float32 (k, d), the largest cluster first
    sizes: np.ndarray
    bandwidth: float


def leader_follower(
    points: np.ndarray, bandwidth: float, *, levels: int = LEVELS, smallest: int = SMALLEST
) -> Clusters:
    """Cluster (n, d) points, taken in order, into as many clusters as the bandwidth gives.

    Clusters of fewer than `smallest` points merge away, unless they hold most of the points.
    """
    found = _descend(np.ascontiguousarray(points, np.float32), bandwidth, levels, smallest)
    if _shattered(found, smallest):
        return found
    return _keep_largest(found, int(np.sum(found.sizes >= smallest)))


def leader_follower_of_size(points: np.ndarray, words: int, *, levels: int = LEVELS) -> Clusters:
    """Find the bandwidth that gives `words` clusters; fewer only if the points repeat."""
    points = np.ascontiguousarray(points, np.float32)
    smallest = int(np.clip(len(points) // (8 * words), 1, SMALLEST))
    aim = words * (1 + TOLERANCE) / 2
    # The count grows as a power of 1 / bandwidth. Guess the power, then learn it from the trials.
    power = min(points.shape[1], 8.0)
    bandwidth = max(_spread(points), 1e-6) * aim ** (-1 / power)
    narrow, wide = 0.0, np.inf
    before = None
    best, best_miss = None, np.inf
    for _ in range(TRIALS):
        found = _descend(points, bandwidth, levels, smallest)
        count = int(np.sum(found.sizes >= smallest))
        if words / TOLERANCE <= count <= words * TOLERANCE and len(found.sizes) >= words:
            return _keep_largest(found, words)
        if len(found.sizes) >= words and abs(count - words) < best_miss:
            best, best_miss = found, abs(count - words)
        if count > words or _shattered(found, smallest):
            narrow = bandwidth
        else:
            wide = bandwidth
        if wide < narrow * PRECISION:
            break
        here = np.log([bandwidth, max(count, 1)])
        if before is not None and (change := here - before).prod() < 0:
            power = max(1.0, -change[1] / change[0])
        before = here
        bandwidth *= (max(count, 1) / aim) ** (1 / power)
        if not narrow < bandwidth < wide:
            bandwidth = (narrow + min(wide, 1.5 * narrow)) / 2 if narrow else wide / 2
    if best is None:  # nearly every distinct point must be a word
        best = _descend(points, 0.0, levels, smallest)
    return _keep_largest(best, words)


def _shattered(found: Clusters, smallest: int) -> bool:
    """Whether most points lie in small clusters, so that a narrower bandwidth finds no more."""
    return bool(found.sizes[found.sizes < smallest].sum() > found.sizes.sum() / 2)


def _spread(points: np.ndarray) -> float:
    """The root mean square distance from the mean."""
    return float(np.sqrt(points[:: 1 + len(points) // 10_000].var(axis=0).sum()))


def _descend(points: np.ndarray, bandwidth: float, levels: int, smallest: int) -> Clusters:
    """Split level by level, then merge close clusters. Small ones are left for the caller."""
    order, starts = np.arange(len(points)), np.array([0, len(points)])
    for level in np.linspace(max(_spread(points), bandwidth), bandwidth, levels + 1)[1:]:
        centres, sizes = _split(points, order, starts, level)
        starts = np.concatenate([[0], np.cumsum(sizes)])
    centres, sizes = _largest_first(centres, sizes)
    large = min(np.count_nonzero(sizes >= smallest), MOST_COMPARED)
    merged, merged_sizes, _ = follow(centres[:large], sizes[:large], bandwidth)
    centres = np.concatenate([merged, centres[large:]])
    sizes = np.concatenate([merged_sizes, sizes[large:]])
    return Clusters(*_largest_first(centres, sizes), float(bandwidth))


def _largest_first(centres: np.ndarray, sizes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    order = np.argsort(-sizes, kind="stable")
    return centres[order], sizes[order]


def _keep_largest(found: Clusters, count: int) -> Clusters:
    """Merge each of the other clusters into the nearest of the `count` largest."""
    centres, sizes, bandwidth = found
    if len(sizes) <= count:
        return found
    repos = np.concatenate([np.arange(count), nearest(centres[count:], centres[:count])])
    sums = np.zeros((count, centres.shape[1]))
    np.add.at(sums, repos, centres * sizes[:, None])
    totals = np.bincount(repos, sizes).astype(np.int64)
    return Clusters(*_largest_first((sums / totals[:, None]).astype(np.float32), totals), bandwidth)


@kernel
def _split(
    points: np.ndarray, order: np.ndarray, starts: np.ndarray, bandwidth: float
) -> tuple[np.ndarray, np.ndarray]:
    """Cluster each run of `order` by itself, and rearrange it so that the new clusters are runs."""
    centres = np.empty_like(points)
    sizes = np.empty(len(points), np.int64)
    count = 0
    for parent in range(len(starts) - 1):
        members = order[starts[parent] : starts[parent + 1]].copy()
        means, counts, labels = follow(points[members], np.ones(len(members), np.int64), bandwidth)
        places = starts[parent] + np.cumsum(counts) - counts
        for i in range(len(members)):
            order[places[labels[i]]] = members[i]
            places[labels[i]] += 1
        for child in range(len(counts)):
            sizes[count] = counts[child]
            for axis in range(points.shape[1]):
                centres[count, axis] = means[child, axis]
            count += 1
    return centres[:count], sizes[:count]


@kernel
def follow(
    points: np.ndarray, weights: np.ndarray, bandwidth: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """One flat pass over weighted points: the centres, their weights, and each point's label."""
    total, dimensions = points.shape
    centres = np.empty((dimensions, total), np.float32)  # by axis, so that distances vectorise
    sizes = np.zeros(total, np.int64)
    labels = np.empty(total, np.int64)
    distances = np.empty(total, np.float32)
    count = 0
    for i in range(total):
        for k in range(count):
            distances[k] = 0
        for axis in range(dimensions):
            value = points[i, axis]
            for k in range(count):
                gap = centres[axis, k] - value
                distances[k] += gap * gap
        leader, least = count, np.float32(bandwidth * bandwidth)
        for k in range(count):
            if distances[k] <= least:
                leader, least = k, distances[k]
        if leader == count:
            count += 1
            for axis in range(dimensions):
                centres[axis, leader] = 0
        labels[i] = leader
        sizes[leader] += weights[i]
        share = np.float32(weights[i] / sizes[leader])
        for axis in range(dimensions):
            centres[axis, leader] += share * (points[i, axis] - centres[axis, leader])
    return np.ascontiguousarray(centres[:, :count].T), sizes[:count], labels
