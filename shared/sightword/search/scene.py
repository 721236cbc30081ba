"""A query's picture, and the looks that a search takes at it."""

import math
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from sightword.compare import polygons
from sightword.compare.raster import Raster
from sightword.features import extraction
from sightword.features.extraction import KEYPOINT_SIDE, KEYPOINTS, Features
from sightword.features.geometry import HALF_TURN, STEPS, Geometry
from sightword.features.sift import NEGATIVE, sift
from sightword.features.views import Box
from sightword.runtime.lazy import lazy
from sightword.runtime.threads import promptly

# The closer look works on a picture of this many pixels. A small query is enlarged towards the
# first figure, and a large one is reduced to the second, which bounds time and memory.
ENLARGED_PIXELS, MOST_PIXELS = 700_000, 4_000_000
MOST_SIDE = 16_000
PIECE, MARGIN = 900, 32  # it is described in pieces of at most this side, which overlap a little
PIXELS_PER_KEYPOINT = 330  # as in a stored picture

TILT = 2.0  # a view from 60°; descriptors themselves cope with half of the way there
PLAIN = 24  # levels from black or white, within which a backdrop counts as that colour
PLAIN_BORDER = 0.8  # of the border's pixels


class Look(NamedTuple):
    """Keypoints of a scene, or of a part of it, in a frame of their own."""

    scene: "Scene"
    geometry: Geometry
    descriptors: np.ndarray
    placement: np.ndarray  # the homography from this frame to the scene's pixels
    is_glance: bool = False

    @classmethod
    def of(cls, scene: "Scene", features: Features, placement: np.ndarray) -> "Look":
        return cls(scene, Geometry.of(features), features["descriptors"], placement)

    @property
    def size(self) -> tuple[int, int]:
        return tuple(self.geometry.size[0].tolist())

    @property
    def spots(self) -> np.ndarray:
        """Where the keypoints are, in the look's own pixels."""
        return self.geometry.places[:, :2] * (self.geometry.side / STEPS)

    def within(self, box: Box, limit: int) -> tuple["Look", np.ndarray]:
        """A look at a box alone, and a mask of the keypoints that it has: the best ones there."""
        corner, size, spots = np.array(box[:2]), np.array([box[2:]], np.int32), self.spots
        chosen = polygons.inside(spots, polygons.frame(box[2:]) + corner)
        chosen[np.flatnonzero(chosen)[limit:]] = False
        kept = self.only(chosen)
        places = kept.geometry.places
        places[:, :2] = (spots[chosen] - corner).clip(0) * (STEPS / size.max())
        places[:, 2] = places[:, 2] * (self.geometry.side / size.max())
        placement = self.placement @ polygons.placement(1, corner)
        return kept._replace(
            geometry=kept.geometry._replace(size=size), placement=placement
        ), chosen

    def only(self, chosen: np.ndarray) -> "Look":
        size, places, codes = self.geometry
        geometry = Geometry(size, places[chosen], codes[chosen])
        return Look(self.scene, geometry, self.descriptors[chosen], self.placement)

    def negative(self) -> "Look":
        """A negative has the same keypoints, each turned by half a turn."""
        descriptors, places = self.descriptors[:, NEGATIVE], self.geometry.places.copy()
        places[:, 3] += HALF_TURN
        geometry = Geometry(self.geometry.size, places, Geometry.codes_of(descriptors))
        return Look(self.scene.negative, geometry, descriptors, self.placement)


class Scene:
    """`read` gives RGB pixels whose longest side is at most its argument, and is called lazily.

    Up to `cheap_side`, that costs next to nothing.
    """

    def __init__(
        self,
        size: tuple[int, int],
        read: Callable[[int], np.ndarray],
        features: Features | None = None,
        cheap_side: int = extraction.SIDE,
        is_altered: bool = False,
    ) -> None:
        self.size, self._read, self._features = size, cache(read), features
        self._cheap_side = cheap_side
        self.is_altered = is_altered  # it is not the query as given

    @property
    def features(self) -> Features:
        if self._features is None:
            self._features = extraction.extract(self._read(extraction.SIDE), self.size, promptly)
        return self._features

    def glance(self) -> Look:
        """The keypoints that the picture would have if it were stored."""
        return Look.of(self, self.features, np.eye(3))._replace(is_glance=True)

    def raster(self, zoom: float) -> Raster:
        """The usual pixels or, if those fall well short of this zoom, those of a closer look."""
        enough = max(self.size) * min(zoom, 1) <= 1.25 * self._cheap_side
        return self._usual if enough else self._large

    def dense(self) -> Look:
        """Keypoints all over the picture, down to its finest detail, the best first."""
        area = math.prod(self.size)
        zoom = min(extraction.MOST_ENLARGEMENT, max(1, math.sqrt(ENLARGED_PIXELS / area)))
        size = _scaled(self.size, min(zoom, self._most_zoom))
        grey = cv2.resize(self._grey.pixels, size, interpolation=cv2.INTER_CUBIC)
        boxes = [(*across, *down) for down in _spans(size[1]) for across in _spans(size[0])]

        def describe(box: tuple[int, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
            left, right, top, bottom = box
            x, y = max(0, left - MARGIN), max(0, top - MARGIN)
            piece = grey[y : bottom + MARGIN, x : right + MARGIN]
            limit = 1 + piece.size // PIXELS_PER_KEYPOINT
            points, descriptors = sift(piece, limit, promptly)
            points[:, :2] += (x + 0.5, y + 0.5)
            own = ((points[:, :2] >= (left, top)) & (points[:, :2] < (right, bottom))).all(axis=1)
            return points[own], descriptors[own], np.flatnonzero(own) / limit

        pieces = zip(*promptly(describe, boxes), strict=True)
        points, descriptors, ranks = map(np.concatenate, pieces)
        order = np.argsort(ranks, kind="stable")
        features = {
            "size": np.array([size], np.int32),
            "points": points[order],
            "descriptors": descriptors[order],
        }
        return Look.of(self, features, polygons.placement(np.divide(self.size, size)))

    def tilted(self, turn: float) -> Look:
        """The picture stretched one way, which undoes a steep view (Morel and Yu, 2009)."""
        axis = np.array([math.cos(turn), math.sin(turn)])
        stretch = np.eye(3)
        stretch[:2, :2] += (TILT - 1) * np.outer(axis, axis)
        stretch[:2] *= min(KEYPOINT_SIDE / max(self.size), extraction.MOST_ENLARGEMENT) / TILT**0.75
        return self.seen(
            polygons.inverse(stretch), polygons.mapped(polygons.frame(self.size), stretch)
        )

    def seen(self, back: np.ndarray, polygon: np.ndarray) -> Look:
        """Keypoints found afresh in the box around a polygon, which `back` takes to the scene."""
        size = _scaled(np.ptp(polygon, axis=0), 1)
        placement = back @ polygons.placement(1, polygon.min(axis=0))
        points, descriptors = sift(self._grey.warped(placement, size), KEYPOINTS, promptly)
        points[:, :2] += 0.5
        features = {
            "size": np.array([size], np.int32),
            "points": points,
            "descriptors": descriptors,
        }
        return Look.of(self, features, placement)

    @lazy
    def negative(self) -> "Scene":
        read = self._read  # a closure over `self` would be a cycle, which holds on to the pixels
        return Scene(self.size, lambda side: ~read(side), is_altered=True)

    def on_the_other_backdrop(self) -> "Scene | None":
        """With black for white or white for black, if one of them surrounds the picture.

        Whatever is transparent gets either, depending on where it is shown.
        """
        border = self._usual.border()
        if (border.max(axis=1) < PLAIN).mean() > PLAIN_BORDER:
            return Scene(self.size, lambda side: _on_white(self._read(side)), is_altered=True)
        if (border.min(axis=1) > 255 - PLAIN).mean() > PLAIN_BORDER:
            return Scene(self.size, lambda side: ~_on_white(~self._read(side)), is_altered=True)
        return None

    @lazy
    def _usual(self) -> Raster:
        return Raster(self._read(self._cheap_side), self.size)

    @lazy
    def _large(self) -> Raster:
        if max(self.size) <= self._cheap_side:
            return self._usual
        return Raster(self._read(round(max(self.size) * min(1, self._most_zoom))), self.size)

    @lazy
    def _grey(self) -> Raster:
        return Raster(cv2.cvtColor(self._large.pixels, cv2.COLOR_RGB2GRAY), self.size)

    @property
    def _most_zoom(self) -> float:
        return min(math.sqrt(MOST_PIXELS / math.prod(self.size)), MOST_SIDE / max(self.size))


def _spans(length: int) -> list[tuple[int, int]]:
    pieces = math.ceil(length / PIECE)
    return [(length * n // pieces, length * (n + 1) // pieces) for n in range(pieces)]


def _scaled(size: tuple[int, int] | np.ndarray, zoom: float) -> tuple[int, int]:
    return max(1, round(size[0] * zoom)), max(1, round(size[1] * zoom))


def _on_white(pixels: np.ndarray) -> np.ndarray:
    """A picture on black, as it would be on white. Pixels at an edge hold some of the backdrop."""
    light = pixels.max(axis=2)
    around = np.ones((5, 5), np.uint8)
    backdrop = (light < PLAIN).view(np.uint8)
    opacity = light / np.maximum(cv2.dilate(light, around), np.float32(2 * PLAIN))
    behind = np.where(cv2.dilate(backdrop, around), 255 * (1 - opacity), 0)
    behind[backdrop > 0] = 255
    return cv2.add(pixels, cv2.cvtColor(behind.astype(np.uint8), cv2.COLOR_GRAY2RGB))
