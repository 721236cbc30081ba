"""Whether one stored picture is a copy of another."""

from collections.abc import Callable
from functools import lru_cache, partial

import cv2
import numpy as np
from numpy.typing import ArrayLike

from sightword.duplicates.overlay import Finding, corners, overlay
from sightword.features.geometry import Geometry
from sightword.features.perceptual_hash import same_picture
from sightword.index.catalogue import Catalogue
from sightword.index.records import StoredRecord
from sightword.search.verification import LEAST_INLIERS, verify_either_way

SAME_LAYOUT = 0.9  # the correlation of two thumbnails, above which whole frames are compared
TOLERANCE = 1.5 / 320  # of the longest side: how far a copy's keypoints stray
LEAST_EXACT = 0.4  # of the inliers, those within that tolerance
UNTURNED = 0.005  # radians that are put down to noise
LEAST_PART = 0.08  # of a picture's area, for a crop of it
LEAST_OVERLAP = 0.5  # of the smaller of two crops of one picture
PREVIEWS_KEPT = 64  # decoded, 300 kB each


class Examiner:
    """Compares pictures by their positions in a catalogue."""

    def __init__(self, catalogue: Catalogue, preview: Callable[[StoredRecord], bytes]) -> None:
        self._catalogue = catalogue

        @lru_cache(PREVIEWS_KEPT)
        def pixels(position: int) -> np.ndarray:
            jpeg = np.frombuffer(preview(catalogue.record(position)), np.uint8)
            return np.asarray(cv2.imdecode(jpeg, cv2.IMREAD_COLOR_RGB))

        self._pixels = pixels
        self._in_frame: dict[tuple[int, int], Finding] = {}

    def shared(self, a: int, b: int) -> tuple[float, float] | None:
        """If they are copies, the shares of A's and of B's area that they have in common."""
        if self._compare_frames(a, b) != "different":
            return 1.0, 1.0
        geometries = (Geometry.stored(partial(self._catalogue.cell, position=p)) for p in (a, b))
        verified = verify_either_way(*geometries)
        if verified.inliers < LEAST_INLIERS or (edit := _edit(verified.points)) is None:
            return None
        pixels_a, pixels_b = self._pixels(a), self._pixels(b)
        into_a, into_b = _onto(pixels_a, verified.a.extent), _onto(pixels_b, verified.b.extent)
        affine = into_b @ edit @ np.linalg.inv(into_a)
        frames = corners(pixels_a, affine), corners(pixels_b, np.eye(3))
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
        return None if overlay(pixels_a, pixels_b, affine) == "different" else (share_a, share_b)

    def is_resized(self, a: int, b: int) -> bool:
        """Whether a search would call them duplicates, and no small edit shows in the previews."""
        cells = (self._catalogue.cell(name, p) for p in (a, b) for name in ("thumbnail", "size"))
        return same_picture(*cells) and self._compare_frames(a, b) == "same"

    def _compare_frames(self, a: int, b: int) -> Finding:
        """Compare them edge to edge, which needs no keypoints."""
        if (a, b) not in self._in_frame:
            x, y = (self._catalogue.cell("thumbnail", p).sum(axis=-1).ravel() for p in (a, b))
            x, y = x - x.mean(), y - y.mean()
            if x @ y < SAME_LAYOUT * np.sqrt((x @ x) * (y @ y)):
                return "different"
            pixels_a, pixels_b = self._pixels(a), self._pixels(b)
            stretch = _onto(pixels_b, pixels_a.shape[1::-1])
            self._in_frame[a, b] = overlay(pixels_a, pixels_b, stretch)
        return self._in_frame[a, b]


def _onto(pixels: np.ndarray, size: ArrayLike) -> np.ndarray:
    """The transform that stretches a frame of this width and height over a picture's pixels."""
    return np.diag([*np.divide(pixels.shape[1::-1], size), 1])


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
