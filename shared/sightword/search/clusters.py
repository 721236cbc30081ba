"""Sorting a collection into visual groups.

A sample of embeddings is smoothed over its neighbour graph, which draws each dense region or chain
of shots together, and Ward's method merges it into a tree. Every other picture joins the group of
its nearest in the sample, so time grows linearly.
"""

from collections.abc import Callable

import numpy as np

from sightword.search.neighbours import Graph, distinct
from sightword.vocabulary.embeddings import unit
from sightword.vocabulary.kmeans import hierarchical_kmeans, nearest

SAMPLE = 4096  # embeddings; their table of distances takes 64 MB
SAMPLE_PER_GROUP = 4  # at least, when very many groups are asked for
SMOOTHING_STEPS = 16  # fewer break chains of views apart; more run neighbouring subjects together
MOST_ESTIMATED = 128  # groups; more make no overview
BLOCK = 2**14  # pictures assigned between two reports of progress


def cluster(
    embeddings: np.ndarray, groups: int | None, report: Callable[[float], None]
) -> list[np.ndarray]:
    """The rows of each group, the most typical first; the largest group first.

    Equal embeddings stay together, so there are fewer than `groups` if too few pictures differ.
    """
    if not len(embeddings):
        return []
    different, places = distinct(embeddings)
    size = min(len(different), max(SAMPLE, SAMPLE_PER_GROUP * (groups or 0)))
    sample = unit(different[np.random.default_rng(0).choice(len(different), size, replace=False)])
    known = _partition(sample, groups)
    report(0.5)

    centres = np.zeros((known.max() + 1, sample.shape[1]), np.float32)
    np.add.at(centres, known, sample)
    centres = unit(centres)
    labels, typicality = np.empty(len(different), int), np.empty(len(different))
    for start in range(0, len(different), BLOCK):
        block = slice(start, start + BLOCK)
        points = unit(different[block])
        labels[block] = known[nearest(points, sample)]
        typicality[block] = np.einsum("ij,ij->i", points, centres[labels[block]])
        report((1 + (start + len(points)) / len(different)) / 2)
    order = np.lexsort((places, -typicality[places], labels[places]))
    members = np.split(order, np.flatnonzero(np.diff(labels[places[order]])) + 1)
    return sorted(members, key=len, reverse=True)


def _partition(points: np.ndarray, groups: int | None) -> np.ndarray:
    """A group's number for each point."""
    from scipy.cluster.hierarchy import fcluster, ward
    from scipy.sparse import csr_array
    from scipy.spatial.distance import squareform

    if len(points) <= (groups or 1):
        return np.arange(len(points))
    if groups and len(points) > SAMPLE:  # so many groups are small and round, which suits k-means
        return nearest(points, hierarchical_kmeans(points, groups))

    graph = Graph.of(points)
    step = csr_array((graph.weights / graph.degrees[graph.starts], (graph.starts, graph.ends)))
    for _ in range(SMOOTHING_STEPS):
        points = (points + step @ points) / 2
    points = unit(points)
    tree = ward(np.sqrt(np.maximum(0, 1 - squareform(points @ points.T, checks=False))))
    tree[:, 2] = np.arange(len(tree))  # with no equal heights, every number of groups has a cut

    def cut(count: int) -> np.ndarray:
        return fcluster(tree, len(points) - count - 0.5, "distance")

    if not groups:
        counts = range(1, min(MOST_ESTIMATED, len(points) // 2) + 1)
        groups = max(counts, key=lambda n: graph.modularity(cut(n)))
    return cut(groups) - 1
