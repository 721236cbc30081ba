"""PNG. Pillow is given only the chunks that make the picture, so flaws in others do no harm."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from typing import Any

from sightword.pictures import formats, info, tones
from sightword.pictures.readers.base import Raster, Samples
from sightword.pictures.readers.pillow import Animation
from sightword.pictures.tiff import Directory

SIGNATURE = 8  # bytes
CHUNKS = 2**20  # enough for one to a row, in every frame of most animations
PICTURE_CHUNKS = {b"IHDR", b"PLTE", b"tRNS", b"IDAT", b"IEND", b"acTL", b"fcTL", b"fdAT"}
TEXT_CHUNKS = {b"tEXt", b"zTXt", b"iTXt"}
XMP_KEYWORD, RAW_PROFILE = b"XML:com.adobe.xmp", b"Raw profile type "
KEYWORDS = {XMP_KEYWORD, *(RAW_PROFILE + name for name in (b"exif", b"APP1", b"iptc", b"xmp"))}
PHOTOSHOP_IPTC = b"8BIM\4\4\0\0"  # and then the length


class Png(Animation):
    format, plugin = "PNG", "Png"

    def __init__(self, data: bytes, name: str) -> None:
        super().__init__(data, name)
        self.is_deep = data[24:25] == b"\x10"
        self._extras: dict[bytes, tuple[bytes, bytes]] = {}  # kind and body, by keyword or kind
        pieces, kept = [], 0
        for start, kind, end in chunks(data):
            if kind not in PICTURE_CHUNKS:
                pieces.append(memoryview(data)[kept:start])
                kept = end
                self._note(kind, data[start + 8 : end - 4])
        self._picture = b"".join([*pieces, memoryview(data)[kept:]]) if pieces else data

    @cached_property
    def orientation(self) -> int:
        return Directory(self._exif()).orientation

    def open(self, data: bytes) -> Any:
        """Brings the transparent colour to the 8-bit scale on which the pixels are read."""
        image = super().open(self._picture)
        key, stored = image.info.get("transparency"), image.tile[0].args
        if key is not None and stored == "RGB;16B":
            image.info["transparency"] = tuple(value >> 8 for value in key)
        elif key is not None and (top := {"L;2": 3, "L;4": 15}.get(stored)) and key <= top:
            image.info["transparency"] = key * 255 // top
        return image

    def memory(self, frame: int, reduction: float) -> int:
        return super().memory(frame, reduction) * (4 if self.image.is_animated else 1)

    def raster(self, frame: int, reduction: float) -> Raster:
        hdr = tones.hdr(*self._extra(b"cICP")[:2].ljust(2, b"\0"))
        profile = hdr or self._extra(b"iCCP") or None
        return super().raster(frame, reduction)._replace(profile=profile)

    def samples(self, frame: int) -> Samples:
        if not self.is_deep or self.image.is_animated:
            return super().samples(frame)
        from imagecodecs import png_decode

        return Samples(png_decode(self._picture), "PNG")

    def blocks(self) -> info.Blocks:
        iptc = self._raw_profile(b"iptc")
        if PHOTOSHOP_IPTC in iptc:
            iptc = iptc.partition(PHOTOSHOP_IPTC)[2][4:]
        return info.Blocks(
            self._exif(), iptc, self._extra(XMP_KEYWORD) or self._raw_profile(b"xmp")
        )

    def _note(self, kind: bytes, body: bytes) -> None:
        keyword, _, rest = body.partition(b"\0")
        if kind in TEXT_CHUNKS and keyword in KEYWORDS:
            self._extras[keyword] = kind, rest
        elif kind in (b"iCCP", b"eXIf", b"cICP"):
            self._extras[kind] = kind, rest if kind == b"iCCP" else body

    def _extra(self, key: bytes) -> bytes:
        return unpacked(*self._extras.get(key, (b"", b"")))

    def _raw_profile(self, name: bytes) -> bytes:
        return formats.from_raw_profile(self._extra(RAW_PROFILE + name).decode("latin-1"))

    def _exif(self) -> bytes:
        exif = self._extra(b"eXIf") or self._raw_profile(b"exif") or self._raw_profile(b"APP1")
        return exif.removeprefix(b"Exif\0\0")


def chunks(data: bytes) -> Iterator[tuple[int, bytes, int]]:
    """The start, kind and end of each, as far as they are whole."""
    start = SIGNATURE
    for _ in range(CHUNKS):
        if start + 12 > len(data):
            return
        length, kind = struct.unpack_from(">I4s", data, start)
        if kind == b"IEND" or not kind.isalpha():
            return
        yield start, kind, min(end := start + 12 + length, len(data))
        start = end
    raise ValueError(f"it has more than {CHUNKS:,} chunks")


def unpacked(kind: bytes, body: bytes) -> bytes:
    """The text or profile that follows a chunk's keyword."""
    if kind == b"iTXt":  # a flag and a method of compression, a language, and a translation
        is_packed, body = body.startswith(b"\1"), body[2:].split(b"\0", 2)[-1]
        return _inflated(body) if is_packed else body
    return _inflated(body[1:]) if kind in (b"zTXt", b"iCCP") else body


def _inflated(data: bytes) -> bytes:
    with suppress(zlib.error):
        return zlib.decompressobj().decompress(data, info.XMP_BYTES)
    return b""
