"""Whether two pictures show the same thing, judged by the geometry of their keypoints."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from sightword.compiled import read_only
from sightword.features.geometry import STEPS, Geometry
from sightword.search.alignment import align, pair_up

LEAST_INLIERS = 10
# Of the area that the two pictures have in common, what the inliers must span. A shared logo or
# caption has many inliers, but in a small patch or a thin strip.
LEAST_SPAN = 0.06
WHOLE_FRAME = 0.4


@dataclass(frozen=True)
class Verified:
    """How A lies in B. With few inliers, that means nothing: see `is_match`."""

    a: Geometry
    b: Geometry
    mirrored: bool
    homography: np.ndarray  # from A to B, in shares of their longest sides; mirroring included
    points: np.ndarray  # (inliers, 4): x and y in A and in B, in the same units

    @property
    def inliers(self) -> int:
        return len(self.points)

    @cached_property
    def is_match(self) -> bool:
        return self.inliers >= LEAST_INLIERS and self.span >= LEAST_SPAN

    @cached_property
    def span(self) -> float:
        if self.inliers < 3:
            return 0.0
        hull = cv2.convexHull(self.points[:, 2:].astype(np.float32))
        return min(1.0, cv2.contourArea(hull) / max(_area(self.overlap), 1e-9))

    @cached_property
    def overlap(self) -> np.ndarray:
        """A's frame, as far as it falls inside B: a convex polygon in B."""
        return self._in_b(np.zeros(2), self.a.extent)

    @property
    def transform(self) -> np.ndarray:
        """The homography between the pictures' pixels."""
        zoom_a, zoom_b = (np.diag([g.size.max(), g.size.max(), 1.0]) for g in (self.a, self.b))
        return zoom_b @ self.homography @ np.linalg.inv(zoom_a)

    @property
    def pixels(self) -> np.ndarray:
        """The points, in the pictures' pixels."""
        return self.points * np.repeat([self.a.size.max(), self.b.size.max()], 2)

    def outline(self) -> np.ndarray:
        """The corners of the matched area, in B's pixels.

        That is all of A, unless much of what B has there lies outside the inliers' box.
        """
        box = self._in_b(self.points[:, :2].min(axis=0), self.points[:, :2].max(axis=0))
        spots = self.b.places[:, :2] / STEPS
        whole = _inside(spots, box) >= WHOLE_FRAME * _inside(spots, self.overlap)
        polygon = self.overlap if whole else box
        if len(polygon) > 4:
            polygon = cv2.approxPolyN(polygon.astype(np.float32)[None] * 1e4, 4)[0] / 1e4
        polygon = np.roll(polygon, -polygon.sum(axis=1).argmin(), axis=0)
        return polygon.clip(0, self.b.extent) * self.b.size.max()

    def _in_b(self, low: np.ndarray, high: np.ndarray) -> np.ndarray:
        """B's frame, cut down to what comes from a box in A.

        Cutting by the box's edges, rather than mapping its corners, is right even where some of
        them lie beyond the horizon.
        """
        (width, height), back = self.b.extent.tolist(), np.linalg.pinv(self.homography)
        x, y, w = back * np.sign(back[2] @ (*self.points[0, 2:], 1))
        polygon = [(0.0, 0.0), (width, 0.0), (width, height), (0.0, height)]
        for edge in (x - low[0] * w, high[0] * w - x, y - low[1] * w, high[1] * w - y):
            polygon = _cut(polygon, *edge.tolist())
        return np.array(polygon or self.points[:1, 2:])


def verify(a: Geometry, b: Geometry, *, mirrored: bool = False) -> Verified:
    """Align A, or its mirror image, with B."""
    seen = a.mirrored() if mirrored else a
    pairs = pair_up(read_only(seen.codes), read_only(b.codes))
    homography, points = align(read_only(seen.places), read_only(b.places), pairs)
    if mirrored:
        width = a.extent[0]
        homography = homography @ np.array([[-1, 0, width], [0, 1, 0], [0, 0, 1]])
        points[:, 0] = width - points[:, 0]
    return Verified(a, b, mirrored, homography, points)


def verify_either_way(a: Geometry, b: Geometry) -> Verified:
    return better(verify(a, b), verify(a, b, mirrored=True))


def better(direct: Verified, mirrored: Verified) -> Verified:
    """A symmetric thing matches its mirror image too, so mirroring has to be clearly better."""
    return mirrored if mirrored.inliers > 1.25 * direct.inliers + 2 else direct


def _cut(
    polygon: list[tuple[float, float]], a: float, b: float, c: float
) -> list[tuple[float, float]]:
    """The part of a convex polygon where ax + by + c is not negative."""
    kept = []
    for (x, y), (u, v) in zip(polygon, polygon[1:] + polygon[:1], strict=True):
        here, there = a * x + b * y + c, a * u + b * v + c
        if here >= 0:
            kept.append((x, y))
        if here * there < 0:
            share = here / (here - there)
            kept.append((x + share * (u - x), y + share * (v - y)))
    return kept


def _area(polygon: np.ndarray) -> float:
    return cv2.contourArea(polygon.astype(np.float32))


def _inside(spots: np.ndarray, polygon: np.ndarray) -> int:
    """How many of the spots lie in a convex polygon, given clockwise on the screen."""
    edges, towards = np.roll(polygon, -1, axis=0) - polygon, spots[:, None] - polygon
    return int((edges[:, 0] * towards[..., 1] >= edges[:, 1] * towards[..., 0]).all(axis=1).sum())
