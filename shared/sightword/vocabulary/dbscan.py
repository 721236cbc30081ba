"""DBSCAN at any radius and density, from a neighbour structure that is computed once.

For one `min_points`, Prim's algorithm over mutual reachability visits the points in an order in
which every cluster, at every radius, is one unbroken run (the idea of OPTICS, Ankerst et al.,
1999). Clustering at a radius is then a single scan.
"""

from typing import NamedTuple

import numpy as np

from sightword.runtime.kernels import kernel

NOISE = -1


class Neighbours(NamedTuple):
    """The points that can belong to a cluster. Distances are squared, and infinite past reach."""

    points: np.ndarray  # (n,) positions among the points given; the rest count from these
    distances: np.ndarray  # (n, n)
    nearest: np.ndarray  # (n, most): each point's closest, itself included
    nearest_distances: np.ndarray  # (n, most)


class Ordering(NamedTuple):
    """A walk through the points that are core at some radius."""

    walk: np.ndarray
    steps: np.ndarray  # the squared radius from which each joins the one before it
    core: np.ndarray  # for every point, the squared radius from which it is core


def neighbours_of(points: np.ndarray, reach: float, fewest: int, most: int) -> Neighbours:
    """Prepare (n, d) points for radii up to `reach` and `min_points` from `fewest` to `most`."""
    vectors = points.astype(np.float32)  # exact for SIFT: its sums stay below 2**24
    return Neighbours(*_neighbours(vectors @ vectors.T, float(reach) ** 2, fewest, most))


@kernel
def _neighbours(
    products: np.ndarray, reach: float, fewest: int, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    total = len(products)
    lengths = np.empty(total, np.float32)
    for i in range(total):
        lengths[i] = products[i, i]
    wanted = np.zeros(total, np.bool_)
    for i in range(total):
        row, close = products[i], 0
        for j in range(total):
            row[j] = (lengths[i] - row[j]) + (lengths[j] - row[j])
            close += row[j] <= reach
        if close >= fewest:
            for j in range(total):
                wanted[j] |= row[j] <= reach

    points = np.nonzero(wanted)[0]
    distances = np.full((len(points), len(points)), np.inf, np.float32)
    nearest = np.zeros((len(points), most), np.int64)
    nearest_distances = np.full((len(points), most), np.inf, np.float32)
    for i in range(len(points)):
        for j in range(len(points)):
            distance = products[points[i], points[j]]
            if distance > reach:
                continue
            distances[i, j] = distance
            place = most
            while place > 0 and distance < nearest_distances[i, place - 1]:
                place -= 1
                if place + 1 < most:
                    nearest[i, place + 1] = nearest[i, place]
                    nearest_distances[i, place + 1] = nearest_distances[i, place]
            if place < most:
                nearest[i, place], nearest_distances[i, place] = j, distance
    return points, distances, nearest, nearest_distances


@kernel
def ordering_of(neighbours: Neighbours, min_points: int) -> Ordering:
    core = neighbours.nearest_distances[:, min_points - 1].copy()
    walk = np.nonzero(core < np.inf)[0]
    steps = np.full(len(walk), np.inf, np.float32)
    for done in range(len(walk) - 1):
        last, best = walk[done], done + 1
        for place in range(done + 1, len(walk)):
            point = walk[place]
            link = max(neighbours.distances[last, point], core[last], core[point])
            steps[place] = min(steps[place], link)
            if steps[place] < steps[best]:
                best = place
        walk[done + 1], walk[best] = walk[best], walk[done + 1]
        steps[done + 1], steps[best] = steps[best], steps[done + 1]
    return Ordering(walk, steps, core)


@kernel
def label(neighbours: Neighbours, ordering: Ordering, radius: float, labels: np.ndarray) -> None:
    """Fill `labels` with the lowest core point of each point's cluster, or with `NOISE`.

    A point on the border of two clusters joins the lower, as in the original algorithm.
    """
    walk, steps, core = ordering
    limit = radius * radius
    labels[:] = NOISE
    start = 0
    while start < len(walk):
        end, lowest = start + 1, walk[start]
        while end < len(walk) and steps[end] <= limit:
            lowest = min(lowest, walk[end])
            end += 1
        if core[lowest] <= limit:
            for place in range(start, end):
                labels[walk[place]] = lowest
        start = end

    for point in range(len(labels)):
        if core[point] <= limit:
            continue
        place = 0  # a point that is not core has fewer than `most` neighbours, so this ends
        while neighbours.nearest_distances[point, place] <= limit:
            other = neighbours.nearest[point, place]
            if core[other] <= limit and not 0 <= labels[point] <= labels[other]:
                labels[point] = labels[other]
            place += 1
