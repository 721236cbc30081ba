"""The ways in which programs resize a picture. Each leaves its own jags.

Each takes a float32 plane, a part of it (2 x 2: the first corner, and the last), and a size.
"""

from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from PIL import Image

Size = tuple[int, int]


def _filtered(
    filter: Image.Resampling, plane: np.ndarray, box: np.ndarray, size: Size
) -> np.ndarray:
    return np.asarray(Image.fromarray(plane).resize(size, filter, tuple(box.ravel().tolist())))


def _sampled(how: int, plane: np.ndarray, box: np.ndarray, size: Size) -> np.ndarray:
    ratios = (box[1] - box[0]) / size
    matrix = np.column_stack([np.diag(ratios), (ratios - 1) / 2 + box[0]])
    flags = how | cv2.WARP_INVERSE_MAP
    return cv2.warpAffine(plane, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)


def _by_area(plane: np.ndarray, box: np.ndarray, size: Size) -> np.ndarray:
    for start, end, count in zip(*box, size, strict=True):
        edges, sums = np.linspace(start, end, count + 1), plane.cumsum(axis=1, dtype=float)
        cut = edges.astype(int).clip(max=plane.shape[1] - 1)
        plane = np.diff(sums[:, cut] - plane[:, cut] * (cut + 1 - edges)).T * count / (end - start)
    return plane.astype(np.float32)


RESIZINGS: list[Callable[..., np.ndarray]] = [
    *(partial(_filtered, filter) for filter in Image.Resampling),
    *(partial(_sampled, how) for how in (cv2.INTER_LINEAR, cv2.INTER_CUBIC)),
    _by_area,
]
