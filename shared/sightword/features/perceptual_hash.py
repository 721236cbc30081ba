"""The whole picture at a glance: what finds and confirms a copy even with no keypoints."""

import math

import cv2
import numpy as np

from sightword.features.colour import HSV_BINS
from sightword.features.extraction import Features

HALF = 128  # bits
# Fixed random directions; stored hashes depend on them, hence a generator with a frozen stream.
_SIGNS = (
    np.random.RandomState(0).randint(0, 2, (math.prod(HSV_BINS), HALF)).astype(np.float32) * 2 - 1
)
ALL_BITS, COLOUR_BITS = np.array([[1, 1, 1, 1], [0, 0, 1, 1]], np.uint64) * np.uint64(2**64 - 1)

MOST_DIFFERENCE = 6.0  # grey levels between two thumbnails; recompression gives 1 or 2
LEAST_DIFFERENCE = 1.5  # what rounding gives even to a blank picture
MOST_SHARE_OF_CONTRAST = 0.15  # so that two faint pictures are not alike just for being faint
MOST_IN_ONE_PLACE = 20  # more is a caption, or something that moved
MOST_STRETCH = 0.03


def of(features: Features) -> Features:
    """The columns that a segment stores. Half of the hash is layout, and half is colour."""
    grey = features["thumbnail"].reshape(1, HALF, -1).sum(axis=2)
    colours = features["histogram"].astype(np.float32) @ _SIGNS
    phash = np.packbits(np.hstack([grey > grey.mean(), colours > 0]), axis=1).view(np.uint64)
    return {
        "histogram": features["histogram"],
        "thumbnail": features["thumbnail"],
        "perceptual_hash": phash,
    }


def same_picture(a: np.ndarray, size_a: np.ndarray, b: np.ndarray, size_b: np.ndarray) -> bool:
    """Whether two thumbnails, with their full sizes, differ by resizing and recompression only."""
    (width_a, height_a), (width_b, height_b) = size_a.ravel().tolist(), size_b.ravel().tolist()
    rounding = 1 / min(width_a, height_a, width_b, height_b)
    if abs(math.log(width_a * height_b / (width_b * height_a))) > MOST_STRETCH + rounding:
        return False
    a, b = a.reshape(-1, 1, 3), b.reshape(-1, 1, 3)
    if (overall := cv2.norm(a, b) / math.sqrt(a.size)) > MOST_DIFFERENCE:
        return False
    if abs((a.astype(np.float32) - b).mean(axis=2)).max() > MOST_IN_ONE_PLACE:
        return False
    contrast = min(cv2.norm(cv2.meanStdDev(one)[1]) for one in (a, b)) / math.sqrt(3)
    return bool(overall <= max(MOST_SHARE_OF_CONTRAST * contrast, LEAST_DIFFERENCE))
