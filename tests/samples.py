"""Pictures for tests: seeded synthetic ones, and the freely licensed photos in scikit-image."""

import functools
import io
from pathlib import Path

import cv2
import numpy as np
import pytest
import skimage
from PIL import Image

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
needs_data = pytest.mark.skipif(not DATA.is_dir(), reason="the evaluation data is not present")

PHOTOS = ("astronaut.png", "chelsea.png", "coffee.png", "rocket.jpg", "camera.png", "coins.png")


def photo(name):
    return np.array(Image.open(Path(skimage.data_dir) / name).convert("RGB"))


@functools.cache
def synthetic(seed, size=(160, 120)):
    """Overlapping shapes: rich in keypoints, and like no other seed's. RGB; do not modify."""
    random = np.random.default_rng(seed)
    pixels = np.full((size[1], size[0], 3), random.integers(0, 256, 3), np.uint8)
    for reach in np.geomspace(max(size) / 3, max(size) / 30, 90):
        corners = random.random(2) * size + random.uniform(-reach, reach, (4, 2))
        colour = random.integers(0, 256, 3).tolist()
        cv2.fillPoly(pixels, [corners.astype(np.int32)], colour, cv2.LINE_AA)
    return pixels


def encoded(pixels, format="JPEG", **options):
    Image.fromarray(pixels).save(file := io.BytesIO(), format, **{"quality": 90} | options)
    return file.getvalue()


def jpeg(seed, size=(160, 120)):
    return encoded(synthetic(seed, size))
