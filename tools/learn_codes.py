"""How `sightword/features/planes.npy` was made: `python -m tools.learn_codes FILE`.

The planes are learnt from the CC0 and public-domain photos in scikit-image. Stored collections
depend on the shipped file, so replacing it needs a new format version and a migration.
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import skimage

from sightword.features.sift import MIRRORED, sift
from sightword.vocabulary.pca import Pca

PHOTOS = "astronaut brick camera chelsea coffee coins grass gravel rocket text"
COMPONENTS = 32  # of each half's 64; the rest are mostly noise
WHITENING = 0.5


def descriptors() -> np.ndarray:
    found = []
    for name in PHOTOS.split():
        grey = cv2.imread(str(next(Path(skimage.data_dir).glob(f"{name}.*"))), cv2.IMREAD_GRAYSCALE)
        for zoom in (0.7, 1.0, 1.4):
            found.append(sift(cv2.resize(grey, None, fx=zoom, fy=zoom), 600)[1])
    return np.concatenate(found).astype(np.float32)


def planes(points: np.ndarray) -> np.ndarray:
    """64 that a mirrored descriptor lies on the same side of, then 64 that it crosses."""
    random, halves = np.random.default_rng(0), []
    points = np.concatenate([points, points[:, MIRRORED]])
    for sign in (1, -1):
        pca = Pca.fit(points + sign * points[:, MIRRORED], COMPONENTS)
        frame, _ = np.linalg.qr(random.standard_normal((64, 64)))
        normals = pca.components * pca.variances ** (-WHITENING / 2) @ frame[:COMPONENTS]
        halves.append((normals + sign * normals[MIRRORED]) / 2)
    weights = np.hstack(halves)
    offsets = points.mean(axis=0) @ weights
    offsets[64:] = 0
    return np.vstack([weights, offsets]).astype(np.float32)


if __name__ == "__main__":
    np.save(sys.argv[1], planes(descriptors()))
