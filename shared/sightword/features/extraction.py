"""The features that every picture has, whatever the method.

size         int32 (1, 2): width and height at full size
points       float32 (n, 4): x, y, scale (full-size pixels) and angle (radians)
descriptors  uint8 (n, 128): RootSIFT, of length 512
histogram    uint8 (1, bins): the square-rooted colour histogram
thumbnail    uint8 (1, 16, 16, 3): the whole picture, squeezed
global_descriptor  uint8 (1, d)
"""

from functools import partial
from operator import call

import cv2
import numpy as np

from sightword.features import colour, global_descriptor
from sightword.features.sift import sift
from sightword.runtime.threads import ParallelMap

Features = dict[str, np.ndarray]

SIDE = 640  # pixels along the longest side, at which pictures are decoded
KEYPOINT_SIDE = 512  # and at which keypoints are found; more costs time and finds no more matches
KEYPOINTS = 600
MOST_ENLARGEMENT = 2.0  # past this, enlarging a small picture finds no more real detail
THUMBNAIL = (16, 16)


def extract(pixels: np.ndarray, size: tuple[int, int], parallel: ParallelMap = map) -> Features:
    """`size` is the width and height that the pixels were reduced from."""
    parts = partial(_of_keypoints, pixels, size, parallel), partial(_of_the_whole, pixels)
    keypoints, whole = parallel(call, parts)
    return keypoints | whole


def _of_keypoints(pixels: np.ndarray, size: tuple[int, int], parallel: ParallelMap) -> Features:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    zoom = min(KEYPOINT_SIDE / max(grey.shape), MOST_ENLARGEMENT)
    shape = [max(1, round(length * zoom)) for length in grey.shape[::-1]]
    grey = cv2.resize(grey, shape, interpolation=cv2.INTER_CUBIC if zoom > 1 else cv2.INTER_LINEAR)
    points, descriptors = sift(grey, KEYPOINTS, parallel)
    scales = np.divide(size, grey.shape[::-1])
    points[:, :2] = (points[:, :2] + 0.5) * scales
    points[:, 2] *= scales.mean()
    return {"size": np.array([size], np.int32), "points": points, "descriptors": descriptors}


def _of_the_whole(pixels: np.ndarray) -> Features:
    small = colour.reduced(pixels)
    return {
        "histogram": colour.histogram(small)[None],
        "thumbnail": cv2.resize(small, THUMBNAIL, interpolation=cv2.INTER_AREA)[None],
        "global_descriptor": global_descriptor.describe(pixels),
    }
