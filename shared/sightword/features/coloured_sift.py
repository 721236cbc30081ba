"""SIFT with the colour around each keypoint, as Dahl and Aanæs (2008) measure it."""

import cv2
import numpy as np

from sightword.features.extraction import Features
from sightword.features.sift import sift
from sightword.schema import Settings

SIDE = 640  # of the paper's pictures, to which its patch size belongs
KEYPOINTS = 1200
PATCH = 10  # pixels


def patch_colours(pixels: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The mean RGB around each (x, y), after equalising each band to discount the lighting."""
    equalised = cv2.merge([cv2.equalizeHist(band) for band in cv2.split(pixels)])
    x, y = np.clip(np.rint(points).astype(int), 0, np.array(pixels.shape[1::-1]) - 1).T
    return cv2.blur(equalised, (PATCH, PATCH))[y, x]


def extract(pixels: np.ndarray, size: tuple[int, int]) -> Features:
    points, descriptors = sift(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), KEYPOINTS)
    return {"coloured_sift": np.hstack([descriptors, patch_colours(pixels, points[:, :2])])}


def wanted(settings: Settings) -> bool:
    return settings.method == "colour-words"
