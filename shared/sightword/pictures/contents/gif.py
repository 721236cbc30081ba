"""The blocks of a GIF file."""

import re

from sightword.pictures.contents.parts import PIXELS, TIMING, Part, Parts, leftover, unknown

HEADER, DESCRIPTOR = 13, 10  # bytes, each before its palette
IMAGE, END = b",", b";"
CONTROL = re.compile(rb"(?s)!\xf9\x04.(..).\0")  # with a frame's delay
LOOP = re.compile(rb"(?s)!\xff\x0bNETSCAPE2\.0\x03\x01(..)\0")


def walk(data: bytes) -> Parts:
    place = HEADER + _palette(data[10])
    yield Part(PIXELS, data[6:place])
    frames, timing = 0, []
    while data[place : place + 1] not in (END, b""):
        start = place
        if data.startswith(IMAGE, place):
            place += DESCRIPTOR + _palette(data[place + DESCRIPTOR - 1]) + 1
        elif data.startswith(b"!", place):
            place += 2
        else:
            raise ValueError("it has a stray byte")
        while data[place]:
            place += 1 + data[place]
        block = data[start : (place := place + 1)]
        if block.startswith(IMAGE):
            frames += 1
            yield Part(PIXELS, block, is_stream=True)
        elif control := CONTROL.fullmatch(block):
            timing.append((frames, control[1]))
            yield Part(PIXELS, block)
        elif loop := LOOP.fullmatch(block):
            timing.append((-1, loop[1]))
        else:
            yield Part("comment", block) if block[1] == 0xFE else unknown(block)
    if frames > 1:
        yield from (Part(TIMING, value, ("GIF", frame)) for frame, value in timing)
    yield from leftover(data[place + 1 :])


def _palette(flags: int) -> int:
    return 3 * 2 ** (flags % 8 + 1) if flags & 0x80 else 0
