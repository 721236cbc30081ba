"""Made-up looks, with a known structure."""

import numpy as np

from sightword.vocabulary.embeddings import DIMENSIONS, LENGTH, unit


def as_looks(points):
    return np.rint(LENGTH * unit(points)).astype(np.int8)


def blobs(sizes, spread=0.7):
    """Looks scattered around a centre for each size, and the number of each one's centre."""
    random = np.random.default_rng(0)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    centres = random.normal(size=(len(sizes), DIMENSIONS))
    return as_looks(
        centres[labels] + spread * random.normal(size=(len(labels), DIMENSIONS))
    ), labels


def rings(size=60):
    """Two objects on a turntable: opposite views of one differ more than the objects do."""
    angles = np.tile(np.linspace(0, 2 * np.pi, size, endpoint=False), 2)
    labels = np.repeat([0, 1], size)
    points = np.zeros((2 * size, DIMENSIONS))
    points[:, 0], points[:, 1] = np.cos(angles), np.sin(angles)
    points[:, 2], points[:, 3] = labels - 0.5, 1.5
    return as_looks(points), labels
