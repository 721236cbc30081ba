"""The segments of a JPEG file, and what follows its end."""

import struct
from collections import defaultdict

from sightword.pictures.contents import blocks, tags
from sightword.pictures.contents.parts import (
    CHANNELS,
    PIXELS,
    Ledger,
    Part,
    Parts,
    leftover,
    pixel_shape,
    profile,
    unknown,
)
from sightword.pictures.readers.jpeg import END, MARKER, SCAN, SEGMENT, START, later_pictures

FRAMES = {*range(0xC0, 0xD0)} - {0xC4, 0xCC}
APP0, APP1, APP2, APP13, APP14, COMMENT = 0xE0, 0xE1, 0xE2, 0xED, 0xEE, 0xFE
XMP, PROFILE, PHOTOSHOP = b"http://ns.adobe.com/xap/1.0/", b"ICC_PROFILE", b"Photoshop 3.0"
THUMBNAILS = b"JFXX\0\x10", b"JFXX\0\x11", b"JFXX\0\x13"
JFIF_BYTES, ADOBE_BYTES = 9, 12


def walk(data: bytes) -> Parts:
    ledger, place = Ledger(data), len(START)
    pieces: dict[bytes, list[bytes]] = defaultdict(list)  # of what may take several segments
    while (marker := MARKER.search(data, place)) and marker[0] != END:
        yield from leftover(data[place : marker.start()])
        size = int.from_bytes(data[marker.end() : marker.end() + 2])
        if not SEGMENT.match(marker[0]):
            raise ValueError("it has a stray marker")
        kind, body = marker[0][1], ledger.take(marker.end() + 2, size - 2)
        title, _, rest = body.partition(b"\0")
        place = marker.end() + size
        if marker[0] == SCAN:
            end = following.start() if (following := MARKER.search(data, place)) else len(data)
            yield Part(PIXELS, data[place:end], body, is_stream=True)
            place = end
        elif kind < APP0 or (kind, title, len(body)) == (APP14, b"Adobe", ADOBE_BYTES):
            yield Part(PIXELS, body, kind)
            if kind in FRAMES and body[5] > 3:
                yield Part(CHANNELS)
        elif (kind, title) == (APP0, b"JFIF") and len(rest) >= JFIF_BYTES:
            yield from pixel_shape(*struct.unpack_from(">HH", rest, 3))
            yield from leftover(rest[JFIF_BYTES + 3 * rest[7] * rest[8] :])  # after a thumbnail
        elif (kind, title) == (APP1, b"Exif"):
            yield from tags.exif(body)
        elif (kind, title) == (APP1, XMP):
            yield from blocks.xmp(rest)
        elif (kind, title) in ((APP2, PROFILE), (APP13, PHOTOSHOP)):
            pieces[title].append(rest)
        elif (kind, title) == (APP2, b"MPF") and (later := later_pictures(rest)):
            for start, length, is_preview in later:
                start += place - len(rest)
                preview = data[start : start + length].rstrip(b"\0\xff") if is_preview else b""
                if preview.startswith(START) and preview.endswith(END):
                    ledger.take(start, length)
        elif kind == COMMENT:
            yield Part("comment", body)
        elif kind != APP0 or not body.startswith(THUMBNAILS):
            yield unknown(body, marker[0])
    if pieces[PROFILE]:  # each begins with its number, and their count
        yield from profile(b"".join(piece[2:] for piece in sorted(pieces[PROFILE])))
    yield from blocks.resources(b"".join(pieces[PHOTOSHOP]))
    if not marker:
        raise ValueError("it has no end")
    yield from leftover(data[place : marker.start()])
    ledger.take(0, marker.end())
    yield from ledger.rest()
