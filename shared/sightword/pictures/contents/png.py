"""The chunks of a PNG file."""

import struct

from sightword.pictures import formats, info
from sightword.pictures.contents import blocks, tags
from sightword.pictures.contents.parts import (
    COLOUR,
    DEPTH,
    PIXELS,
    TIMING,
    Part,
    Parts,
    code_points,
    leftover,
    pixel_shape,
    profile,
    unknown,
)
from sightword.pictures.readers.png import (
    PICTURE_CHUNKS,
    RAW_PROFILE,
    SIGNATURE,
    TEXT_CHUNKS,
    XMP_KEYWORD,
    chunks,
    unpacked,
)

END = b"\0\0\0\0IEND\xaeB`\x82"
COLOUR_TYPE, INDEXED = 25, 3  # its place in the file, and the one that needs a palette
FULL_RANGE = b"\0\1"  # and RGB, at the end of a cICP chunk
AS_SRGB = {
    b"gAMA": struct.pack(">I", 45455),
    b"cHRM": struct.pack(">8I", 31270, 32900, 64000, 33000, 30000, 60000, 15000, 6000),
}
BLOCKS = {
    XMP_KEYWORD: blocks.xmp,
    RAW_PROFILE + b"xmp": blocks.xmp,
    RAW_PROFILE + b"exif": tags.exif,
    RAW_PROFILE + b"APP1": tags.exif,
    RAW_PROFILE + b"iptc": lambda b: (blocks.resources if b[:4] == b"8BIM" else blocks.iptc)(b),
}


def walk(data: bytes) -> Parts:
    end, timing = SIGNATURE, []
    for start, kind, end in chunks(data):
        body = data[start + 8 : end - 4]
        if kind == b"PLTE" and data[COLOUR_TYPE] != INDEXED:
            yield unknown(body, kind)
        elif kind in PICTURE_CHUNKS:
            yield Part(PIXELS, body, kind, is_stream=kind in (b"IDAT", b"fdAT"))
            if kind == b"IHDR" and body[8] > 8:
                yield Part(DEPTH)
            elif kind in (b"acTL", b"fcTL"):
                timing.append(body[4:] if kind == b"acTL" else body[20:24])
        elif kind == b"eXIf":
            yield from tags.exif(body)
        elif kind in TEXT_CHUNKS or kind == b"iCCP":
            yield from _text(kind, body)
        elif kind == b"cICP":
            yield from code_points(body[0], body[1])
            yield from [Part(COLOUR, body[2:], kind)] * (body[2:] != FULL_RANGE)
        elif (kind, len(body)) == (b"pHYs", 9):
            yield from pixel_shape(*struct.unpack_from(">II", body))
        elif kind in AS_SRGB:
            yield from [Part(COLOUR, body, kind)] * (body != AS_SRGB[kind])
        elif (kind, len(body)) != (b"sRGB", 1):
            yield unknown(body, kind)
    if timing:
        yield Part(TIMING, b"".join(timing))
    if not data.startswith(END, end):
        raise ValueError("its chunks do not lead to its end")
    yield from leftover(data[end + len(END) :])


def _text(kind: bytes, body: bytes) -> Parts:
    keyword, _, rest = body.partition(b"\0")
    walker = profile if kind == b"iCCP" else BLOCKS.get(keyword)
    block = unpacked(kind, rest) if walker else b""
    is_whole = len(block) < info.XMP_BYTES
    if keyword.startswith(RAW_PROFILE):
        block = formats.from_raw_profile(block.decode("latin-1"))
    if walker and block and is_whole:
        yield from walker(block)
    else:
        yield Part(COLOUR if kind == b"iCCP" else "text", body, kind)
