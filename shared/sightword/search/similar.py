"""Ranking by embedding: one scan of every picture, then diffusion among the nearest."""

from collections.abc import Sequence

import numpy as np

from sightword.index.table import offsets_of
from sightword.runtime.kernels import kernel
from sightword.search.neighbours import Graph, distinct
from sightword.vocabulary.embeddings import LENGTH, unit

SHORTLIST = 1024  # pictures re-ranked; the cost grows with its square, and the gain levels off
DIFFUSION_SHARE = 0.75  # of a score; the rest is the plain cosine
DIFFUSION_POWER = 0.25  # ties fall steeply with each step through the graph; this evens them out


def rank(
    embeddings: Sequence[np.ndarray],
    allowed: Sequence[np.ndarray],
    examples: np.ndarray,
    limit: int,
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the best allowed rows, counted through the segments, and their scores.

    A score is the mean over the examples. It depends on neither `limit` nor the order of rows.
    """
    if not any(mask.any() for mask in allowed):
        return np.empty(0, np.int64), np.empty(0, np.float32)
    query = examples.sum(axis=0, dtype=np.int16)
    dots = np.concatenate([_dots(*part, query) for part in zip(embeddings, allowed, strict=True)])
    kept = np.flatnonzero(dots >= _nth_greatest(dots, max(limit, SHORTLIST + 1)))
    positions, dots = np.flatnonzero(np.concatenate(allowed))[kept], dots[kept]
    found = _gather(embeddings, positions)

    cosines = (dots / (len(examples) * LENGTH**2)).clip(-1, 1)
    scores = (1 - DIFFUSION_SHARE) * (1 + cosines) / 2
    near = dots > _nth_greatest(dots, SHORTLIST + 1)  # rows that tie at the cut all stay out
    for example in examples:  # but an example's copies are in, however many: they share one node
        near |= (found == example).all(axis=1)
    nodes, places = distinct(np.vstack([examples, found[near]]))
    graph = Graph.of(unit(nodes))
    ties = [graph.diffuse(source) ** DIFFUSION_POWER for source in places[: len(examples)]]
    scores[near] += DIFFUSION_SHARE * np.mean(ties, axis=0)[places[len(examples) :]]

    best = np.lexsort((found.view(np.int64)[:, 0], -scores))[:limit]  # content breaks ties
    return positions[best], scores[best].astype(np.float32)


def _nth_greatest(values: np.ndarray, n: int) -> float:
    return np.partition(values, -n)[-n] if n <= len(values) else -np.inf


def _gather(matrices: Sequence[np.ndarray], positions: np.ndarray) -> np.ndarray:
    """The rows at ascending positions."""
    offsets = offsets_of([len(matrix) for matrix in matrices])
    parts = np.split(positions, np.searchsorted(positions, offsets[1:-1]))
    return np.concatenate([matrices[i][part - offsets[i]] for i, part in enumerate(parts)])


@kernel
def _dots(embeddings: np.ndarray, allowed: np.ndarray, query: np.ndarray) -> np.ndarray:
    """The query's dot product with each allowed row."""
    dots = np.empty(np.count_nonzero(allowed), np.int32)
    done = 0
    for row in range(len(embeddings)):
        if allowed[row]:
            total = np.int32(0)
            for d in range(len(query)):
                total = np.int32(total + np.int32(embeddings[row, d]) * np.int32(query[d]))
            dots[done] = total
            done += 1
    return dots
