"""The ways in which programs resize a picture. Each leaves its own jags."""

from collections.abc import Iterator

import cv2
import numpy as np
from PIL import Image


def resizings(plane: np.ndarray, box: np.ndarray, size: tuple[int, int]) -> Iterator[np.ndarray]:
    """Of a part of a float32 plane. `box` (2 x 2) has the part's first corner, and its last."""
    image, ratios = Image.fromarray(plane), (box[1] - box[0]) / size
    for filter in Image.Resampling:
        yield np.asarray(image.resize(size, filter, tuple(box.ravel().tolist())))
    matrix = np.column_stack([np.diag(ratios), (ratios - 1) / 2 + box[0]])
    for how in (cv2.INTER_LINEAR, cv2.INTER_CUBIC):  # these sample it, and do not average
        flags = how | cv2.WARP_INVERSE_MAP
        yield cv2.warpAffine(plane, matrix, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    for start, end, count in zip(*box, size, strict=True):  # by the area that each pixel covers
        edges, sums = np.linspace(start, end, count + 1), plane.cumsum(axis=1, dtype=float)
        cut = edges.astype(int).clip(max=plane.shape[1] - 1)
        plane = np.diff(sums[:, cut] - plane[:, cut] * (cut + 1 - edges)).T * count / (end - start)
    yield plane.astype(np.float32)
