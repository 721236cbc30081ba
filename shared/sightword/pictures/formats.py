"""Recognises an image file by its content, and reads its header.

Pillow's readers are called directly rather than through `Image.open`. That keeps out every format
not listed here (some run other programs), imports only the reader that is needed, and applies our
limit on pixels without touching Pillow's own, which belongs to the host program.
"""

import io
import re
import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from importlib import import_module
from typing import Any, NamedTuple

from PIL import Image

from sightword import limits
from sightword.errors import BadImage, SightwordError, TooLarge

HEAD = 64  # bytes that tell the formats apart
ORIENTATION = 0x0112  # the EXIF and TIFF tag


class Format(NamedTuple):
    magic: bytes  # a pattern for the first bytes
    reader: str  # Pillow's name for it
    extensions: str  # the usual one first


_HEIF_BRAND = rb"....ftyp(....)*?"
FORMATS = {
    "JPEG": Format(rb"\xff\xd8\xff", "Jpeg", ".jpg .jpeg .jpe .jfif .mpo"),
    "PNG": Format(rb"\x89PNG\r\n\x1a\n", "Png", ".png .apng"),
    "GIF": Format(rb"GIF8[79]a", "Gif", ".gif"),
    "WEBP": Format(rb"RIFF....WEBP", "WebP", ".webp"),
    "AVIF": Format(_HEIF_BRAND + rb"avi[fs]", "Avif", ".avif"),
    "HEIF": Format(_HEIF_BRAND + rb"(hei[cxms]|hev[cx]|m[is]f1)", "Heif", ".heic .heif .hif"),
    "TIFF": Format(rb"II[*+]\0|MM\0[*+]", "Tiff", ".tif .tiff"),
    "BMP": Format(rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0", "Bmp", ".bmp"),
    "PPM": Format(rb"P[1-6f]\s+(#|\d+\s+(#|\d+\s))", "Ppm", ".ppm .pgm .pbm .pnm"),
    "JPEG2000": Format(rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", "Jpeg2K", ".jp2 .j2k .jpf .jpx"),
    "PSD": Format(rb"8BPS\0\x01", "Psd", ".psd"),
}
EXTENSIONS = frozenset(e for format in FORMATS.values() for e in format.extensions.split())


def recognise(data: bytes) -> str | None:
    """The format of a file that starts with these bytes."""
    head = data[:HEAD]
    return next((name for name, f in FORMATS.items() if re.match(f.magic, head, re.DOTALL)), None)


def check_size(size: int, name: str) -> None:
    if size > limits.IMAGE_BYTES:
        raise TooLarge(f"{name} takes {size:,} bytes; the limit is {limits.IMAGE_BYTES:,}")


@contextmanager
def opened(data: bytes, name: str) -> Iterator[Image.Image]:
    """The image, not yet decoded. Whatever goes wrong with it inside the block is a `BadImage`."""
    check_size(len(data), name)
    if not data:
        raise BadImage(f"{name} is empty")
    if (format := recognise(data)) is None:
        raise BadImage(f"{name} is not an image in a supported format ({', '.join(FORMATS)})")
    reader = _reader(format)
    try:
        image = reader(io.BytesIO(data))
        if image.width * image.height > limits.IMAGE_PIXELS:
            raise TooLarge(
                f"{name} has {image.width:,} x {image.height:,} pixels; "
                f"the limit is {limits.IMAGE_PIXELS:,} in all"
            )
        yield image
    except SightwordError:
        raise
    except MemoryError:
        raise TooLarge(f"{name} is too large to decode in the memory that is free") from None
    except Image.DecompressionBombError:
        raise TooLarge(f"{name} has more pixels than the limit for a {format} file") from None
    except Exception as error:  # the readers raise a dozen kinds
        cause = " ".join(str(error).split()) or type(error).__name__
        if re.search("truncated|not enough|end of file|EOF", cause, re.IGNORECASE):
            raise BadImage(f"{name} is cut short at {len(data):,} bytes; copy it again") from None
        raise BadImage(f"{name} is damaged or cut short, and not valid {format}: {cause}") from None


def orientation(image: Image.Image) -> int:
    """The EXIF orientation, 1 to 8. No other tag is read, so damage elsewhere does no harm."""
    value = image.info.get("orientation")
    exif = image.info.get("exif") or b""
    with suppress(struct.error, ValueError, TypeError):
        if text := image.info.get("Raw profile type exif"):  # as ImageMagick writes it in a PNG
            exif = bytes.fromhex(text.split("\n", 3)[-1])
        value = value or _exif_orientation(exif.removeprefix(b"Exif\0\0"))
    return value if isinstance(value, int) and 1 <= value <= 8 else 1


def _exif_orientation(exif: bytes) -> int | None:
    order = "<" if exif.startswith(b"II") else ">"
    (start,) = struct.unpack_from(f"{order}I", exif, 4)
    (count,) = struct.unpack_from(f"{order}H", exif, start)
    for entry in range(start + 2, start + 2 + 12 * count, 12):
        tag, kind = struct.unpack_from(f"{order}HH", exif, entry)
        if tag == ORIENTATION:
            return struct.unpack_from(order + ("H" if kind == 3 else "I"), exif, entry + 8)[0]
    return None


@cache
def _reader(format: str) -> Callable[[io.BytesIO], Image.Image]:
    if format == "HEIF":
        return _Heif
    name = FORMATS[format].reader
    reader = getattr(import_module(f"PIL.{name}ImagePlugin"), f"{name}ImageFile")
    changes = {"JPEG": _Jpeg, "TIFF": _Tiff, "PNG": _Png, "AVIF": _Avif}.get(format)
    return type(name, (changes, reader), {}) if changes else reader


class _Jpeg:
    def getexif(self) -> Image.Exif:
        """Pillow would parse all of it just for the resolution, and warn about any damage."""
        return Image.Exif()


class _Tiff:
    """Loads as stored. Pillow would check its own limit, and turn the picture at full size."""

    def load_prepare(self: Any) -> None:
        if self._im is None:
            self.im = Image.core.new(self.mode, self.size)

    def load_end(self) -> None:
        pass

    def _setup(self: Any) -> None:
        self.info["orientation"] = self.tag_v2.pop(ORIENTATION, 1)
        super()._setup()  # type: ignore[misc]


class _Png:
    def _open(self: Any) -> None:
        """Brings the transparent colour to the 8-bit scale on which the pixels are read."""
        super()._open()  # type: ignore[misc]
        key, stored = self.info.get("transparency"), self.tile[0].args
        if key is not None and stored == "RGB;16B":
            self.info["transparency"] = tuple(value >> 8 for value in key)
        elif key is not None and (top := {"L;2": 3, "L;4": 15}.get(stored)) and key <= top:
            self.info["transparency"] = key * 255 // top


class _Avif:
    def _open(self: Any) -> None:
        """Hides the EXIF item, which libavif refuses if damaged. The orientation is kept apart."""
        data = re.sub(rb"(?s)(infe\x02.{7})Exif", rb"\1skip", self.fp.getvalue(), count=1)
        self.fp = io.BytesIO(data)
        super()._open()  # type: ignore[misc]


class _Heif(Image.Image):
    """Crops straight from libheif's upright pixels, since a copy of all would double the memory."""

    format = "HEIF"

    def __init__(self, file: io.BytesIO) -> None:
        from pillow_heif import open_heif

        super().__init__()
        images = open_heif(file, remove_stride=False)
        self._frame = images[images.primary_index]
        self._size, self._mode = self._frame.size, self._frame.mode
        self.info = {"icc_profile": self._frame.info.get("icc_profile")}

    def crop(self, box: Any = None) -> Image.Image:
        left, top, right, bottom = box
        pixels, stride = memoryview(self._frame.data), self._frame.stride
        size = self.width, bottom - top
        rows = Image.frombytes(self.mode, size, pixels[top * stride :], "raw", self.mode, stride)
        return rows.crop((left, 0, right, rows.height))


def usual_extension(format: str) -> str:
    return FORMATS[format].extensions.split()[0]
