"""JPEG XL. Its decoder tells nothing until it has decoded all, so the header is read here."""

from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np
from PIL import Image

from sightword.errors import BadImage
from sightword.pictures import info, tones
from sightword.pictures.boxes import boxes
from sightword.pictures.readers.base import COSTLY_PIXELS, Raster, Reader, Size, upright
from sightword.pictures.readers.jpeg import Jpeg

CODESTREAM = b"\xff\x0a"
HEADER_BYTES = 64
HDR_PROFILE = "_PeQ".encode("utf-16-be")  # in the name that libjxl gives it
RATIOS = ((1, 1), (12, 10), (4, 3), (3, 2), (16, 9), (5, 4), (2, 1))


class Header(NamedTuple):
    size: Size  # as stored
    orientation: int = 1
    is_animated: bool = False
    is_deep: bool = False


class JpegXl(Reader):
    format, bytes_per_pixel, most_pixels = "JPEGXL", 24, COSTLY_PIXELS

    def __init__(self, data: bytes, name: str) -> None:
        super().__init__(data, name)
        self._header = read_header(data)
        self.is_deep = self._header.is_deep

    def count_frames(self) -> int:
        if self._header.is_animated:
            raise BadImage(f"{self.name} is an animated JPEG XL, of which only one frame is read")
        return 1

    def size(self, frame: int) -> Size:
        return upright(self._header.size, self._header.orientation)

    def raster(self, frame: int, reduction: float) -> Raster:
        from pillow_jxl import Decoder

        is_jpeg, about, pixels, profile, _ = Decoder()(self.data)
        if is_jpeg:  # the very file that was transcoded
            raster = Jpeg(bytes(pixels), self.name).raster(0, reduction)
            return raster._replace(orientation=self._header.orientation)
        # Such a profile makes white of 10,000 nits, and near-black of the picture.
        icc = None if about.num_channels < 3 and HDR_PROFILE in profile else bytes(profile)
        mode, size = about.mode.replace("F;16", "F"), (about.width, about.height)
        # That decoder gives an animation's last frame, and garbles deep grey with alpha.
        if self._header.is_animated or (self.is_deep and mode == "LA"):
            from imagecodecs import jpegxl_decode

            first = jpegxl_decode(self.data, index=0)
            white = np.iinfo(first.dtype).max if first.dtype.kind == "u" else 1
            return Raster(Image.fromarray(tones.eight_bit(first, (0, white))), 1, icc)
        return Raster(Image.frombuffer(mode, size, pixels, "raw", mode, 0, 1), 1, icc)

    def statements(self) -> list[info.Statements]:
        exif, xmp = self._box(b"Exif"), self._box(b"xml ")
        # An offset should come first, but not every encoder writes it.
        start = 0 if exif.startswith((b"II", b"MM")) else 4 + int.from_bytes(exif[:4])
        return info.statements_in(info.Blocks(exif[start:], xmp=xmp))

    def _box(self, wanted: bytes) -> bytes:
        for kind, body in _boxes(self.data):
            if kind == wanted:
                return bytes(body)
            if kind == b"brob" and body[:4] == wanted:
                from imagecodecs import BrotliError, brotli_decode

                with suppress(BrotliError):
                    return bytes(brotli_decode(bytes(body[4:]), out=info.XMP_BYTES))
                break
        return b""


def read_header(data: bytes) -> Header:
    """The SizeHeader and the start of the ImageMetadata of ISO/IEC 18181-1."""
    bits = _Bits(_codestream(data)[len(CODESTREAM) : HEADER_BYTES])
    header = Header(_size(bits))
    if bits.take(1):  # all is as usual
        return header
    if bits.take(1):
        header = header._replace(orientation=1 + bits.take(3))
        if bits.take(1):
            _size(bits)  # at which to show it
        if bits.take(1) or bits.take(1):  # a preview, behind which an animation may be declared
            return header._replace(is_animated=True)
    is_float = bits.take(1)
    choice = bits.take(2)
    depth = (8, 10, 12)[choice] if choice < 3 else 1 + bits.take(6)
    return header._replace(is_deep=bool(is_float) or depth > 8)


class _Bits:
    def __init__(self, data: bytes) -> None:
        self._value, self._left = int.from_bytes(data, "little"), 8 * len(data)

    def take(self, count: int) -> int:
        if count > self._left:
            raise EOFError
        self._value, taken = divmod(self._value, 2**count)
        self._left -= count
        return taken


def _size(bits: _Bits) -> Size:
    is_small = bits.take(1)

    def side() -> int:
        return 8 * (1 + bits.take(5)) if is_small else 1 + bits.take((9, 13, 18, 30)[bits.take(2)])

    height = side()
    if not (ratio := bits.take(3)):
        return side(), height
    across, down = RATIOS[ratio - 1]
    return height * across // down, height


def _codestream(data: bytes) -> bytes:
    """Its first bytes, which may lie in a box, or be spread over several."""
    if data.startswith(CODESTREAM):
        return data[:HEADER_BYTES]
    starts = {b"jxlc": 0, b"jxlp": 4}  # a part begins with its number
    return b"".join(b[starts[kind] :][:HEADER_BYTES] for kind, b in _boxes(data) if kind in starts)


def _boxes(data: bytes) -> Iterator[tuple[bytes, memoryview]]:
    for box in () if data.startswith(CODESTREAM) else boxes(data):
        yield box.kind, memoryview(data)[box.body : box.end]
