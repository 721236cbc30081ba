"""Global descriptors reduced to a few bytes, whose dot product says how alike two pictures are."""

from collections.abc import Mapping

import numpy as np

from sightword.vocabulary.pca import Pca

DIMENSIONS = 128
LENGTH = 127  # of every embedding, so that it fits int8
# The other dimensions are a random projection of what the principal components miss. It keeps apart
# pictures unlike any that were trained on, such as the first silhouettes among photographs.
COMPONENTS = 96
RESIDUAL_WEIGHT = 0.5  # beside the weakest component; more adds noise
# Components are divided by this power of their variance. Halfway to full whitening, common
# traits no longer drown rare ones, and noise is not yet amplified.
WHITENING = 0.25
VARIANCE_FLOOR = 0.01  # of the greatest variance


def train(descriptors: np.ndarray) -> dict[str, np.ndarray]:
    """The centre and projection that suit a collection, from at least one global descriptor."""
    # With the origin among the points, a lone picture is not the centre, which has no direction.
    points = np.pad(descriptors, ((0, 1), (0, 0)))
    # Most collections have no silhouettes, or nothing else.
    used: np.ndarray = np.count_nonzero(points, axis=0) > 0
    pca = Pca.fit(points[:, used], COMPONENTS)
    found = int(np.count_nonzero(pca.variances))
    centre = np.zeros(len(used), np.float32)
    axes = np.zeros((len(used), found), np.float32)
    centre[used], axes[used] = pca.mean, pca.components[:, :found]
    weights = (pca.variances[:found] / pca.variances[0] + VARIANCE_FLOOR) ** -WHITENING

    residual = np.random.default_rng(0).standard_normal((len(used), DIMENSIONS - found))
    residual -= axes @ (axes.T @ residual)
    residual *= RESIDUAL_WEIGHT * weights[-1] / np.sqrt(DIMENSIONS - found)
    return {"centre": centre, "axes": np.hstack([axes * weights, residual], dtype=np.float32)}


def project(arrays: Mapping[str, np.ndarray], descriptors: np.ndarray) -> np.ndarray:
    """Rows of int8, of shape (n, DIMENSIONS)."""
    return np.rint(LENGTH * unit((descriptors - arrays["centre"]) @ arrays["axes"])).astype(np.int8)


def unit(embeddings: np.ndarray) -> np.ndarray:
    """The rows as float32 of length 1, whose dot products are cosines."""
    rows = embeddings.astype(np.float32)
    rows /= np.maximum(np.sqrt(np.einsum("ij,ij->i", rows, rows)), 1e-9)[:, None]
    return rows
