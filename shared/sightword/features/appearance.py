"""What a whole picture looks like: its colours, textures and layout, or its silhouette."""

import cv2
import numpy as np

from sightword.features import silhouette

SIDE = 128


def describe(pixels: np.ndarray) -> np.ndarray:
    """A uint8 row of shape (1, d), from RGB pixels."""
    small = cv2.resize(pixels, (SIDE, SIDE), interpolation=cv2.INTER_AREA)
    hsv = cv2.cvtColor(small, cv2.COLOR_RGB2HSV)
    colours = cv2.calcHist([hsv], [0, 1, 2], None, [12, 4, 4], [0, 180, 0, 256, 0, 256]).ravel()
    outline, certainty = silhouette.find_outline(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
    shape = np.zeros(silhouette.SIZE)
    if certainty:
        shape = np.concatenate(silhouette.describe_outline(outline)) * certainty
    row = np.concatenate([np.sqrt(colours / colours.sum()) * (1 - certainty), shape])
    return np.rint(255 * row.clip(0, 1)).astype(np.uint8)[None]
