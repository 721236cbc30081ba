"""Looks: appearances reduced to a few bytes, whose dot product says how alike pictures are."""

from collections.abc import Mapping

import numpy as np

from sightword.vocabulary.pca import Pca

DIMENSIONS = 96


def train(appearances: np.ndarray) -> dict[str, np.ndarray]:
    pca = Pca.fit(appearances, DIMENSIONS)
    return {"mean": pca.mean, "components": pca.components}


def project(arrays: Mapping[str, np.ndarray], appearances: np.ndarray) -> np.ndarray:
    """Rows of int8, of shape (n, DIMENSIONS)."""
    looks = (appearances - arrays["mean"]) @ arrays["components"]
    looks *= 127 / np.maximum(np.linalg.norm(looks, axis=1, keepdims=True), 1e-9)
    return np.rint(looks).astype(np.int8)
