"""TIFF: each full-size image in the file is a page."""

import io
import struct
from functools import cached_property
from itertools import islice

import numpy as np
from PIL import Image

from sightword import limits
from sightword.pictures import info, tones
from sightword.pictures.readers.base import Raster, Reader, Samples, Size, upright
from sightword.pictures.tiff import Directory, Tag, directories

NOT_A_PAGE = 0b101  # the bits of a subfile type that mark a thumbnail and a mask
DIRECTORIES = 8 * limits.PAGES  # each page may have a few of those
WHITE_IS_ZERO, GREY, RGB, PALETTE = 0, 1, 2, 3  # photometric interpretations
PREMULTIPLIED, ALPHA = 1, 2  # kinds of extra sample
PROFILE_BYTES = 2**24
STRIP_VALUES = 2**20  # converted at a time
SAMPLES = 64  # of a pixel; more are spectra, not colours


class Tiff(Reader):
    format = "TIFF"

    def __init__(self, data: bytes, name: str) -> None:
        super().__init__(data, name)
        self._first = Directory(data)
        self._pages: list[Directory] = []
        for directory in islice(directories(data), DIRECTORIES):
            if directory.start >= len(data):
                raise EOFError
            if _is_page(directory):
                self._pages.append(directory)
                self.pages = len(self._pages)
                self.check_pages()
        if not self._pages:  # a scanner's NEF, or a DNG of the kind, keeps it under its thumbnail
            inner = [d for d in self._first.inner(Tag.SUBDIRECTORIES) if _is_page(d)]
            self._pages = inner[:1] or [self._first]
            self.format = "RAW" if inner and Tag.MAKE in self._first else "TIFF"
        self.is_deep = any(page.number(Tag.BITS) > 8 for page in self._pages)

    def size(self, frame: int) -> Size:
        page = self._pages[frame]
        return upright((page.number(Tag.WIDTH), page.number(Tag.HEIGHT)), page.orientation)

    def memory(self, frame: int, reduction: float) -> int:
        page = self._pages[frame]
        stored = min(page.number(Tag.SAMPLES, 1), SAMPLES) * min(page.number(Tag.BITS, 1), 64) / 8
        # Besides the result there is a strip, which may be the whole page, or a turned copy.
        return int(super().memory(frame, reduction) * (1 + max(stored / 4, page.orientation > 1)))

    def raster(self, frame: int, reduction: float) -> Raster:
        from PIL.TiffImagePlugin import TiffImageFile

        page = self._pages[frame]
        profile = page.raw(Tag.PROFILE, PROFILE_BYTES) or None
        photometric = page.number(Tag.PHOTOMETRIC)
        if photometric != RGB or page.number(Tag.BITS) == 8:
            try:
                image = TiffImageFile(self._starting_at(page))
            except SyntaxError:
                if photometric not in (WHITE_IS_ZERO, GREY, RGB):
                    raise
            else:
                image.info.pop("xmp", None)  # whose orientation Pillow would follow
                image.load()  # which turns it upright
                return Raster(image, 1, profile)
        return Raster(_eight_bit(self._values(page), page), page.orientation, profile)

    def samples(self, frame: int) -> Samples:
        page = self._pages[frame]
        if (
            not self.is_deep
            and page.number(Tag.SAMPLES, 1) in (1, 3)
            and Tag.EXTRA_SAMPLES not in page
        ):
            return super().samples(frame)
        meaning = [page.numbers(tag) for tag in (Tag.PHOTOMETRIC, Tag.BITS, Tag.EXTRA_SAMPLES)]
        if page.number(Tag.PHOTOMETRIC) == PALETTE:
            raise ValueError("its palette is not read")
        return Samples(self._values(page), meaning)

    def statements(self) -> list[info.Statements]:
        return info.statements_in(info.Blocks(self.data))

    @cached_property
    def _file(self) -> io.BytesIO:
        return io.BytesIO(self.data)

    def _starting_at(self, page: Directory) -> io.BytesIO:
        """The file with this page as its first, which spares a walk through those before it."""
        if page.start == self._first.start:
            return io.BytesIO(self.data)
        pointer = page.order + page.pointer
        self._file.seek(struct.calcsize(pointer))
        self._file.write(struct.pack(pointer, page.start))
        self._file.seek(0)
        return self._file

    def _values(self, page: Directory) -> np.ndarray:
        """As (rows, columns, samples), for the depths and layouts that Pillow lacks or clips."""
        from tifffile import TiffFile

        if page.number(Tag.SAMPLES) > SAMPLES:
            raise ValueError(f"it has more than {SAMPLES} samples to a pixel")
        with TiffFile(self._starting_at(page)) as file:
            first = file.pages.first
            ends = map(sum, zip(first.dataoffsets, first.databytecounts, strict=False))
            if max(ends) > len(self.data):
                raise EOFError
            planes, _, height, width, _ = first.shaped
            values = first.asarray(squeeze=False, maxworkers=1)[:, 0]
        return (
            np.moveaxis(values[..., 0], 0, -1) if planes > 1 else values.reshape(height, width, -1)
        )


def _is_page(directory: Directory) -> bool:
    return Tag.WIDTH in directory and not directory.number(Tag.SUBFILE_TYPE) & NOT_A_PAGE


def _eight_bit(values: np.ndarray, page: Directory) -> Image.Image:
    photometric, bits = page.number(Tag.PHOTOMETRIC), page.number(Tag.BITS)
    colours, extra = 3 if photometric == RGB else 1, page.number(Tag.EXTRA_SAMPLES)
    exact, rows = values.dtype.kind != "f", max(1, STRIP_VALUES // values[0].size)
    strips = [values[top : top + rows] for top in range(0, len(values), rows)]

    def channels(wanted: slice) -> np.ndarray:
        lows, highs = zip(*(tones.finite_range(s[..., wanted]) for s in strips), strict=True)
        scale = tones.levels(min(lows), max(highs), exact=exact)
        if bits % 8:  # packed values say what their scale is
            scale = 0, 2**bits - 1
        return np.concatenate([tones.eight_bit(strip[..., wanted], scale) for strip in strips])

    pixels = channels(slice(colours))
    if photometric == WHITE_IS_ZERO:
        pixels = 255 - pixels
    pixels = np.broadcast_to(pixels, (*pixels.shape[:2], 3))
    if extra not in (PREMULTIPLIED, ALPHA):
        return Image.fromarray(pixels[..., 0] if colours == 1 else pixels)
    pixels = np.concatenate([pixels, channels(slice(colours, colours + 1))], axis=2)
    mode = "RGBa" if extra == PREMULTIPLIED else "RGBA"
    return Image.frombytes(mode, (pixels.shape[1], pixels.shape[0]), pixels)
