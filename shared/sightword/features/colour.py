"""A picture's colours: as a whole, and around its keypoints."""

import cv2
import numpy as np

SIDE = 160  # pixels; colour needs little detail
HSV_BINS = (20, 10, 5)
REACH = 3.0  # of a keypoint's colour patch, in multiples of its scale


def reduced(pixels: np.ndarray) -> np.ndarray:
    while max(pixels.shape) >= 2 * SIDE and min(pixels.shape[:2]) > 1:
        pixels = cv2.resize(pixels, (pixels.shape[1] // 2, pixels.shape[0] // 2))
    return pixels


def histogram(pixels: np.ndarray) -> np.ndarray:
    """Square roots of the HSV bins' shares, as uint8 of length 255."""
    hsv = cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV_FULL)
    counts = cv2.calcHist([hsv], [0, 1, 2], None, HSV_BINS, [0, 256] * 3).ravel()
    return np.rint(255 * np.sqrt(counts / counts.sum())).astype(np.uint8)


def around(pixels: np.ndarray, points: np.ndarray) -> np.ndarray:
    """The mean RGB at each x, y and scale, given as shares of the width, height and width."""
    height, width = pixels.shape[:2]
    sums = cv2.integral(pixels)
    centres, reach = points[:, :2] * (width, height), points[:, 2:] * width * REACH
    low = np.clip(centres - reach, 0, (width - 1, height - 1)).astype(np.intp)
    high = np.clip(centres + reach + 1, 1, (width, height)).astype(np.intp)
    (left, top), (right, bottom) = low.T, high.T
    total = sums[bottom, right] - sums[top, right] - sums[bottom, left] + sums[top, left]
    return (total // np.prod(high - low, axis=1, keepdims=True)).astype(np.uint8)
