"""The chunks of a WebP file."""

import struct

from sightword.pictures.contents import blocks, tags
from sightword.pictures.contents.parts import (
    PIXELS,
    TIMING,
    Part,
    Parts,
    leftover,
    profile,
    unknown,
)

HEADER, FRAME_HEADER, CANVAS = 12, 16, 10  # bytes
BLOCKS = {b"EXIF": tags.exif, b"XMP ": blocks.xmp, b"ICCP": profile}


def walk(data: bytes) -> Parts:
    end = 8 + int.from_bytes(data[4:8], "little")
    yield from _chunks(data[HEADER:end])
    yield from leftover(data[end:])


def _chunks(data: bytes) -> Parts:
    place, timing = 0, []
    while place < len(data):
        kind, size = struct.unpack_from("<4sI", data, place)
        body, place = data[place + 8 : place + 8 + size], place + 8 + size + size % 2
        if kind in (b"VP8 ", b"VP8L", b"ALPH"):
            yield Part(PIXELS, body, kind, is_stream=True)
        elif kind == b"ANMF":
            timing.append(body[12:15])
            yield Part(PIXELS, body[:FRAME_HEADER], kind)
            yield from _chunks(body[FRAME_HEADER:])
        elif kind == b"ANIM":
            timing.append(body)
        elif kind in BLOCKS:
            yield from BLOCKS[kind](body)
        elif (kind, size) != (b"VP8X", CANVAS):
            yield unknown(body, kind)
        elif body[0] & 2:  # only an animation's canvas is not given by its pixels
            yield Part(PIXELS, body[4:], kind)
    if timing:
        yield Part(TIMING, b"".join(timing))
