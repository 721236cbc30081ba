"""Finding the nearest words quickly, through one level of branches above them."""

from typing import NamedTuple, Self

import numpy as np

from sightword.runtime.kernels import kernel, read_only
from sightword.vocabulary.kmeans import kmeans, nearest


class Tree(NamedTuple):
    """The words of branch `b` are `centres[starts[b]:starts[b + 1]]`."""

    branches: np.ndarray
    centres: np.ndarray
    starts: np.ndarray

    @classmethod
    def over(cls, centres: np.ndarray) -> Self:
        """Group any words into branches. This renumbers them."""
        branches = kmeans(centres, round(len(centres) ** 0.5), iterations=8)
        used, labels = np.unique(nearest(centres, branches), return_inverse=True)
        starts = np.concatenate([[0], np.cumsum(np.bincount(labels))])
        return cls(branches[used], centres[np.argsort(labels, kind="stable")], starts)

    def assign(self, points: np.ndarray, words: int, probes: int) -> np.ndarray:
        """Each point's nearest `words` among those of its nearest `probes` branches.

        The result has shape (n, words), the nearest first, with -1 where there are too few.
        """
        everyone, none = np.arange(len(points)), np.zeros(len(points), np.int32)
        root = np.array([0, len(self.branches)])
        probes = min(probes, len(self.branches))
        probed = _nearest(points, everyone, none, read_only(self.branches), read_only(root), probes)
        # Branch by branch, so that each one's words are fetched from memory once.
        order = np.argsort(probed.astype(np.uint16), axis=None, kind="stable")
        centres, starts = read_only(self.centres), read_only(self.starts)
        return _nearest(points, order // probes, probed.ravel()[order], centres, starts, words)


@kernel
def _nearest(
    points: np.ndarray,
    visitors: np.ndarray,
    groups: np.ndarray,
    centres: np.ndarray,
    starts: np.ndarray,
    count: int,
) -> np.ndarray:
    """Each point's nearest `count` centres, where point `visitors[k]` tries group `groups[k]`."""
    found = np.full((len(points), count), -1, np.int32)
    least = np.full((len(points), count), np.inf, np.float32)
    distances = np.empty(len(centres) + 3, np.float32)
    for k in range(len(visitors)):
        i, start, end = visitors[k], starts[groups[k]], starts[groups[k] + 1]
        _measure(points[i], centres[start:end], distances)
        bar = least[i, count - 1]
        for j in range(end - start):
            if distances[j] < bar:
                place = count - 1
                while place > 0 and least[i, place - 1] > distances[j]:
                    found[i, place], least[i, place] = found[i, place - 1], least[i, place - 1]
                    place -= 1
                found[i, place], least[i, place] = start + j, distances[j]
                bar = least[i, count - 1]
    return found


@kernel
def _measure(point: np.ndarray, centres: np.ndarray, distances: np.ndarray) -> None:
    """Squared distances, four at a time so that the processor can overlap their sums."""
    last = len(centres) - 1
    for j in range(0, len(centres), 4):
        first, second = centres[j], centres[min(j + 1, last)]
        third, fourth = centres[min(j + 2, last)], centres[min(j + 3, last)]
        a = b = c = e = np.float32(0)
        for d in range(len(point)):
            a += (point[d] - first[d]) * (point[d] - first[d])
            b += (point[d] - second[d]) * (point[d] - second[d])
            c += (point[d] - third[d]) * (point[d] - third[d])
            e += (point[d] - fourth[d]) * (point[d] - fourth[d])
        distances[j], distances[j + 1], distances[j + 2], distances[j + 3] = a, b, c, e
