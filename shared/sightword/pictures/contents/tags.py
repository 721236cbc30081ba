"""TIFF files and EXIF blocks, as single tags that compare across formats and byte orders."""

import re
import struct
from fractions import Fraction
from itertools import islice
from typing import Any

from sightword.pictures.contents import blocks
from sightword.pictures.contents.parts import (
    CHANNELS,
    COLOUR,
    DEPTH,
    PIXELS,
    Ledger,
    Part,
    Parts,
    pixel_shape,
    profile,
)
from sightword.pictures.readers.tiff import ALPHA, DIRECTORIES, PREMULTIPLIED
from sightword.pictures.tiff import Directory, Tag, directories

# By the number of a type. Text and bytes are "s", and a fraction is two numbers.
TYPES = {1: "s", 2: "s", 3: "H", 4: "I", 5: "II", 6: "b", 7: "s", 8: "h", 9: "i", 10: "ii"}
TYPES |= {11: "f", 12: "d", 13: "I", 16: "Q", 17: "q", 18: "Q"}
TEXT = 2
STALE_HEADER = re.compile(rb"(?s)\0*(II\*\0|MM\0\*).{4}\0*")  # left when a page is appended
INNER = {Tag.EXIF: "exif", 34853: "location", 40965: "interoperability"}
BLOCKS = {Tag.XMP: blocks.xmp, Tag.IPTC: blocks.iptc, 34377: blocks.resources, Tag.PROFILE: profile}
PIECES = {273: 279, 324: 325, 513: 514}  # the places of strips, tiles or a JPEG, and their sizes
# How the pixels are laid out and compressed. In an EXIF block these say nothing.
CODING = {254, 256, 257, 258, 259, 262, 266, 277, 278, 284, 292, 293, 317, 320, 322, 323, 338, 339}
CODING |= {347, 529, 530, 531, 532}
RESOLUTION = 282, 283  # across, and down
DISPOSABLE = {
    *PIECES,
    *PIECES.values(),
    Tag.ORIENTATION,  # the pixels are the same whichever way up
    *RESOLUTION,
    *(296, 297, 40962, 40963),  # its unit, the page's number, and pixel dimensions
    *(36864, 37121, 37122, 40960),  # versions of EXIF, and details of compression
    *(59932, 59933),  # the padding that Windows leaves
}
COLOUR_SPACE, ADOBE_RGB = 40961, b"R03"  # which EXIF states as its interoperability
PLAIN_COLOURS = {0: 1, 1: 1, 2: 3, 3: 1, 6: 3}  # samples, by photometric interpretation
NAMES = {
    "caption": (Tag.DESCRIPTION, Tag.WINDOWS_COMMENT, 37510),
    "camera": (Tag.MAKE, Tag.MODEL),
    "creator": (Tag.ARTIST, Tag.WINDOWS_AUTHOR, 33432),
    "date": (306, Tag.TAKEN, Tag.DIGITISED, Tag.TAKEN_ZONE, Tag.DIGITISED_ZONE),
    "keywords": (Tag.WINDOWS_KEYWORDS,),
    "maker's notes": (37500,),
    "rating": (18246, 18249),
    "title": (Tag.WINDOWS_TITLE,),
}
NAME_OF = {tag: name for name, tags in NAMES.items() for tag in tags}


def walk_tiff(data: bytes) -> Parts:
    ledger, page, width = _opened(data), 0, 0
    for directory in islice(directories(data), DIRECTORIES):
        # A file that has only a thumbnail in front keeps its picture where this does not look.
        if directory.number(Tag.SUBFILE_TYPE) == 1 and directory.number(Tag.WIDTH) < width:
            yield from _disposable_pixels(_tags(ledger, directory, ("thumbnail",)))
            continue
        if directory.number(Tag.SUBFILE_TYPE) & ~2 or Tag.SUBDIRECTORIES in directory:
            raise ValueError("it has pictures that are not pages")
        yield from _tags(ledger, directory, (page,))
        if max(directory.numbers(Tag.BITS), default=1) > 8:
            yield Part(DEPTH)
        has_alpha = directory.number(Tag.EXTRA_SAMPLES) in (PREMULTIPLIED, ALPHA)
        colours = directory.number(Tag.SAMPLES, 1) - has_alpha
        if colours != PLAIN_COLOURS.get(directory.number(Tag.PHOTOMETRIC)):
            yield Part(CHANNELS)
        page, width = page + 1, directory.number(Tag.WIDTH)
    yield from (part for part in ledger.rest() if not STALE_HEADER.fullmatch(part.value))


def exif(data: bytes) -> Parts:
    data = data.removeprefix(b"Exif\0\0")
    try:
        ledger, parts = _opened(data), list[Part]()
        for directory, place in zip(directories(data), (0, "thumbnail"), strict=False):
            parts += _disposable_pixels(_tags(ledger, directory, (place,)))
    except (EOFError, LookupError, ValueError, struct.error):
        yield Part("tags", data)
    else:
        yield from (*parts, *ledger.rest())


def _opened(data: bytes) -> Ledger:
    if not data.startswith((b"II", b"MM")):
        raise ValueError("it has no byte order")
    (ledger := Ledger(data)).take(0, 2 * struct.calcsize(Directory(data).pointer))
    return ledger


def _disposable_pixels(parts: Parts) -> Parts:
    return (part for part in parts if part.name != PIXELS)


def _tags(ledger: Ledger, directory: Directory, place: tuple[object, ...]) -> Parts:
    """`place` says which directory it is."""
    order, width = directory.order, struct.calcsize(directory.pointer)
    ledger.take(directory.start, directory.size + width)
    # The tags of these two have numbers of their own.
    is_usual, numbers = place[-1] not in ("location", "interoperability"), {}
    for tag, kind, count, at in directory.entries():
        size = count * struct.calcsize(order + TYPES[kind])
        if size > width:
            (at,) = struct.unpack_from(order + directory.pointer, ledger.data, at)
        raw = ledger.take(at, size)
        if is_usual and tag in BLOCKS:
            for part in BLOCKS[tag](raw):  # those of the first page compare with other formats'
                yield part._replace(key=(place, part.key)) if place[0] else part
            continue
        if TYPES[kind] == "s":
            value = raw.rstrip(b"\0 ") if kind == TEXT else raw
        else:
            numbers[tag] = [_number(*n) for n in struct.iter_unpack(order + TYPES[kind], raw)]
            value = " ".join(map(str, numbers[tag])).encode()
        if tag in INNER and INNER[tag] not in place:
            (start,) = numbers[tag]
            yield from _tags(ledger, Directory(ledger.data, start), (*place, INNER[tag]))
        elif place[-1] == "location":
            yield from [Part("location", value, (place, tag))] * (tag != 0)  # 0 is its version
        elif not is_usual and tag in (1, 2):
            yield from [Part(COLOUR, value)] * (value == ADOBE_RGB)
        elif tag in CODING:
            yield Part(PIXELS, value, tag)
        elif tag not in DISPOSABLE and (tag != COLOUR_SPACE or value not in (b"1", b"65535")):
            yield Part(NAME_OF.get(tag, "tags"), value, (place, tag))
    if place[-1] != "thumbnail" and is_usual:
        resolution = [n for tag in RESOLUTION for n in numbers.get(tag, [])[:1]]
        if len(resolution) == 2 and all(isinstance(n, int | Fraction) for n in resolution):
            yield from pixel_shape(*resolution)
    for starts, sizes in PIECES.items():
        for start, size in zip(numbers.get(starts, []), numbers.get(sizes, []), strict=True):
            yield Part(PIXELS, ledger.take(start, size), is_stream=True)


def _number(value: int, divisor: int | None = None) -> Any:
    if divisor is None:
        return value
    return Fraction(value, divisor) if divisor else (value, divisor)
