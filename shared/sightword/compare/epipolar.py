"""Dense matches that fit one epipolar geometry, for things that are not flat."""

import math

import cv2
import numpy as np

from sightword.compare import polygons
from sightword.compare.evidence import Epipolar
from sightword.compare.raster import Raster
from sightword.features.sift import sift
from sightword.runtime.threads import promptly

SIDE, KEYPOINTS = 900, 3000
RATIO = 0.85  # of the nearest descriptor's distance to the next one's (Lowe, 2004)
CHANCE = 10  # matches; seven fit any geometry
TOLERANCE = 1.5  # pixels
DISTRICTS = 8  # along each side of a picture
NOTHING = Epipolar(math.log(CHANCE), 0)


def epipolar(query: Raster, page: Raster) -> Epipolar:
    (spots_a, a), (spots_b, b) = promptly(_described, (query, page))
    if min(len(a), len(b)) < CHANCE:
        return NOTHING
    cosines = a @ b.T
    rows, nearest = np.arange(len(a)), cosines.argmax(axis=1)
    best = cosines[rows, nearest]
    is_mutual = best >= cosines.max(axis=0)[nearest]
    cosines[rows, nearest] = -1
    kept = is_mutual & (1 - best < RATIO**2 * (1 - cosines.max(axis=1)))
    # One spot can have several keypoints, of different angles.
    pairs = np.unique(np.c_[spots_a[kept], spots_b[nearest[kept]]].round(), axis=0)
    if len(pairs) < CHANCE:
        return NOTHING
    fits = cv2.findFundamentalMat(pairs[:, :2], pairs[:, 2:], cv2.USAC_MAGSAC, TOLERANCE)[1]
    if fits is None or len(inliers := pairs[fits.ravel() > 0]) < CHANCE:
        return NOTHING
    sides = np.hsplit(inliers, 2)
    reached = max(len(np.unique(spots * DISTRICTS // SIDE, axis=0)) for spots in sides)
    outlines = tuple(map(_box, sides, (query, page)))
    return Epipolar(math.log(len(inliers)), math.sqrt(reached) / DISTRICTS, outlines)


def _box(spots: np.ndarray, raster: Raster) -> list[list[float]]:
    """In the picture's own pixels. A few spots fit the geometry by chance, and are left out."""
    low, high = np.quantile(spots, (0.05, 0.95), axis=0) / (_zoom(raster) * raster.zoom)
    return (polygons.frame(high - low) + low).tolist()


def _zoom(raster: Raster) -> float:
    return min(2, SIDE / max(raster.pixels.shape[:2]))


def _described(raster: Raster) -> tuple[np.ndarray, np.ndarray]:
    grey = cv2.cvtColor(raster.pixels, cv2.COLOR_RGB2GRAY)
    zoom = _zoom(raster)
    size = [max(1, round(length * zoom)) for length in grey.shape[::-1]]
    grey = cv2.resize(grey, size, interpolation=cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_AREA)
    points, descriptors = sift(grey, KEYPOINTS)
    descriptors = descriptors.astype(np.float32)
    return points[:, :2], descriptors / (np.linalg.norm(descriptors, axis=1, keepdims=True) + 1e-9)
