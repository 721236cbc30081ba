"""What every reader offers."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from PIL import Image

from sightword import limits
from sightword.errors import TooLarge
from sightword.pictures.info import Statements
from sightword.pictures.tones import Profile

# For formats in which 38 bytes can describe any size, and this one takes 2 GB or more to decode.
COSTLY_PIXELS = 128_000_000

Size = tuple[int, int]


class Raster(NamedTuple):
    """A frame's pixels as the file stores them, though perhaps not at full size."""

    image: Image.Image
    orientation: int = 1  # as EXIF numbers them
    profile: Profile = None
    extent: tuple[float, float] | None = None  # how much of `image` it fills, if not all


class Samples(NamedTuple):
    """A frame's values, exactly as the file stores them."""

    values: np.ndarray
    meaning: object  # whatever else it takes to show them, such as a palette


class Reader(ABC):
    """An opened file. Its frames, counted from 0, are its pages or the steps of its animation.

    Opening reads headers only. A decoding library is imported when a file first needs it.
    """

    format: str
    opens_safely = True  # no library in C sees the file before `raster`
    bytes_per_pixel = 4  # of memory, while a frame is decoded
    most_pixels = limits.IMAGE_PIXELS
    pages = 1
    is_deep = False  # it has more than 8 bits a channel

    def __init__(self, data: bytes, name: str) -> None:
        self.data, self.name = data, name

    @abstractmethod
    def size(self, frame: int) -> Size:
        """Upright, and at full size."""

    @abstractmethod
    def raster(self, frame: int, reduction: float) -> Raster:
        """The frame, which may be up to `reduction` times smaller each way if that saves work."""

    def samples(self, frame: int) -> Samples:
        """Raises `ValueError` if they cannot be had exactly."""
        if self.is_deep:
            raise ValueError("it is read at 8 bits only")
        whole = self.raster(frame, 1).image
        image = whole.crop((0, 0, *whole.size))
        meaning = image.mode, image.getpalette(None), image.info.get("transparency")
        return Samples(np.asarray(image), meaning)

    def statements(self) -> list[Statements]:
        """What the file says about itself."""
        return []

    def count_frames(self) -> int:
        return self.pages

    def first_shown(self) -> int:
        """The frame that stands for the file. Finding it may take decoding."""
        return 0

    def memory(self, frame: int, reduction: float) -> int:
        """About how many bytes `raster` takes at its peak."""
        width, height = self.size(frame)
        return width * height * self.bytes_per_pixel

    def check_pixels(self, size: Size) -> None:
        (width, height), limit = size, self.most_pixels
        if not width or not height:
            raise ValueError("it has no pixels")
        if width * height > limit:
            raise TooLarge(
                f"{self.name} has {width:,} x {height:,} pixels; the limit is {limit:,} in all"
            )

    def check_pages(self) -> None:
        if self.pages > limits.PAGES:
            raise TooLarge(f"{self.name} has more than {limits.PAGES:,} pages, which is the limit")


def upright(size: Size, orientation: int) -> Size:
    return (size[1], size[0]) if orientation > 4 else size
