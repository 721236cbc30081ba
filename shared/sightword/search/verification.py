"""Whether two pictures show the same thing, judged by the geometry of their keypoints."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from sightword.features.geometry import STEPS, Geometry
from sightword.runtime.kernels import kernel, read_only
from sightword.search.ransac import align, pair_up

LEAST_INLIERS = 8  # chance gives up to about six
# Different things share parts, too. A logo or a caption has many inliers, but they span little of
# what the pictures have in common. A frame or a case spans it all, but has none at its core.
LEAST_SPAN = 0.06
CORE = 0.75  # the inliers' hull, shrunk to this size
FULL_CORE = 0.3  # of the keypoints at the core, as many as match even in an exact copy's crop
CORE_DOUBT = 5  # keypoints added to the core's, so that two out of two is no proof
ENOUGH_EVIDENCE = 1.5  # inliers, times the root of their span, times the share of the core
AIM = 0.4  # the spread of that weighting, as a share of the picture
MIRROR_HANDICAP = 1.25
WHOLE_FRAME = 0.4  # see `outline`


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

    @property
    def central_inliers(self) -> float:
        """Inliers count for less towards A's edges: people aim at what they mean."""
        offsets = self.points[:, :2] / self.a.extent - 0.5
        return float(np.exp(-(offsets**2).sum(axis=1) / (2 * AIM**2)).sum())

    @cached_property
    def is_match(self) -> bool:
        if self.inliers < LEAST_INLIERS:
            return False
        hull_a, hull_b = _hull(self.points[:, :2]), _hull(self.points[:, 2:])
        if (span := min(1.0, _area(hull_b) / max(_area(self.overlap), 1e-9))) < LEAST_SPAN:
            return False
        core_a, core_b = _core(hull_a), _core(hull_b)
        keypoints = min(_keypoints_in(self.a, core_a), _keypoints_in(self.b, core_b))
        share = _inside(self.points[:, 2:], core_b) / (keypoints + CORE_DOUBT)
        return self.inliers * span**0.5 * min(share, FULL_CORE) >= ENOUGH_EVIDENCE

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
        whole = _keypoints_in(self.b, box) >= WHOLE_FRAME * _keypoints_in(self.b, self.overlap)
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
        (width, height), back = self.b.extent.tolist(), cv2.invert(self.homography)[1]
        x, y, w = back * np.sign(back[2] @ (*self.points[0, 2:], 1))
        polygon = [(0.0, 0.0), (width, 0.0), (width, height), (0.0, height)]
        for edge in (x - low[0] * w, high[0] * w - x, y - low[1] * w, high[1] * w - y):
            polygon = _cut(polygon, *edge.tolist())
        return np.array(polygon or self.points[:1, 2:])


def verify_either_way(a: Geometry, b: Geometry) -> Verified:
    """Align A with B, or A's mirror image if that fits clearly better."""
    direct, flipped = pair_up(read_only(a.codes), read_only(b.codes))
    places_b = read_only(b.places)
    homography, points = align(read_only(a.places), places_b, direct)
    # A symmetric thing matches its mirror image too, and should not be called mirrored for that.
    if len(flipped) > (bar := MIRROR_HANDICAP * len(points) + 2):
        other, mirrored = align(read_only(a.mirrored_places), places_b, flipped)
        if len(mirrored) > bar:
            mirrored[:, 0] = a.extent[0] - mirrored[:, 0]
            flip = np.array([[-1, 0, a.extent[0]], [0, 1, 0], [0, 0, 1]])
            return Verified(a, b, True, other @ flip, mirrored)
    return Verified(a, b, False, homography, points)


def _hull(points: np.ndarray) -> np.ndarray:
    return cv2.convexHull(points.astype(np.float32))[:, 0].astype(np.float64)


def _core(hull: np.ndarray) -> np.ndarray:
    centre = (hull.mean(axis=0) + (hull.min(axis=0) + hull.max(axis=0)) / 2) / 2
    return centre + CORE * (hull - centre)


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


def _keypoints_in(geometry: Geometry, polygon: np.ndarray) -> int:
    return _inside(geometry.places[:, :2] / STEPS, polygon)


def _inside(spots: np.ndarray, polygon: np.ndarray) -> int:
    return _count_inside(np.ascontiguousarray(spots), np.ascontiguousarray(polygon))


@kernel
def _count_inside(spots: np.ndarray, polygon: np.ndarray) -> int:
    """How many of the spots lie in a convex polygon, given clockwise on the screen."""
    count = 0
    for i in range(len(spots)):
        inside = True
        for j in range(len(polygon)):
            x, y = polygon[j - 1, 0], polygon[j - 1, 1]
            across, down = polygon[j, 0] - x, polygon[j, 1] - y
            inside &= across * (spots[i, 1] - y) >= down * (spots[i, 0] - x) - 1e-9
        count += inside
    return count
