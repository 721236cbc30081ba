"""Convex polygons, as arrays of (x, y) that run clockwise on the screen, and homographies."""

import math
from collections.abc import Iterable, Sequence

import cv2
import numpy as np

from sightword.runtime.kernels import kernel

Pair = np.ndarray | tuple[float, ...]  # x and y, or a width and a height


def placement(zoom: float | np.ndarray, corner: Pair = (0, 0)) -> np.ndarray:
    """The homography that scales, by one factor or one for each axis, and then moves."""
    across, down = zoom.tolist() if isinstance(zoom, np.ndarray) else (zoom, zoom)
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


def bounds(points: np.ndarray) -> tuple[Pair, Pair]:
    """The least x and y, and the greatest."""
    xs, ys = points.T.tolist()
    return (min(xs), min(ys)), (max(xs), max(ys))


def hull(points: np.ndarray) -> np.ndarray:
    return cv2.convexHull(points.astype(np.float32))[:, 0].astype(np.float64)


def shared_area(a: np.ndarray, b: np.ndarray) -> float:
    corners = b.tolist()
    edges = zip(corners, corners[1:] + corners[:1], strict=True)
    kept = _cut(a.tolist(), [(y - v, u - x, x * v - y * u) for (x, y), (u, v) in edges])
    return area(np.array(kept)) if kept and area(b) else 0.0


def covered(size: Pair, back: np.ndarray, low: Pair, high: Pair, anchor: np.ndarray) -> np.ndarray:
    """The part of a frame that the homography `back` takes into the box from `low` to `high`.

    `anchor` is a point of that part. Cutting by the box's edges, rather than mapping its corners,
    is right even where some of them lie beyond the horizon.
    """
    (left, top), (right, bottom), (x, y) = low, high, anchor.tolist()
    a, b, c = back[2].tolist()
    edges = np.array([[1, 0, -left], [-1, 0, right], [0, 1, -top], [0, -1, bottom]]) @ back
    lines = (edges if a * x + b * y + c > 0 else -edges).tolist()
    return np.array(_cut(frame(size).tolist(), lines) or [[x, y]])


def quadrilateral(polygon: np.ndarray, size: Pair) -> np.ndarray:
    """At most four corners around a polygon, from the top left one, and all within a frame."""
    if len(polygon := hull(polygon)) > 4:
        zoom = 1e4 / cv2.arcLength(polygon.astype(np.float32), True)  # its tolerances expect pixels
        polygon = cv2.approxPolyN((polygon * zoom).astype(np.float32)[None], 4)[0] / zoom
    corners, (width, height) = polygon.tolist(), size
    first = corners.index(min(corners, key=sum))
    corners = corners[first:] + corners[:first]
    return np.array([(min(max(x, 0.0), width), min(max(y, 0.0), height)) for x, y in corners])


def inside(spots: np.ndarray, polygon: np.ndarray) -> np.ndarray:
    """Which of the spots lie in a polygon."""
    return _inside(np.ascontiguousarray(spots, float), np.ascontiguousarray(polygon, float))


def _cut(polygon: list[list[float]], lines: Iterable[Sequence[float]]) -> list[list[float]]:
    """The part of a polygon where ax + by + c is not negative, for each line (a, b, c)."""
    for a, b, c in lines:
        kept, sides = [], [a * x + b * y + c for x, y in polygon]
        for n, here in enumerate(sides, -len(sides)):
            if here >= 0:
                kept.append(polygon[n])
            if here * (there := sides[n + 1]) < 0:
                (x, y), (u, v), share = polygon[n], polygon[n + 1], here / (here - there)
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
