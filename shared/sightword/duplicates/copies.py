"""Whether one stored picture is a copy of another, judged by their keypoints and previews."""

from contextlib import suppress
from functools import lru_cache

import cv2
import numpy as np
from numpy.typing import ArrayLike

from sightword.compare.keypoints import LEAST_INLIERS, align_either_way
from sightword.duplicates.members import Member
from sightword.duplicates.overlay import SLIP, UNMOVED, corners, overlay
from sightword.duplicates.remnants import is_remnant
from sightword.errors import NotFound
from sightword.features.geometry import Geometry

SAME_LAYOUT = 0.9  # the correlation of two thumbnails, above which whole frames are compared
TOLERANCE = 1.5 / 320  # of the longest side: how far a copy's keypoints stray
LEAST_EXACT = 0.4  # of the inliers, those within that tolerance
UNTURNED = 0.005  # radians that are put down to noise
LEAST_PART = 0.08  # of a picture's area, for a crop of it
LEAST_OVERLAP = 0.5  # of the smaller of two crops of one picture
SAME_ROWS = 16  # at the top of a preview, which a damaged file must still have
PREVIEWS_KEPT = 64  # decoded, 300 kB each


class Examiner:
    def __init__(self) -> None:
        self.preview = lru_cache(PREVIEWS_KEPT)(_preview)

    def shared(self, a: Member, b: Member) -> tuple[float, float] | None:
        """If they are copies, the shares of A's and of B's area that they have in common."""
        if self._in_one_frame(a, b) or self._are_one_file(a, b):
            return 1.0, 1.0
        if (placed := _by_keypoints(a, b)) is None:
            return None
        pixels_a, pixels_b = self.preview(a), self.preview(b)
        affine = in_pixels(placed, pixels_a.shape[1::-1], pixels_b.shape[1::-1])
        frames = corners(pixels_a.shape[1::-1], affine), corners(pixels_b.shape[1::-1])
        common = cv2.intersectConvexConvex(*frames)[0]
        share_a, share_b = (common / max(cv2.contourArea(frame), 1) for frame in frames)
        if min(share_a, share_b) < LEAST_PART or max(share_a, share_b) < LEAST_OVERLAP:
            return None
        # A camera turns and shifts at once. An editor turns about the centre, or crops inside.
        shift = np.linalg.norm((frames[0] - frames[1]).mean(axis=0)) / max(pixels_b.shape)
        if affine[:2, :2].all() and shift > TOLERANCE and max(share_a, share_b) < 0.99:
            return None
        if share_a > share_b:  # lay the whole over the part, whose frame then bounds the view
            pixels_a, pixels_b, affine = pixels_b, pixels_a, np.linalg.inv(affine)
        return (share_a, share_b) if overlay(pixels_a, pixels_b, affine) else None

    def placed(self, a: Member, b: Member) -> np.ndarray | None:
        """The transform (3 x 3) from A to B, in shares of their widths and heights."""
        if self._in_one_frame(a, b):
            return UNMOVED
        placed = _by_keypoints(a, b)
        return UNMOVED if placed is not None and abs(placed - UNMOVED).max() < SLIP else placed

    def _in_one_frame(self, a: Member, b: Member) -> bool:
        """Compare them edge to edge, which needs no keypoints."""
        x, y = (member.cell("thumbnail").sum(axis=-1).ravel() for member in (a, b))
        x, y = x - x.mean(), y - y.mean()
        if x @ y < SAME_LAYOUT * np.sqrt((x @ x) * (y @ y)):
            return False
        pixels_a, pixels_b = self.preview(a), self.preview(b)
        stretch = in_pixels(UNMOVED, pixels_a.shape[1::-1], pixels_b.shape[1::-1])
        return overlay(pixels_a, pixels_b, stretch)

    def _are_one_file(self, a: Member, b: Member) -> bool:
        """Whether one is a remnant of the other. Their files are read only if they begin alike."""
        begin_alike = np.array_equal(self.preview(a)[:SAME_ROWS], self.preview(b)[:SAME_ROWS])
        if begin_alike and a.record().format == b.record().format == "JPEG":
            with suppress(NotFound):
                x, y = a.original(), b.original()
                return is_remnant(x, y) or is_remnant(y, x)
        return False


def in_pixels(placed: np.ndarray, size_a: ArrayLike, size_b: ArrayLike) -> np.ndarray:
    """A transform between shares of two frames, as one between frames of these sizes."""
    return np.append(size_b, 1)[:, None] * placed / np.append(size_a, 1)


def _preview(member: Member) -> np.ndarray:
    jpeg = np.frombuffer(member.holding.preview(member.record()), np.uint8)
    return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB))


def _by_keypoints(a: Member, b: Member) -> np.ndarray | None:
    verified = align_either_way(Geometry.stored(a.cell), Geometry.stored(b.cell))
    if verified.inliers < LEAST_INLIERS or (edit := _edit(verified.points)) is None:
        return None
    return in_pixels(edit, 1 / verified.a.extent, 1 / verified.b.extent)


def _edit(points: np.ndarray) -> np.ndarray | None:
    """The transform (3 x 3) of the kind that an editor makes, if one fits these matched points.

    That is a stretch along the axes, or else a turn and a zoom; either may be mirrored.
    """
    a, b = points[:, :2].astype(np.float32), points[:, 2:].astype(np.float32)
    zoom = float(b.std(axis=0).sum() / a.std(axis=0).sum())
    affine, fits = cv2.estimateAffine2D(a, b, ransacReprojThreshold=TOLERANCE * max(1, zoom))
    if affine is None or fits.mean() < LEAST_EXACT:
        return None
    linear, exact = affine[:, :2], fits.ravel() > 0
    for axes in (np.eye(2), 1 - np.eye(2)):
        if np.abs(linear * (1 - axes)).mean() < UNTURNED * zoom / 2:
            linear = linear * axes
            break
    else:
        left, scales, right = np.linalg.svd(linear)
        linear = left @ right * scales.mean()
    shift = (b[exact] - a[exact] @ linear.T).mean(axis=0)
    return np.vstack([np.column_stack([linear, shift]), (0, 0, 1)])
