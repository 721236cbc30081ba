"""Finding the nearest words quickly, through one level of branches above them."""

from typing import NamedTuple, Self

import numpy as np

from sightword.compiled import kernel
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
        probes = min(probes, len(self.branches))
        return _assign(points, *self, words, probes)


@kernel
def _assign(
    points: np.ndarray,
    branches: np.ndarray,
    centres: np.ndarray,
    starts: np.ndarray,
    words: int,
    probes: int,
) -> np.ndarray:
    probed = np.full((len(points), probes), -1, np.int32)
    distances = np.full(probed.shape, np.inf, np.float32)
    for i in range(len(points)):
        _keep_nearest(points[i], branches, 0, len(branches), probed[i], distances[i])
    found = np.full((len(points), words), -1, np.int32)
    distances = np.full(found.shape, np.inf, np.float32)
    # Branch by branch, so that each one's words are fetched from memory once.
    for visit in np.argsort(probed.ravel()):
        i, branch = visit // probes, probed[visit // probes, visit % probes]
        _keep_nearest(
            points[i], centres, starts[branch], starts[branch + 1], found[i], distances[i]
        )
    return found


@kernel
def _keep_nearest(
    point: np.ndarray,
    centres: np.ndarray,
    start: int,
    end: int,
    best: np.ndarray,
    distances: np.ndarray,
) -> None:
    """Insert those of `centres[start:end]` that are near enough into a sorted list."""
    chosen, bar = centres[start:end], distances[-1]
    for j in range(len(chosen)):
        distance = np.float32(0)
        for d in range(len(point)):
            difference = point[d] - chosen[j, d]
            distance += difference * difference
        if distance < bar:
            place = len(best) - 1
            while place > 0 and distances[place - 1] > distance:
                best[place], distances[place] = best[place - 1], distances[place - 1]
                place -= 1
            best[place], distances[place] = start + j, distance
            bar = distances[-1]
