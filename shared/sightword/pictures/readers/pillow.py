"""The formats that Pillow reads with little help.

Its readers are called directly rather than through `Image.open`. That keeps out every format not
listed here (some run other programs), imports only the reader that is needed, and leaves Pillow's
own limit on pixels to the host program.
"""

import io
import re
import struct
from contextlib import suppress
from functools import cached_property
from importlib import import_module
from typing import Any

from PIL import Image

from sightword.pictures import formats, info, tones
from sightword.pictures.readers.base import COSTLY_PIXELS, Raster, Reader, Size, upright

BLANK_PIXELS = 2**25  # how much of an animation is searched for a frame with something in it
BLANK_FRAMES = 100
IPTC_RESOURCE = 0x0404  # among Photoshop's
PSD_BLOCKS = {"exif": 0x0422, "iptc": IPTC_RESOURCE, "xmp": 0x0424}


class PillowReader(Reader):
    plugin: str  # Pillow's name for the format

    @cached_property
    def image(self) -> Any:
        return self.open(self.data)

    @cached_property
    def orientation(self) -> int:
        return formats.orientation(self.image)

    @cached_property
    def _size(self) -> Size:
        return upright(self.image.size, self.orientation)

    def open(self, data: bytes) -> Any:
        module = import_module(f"PIL.{self.plugin}ImagePlugin")
        return getattr(module, f"{self.plugin}ImageFile")(io.BytesIO(data))

    def size(self, frame: int) -> Size:
        return self._size

    def raster(self, frame: int, reduction: float) -> Raster:
        return Raster(self.image, self.orientation, self.image.info.get("icc_profile"))

    def statements(self) -> list[info.Statements]:
        return info.statements_in(self.blocks())

    def blocks(self) -> info.Blocks:
        return info.Blocks(formats.exif_of(self.image), xmp=self.image.info.get("xmp") or b"")


class Animation(PillowReader):
    def count_frames(self) -> int:
        return self.image.n_frames

    def raster(self, frame: int, reduction: float) -> Raster:
        self.image.seek(frame)
        return super().raster(frame, reduction)

    def first_shown(self) -> int:
        """An animation that fades in would otherwise be the same as every other that does."""
        image = self.image
        if image.is_animated:
            image.seek(0)
            with suppress(EOFError):
                for frame in range(
                    1, min(BLANK_FRAMES, BLANK_PIXELS // image.width // image.height)
                ):
                    if image.getcolors(maxcolors=1) is None:
                        break
                    image.seek(frame)
        return image.tell()


class Gif(Animation):
    format, plugin, bytes_per_pixel = "GIF", "Gif", 8


class WebP(Animation):
    format, plugin, bytes_per_pixel, opens_safely = "WEBP", "WebP", 16, False
    most_pixels = COSTLY_PIXELS

    def __init__(self, data: bytes, name: str) -> None:
        super().__init__(data, name)
        self.check_pixels(self._canvas())  # libwebp allocates it on opening

    def _canvas(self) -> Size:
        kind, header = self.data[12:16], self.data[20:30]
        if kind == b"VP8X":
            bits = int.from_bytes(header[4:], "little")
            return 1 + bits % 2**24, 1 + bits // 2**24
        if kind == b"VP8L":
            bits = int.from_bytes(header[1:5], "little")
            return 1 + bits % 2**14, 1 + bits // 2**14 % 2**14
        width, height = struct.unpack_from("<HH", header, 6)
        return width % 2**14, height % 2**14


class Avif(Animation):
    format, plugin, bytes_per_pixel, opens_safely = "AVIF", "Avif", 16, False
    most_pixels = COSTLY_PIXELS

    def __init__(self, data: bytes, name: str) -> None:
        super().__init__(data, name)
        configuration = re.search(rb"(?s)av1C..(.)", data)
        self.is_deep = bool(configuration and configuration[1][0] & 0x40)

    def raster(self, frame: int, reduction: float) -> Raster:
        raster = super().raster(frame, reduction)
        stated = re.search(rb"(?s)colrnclx\0(.)\0(.)", self.data)
        hdr = stated and tones.hdr(*map(ord, stated.groups()))
        return raster._replace(profile=raster.profile or hdr)

    def open(self, data: bytes) -> Any:
        try:
            return super().open(data)
        except (SyntaxError, ValueError, RuntimeError, struct.error, Warning):
            # Damaged EXIF makes libavif refuse a file. The orientation is kept apart from it.
            return super().open(re.sub(rb"(?s)(infe\x02.{7})Exif", rb"\1skip", data, count=1))


class Bmp(PillowReader):
    format, plugin = "BMP", "Bmp"


class Ppm(PillowReader):
    format, plugin, bytes_per_pixel = "PPM", "Ppm", 8

    def __init__(self, data: bytes, name: str) -> None:
        super().__init__(data, name)
        white = self.image.tile[0].args[-1]
        self.is_deep = self.image.mode in tones.DEEP_MODES or (
            isinstance(white, int) and white > 255
        )


class Jpeg2000(PillowReader):
    format, plugin, bytes_per_pixel = "JPEG2000", "Jpeg2K", 20

    def __init__(self, data: bytes, name: str) -> None:
        super().__init__(data, name)
        depth = re.search(rb"(?s)\xff\x4f\xff\x51.{38}(.)", data)
        self.is_deep = bool(depth and depth[1][0] % 0x80 >= 8)


class Psd(PillowReader):
    format, plugin = "PSD", "Psd"

    def blocks(self) -> info.Blocks:
        resources = {number: data for number, _, data in self.image.resources}
        return info.Blocks(**{name: resources.get(n, b"") for name, n in PSD_BLOCKS.items()})


class Ico(PillowReader):
    """The largest of its icons."""

    format, plugin, opens_safely = "ICO", "Ico", False


class Tga(PillowReader):
    format, plugin, bytes_per_pixel = "TGA", "Tga", 8

    def raster(self, frame: int, reduction: float) -> Raster:
        # Many programs write 32 bits a pixel, and leave the last 8 at zero.
        has_no_alpha = self.image.mode == "RGBA" and self.image.getextrema()[3] == (0, 0)
        return Raster(self.image.convert("RGB") if has_no_alpha else self.image)


class Qoi(PillowReader):
    """Pillow reads the header. Its decoder is in Python, and takes a second a megapixel."""

    format, plugin, bytes_per_pixel = "QOI", "Qoi", 8
    END = bytes(7) + b"\1"

    def raster(self, frame: int, reduction: float) -> Raster:
        from imagecodecs import qoi_decode

        if not self.data.endswith(self.END):  # the decoder would repeat the last pixel
            raise EOFError
        return Raster(Image.fromarray(qoi_decode(self.data)))
