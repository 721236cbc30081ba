"""A picture's own file, decoded as finely as memory allows."""

import math
from collections.abc import Iterator
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from sightword.duplicates.loss import File
from sightword.errors import InvalidRequest
from sightword.index.records import StoredRecord
from sightword.pictures import isolation
from sightword.pictures.decode import TURNS, opened
from sightword.pictures.readers.jpeg import Jpeg

MOST_PIXELS = 2**24  # compared at once: an A4 page at 400 dpi, for about 400 MB in all
BLOCK = 8  # pixels across the squares that JPEG compresses, and most other formats too
ONE_FRAME = {"JPEG", "RAW", "BMP"}

Box = tuple[int, int, int, int]  # x, y, width and height


class Lattice(NamedTuple):
    """How a channel of a JPEG was rounded, as it lies in the upright picture."""

    steps: np.ndarray  # (8, 8): for each frequency of a block
    origin: tuple[int, int]  # the corner of the first whole block
    cell: tuple[int, int] = (1, 1)  # the pixels across and down that share one value


class Original(File):
    """Raises `BadImage` if the file cannot be decoded."""

    def __init__(self, record: StoredRecord, data: bytes, in_srgb: bool = True) -> None:
        super().__init__(data, record.id)
        self.record = record
        self._decode = partial(isolation.decode_apart, data, name=record.id, in_srgb=in_srgb)
        longest = max(record.width, record.height)
        side = min(longest, int(longest * math.sqrt(MOST_PIXELS / record.width / record.height)))
        picture = self._decode(side)
        self.pixels, self.size = picture.pixels, (picture.width, picture.height)
        self.extras = picture.extras
        # Of its brightness, and then of its blue and red.
        self.lattices = _lattices(data, record.id, self.size) if picture.format == "JPEG" else []
        self.lattice = next(iter(self.lattices), None)

    @cached_property
    def unconverted(self) -> "Original":
        """In its own colour space."""
        return Original(self.record, self.data, in_srgb=False)

    @cached_property
    def frame_count(self) -> float:
        """Of frames or pages; infinite if they cannot all be read."""
        if self.record.pages > 1 or self.record.format in ONE_FRAME:
            return self.record.pages
        try:
            return sum(1 for _ in self.frames(BLOCK))
        except InvalidRequest:
            return math.inf

    def frames(self, side: int) -> Iterator[np.ndarray]:
        return isolation.frames_apart(self.data, side, self.record.id)

    def patch(self, box: Box) -> np.ndarray:
        """Part of it at full resolution."""
        x, y, width, height = box
        if self.pixels.shape[1::-1] == self.size:
            return self.pixels[y : y + height, x : x + width]
        return self._decode(max(width, height), region=box).pixels


def _lattices(data: bytes, name: str, size: tuple[int, int]) -> list[Lattice]:
    with opened(data, name) as reader:
        assert isinstance(reader, Jpeg)
        image, turn, lattices = reader.image, TURNS[reader.orientation], list[Lattice]()
        _, most_across, most_down, _ = image.layer[0]
        for _, across, down, table in image.layer[:3]:
            if table not in image.quantization:
                return []
            steps = np.array(image.quantization[table], np.float32).clip(1).reshape(BLOCK, BLOCK)
            x, y = turn.size((max(1, most_across // across), max(1, most_down // down)))
            origin = size[0] % (BLOCK * x) * turn.flip_x, size[1] % (BLOCK * y) * turn.flip_y
            lattices.append(Lattice(steps.T if turn.swap else steps, origin, (x, y)))
    return lattices
