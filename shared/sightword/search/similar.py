"""Ranking by look."""

from collections.abc import Sequence

import numpy as np


def rank(
    looks: Sequence[np.ndarray], allowed: Sequence[np.ndarray], examples: np.ndarray, limit: int
) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the best allowed rows, counted through the segments, and their scores."""
    if not looks:
        return np.empty(0, np.int64), np.empty(0, np.float32)
    positions = np.flatnonzero(np.concatenate(allowed))
    cosines = np.concatenate(looks)[positions] @ examples.mean(axis=0, dtype=np.float32) / 127**2
    best = np.argsort(-cosines, kind="stable")[:limit]
    return positions[best], ((1 + cosines[best]) / 2).clip(0, 1)
