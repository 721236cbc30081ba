"""Image files to upright RGB pixels, at no larger a size than the caller needs.

A picture is made small first. Colours are converted and it is turned upright afterwards, when
that costs little. All of this runs in the calling process: for users' files, see `isolation`.
"""

from __future__ import annotations

import math
import re
import struct
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from PIL import Image

from sightword.errors import BadImage, InvalidRequest, SightwordError, TooLarge
from sightword.pictures import formats, tones
from sightword.pictures.readers import reader_for
from sightword.pictures.readers.base import Raster, Reader, Size

if TYPE_CHECKING:
    from sightword.schema import Region

FILTER = Image.Resampling.HAMMING  # shrinks about as sharply as bicubic, with half as many taps
FILTER_RATIO = 2  # the last halving is left to the filter: averaging whole blocks would alias
LEAST_INTERPOLATED = 256  # pixels; below this side, the filter takes no time
STRIP_PIXELS = 2**20  # converted at a time, so that no second full-size copy is ever made
BACKDROP_SIDE = 128  # the backdrop is chosen at one size, so that it is the same at every `side`
RESULT_BYTES_PER_PIXEL = 12  # with the copies that resizing, converting and turning make
JPEG_QUALITY = 80  # for previews
CUT_SHORT = re.compile("truncated|not enough|end of file|EOF", re.IGNORECASE)

Box = tuple[float, float, float, float]  # left, top, right, bottom
Reserve = Callable[[int], None]  # told the bytes that decoding will take; may wait, or raise

# Freeing one large block makes glibc keep smaller ones for reuse. Otherwise every picture gets
# fresh pages from the system, which costs as much as decoding it.
np.empty(30 * 2**20, np.uint8)


class Picture(NamedTuple):
    pixels: np.ndarray  # uint8 (rows, columns, 3): sRGB, upright, C-contiguous
    width: int  # of the whole upright page at full size
    height: int
    format: str
    pages: int = 1
    backdrop: int | None = None  # the grey level behind it, if any of it is transparent
    is_deep: bool = False  # the file has more than 8 bits a channel

    @property
    def extras(self) -> frozenset[str]:
        """What the file has, and `pixels` lack."""
        has = {"transparency": self.backdrop is not None, "depth": self.is_deep}
        return frozenset(name for name in has if has[name])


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
    """Raise `BadImage` or `TooLarge` if a glance at the header shows that `decode` would.

    No library in C sees the file, so this is safe in any process.
    """
    if _kind(data, name).opens_safely:
        with opened(data, name):
            pass


def decode(
    data: bytes,
    side: int,
    name: str = "the image",
    region: Region | None = None,
    page: int = 1,
    backdrop: int | None = None,
) -> Picture:
    """A page, reduced but never enlarged so that its longest side is at most `side`.

    With `region`, in pixels of the upright page at full size, only the part inside it: see `clip`.
    `backdrop` is the grey level behind transparent parts; by default, the one that shows them best.
    Of an animation, the first frame with something in it.
    """
    with opened(data, name) as reader:
        return render(reader, side, [region], page=page, backdrop=backdrop)[0]


@contextmanager
def opened(data: bytes, name: str) -> Iterator[Reader]:
    """The file, not yet decoded. Whatever goes wrong with it inside the block is a `BadImage`."""
    kind = _kind(data, name)
    with explained(kind.format, len(data), name):
        reader = kind(data, name)
        for frame in range(reader.pages):
            reader.check_pixels(reader.size(frame))
        yield reader


@contextmanager
def explained(format: str, size: int, name: str) -> Iterator[None]:
    try:
        yield
    except SightwordError:
        raise
    except MemoryError:
        raise TooLarge(f"{name} is too large to decode in the memory that is free") from None
    except Image.DecompressionBombError:
        raise TooLarge(f"{name} has more pixels than the limit for a {format} file") from None
    except Exception as error:  # the decoders raise a dozen kinds
        cause = " ".join(str(error).split()).removeprefix("b'").strip("'") or type(error).__name__
        if isinstance(error, struct.error) or CUT_SHORT.search(cause):
            raise BadImage(f"{name} is cut short at {size:,} bytes; copy it again") from None
        raise BadImage(f"{name} is damaged or cut short, and not valid {format}: {cause}") from None


def render(
    reader: Reader,
    side: int,
    regions: Sequence[Region | None],
    *,
    page: int = 1,
    frame: int | None = None,
    backdrop: int | None = None,
    in_srgb: bool = True,
    reserve: Reserve = lambda size: None,
) -> list[Picture]:
    """Several regions of a page, or of any one `frame`, which is decoded once for all.

    Without `in_srgb`, the pixels stay in the file's own colour space, so that none is clipped.
    """
    if not 1 <= page <= reader.pages:
        raise InvalidRequest(f"{reader.name} has no page {page}; its last is {reader.pages}")
    index = page - 1 if frame is None else frame
    reader.check_pixels(whole := reader.size(index))
    boxes = [clip(region, *whole, reader.name) if region else (0, 0, *whole) for region in regions]
    sizes = [_fitted(w, h, side) for _, _, w, h in boxes]
    reduction = min(max(box[2:]) / max(size) for box, size in zip(boxes, sizes, strict=True))
    results = sum(width * height for width, height in sizes) * RESULT_BYTES_PER_PIXEL
    reserve(reader.memory(index, reduction) + results)

    is_first = frame is None and page == 1
    raster = reader.raster(reader.first_shown() if is_first else index, reduction)
    turn, scale, pictures = TURNS[raster.orientation], _levels(raster.image), []
    for (x, y, w, h), size in zip(boxes, sizes, strict=True):
        box = _scaled(turn.stored((x, y, x + w, y + h), whole), turn.size(whole), raster)
        small = _shrink(raster.image, box, turn.size(size), scale)
        behind = None
        if small.mode == "RGBa" and small.getchannel(3).getextrema() != (255, 255):
            is_overview = (w, h) == whole and side >= BACKDROP_SIDE
            overview = small if is_overview else _overview(raster.image, scale)
            behind = _backdrop(overview) if backdrop is None else backdrop
        small = tones.srgb(small, raster.profile if in_srgb else None, behind or 0)
        pixels = np.array(small if turn.method is None else small.transpose(turn.method))
        pictures.append(
            Picture(pixels, *whole, reader.format, reader.pages, behind, reader.is_deep)
        )
    return pictures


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
    height, width, _ = pixels.shape
    with _opencv() as cv2:  # twice as fast at this as Pillow
        small = cv2.resize(pixels, _fitted(width, height, side), interpolation=cv2.INTER_AREA)
        quality = cv2.IMWRITE_JPEG_QUALITY, JPEG_QUALITY
        return cv2.imencode(".jpg", cv2.cvtColor(small, cv2.COLOR_RGB2BGR), quality)[1].tobytes()


@contextmanager
def _opencv() -> Iterator[Any]:
    """Safe beside a search. It is slow to load, and small pictures do without."""
    from sightword.runtime.native import cv2, one_thread_each

    with one_thread_each:
        yield cv2


def _fitted(width: int, height: int, side: int) -> Size:
    ratio = min(1, side / max(width, height))
    return max(1, round(width * ratio)), max(1, round(height * ratio))


def _kind(data: bytes, name: str) -> type[Reader]:
    formats.check_size(len(data), name)
    if not data:
        raise BadImage(f"{name} is empty")
    if (kind := reader_for(data)) is None:
        supported = ", ".join(formats.FORMATS)
        raise BadImage(f"{name} is not an image in a supported format ({supported})")
    return kind


def _scaled(box: Box, full: Size, raster: Raster) -> Box:
    """Where a box on the full-size page lies in a raster, which may be smaller."""
    width, height = raster.extent or raster.image.size
    left, top, right, bottom = box
    return (
        left * width / full[0],
        top * height / full[1],
        right * width / full[0],
        bottom * height / full[1],
    )


def _overview(image: Image.Image, scale: tones.Levels) -> Image.Image:
    return _shrink(image, (0, 0, *image.size), _fitted(*image.size, BACKDROP_SIDE), scale)


def _backdrop(whole: Image.Image) -> int:
    return tones.backdrop(whole.resize(_fitted(*whole.size, BACKDROP_SIDE), FILTER))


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
        x, y = int(left), int(top)
        strips = _strips(image, (x, y, math.ceil(right), math.ceil(bottom)), multiple=down)
        image = _stack([tones.mixable(strip, scale).reduce((across, down)) for strip in strips])
        box = (left - x) / across, (top - y) / down, (right - x) / across, (bottom - y) / down
    if image.size == size and box == (0, 0, *size):
        return image
    ratios = (box[2] - box[0]) / size[0], (box[3] - box[1]) / size[1]
    if (
        image.mode in ("RGB", "L")
        and max(ratios) <= FILTER_RATIO
        and max(size) >= LEAST_INTERPOLATED
    ):
        return _interpolated(image, box[:2], ratios, size)
    return image.resize(size, FILTER, box, reducing_gap=FILTER_RATIO)


def _interpolated(
    image: Image.Image, corner: tuple[float, ...], ratios: tuple[float, float], size: Size
) -> Image.Image:
    """Up to a halving, within a level of what the filter gives, in a quarter of the time."""
    x, y = map(int, corner)
    right, bottom = np.minimum(np.ceil(np.multiply(size, ratios) + corner), image.size).tolist()
    part = (
        image if (x, y, right, bottom) == (0, 0, *image.size) else image.crop((x, y, right, bottom))
    )
    matrix = np.column_stack([np.diag(ratios), np.subtract(ratios, 1) / 2 + corner - (x, y)])
    with _opencv() as cv2:
        how = {"flags": cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, "borderMode": cv2.BORDER_REPLICATE}
        pixels = cv2.warpAffine(np.asarray(part), matrix, size, **how)
    return Image.fromarray(pixels)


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
