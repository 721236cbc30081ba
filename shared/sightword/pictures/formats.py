"""Recognises a file's format by its content, whatever its name."""

import re
from contextlib import suppress
from typing import NamedTuple

from PIL import Image

from sightword import limits
from sightword.errors import TooLarge
from sightword.pictures.tiff import Directory

HEAD = 64  # bytes that tell the formats apart


class Format(NamedTuple):
    magic: bytes  # a pattern for the first bytes
    extensions: str  # the usual one first


_HEIF_BRAND = rb"....ftyp(....)*?"
_TGA_KIND = rb".(\0[\2\3\x0a\x0b]\0{4}[\0\x18\x20]|\x01[\1\x09]\0\0..[\x0f\x10\x18\x20])"
FORMATS = {
    "JPEG": Format(rb"\xff\xd8\xff", ".jpg .jpeg .jpe .jfif .mpo"),
    "PNG": Format(rb"\x89PNG\r\n\x1a\n", ".png .apng"),
    "GIF": Format(rb"GIF8[79]a", ".gif"),
    "WEBP": Format(rb"RIFF....WEBP", ".webp"),
    "AVIF": Format(_HEIF_BRAND + rb"avi[fs]", ".avif"),
    "HEIF": Format(_HEIF_BRAND + rb"(hei[cxms]|hev[cx]|m[is]f1)", ".heic .heif .hif"),
    "JPEGXL": Format(rb"\xff\x0a|\0\0\0\x0cJXL \r\n\x87\n", ".jxl"),
    "TIFF": Format(rb"II[*+]\0|MM\0[*+]", ".tif .tiff"),
    # Most raw files start as a TIFF does, and only their directories tell them apart.
    "RAW": Format(
        rb"....ftypcrx |FUJIFILMCCD-RAW|IIR[OS]|MMOR|IIU\0|II\x1a\0\0\0HEAPCCDR|\0MRM|FOVb",
        ".dng .3fr .arw .cr2 .cr3 .crw .dcr .erf .iiq .mrw .nef .nrw .orf .pef .raf .rw2 .rwl "
        ".sr2 .srw .x3f",
    ),
    "PDF": Format(rb"(\xef\xbb\xbf)?\s*%PDF-", ".pdf"),
    "BMP": Format(rb"BM.{12}[\x0c\x28\x34\x38\x40\x6c\x7c]\0\0\0", ".bmp"),
    "PPM": Format(rb"P[1-6f]\s+(#|\d+\s+(#|\d+\s))", ".ppm .pgm .pbm .pnm"),
    "JPEG2000": Format(rb"\0\0\0\x0cjP  |\xff\x4f\xff\x51", ".jp2 .j2k .jpf .jpx"),
    "PSD": Format(rb"8BPS\0\x01", ".psd"),
    "QOI": Format(rb"qoif.{8}[\3\4][\0\1]", ".qoi"),
    # These two have no signature, so their headers must be plausible throughout.
    "ICO": Format(rb"\0\0\x01\0[^\0]\0...[\0\xff][\0\1]\0.\0", ".ico"),
    "TGA": Format(_TGA_KIND + rb".{4}((?!\0\0)..){2}[\x08\x10\x18\x20][\0-\x3f]", ".tga"),
}
EXTENSIONS = frozenset(e for format in FORMATS.values() for e in format.extensions.split())


def recognise(data: bytes) -> str | None:
    """The format of a file that starts with these bytes."""
    head = data[:HEAD]
    return next((name for name, f in FORMATS.items() if re.match(f.magic, head, re.DOTALL)), None)


def usual_extension(format: str) -> str:
    return FORMATS[format].extensions.split()[0]


def check_size(size: int, name: str) -> None:
    if size > limits.IMAGE_BYTES:
        raise TooLarge(f"{name} takes {size:,} bytes; the limit is {limits.IMAGE_BYTES:,}")


def exif_of(image: Image.Image) -> bytes:
    """An image's EXIF block, unparsed."""
    exif = image.info.get("exif") or from_raw_profile(image.info.get("Raw profile type exif", ""))
    return exif.removeprefix(b"Exif\0\0") if isinstance(exif, bytes) else b""


def from_raw_profile(text: str) -> bytes:
    """A block as ImageMagick writes it in a PNG: its name, its length, then hexadecimal."""
    with suppress(ValueError):
        return bytes.fromhex(text.split("\n", 3)[-1])
    return b""


def orientation(image: Image.Image) -> int:
    return Directory(exif_of(image)).orientation
