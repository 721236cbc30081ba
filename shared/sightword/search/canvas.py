"""Laying stored pictures over one place in a query, to compare them cell by cell."""

import threading
from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np

from sightword.search import polygons
from sightword.search.lazy import lazy
from sightword.search.raster import Raster
from sightword.search.sightings import Sighting

CELL = 4  # pixels along each of the squares that are compared
LEAST_CELLS = 12  # along either side of a canvas
MOST_PATCHES = MOST_OUTLINES = 12
FINE, COARSE = 0.9, 7  # a blur, and the side of a box: detail lies between noise and shading
NOISE = 1.5  # the mean squared detail that compression adds
TRUSTED, SPREAD = 0.75, 7  # a correlation, and a number of cells; see `_trusted`

_flows = threading.local()


class Layer(NamedTuple):
    """A picture on a canvas."""

    detail: np.ndarray  # float32, for each pixel
    energy: np.ndarray  # the mean square of that, for each cell
    colour: np.ndarray  # float32 RGB, for each cell
    covered: np.ndarray  # the cells that the picture reaches
    straight: np.ndarray  # the detail before any bending

    @classmethod
    def of(cls, pixels: np.ndarray, covered: np.ndarray) -> "Layer":
        detail, colour = _detail(pixels), pooled(pixels).astype(np.float32)
        return cls(detail, pooled(detail * detail), colour, covered, detail)

    def softened(self, blur: float) -> "Layer":
        return self.showing(cv2.GaussianBlur(self.detail, (0, 0), blur))

    def unbent(self) -> "Layer":
        return self.showing(self.straight)

    def showing(self, detail: np.ndarray) -> "Layer":
        return self._replace(detail=detail, energy=pooled(detail * detail))


class Canvas:
    """The place of one sighting, laid flat, at the resolution of the coarser of its pictures."""

    def __init__(self, sighting: Sighting, zoom: float) -> None:
        """`zoom` is the most pixels that it may have for each of the stored page's."""
        scene, overlap = sighting.look.scene, sighting.overlap
        in_query = polygons.zoom_at(overlap.mean(axis=0), sighting.back)
        raster = scene.raster(zoom / in_query)
        zoom, extent = min(zoom, in_query * raster.zoom), np.ptp(overlap, axis=0).clip(1e-3)
        self.cells = np.rint(extent * zoom / CELL).clip(LEAST_CELLS).astype(int)
        self.size = tuple((self.cells * CELL).tolist())
        self.to_query = sighting.back @ polygons.placement(extent / self.size, overlap.min(axis=0))
        self._anchor = (overlap.mean(axis=0) - overlap.min(axis=0)) / extent * self.size
        pixels = raster.warped(self.to_query, self.size)
        self.query = Layer.of(pixels, self._covered(self.to_query, scene.size))

    def lay(self, raster: Raster, transform: np.ndarray, *, bend: bool = True) -> Layer:
        """A stored page, to which `transform` takes the query's pixels.

        It is bent a little where that fits the query better, since few things are quite flat.
        """
        to_page = transform @ self.to_query
        layer = Layer.of(raster.warped(to_page, self.size), self._covered(to_page, raster.size))
        if not bend:
            return layer
        outside = (~layer.covered).view(np.uint8)
        beyond = cv2.resize(outside, self.size, interpolation=cv2.INTER_NEAREST)
        flow = _flow(self._evened, cv2.copyTo(self._evened, beyond, _evened(layer.detail)))
        return layer.showing(_bent(layer.detail, self._trusted(flow, layer.detail)))

    def mask(self, polygon: np.ndarray) -> np.ndarray:
        """The cells inside a polygon of the query."""
        return self._filled(polygons.mapped(polygon, polygons.inverse(self.to_query))) > 0

    def outlines(self, cells: np.ndarray, sighting: Sighting) -> list[np.ndarray]:
        """A box on the sighting's page around each patch of these cells, the largest first."""
        boxes = cv2.connectedComponentsWithStats(grown(cells, 2).view(np.uint8))[2][1:]
        largest = boxes[np.argsort(-boxes[:, 4], kind="stable")[:MOST_OUTLINES]]
        to_page = sighting.transform @ self.to_query @ polygons.placement(CELL)
        corners = (polygons.frame(box[2:4]) + box[:2] for box in largest)
        return [polygons.mapped(box, to_page).clip(0, sighting.page_size) for box in corners]

    def _trusted(self, flow: np.ndarray, detail: np.ndarray) -> np.ndarray:
        """The flow where it makes the detail agree, spread over the rest, where it is a guess."""

        def correlation(other: np.ndarray) -> np.ndarray:
            cells = pooled(self.query.detail * other), self.query.energy, pooled(other * other)
            product, ours, theirs = (cv2.blur(one, (3, 3)) for one in cells)
            return product / np.sqrt((ours + NOISE) * (theirs + NOISE))

        plain, bent = correlation(detail), correlation(_bent(detail, flow))
        known = (np.maximum(plain, bent) > TRUSTED).astype(np.float32)
        moved = cv2.blur(flow * (known * (bent > plain))[..., None], (SPREAD, SPREAD))
        return moved / (cv2.blur(known, (SPREAD, SPREAD)) + 0.01)[..., None]

    @lazy
    def _evened(self) -> np.ndarray:
        return _evened(self.query.detail)

    def _covered(self, onto: np.ndarray, size: tuple[int, int]) -> np.ndarray:
        reached = polygons.covered(self.size, onto, np.zeros(2), size, self._anchor)
        # A picture's own edge is no detail of what it shows.
        return cv2.erode(self._filled(reached), np.ones((3, 3), np.uint8), borderValue=0) > 0

    def _filled(self, polygon: np.ndarray) -> np.ndarray:
        corners = ((polygon / CELL - 0.5).clip(-1e4, 1e4) * 16).astype(np.int32)
        return cv2.fillConvexPoly(np.zeros(self.cells[::-1], np.uint8), corners, 1, shift=4)


def grown(cells: np.ndarray, reach: int) -> np.ndarray:
    return cv2.dilate(cells.view(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8)) > 0


def shrunk(cells: np.ndarray, reach: int) -> np.ndarray:
    return ~grown(~cells, reach)


def solid(cells: np.ndarray) -> np.ndarray:
    """Without specks and thin strokes."""
    return grown(shrunk(cells, 1), 1)


def patches(cells: np.ndarray, reach: int = 1) -> Iterator[np.ndarray]:
    """The largest groups of cells that lie near each other."""
    if not cells.any():
        return
    count, labels = cv2.connectedComponents(grown(cells, reach).view(np.uint8))
    sizes = np.bincount(labels[cells], minlength=count)
    for label in np.argsort(-sizes, kind="stable")[: min(count - 1, MOST_PATCHES)]:
        yield cells & (labels == label)


def pooled(pixels: np.ndarray) -> np.ndarray:
    cells = pixels.shape[1] // CELL, pixels.shape[0] // CELL
    return cv2.resize(pixels, cells, interpolation=cv2.INTER_AREA)


def _detail(pixels: np.ndarray) -> np.ndarray:
    taps = cv2.getGaussianKernel(5, FINE, cv2.CV_32F)
    fine = cv2.sepFilter2D(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), cv2.CV_32F, taps, taps)
    return fine - cv2.blur(fine, (COARSE, COARSE))


def _evened(detail: np.ndarray) -> np.ndarray:
    """With the same contrast everywhere, as optical flow assumes."""
    contrast = cv2.blur(np.abs(detail), (15, 15)) + 1.5
    return cv2.convertScaleAbs(detail / contrast, alpha=35, beta=128)


def _flow(fixed: np.ndarray, moving: np.ndarray) -> np.ndarray:
    """For each cell of `fixed`, how far off it is in `moving` (Kroeger et al., 2016)."""
    if not hasattr(_flows, "search"):
        _flows.search = search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        search.setFinestScale(1)
        search.setCoarsestScale(2)
        search.setPatchStride(7)
        search.setGradientDescentIterations(8)
    # A median keeps it from bending one letter into another.
    flow = pooled(_flows.search.calc(fixed, moving, None))
    return cv2.blur(
        np.dstack([cv2.medianBlur(flow[..., axis].copy(), 5) for axis in (0, 1)]), (5, 5)
    )


def _bent(detail: np.ndarray, bend: np.ndarray) -> np.ndarray:
    height, width = detail.shape
    x, y = (cv2.resize(bend[..., axis], (width, height)) for axis in (0, 1))
    x, y = x + np.arange(width, dtype=np.float32), y + np.arange(height, dtype=np.float32)[:, None]
    return cv2.remap(detail, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
