"""Whether two pictures show the same thing, judged by the geometry of their keypoints."""

from dataclasses import dataclass

import numpy as np

from sightword.compare import polygons
from sightword.compare.polygons import Pair, area, hull
from sightword.compare.ransac import align, pair_up
from sightword.features.geometry import STEPS, Geometry
from sightword.runtime.kernels import read_only
from sightword.runtime.lazy import lazy

LEAST_INLIERS = 8  # chance gives up to about six
# Different things share parts, too. A logo or a caption has many inliers, but they span little of
# what the pictures have in common. A frame or a case spans it all, but has none at its core.
LEAST_SPAN = 0.06
CORE = 0.75  # the inliers' hull, shrunk to this size
FULL_CORE = 0.3  # of the keypoints at the core, as many as match even in an exact copy's crop
CORE_DOUBT = 5  # keypoints added to the core's, so that two out of two is no proof
PROMISING = 1.5  # inliers, times the root of their span, times the share of the core
MIRROR_HANDICAP = 1.25
WHOLE_FRAME = 0.4  # see `is_whole`


@dataclass(frozen=True)
class Alignment:
    """How A lies in B. With few inliers, that means nothing: see `is_promising`."""

    a: Geometry
    b: Geometry
    mirrored: bool
    homography: np.ndarray  # from A to B, in shares of their longest sides; mirroring included
    points: np.ndarray  # (inliers, 4): x and y in A and in B, in the same units

    @property
    def inliers(self) -> int:
        return len(self.points)

    @lazy
    def is_promising(self) -> bool:
        """Whether a search may take it for found, until the judge has spoken."""
        if self.inliers < LEAST_INLIERS:
            return False
        hull_a, hull_b = self._hulls
        span = min(1.0, area(hull_b) / max(area(self.overlap), 1e-9))
        # Inliers along one line, as in a caption, allow a homography that squashes A onto it.
        in_a = polygons.mapped(self.overlap, polygons.inverse(self.homography))
        if span < LEAST_SPAN or area(hull_a) < LEAST_SPAN * area(in_a):
            return False
        return self.inliers * span**0.5 * min(self.core_share, FULL_CORE) >= PROMISING

    @lazy
    def core_share(self) -> float:
        """Of the keypoints well inside the inliers' hull, those that are inliers."""
        if not self.inliers:
            return 0.0
        core_a, core_b = map(core_of, self._hulls)
        keypoints = min(_keypoints_in(self.a, core_a), _keypoints_in(self.b, core_b))
        inliers = np.count_nonzero(polygons.inside(self.points[:, 2:], core_b))
        return min(1.0, inliers / (keypoints + CORE_DOUBT))

    @lazy
    def _hulls(self) -> tuple[np.ndarray, np.ndarray]:
        return hull(self.points[:, :2]), hull(self.points[:, 2:])

    @lazy
    def overlap(self) -> np.ndarray:
        """A's frame, as far as it falls inside B: a convex polygon in B."""
        return self._in_b((0, 0), self.a.extent)

    @property
    def transform(self) -> np.ndarray:
        """The homography between the pictures' pixels."""
        return (
            polygons.placement(self.b.side) @ self.homography @ polygons.placement(1 / self.a.side)
        )

    @property
    def pixels(self) -> np.ndarray:
        """The points, in the pictures' pixels."""
        return self.points * (self.a.side, self.a.side, self.b.side, self.b.side)

    @lazy
    def inlier_box(self) -> np.ndarray:
        """The box around A's inliers, as a polygon in B."""
        return self._in_b(*polygons.bounds(self.points[:, :2]))

    @lazy
    def is_whole(self) -> bool:
        """Whether all of the overlap matches, and not only the inliers' box."""
        boxed, overlapped = (_keypoints_in(self.b, p) for p in (self.inlier_box, self.overlap))
        return boxed >= WHOLE_FRAME * overlapped

    def _in_b(self, low: Pair, high: Pair) -> np.ndarray:
        back = polygons.inverse(self.homography)
        return polygons.covered(self.b.extent, back, low, high, self.points[0, 2:])


def align_either_way(a: Geometry, b: Geometry) -> Alignment:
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
            return Alignment(a, b, True, other @ flip, mirrored)
    return Alignment(a, b, False, homography, points)


def core_of(around: np.ndarray) -> np.ndarray:
    centre = [
        sum(along) / len(along) / 2 + (min(along) + max(along)) / 4 for along in around.T.tolist()
    ]
    return centre + CORE * (around - centre)


def _keypoints_in(geometry: Geometry, polygon: np.ndarray) -> int:
    return int(np.count_nonzero(polygons.inside(geometry.places[:, :2], polygon * STEPS)))
