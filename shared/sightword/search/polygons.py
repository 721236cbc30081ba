"""Convex polygons, as arrays of (x, y) that run clockwise on the screen, and homographies."""

import math

import cv2
import numpy as np

from sightword.runtime.kernels import kernel

Pair = np.ndarray | tuple[float, ...]  # x and y, or a width and a height


def placement(zoom: float | np.ndarray, corner: Pair = (0, 0)) -> np.ndarray:
    """The homography that scales, by one factor or one for each axis, and then moves."""
    across, down = (zoom, zoom) if np.ndim(zoom) == 0 else zoom  # type: ignore[misc]
    return np.array([[across, 0, corner[0]], [0, down, corner[1]], [0, 0, 1]], np.float64)


def frame(size: Pair) -> np.ndarray:
    width, height = size
    return np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float64)


def mapped(points: np.ndarray, homography: np.ndarray) -> np.ndarray:
    return cv2.perspectiveTransform(points[None].astype(np.float64), homography)[0]


def inverse(homography: np.ndarray) -> np.ndarray:
    return cv2.invert(homography)[1]


def zoom_at(point: np.ndarray, homography: np.ndarray) -> float:
    """By how much lengths grow around a point."""
    return math.sqrt(abs(cv2.determinant(homography) / (homography[2] @ (*point, 1)) ** 3))


def area(polygon: np.ndarray) -> float:
    return cv2.contourArea(polygon.astype(np.float32))


def hull(points: np.ndarray) -> np.ndarray:
    return cv2.convexHull(points.astype(np.float32))[:, 0].astype(np.float64)


def shared_area(a: np.ndarray, b: np.ndarray) -> float:
    if (a.min(axis=0) >= b.max(axis=0)).any() or (b.min(axis=0) >= a.max(axis=0)).any():
        return 0.0
    edges = np.roll(b, -1, axis=0) - b
    lines = np.c_[-edges[:, 1], edges[:, 0], edges[:, 1] * b[:, 0] - edges[:, 0] * b[:, 1]]
    return area(np.array(kept)) if (kept := _cut(a.tolist(), lines.tolist())) else 0.0


def covered(size: Pair, back: np.ndarray, low: Pair, high: Pair, anchor: np.ndarray) -> np.ndarray:
    """The part of a frame that the homography `back` takes into the box from `low` to `high`.

    `anchor` is a point of that part. Cutting by the box's edges, rather than mapping its corners,
    is right even where some of them lie beyond the horizon.
    """
    x, y, w = back * np.sign(back[2] @ (*anchor, 1))
    edges = x - low[0] * w, high[0] * w - x, y - low[1] * w, high[1] * w - y
    return np.array(_cut(frame(size).tolist(), [edge.tolist() for edge in edges]) or anchor[None])


def quadrilateral(polygon: np.ndarray) -> np.ndarray:
    """At most four corners around a polygon, from the top left one."""
    if len(polygon := hull(polygon)) > 4:
        zoom = 1e4 / np.ptp(polygon)  # OpenCV's tolerances expect pixels
        polygon = cv2.approxPolyN((polygon * zoom).astype(np.float32)[None], 4)[0] / zoom
    return np.roll(polygon, -polygon.sum(axis=1).argmin(), axis=0)


def inside(spots: np.ndarray, polygon: np.ndarray) -> np.ndarray:
    """Which of the spots lie in a polygon."""
    return _inside(*(np.ascontiguousarray(points, np.float64) for points in (spots, polygon)))


def _cut(polygon: list[list[float]], lines: list[list[float]]) -> list[list[float]]:
    """The part of a polygon where ax + by + c is not negative, for each line (a, b, c)."""
    for a, b, c in lines:
        kept = []
        for (x, y), (u, v) in zip(polygon, polygon[1:] + polygon[:1], strict=True):
            here, there = a * x + b * y + c, a * u + b * v + c
            if here >= 0:
                kept.append([x, y])
            if here * there < 0:
                share = here / (here - there)
                kept.append([x + share * (u - x), y + share * (v - y)])
        polygon = kept
    return polygon


@kernel
def _inside(spots: np.ndarray, polygon: np.ndarray) -> np.ndarray:
    inside = np.full(len(spots), len(polygon) > 2)
    for j in range(len(polygon)):
        x, y = polygon[j - 1, 0], polygon[j - 1, 1]
        across, down = polygon[j, 0] - x, polygon[j, 1] - y
        for i in range(len(spots)):
            inside[i] &= across * (spots[i, 1] - y) >= down * (spots[i, 0] - x) - 1e-9
    return inside
