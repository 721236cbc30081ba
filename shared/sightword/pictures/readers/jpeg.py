"""JPEG, with the flaws that viewers overlook: stray markers, and no marker at the end."""

import io
import random
import re
import struct
import zlib
from functools import cached_property
from typing import Any, NamedTuple

from PIL import Image
from PIL.JpegImagePlugin import JpegImageFile

from sightword.pictures import info
from sightword.pictures.readers.base import Raster, Size
from sightword.pictures.readers.pillow import IPTC_RESOURCE, PillowReader
from sightword.pictures.tiff import Directory, Tag

START, SCAN, END = b"\xff\xd8", b"\xff\xda", b"\xff\xd9"
MARKER = re.compile(rb"\xff[^\0\xd0-\xd7\xff]")  # not a byte of the picture, a restart or padding
SEGMENT = re.compile(rb"\xff[\xc0-\xc7\xc9-\xcf\xda-\xdd\xe0-\xfe]")
ENTRY, OTHERS, PREVIEW = 16, 256, 1  # of a multi-picture index: bytes, entries read, and a class
COEFFICIENTS = 64  # of a block
MARKERS = 20_000  # a real file has dozens; with more than this it is past mending
# Decodes to something wherever a picture breaks off, even just before any of the restart markers.
FILLER = b"".join(
    random.Random(n).randbytes(512).replace(b"\xff", b"") + bytes([0xFF, 0xD0 + n % 8])
    for n in range(9)
)


class Mended(NamedTuple):
    body: bytes  # up to the end marker, and without stray ones
    has_end: bool
    coefficients: int  # of one block of each channel, that its scans give in full


class _File(JpegImageFile):
    def getexif(self) -> Image.Exif:
        """Pillow would parse all of it just for the resolution, and warn about any damage."""
        return Image.Exif()


class Jpeg(PillowReader):
    format = "JPEG"

    def open(self, data: bytes) -> Any:
        try:
            return _File(io.BytesIO(data))
        except SyntaxError:
            return _File(io.BytesIO(self._mended.body))

    def count_frames(self) -> int:
        return 1 + len(self._other_starts)

    def size(self, frame: int) -> Size:
        return self._other(frame).size(0) if frame else super().size(0)

    def memory(self, frame: int, reduction: float) -> int:
        if frame:
            return self._other(frame).memory(0, reduction)
        whole = super().memory(frame, reduction)
        coefficients = whole * len(self.image.mode) // 2 if "progressive" in self.image.info else 0
        return coefficients + whole // _divisor(reduction) ** 2

    def raster(self, frame: int, reduction: float) -> Raster:
        if frame:
            return self._other(frame).raster(0, reduction)
        try:
            return self._decoded(self.data, reduction)
        except (OSError, SyntaxError):
            body, has_end, coefficients = self._mended
            # The decoder makes up what is missing, so nothing is if what follows has no effect.
            if not has_end and (
                coefficients < COEFFICIENTS * len(self.image.mode)
                or _checksum(body + END) != _checksum(body + FILLER + END)
            ):
                raise EOFError from None
            return self._decoded(body + END, reduction)

    def blocks(self) -> info.Blocks:
        iptc = self.image.info.get("photoshop", {}).get(IPTC_RESOURCE, b"")
        return super().blocks()._replace(iptc=iptc)

    def _other(self, frame: int) -> "Jpeg":
        return Jpeg(self.data[self._other_starts[frame - 1] :], self.name)

    @cached_property
    def _other_starts(self) -> list[int]:
        """Of the pictures that follow the first, such as a stereo pair's second, but no preview."""
        later = later_pictures(self.image.info.get("mp", b""))
        return [self.image.info["mpoffset"] + start for start, _, preview in later if not preview]

    def _decoded(self, data: bytes, reduction: float) -> Raster:
        image, divisor = _File(io.BytesIO(data)), _divisor(reduction)
        drafted = image.draft(
            None, (max(1, image.width // divisor), max(1, image.height // divisor))
        )
        image.load()
        extent = (drafted[1][2], drafted[1][3]) if drafted else None
        return Raster(image, self.orientation, image.info.get("icc_profile"), extent)

    @cached_property
    def _mended(self) -> Mended:
        coefficients = 0
        data, pieces, kept, place, scanning = self.data, [], 0, len(START), False
        for _ in range(MARKERS):
            marker = MARKER.search(data, place)
            if not marker or (scanning and marker[0] == END):
                pieces.append(data[kept : marker.start() if marker else None])
                return Mended(b"".join(pieces).rstrip(b"\xff"), bool(marker), coefficients)
            place = marker.end()
            following = place + int.from_bytes(data[place : place + 2])
            # Among the pixels, a real segment is known by the marker that follows it.
            is_real = not scanning or marker[0] == SCAN or data.startswith(b"\xff", following)
            if SEGMENT.match(marker[0]) and is_real:
                if marker[0] == SCAN:
                    scanning = True
                    coefficients += _completed(data[place + 2 : following])
                place = following
            else:
                pieces.append(data[kept : marker.start()])
                kept = place
        raise ValueError("it is full of stray markers")


def later_pictures(index: bytes) -> list[tuple[int, int, bool]]:
    """Each one's distance from this multi-picture index, its size, and whether it is a preview."""
    directory = Directory(index)
    entries = directory.raw(Tag.MULTI_PICTURE_ENTRIES, ENTRY * OTHERS)
    whole = entries[ENTRY : len(entries) // ENTRY * ENTRY]
    return [
        (start, size, (kind >> 16) % 256 == PREVIEW)
        for kind, size, start, _ in struct.iter_unpack(directory.order + "4I", whole)
    ]


def _divisor(reduction: float) -> int:
    """A JPEG can be decoded at a half, a quarter or an eighth."""
    return next(divisor for divisor in (8, 4, 2, 1) if divisor <= max(1, reduction))


def _completed(scan: bytes) -> int:
    """How many coefficients a scan with this header gives the last bit of."""
    if len(scan) < 4 or scan[-1] % 16:
        return 0
    return scan[0] * (scan[-2] - scan[-3] + 1)


def _checksum(data: bytes) -> int:
    image, checksum = _File(io.BytesIO(data)), 0
    for top in range(0, image.height, 64):
        checksum = zlib.crc32(image.crop((0, top, image.width, top + 64)).tobytes(), checksum)
    return checksum
