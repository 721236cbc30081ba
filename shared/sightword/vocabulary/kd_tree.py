"""Exact nearest centres in few dimensions, by a kD-tree.

Leaves are large and stored by axis, so that each is searched in vector instructions. At 15
dimensions that is faster than SciPy's tree, which a search then need not import.
"""

from typing import NamedTuple, Self

import numpy as np

from sightword.runtime.kernels import kernel

LEAF = 64  # centres; fewer cost more in branching than they save
MOST_DIMENSIONS = 24  # past this, a search opens so many leaves that a matrix product is faster


class KdTree(NamedTuple):
    """A complete binary tree: node `i` has the children `2i` and `2i + 1`, and the root is 1."""

    lows: np.ndarray  # (nodes, d): the corners of each node's bounding box
    highs: np.ndarray
    leaves: np.ndarray  # (leaves, d, LEAF); a spare place repeats a centre
    labels: np.ndarray  # (leaves, LEAF)

    @classmethod
    def build(cls, centres: np.ndarray) -> Self:
        centres = np.asarray(centres, np.float32)
        count = 1 << ((len(centres) - 1) // LEAF).bit_length()
        lows, highs = np.zeros((2, 2 * count, centres.shape[1]), np.float32)
        members = {1: np.arange(len(centres), dtype=np.int32)}
        for node in range(1, 2 * count):
            inside = centres[members[node]]
            lows[node], highs[node] = inside.min(axis=0), inside.max(axis=0)
            if node < count:
                order = np.argsort(inside[:, inside.var(axis=0).argmax()])
                halves = np.array_split(members.pop(node)[order], 2)
                members[2 * node], members[2 * node + 1] = halves
        labels = np.stack([np.resize(rows, LEAF) for rows in members.values()])
        return cls(lows, highs, np.ascontiguousarray(centres[labels].transpose(0, 2, 1)), labels)

    def nearest(self, points: np.ndarray) -> np.ndarray:
        """The index of each point's nearest centre."""
        return _nearest(*self, np.ascontiguousarray(points, np.float32))


@kernel
def _nearest(
    lows: np.ndarray, highs: np.ndarray, leaves: np.ndarray, labels: np.ndarray, points: np.ndarray
) -> np.ndarray:
    found = np.zeros(len(points), np.int32)
    distances = np.empty(LEAF, np.float32)
    nodes, bounds = np.empty(64, np.int64), np.empty(64, np.float32)  # a stack
    zero = np.float32(0)
    for i in range(len(points)):
        least = np.float32(np.inf)
        nodes[0], bounds[0], depth = 1, 0, 1
        while depth:
            depth -= 1
            node = nodes[depth]
            if bounds[depth] >= least:
                continue
            if node < len(leaves):
                left = right = zero
                for axis in range(points.shape[1]):
                    value, a, b = points[i, axis], 2 * node, 2 * node + 1
                    gap = max(lows[a, axis] - value, value - highs[a, axis], zero)
                    left += gap * gap
                    gap = max(lows[b, axis] - value, value - highs[b, axis], zero)
                    right += gap * gap
                nodes[depth], bounds[depth] = 2 * node + (left < right), max(left, right)
                nodes[depth + 1], bounds[depth + 1] = 2 * node + (left >= right), min(left, right)
                depth += 2
                continue
            leaf = node - len(leaves)
            for k in range(LEAF):
                distances[k] = 0
            for axis in range(points.shape[1]):
                value = points[i, axis]
                for k in range(leaves.shape[2]):
                    gap = leaves[leaf, axis, k] - value
                    distances[k] += gap * gap
            closer = 0
            for k in range(LEAF):
                closer += distances[k] < least
            if closer:
                for k in range(LEAF):
                    if distances[k] < least:
                        least, found[i] = distances[k], labels[leaf, k]
    return found
