"""The place that two pictures share, laid flat at the resolution of the coarser of them."""

from typing import NamedTuple

import cv2
import numpy as np

from sightword.compare import polygons
from sightword.compare.keypoints import core_of
from sightword.compare.raster import Raster
from sightword.compare.registration import Registration

BLOCK = 4  # pixels along each of the squares that are compared
LEAST_BLOCKS = 12  # along either side of a canvas


class Layer(NamedTuple):
    """A picture on a canvas."""

    pixels: np.ndarray
    covered: np.ndarray  # the blocks that it reaches
    matched: np.ndarray  # those within the hull of its inliers
    core: np.ndarray  # and well within it


class Canvas:
    def __init__(self, registration: Registration, zoom: float) -> None:
        """`zoom` is the number of its pixels for each of the stored page's."""
        overlap = registration.overlap
        corner, extent = overlap.min(axis=0), np.ptp(overlap, axis=0).clip(1e-3)
        self.blocks = np.rint(extent * zoom / BLOCK).clip(LEAST_BLOCKS).astype(int)
        self.size = tuple((self.blocks * BLOCK).tolist())
        self.to_query = registration.back @ polygons.placement(extent / self.size, corner)
        self._anchor = (overlap.mean(axis=0) - corner) / extent * self.size

    def lay(self, raster: Raster, registration: Registration | None = None) -> Layer:
        """A stored page or, with no registration, the query."""
        onto = registration.transform @ self.to_query if registration else self.to_query
        reached = polygons.covered(self.size, onto, np.zeros(2), raster.size, self._anchor)
        # A picture's own edge is no detail of what it shows.
        covered = cv2.erode(self._filled(reached), np.ones((3, 3), np.uint8), borderValue=0) > 0
        matched = core = covered
        if registration:
            hull = polygons.mapped(registration.hull, polygons.inverse(self.to_query))
            matched, core = (self._filled(polygon) > 0 for polygon in (hull, core_of(hull)))
        return Layer(raster.warped(onto, self.size), covered, matched, core)

    def refine(self, registration: Registration, flow: np.ndarray) -> None:
        """By the flow of its layer. Keypoints alone leave far corners several pixels off."""
        known = np.argwhere(~np.isnan(flow[..., 0]))
        if len(known := known[:: 1 + len(known) // 500]) < LEAST_BLOCKS:
            return
        spots = (known[:, ::-1] + 0.5) * BLOCK
        step = cv2.findHomography(spots, spots + flow[*known.T], cv2.RANSAC, 1)[0]
        if step is not None:
            onto = registration.transform @ self.to_query
            registration.move(onto @ step @ polygons.inverse(self.to_query))

    def in_query(self, box: tuple[int, int, int, int]) -> tuple[tuple[float, float], ...]:
        """The corners of a box of blocks."""
        corners = polygons.mapped(BLOCK * (polygons.frame(box[2:]) + box[:2]), self.to_query)
        return tuple((x, y) for x, y in corners.tolist())

    def _filled(self, polygon: np.ndarray) -> np.ndarray:
        corners = ((polygon / BLOCK - 0.5).clip(-1e4, 1e4) * 16).astype(np.int32)
        return cv2.fillConvexPoly(np.zeros(self.blocks[::-1], np.uint8), corners, 1, shift=4)


def pooled(pixels: np.ndarray) -> np.ndarray:
    """The mean of each block."""
    blocks = pixels.shape[1] // BLOCK, pixels.shape[0] // BLOCK
    return cv2.resize(pixels, blocks, interpolation=cv2.INTER_AREA)


def grown(blocks: np.ndarray, reach: int) -> np.ndarray:
    return cv2.dilate(blocks.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)) > 0


def shrunk(blocks: np.ndarray, reach: int) -> np.ndarray:
    return ~grown(~blocks, reach)


def share(some: np.ndarray, of: np.ndarray, doubt: int = 5) -> float:
    """`doubt` is added to the whole, so that two blocks out of two prove little."""
    return np.count_nonzero(some & of) / (np.count_nonzero(of) + doubt)


def median(values: np.ndarray, otherwise: float = 0, rank: float = 0.5) -> float:
    """Or another quantile. It is ten times as fast as NumPy's on so few."""
    at = int(len(values) * rank)
    return float(np.partition(values, at)[at]) if len(values) else otherwise
