"""Sorting a collection into visual groups."""

from collections.abc import Callable

import numpy as np

from sightword.vocabulary.kmeans import kmeans, nearest


def cluster(
    looks: np.ndarray, groups: int | None, report: Callable[[float], None]
) -> list[np.ndarray]:
    """The rows of each group, the most typical first; the largest group first."""
    if not len(looks):
        return []
    centres = kmeans(np.unique(looks, axis=0), groups or round(len(looks) ** (1 / 3)))
    labels = nearest(looks, centres)
    order = np.argsort(np.linalg.norm(looks - centres[labels], axis=1))
    report(1.0)
    return sorted((order[labels[order] == g] for g in np.unique(labels)), key=len, reverse=True)
