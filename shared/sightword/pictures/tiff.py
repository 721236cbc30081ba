"""The directories of tags that TIFF, EXIF and most camera raw files are made of.

A value is read only when it is asked for, so damage elsewhere does no harm. What is damaged reads
as absent.
"""

from __future__ import annotations

import struct
from collections.abc import Iterator
from contextlib import suppress
from enum import IntEnum
from itertools import islice

ENTRIES = 1024  # of one directory; real ones have under 200
NUMBERS = 64  # read of one tag
INTEGERS = {1: "B", 3: "H", 4: "I", 13: "I", 16: "Q", 18: "Q"}  # by the number of their type


class Tag(IntEnum):
    SUBFILE_TYPE = 254
    WIDTH = 256
    HEIGHT = 257
    BITS = 258
    COMPRESSION = 259
    PHOTOMETRIC = 262
    DESCRIPTION = 270
    MAKE = 271
    MODEL = 272
    ORIENTATION = 274
    SAMPLES = 277
    ARTIST = 315
    SUBDIRECTORIES = 330
    EXTRA_SAMPLES = 338
    XMP = 700
    IPTC = 33723
    EXIF = 34665
    PROFILE = 34675
    TAKEN = 36867
    DIGITISED = 36868
    TAKEN_ZONE = 36881
    DIGITISED_ZONE = 36882
    WINDOWS_TITLE = 40091
    WINDOWS_COMMENT = 40092
    WINDOWS_AUTHOR = 40093
    WINDOWS_KEYWORDS = 40094
    MULTI_PICTURE_ENTRIES = 45058


WANTED = frozenset(Tag)


class Directory:
    def __init__(self, data: bytes, start: int | None = None) -> None:
        """The directory at `start`, or else the first."""
        self._data, self.order = data, "<" if data.startswith(b"II") else ">"
        self.pointer, self._count = ("Q", "Q") if b"+" in data[2:4] else ("I", "H")
        self._entries: dict[int, tuple[int, int, int]] = {}  # type, count, the value's place
        self.start = self.size = self.next = 0  # in bytes
        with suppress(struct.error, OverflowError):
            width = struct.calcsize(self.pointer)
            self.start = self._read(self.pointer, width)[0] if start is None else start
            for tag, kind, length, place in islice(self.entries(), ENTRIES):
                if tag in WANTED:
                    self._entries[tag] = kind, length, place
                self.size = place + width - self.start
            self.next = self._read(self.pointer, self.start + self.size)[0] if self.size else 0

    def entries(self) -> Iterator[tuple[int, int, int, int]]:
        """Every tag, with its type, its count, and the place of its value or of a pointer to it."""
        width, place = struct.calcsize(self.pointer), self.start + struct.calcsize(self._count)
        for _ in range(self._read(self._count, self.start)[0] if self.start else 0):
            tag, kind, length = self._read(f"HH{self.pointer}", place)
            yield tag, kind, length, place + 4 + width
            place += 4 + 2 * width

    def __contains__(self, tag: int) -> bool:
        return tag in self._entries

    def raw(self, tag: int, limit: int) -> bytes:
        """The first `limit` bytes of a tag's value."""
        with suppress(KeyError, struct.error):
            kind, length, place = self._entries[tag]
            size = length * struct.calcsize(INTEGERS.get(kind, "B"))
            if size > struct.calcsize(self.pointer):
                (place,) = self._read(self.pointer, place)
            if place + size <= len(self._data):
                return self._data[place : place + min(size, limit)]
        return b""

    def numbers(self, tag: int) -> list[int]:
        if tag not in self or not (code := INTEGERS.get(self._entries[tag][0])):
            return []
        values = self.raw(tag, NUMBERS * struct.calcsize(code))
        return [value for (value,) in struct.iter_unpack(self.order + code, values)]

    def number(self, tag: int, default: int = 0) -> int:
        return next(iter(self.numbers(tag)), default)

    @property
    def orientation(self) -> int:
        return value if 1 <= (value := self.number(Tag.ORIENTATION)) <= 8 else 1

    def inner(self, tag: int) -> list[Directory]:
        return [Directory(self._data, start) for start in self.numbers(tag)]

    def _read(self, codes: str, place: int) -> tuple[int, ...]:
        return struct.unpack_from(self.order + codes, self._data, place)


def directories(data: bytes) -> Iterator[Directory]:
    """The main chain, up to where it ends, repeats, or holds more than the file has room for."""
    directory, seen, room = Directory(data), {0}, len(data)
    while directory.start not in seen and (room := room - directory.size) >= 0:
        seen.add(directory.start)
        yield directory
        directory = Directory(data, directory.next)
