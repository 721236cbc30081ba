"""Image files to upright RGB pixels, at no larger a size than the caller needs.

A picture is made small first. Colours are converted and it is turned upright afterwards, when
that costs little.
"""

from __future__ import annotations

import math
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PIL import Image

from sightword.errors import InvalidRequest
from sightword.pictures import formats, tones

if TYPE_CHECKING:
    from sightword.schema import Region

FILTER = Image.Resampling.HAMMING  # shrinks about as sharply as bicubic, with half as many taps
FILTER_RATIO = 2  # the last halving is left to the filter: averaging whole blocks would alias
STRIP_PIXELS = 2**20  # converted at a time, so that no second full-size copy is ever made
BACKDROP_SIDE = 128  # the backdrop is chosen at one size, so that it is the same at every `side`
BLANK_PIXELS = 2**25  # how much of an animation is searched for a frame with something in it
JPEG_QUALITY = 80  # for previews

Box = tuple[float, float, float, float]  # left, top, right, bottom
Size = tuple[int, int]

# Freeing one large block makes glibc keep smaller ones for reuse. Otherwise every picture gets
# fresh pages from the system, which costs as much as decoding it.
np.empty(30 * 2**20, np.uint8)


@dataclass(frozen=True)
class Picture:
    pixels: np.ndarray  # uint8 (rows, columns, 3): sRGB, upright, C-contiguous
    width: int  # of the whole upright page at full size
    height: int
    format: str
    pages: int = 1
    backdrop: int | None = None  # the grey level behind it, if any of it is transparent

    def __getitem__(self, index: Any) -> Any:
        return (self.pixels, self.width, self.height, self.format)[index]


class Turn(NamedTuple):
    """What brings stored pixels upright: a swap of the axes, then flips."""

    swap: bool
    flip_x: bool
    flip_y: bool
    method: Image.Transpose | None

    def size(self, size: Size) -> Size:
        return (size[1], size[0]) if self.swap else size

    def stored(self, box: Box, upright: Size) -> Box:
        """Where a part of the upright picture lies in the file."""
        left, top, right, bottom = box
        if self.flip_x:
            left, right = upright[0] - right, upright[0] - left
        if self.flip_y:
            top, bottom = upright[1] - bottom, upright[1] - top
        return (top, left, bottom, right) if self.swap else (left, top, right, bottom)


TURNS = {
    1: Turn(False, False, False, None),
    2: Turn(False, True, False, Image.Transpose.FLIP_LEFT_RIGHT),
    3: Turn(False, True, True, Image.Transpose.ROTATE_180),
    4: Turn(False, False, True, Image.Transpose.FLIP_TOP_BOTTOM),
    5: Turn(True, False, False, Image.Transpose.TRANSPOSE),
    6: Turn(True, True, False, Image.Transpose.ROTATE_270),
    7: Turn(True, True, True, Image.Transpose.TRANSVERSE),
    8: Turn(True, False, True, Image.Transpose.ROTATE_90),
}


def sniff(data: bytes, name: str = "the image") -> None:
    """Raise `BadImage` or `TooLarge` if the header alone shows that `decode` would."""
    with formats.opened(data, name):
        pass


def decode(
    data: bytes,
    side: int,
    name: str = "the image",
    region: Region | None = None,
    page: int = 1,
    backdrop: int | None = None,
) -> Picture:
    """The picture, reduced but never enlarged so that its longest side is at most `side`.

    With `region`, in pixels of the upright picture at full size, only the part inside it: see
    `clip`. Of an animation or a file with several pages, the first picture.
    """
    with formats.opened(data, name) as image:
        _skip_blank_frames(image)
        if image.format == "PNG":
            image.load()  # its EXIF may follow the pixels
        turn = TURNS[formats.orientation(image)]
        width, height = upright = turn.size(image.size)
        x, y, w, h = clip(region, width, height, name) if region else (0, 0, width, height)
        size = turn.size(_fitted(w, h, side))
        box = _draft(image, turn.stored((x, y, x + w, y + h), upright), size)

        scale = _levels(image)
        small = _shrink(image, box, size, scale)
        behind = backdrop if small.mode == "RGBa" else None
        if small.mode == "RGBa" and behind is None:
            whole = small
            if region or side < BACKDROP_SIDE:
                overview = _fitted(*image.size, BACKDROP_SIDE)
                whole = _shrink(image, (0, 0, *image.size), overview, scale)
            behind = tones.backdrop(whole.resize(_fitted(*whole.size, BACKDROP_SIDE), FILTER))
        small = tones.srgb(small, image.info.get("icc_profile"), behind or 0)
        if turn.method is not None:
            small = small.transpose(turn.method)
        return Picture(np.array(small), width, height, image.format or "", 1, behind)


def clip(
    region: Region, width: int, height: int, name: str = "the image"
) -> tuple[int, int, int, int]:
    """The whole pixels of a picture that `region` touches, as x, y, width and height."""
    x, y, w, h = region
    left, right = math.floor(max(x, 0)), math.ceil(min(x + w, width))
    top, bottom = math.floor(max(y, 0)), math.ceil(min(y + h, height))
    if w <= 0 or h <= 0 or left >= right or top >= bottom:
        raise InvalidRequest(
            f"the region {x:g},{y:g},{w:g},{h:g} covers no part of {name}, "
            f"which is {width} x {height}; give X,Y,WIDTH,HEIGHT in pixels"
        )
    return left, top, right - left, bottom - top


def to_jpeg(pixels: np.ndarray, side: int) -> bytes:
    """RGB pixels as a JPEG file with no metadata, whose longest side is at most `side`."""
    import cv2  # twice as fast at this as Pillow, but the processes that only decode do without

    height, width, _ = pixels.shape
    small = cv2.resize(pixels, _fitted(width, height, side), interpolation=cv2.INTER_AREA)
    quality = cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY
    return cv2.imencode(".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), quality)[1].tobytes()


def _fitted(width: int, height: int, side: int) -> Size:
    ratio = min(1, side / max(width, height))
    return max(1, round(width * ratio)), max(1, round(height * ratio))


def _skip_blank_frames(image: Image.Image) -> None:
    """An animation that fades in would otherwise be the same as every other that does."""
    if image.format not in ("GIF", "PNG", "WEBP", "AVIF") or not getattr(image, "is_animated", 0):
        return
    with suppress(EOFError):
        for frame in range(1, min(100, BLANK_PIXELS // (image.width * image.height))):
            if image.getcolors(maxcolors=1) is None:
                return
            image.seek(frame)


def _draft(image: Image.Image, box: Box, size: Size) -> Box:
    """Have a JPEG decoded at a half, a quarter or an eighth, and return the box at that scale."""
    (width, height), (left, top, right, bottom) = image.size, box
    spare = min((right - left) // size[0], (bottom - top) // size[1])
    if drafted := image.draft(None, (int(width // spare), int(height // spare))):
        ratio = drafted[1][2] / width
        return left * ratio, top * ratio, right * ratio, bottom * ratio
    return box


def _levels(image: Image.Image) -> tones.Levels:
    if image.mode not in tones.DEEP_MODES:
        return 0, 255
    strips = _strips(image, (0, 0, *image.size), multiple=1)
    lows, highs = zip(*(tones.finite_range(np.asarray(strip)) for strip in strips), strict=True)
    return tones.levels(min(lows), max(highs), exact=image.mode != "F")


def _shrink(image: Image.Image, box: Box, size: Size, scale: tones.Levels) -> Image.Image:
    """The `box` of an image, resampled to `size` in a `tones.mixable` mode."""
    left, top, right, bottom = box
    if image.format != "JPEG":  # which is small and mixable already
        ratios = (right - left) / size[0], (bottom - top) / size[1]
        across, down = (max(1, int(ratio / FILTER_RATIO)) for ratio in ratios)
        strips = _strips(image, (int(left), int(top), int(right), int(bottom)), multiple=down)
        image = _stack([tones.mixable(strip, scale).reduce((across, down)) for strip in strips])
        box = 0, 0, (right - left) / across, (bottom - top) / down
    if image.size == size and box == (0, 0, *size):
        return image
    return image.resize(size, FILTER, box, reducing_gap=FILTER_RATIO)


def _strips(
    image: Image.Image, box: tuple[int, int, int, int], multiple: int
) -> Iterator[Image.Image]:
    left, top, right, bottom = box
    rows = max(1, STRIP_PIXELS // (right - left) // multiple) * multiple
    for y in range(top, bottom, rows):
        yield image.crop((left, y, right, min(y + rows, bottom)))


def _stack(strips: list[Image.Image]) -> Image.Image:
    first = strips[0]
    if len(strips) == 1:
        return first
    whole = Image.new(first.mode, (first.width, sum(strip.height for strip in strips)))
    for number, strip in enumerate(strips):
        whole.paste(strip, (0, number * first.height))
    return whole
