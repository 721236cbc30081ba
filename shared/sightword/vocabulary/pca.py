"""Principal component analysis."""

from typing import NamedTuple, Self

import numpy as np


class Pca(NamedTuple):
    """Components beyond what the points span are zero, so the output's size never varies."""

    mean: np.ndarray  # (d,)
    components: np.ndarray  # (d, dimensions), the greatest variance first
    variances: np.ndarray  # (dimensions,)

    @classmethod
    def fit(cls, points: np.ndarray, dimensions: int) -> Self:
        points = np.asarray(points, np.float32)
        n, d = points.shape
        mean = points.sum(axis=0, dtype=np.float64).astype(np.float32) / max(n, 1)
        centred = points - mean
        # Whichever of the two products is smaller has the same eigenvalues.
        product = centred.T @ centred if n >= d else centred @ centred.T
        values, vectors = np.linalg.eigh(product.astype(np.float64))
        kept = np.flatnonzero(values > 1e-6 * values.max(initial=0))[::-1][:dimensions]
        values, vectors = values[kept], vectors[:, kept]
        if n < d:
            vectors = centred.T @ (vectors / np.sqrt(values)).astype(np.float32)
        spare = dimensions - len(kept)
        components = np.pad(vectors, ((0, 0), (0, spare))).astype(np.float32, order="C")
        return cls(mean, components, np.pad(values / max(n, 1), (0, spare)).astype(np.float32))

    def project(self, points: np.ndarray) -> np.ndarray:
        return (np.asarray(points, np.float32) - self.mean) @ self.components
