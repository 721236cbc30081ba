"""A picture's colours."""

import cv2
import numpy as np

SIDE = 160  # pixels; colour needs little detail
HSV_BINS = (20, 10, 5)


def reduced(pixels: np.ndarray) -> np.ndarray:
    while max(pixels.shape) >= 2 * SIDE and min(pixels.shape[:2]) > 1:
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2))
    return pixels


def histogram(pixels: np.ndarray) -> np.ndarray:
    """Square roots of the HSV bins' shares, as uint8 of length 255."""
    hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL)
    counts = cv2.calcHist([hsv], [0, 1, 2], None, HSV_BINS, [0, 256] * 3).ravel()
    return np.rint(255 * np.sqrt(counts / counts.sum())).astype(np.uint8)
