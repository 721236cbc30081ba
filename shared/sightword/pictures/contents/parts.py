"""What a walker yields, and the parts that are alike in every format."""

import re
from collections.abc import Iterator
from fractions import Fraction
from typing import NamedTuple

from sightword.pictures import tones

PIXELS, UNREAD, TIMING = "pixels", "unread data", "timing"
COLOUR = "colour space"  # any but sRGB
# These say that the pixels hold what 8-bit RGB cannot show: more bits, inks, or further channels.
DEPTH, CHANNELS = "depth", "channels"

# Only for naming an item in a report, by its key or its first bytes.
HINTS = {
    "video": rb"ftyp|moov|mpvd|MicroVideo|MotionPhoto",
    "depth map": rb"(?i)depth|auxid:2",
    "gain map": rb"(?i)gain-?map|21496",
    "location": rb"GPS|Location|City|State$|Country",
    "rating": rb"Rating|Label$",
    "caption": rb"}description$",
    "title": rb"}title$|Headline",
    "keywords": rb"(?i)subject$",
    "creator": rb"}creator$",
    "date": rb"Date",
    "faces": rb"Region",
    "edits": rb"camera-raw-settings|darktable",
}
HINT_BYTES = 2048
MOST_READINGS = 4  # of a file's length; pointers that all lead to one place could take hours


class Part(NamedTuple):
    name: str  # `PIXELS`, or what a report calls the item; never any of its value
    value: bytes = b""
    key: object = None  # tells apart equal values that mean different things
    is_stream: bool = False  # these are compressed pixels, and not a header of theirs


Parts = Iterator[Part]


def hinted(text: bytes, default: str = UNREAD) -> str:
    return next((n for n, hint in HINTS.items() if re.search(hint, text[:HINT_BYTES])), default)


def unknown(value: bytes, kind: bytes = b"") -> Part:
    return Part(hinted(kind + value[:HINT_BYTES]), value, kind)


def leftover(value: bytes) -> Parts:
    """Bytes that belong to nothing, unless they are padding."""
    if value.strip(b"\0") and value.strip(b"\xff"):
        yield unknown(value)


def profile(icc: bytes) -> Parts:
    if not tones.is_srgb(icc):
        yield Part(COLOUR, icc)


def code_points(primaries: int, transfer: int) -> Parts:
    """As ITU-T H.273 numbers them. Viewers show these few as sRGB; 2 is "not stated"."""
    if primaries not in (1, 2) or transfer not in (1, 2, 6, 13):
        yield Part(COLOUR, key=(primaries, transfer))


def pixel_shape(across: int | Fraction, down: int | Fraction) -> Parts:
    """A resolution is disposable, but unequal ones stretch the picture, as in a fax."""
    if across and down and across != down:
        yield Part("pixel shape", str(Fraction(across, down)).encode())


class Ledger:
    """For formats that point to their parts: keeps account of the bytes that were reached."""

    def __init__(self, data: bytes) -> None:
        self.data = data
        self._spans: list[tuple[int, int]] = []
        self._allowance = MOST_READINGS * len(data)

    def take(self, start: int, size: int) -> bytes:
        if not 0 <= start <= start + size <= len(self.data):
            raise EOFError
        self._allowance -= max(1, size)
        if self._allowance < 0:
            raise ValueError("its parts overlap")
        self._spans.append((start, start + size))
        return self.data[start : start + size]

    def rest(self) -> Parts:
        reached = 0
        for start, end in [*sorted(self._spans), (len(self.data), 0)]:
            yield from leftover(self.data[reached:start])
            reached = max(reached, end)
