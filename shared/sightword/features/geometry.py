"""Keypoints in 24 bytes each: enough to match two pictures with no vocabulary and no pixels."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

STEPS = 2**16 - 1  # positions and scales count in these parts of the longest side
HALF_TURN = np.uint16(2**15)
# 128 hyperplanes, as a column each of 128 weights and an offset; see tools/learn_codes.py.
# Mirroring a descriptor keeps its side of the first 64, and changes its side of the rest.
# Stored codes depend on them, so they can change only with the format.
PLANES = np.load(Path(__file__).with_name("planes.npy"))


class Geometry(NamedTuple):
    size: np.ndarray  # int32 (1, 2): width and height
    places: np.ndarray  # uint16 (n, 4): x, y and scale in `STEPS`, and the angle in 65,536ths
    codes: np.ndarray  # uint64 (n, 2): alike descriptors differ in few bits

    @classmethod
    def of(cls, features: dict[str, np.ndarray]) -> Self:
        size, points = features["size"], features["points"]
        units = np.array([*[STEPS / size.max()] * 3, 2**16 / (2 * np.pi)], np.float32)
        places = np.rint(points * units).astype(np.int32).astype(np.uint16)
        return cls(size, places, cls.codes_of(features["descriptors"]))

    @staticmethod
    def codes_of(descriptors: np.ndarray) -> np.ndarray:
        sides = descriptors.astype(np.float32) @ PLANES[:-1] > PLANES[-1]
        return np.packbits(sides, axis=1).view(np.uint64)

    @classmethod
    def stored(cls, cell: Callable[[str], np.ndarray]) -> Self:
        return cls(*map(cell, cls._fields))

    @property
    def side(self) -> int:
        """The longest."""
        return max(self.size.tolist()[0])

    @property
    def extent(self) -> np.ndarray:
        """Width and height, as shares of the longer of the two."""
        return self.size[0] / self.side

    @property
    def mirrored_places(self) -> np.ndarray:
        """Those of the picture flipped left to right."""
        places = self.places.copy()
        places[:, 0] = round(self.extent[0] * STEPS) - places[:, 0]
        places[:, 3] = HALF_TURN - places[:, 3]
        return places
