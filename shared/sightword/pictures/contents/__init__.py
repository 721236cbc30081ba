"""An inventory of a file. Every byte is pixels, or is known to be disposable, or is an item.

A walker for each format yields the parts that are not disposable, and what it does not know is an
item too. A file that no walker gets through is a single item. Values leave only as digests.
All of this runs in the calling process: for users' files, see `isolation`.
"""

import hashlib
import re
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple

from sightword.pictures.contents import bmp, gif, heif, jpeg, png, tags, webp
from sightword.pictures.contents.parts import PIXELS, UNREAD, Part, Parts
from sightword.pictures.readers.base import Reader

MOST_ITEMS = 50_000  # a document of 2,000 pages has a few on each
TAIL = 16  # bytes at the end of compressed pixels; checksums and end codes take fewer
WALKERS: dict[str, Callable[[bytes], Parts]] = {
    "JPEG": jpeg.walk,
    "PNG": png.walk,
    "GIF": gif.walk,
    "WEBP": webp.walk,
    "HEIF": heif.walk,
    "AVIF": heif.walk,
    "BMP": bmp.walk,
    "TIFF": tags.walk_tiff,
}


class Contents(NamedTuple):
    coded: str  # the digest of its pixels, as they are compressed
    items: dict[str, str]  # what to call each, by its digest
    is_opaque: bool = False  # it was not walked, and all of it is one item
    end: int = 0  # of its last stream of compressed pixels, without padding

    def named(self, *names: str) -> set[str]:
        return {digest for digest, name in self.items.items() if name in names}

    def beyond(self, other: "Contents") -> list[str]:
        """The names of the items that the other lacks."""
        return sorted({name for digest, name in self.items.items() if digest not in other.items})


def contents_of(reader: Reader) -> Contents:
    with suppress(Exception):  # a format with no walker, or a flaw of any kind
        return _listed(WALKERS[reader.format](reader.data), reader.data)
    whole = [Part(PIXELS, reader.data), Part(UNREAD, reader.data)]
    return _listed(whole, reader.data)._replace(is_opaque=True)


def spoilt(data: bytes, end: int) -> bytes:
    """With other bytes just before `end`. The escapes of JPEG stay, so that no marker is made."""
    tail = re.sub(
        rb"(?<!\xff)[^\xff]",
        lambda byte: b"*" if byte[0] == b"U" else b"U",
        data[end - TAIL - 1 : end],
    )
    return data[: end - TAIL] + tail[1:] + data[end:]


def samples_of(reader: Reader, reserve: Callable[[int], None]) -> str:
    """The digest of every frame, decoded exactly as it is stored."""
    digest, frames = hashlib.sha256(), range(reader.count_frames())
    for frame in frames:
        reader.check_pixels(reader.size(frame))
    reserve(3 * max(reader.memory(frame, 1) for frame in frames))
    for frame in frames:
        values, meaning = reader.samples(frame)
        digest.update(repr((values.shape, values.dtype.str, meaning)).encode())
        digest.update(values.tobytes())
    return digest.hexdigest()


def _listed(parts: Iterable[Part], data: bytes) -> Contents:
    coded, items, last = hashlib.sha256(), {}, b""
    for name, value, key, is_stream in parts:
        if is_stream and len(stream := value.rstrip(b"\xff").rstrip(b"\0")) >= TAIL:
            last = stream[-16 * TAIL :]  # enough to find it by
        digest = hashlib.sha256(repr((name, key)).encode())
        digest.update(value)
        if name == PIXELS:
            coded.update(digest.digest())
        else:
            items[digest.hexdigest()] = name
        if len(items) > MOST_ITEMS:
            raise ValueError("it has too many items")
    return Contents(coded.hexdigest(), items, end=data.rindex(last) + len(last) if last else 0)
