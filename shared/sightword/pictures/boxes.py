"""The boxes that HEIF, AVIF and JPEG XL files are made of (ISO/IEC 14496-12)."""

import struct
from collections.abc import Iterator
from typing import NamedTuple

BOXES = 10_000  # that are looked at, side by side; a large picture has one for each tile


class Box(NamedTuple):
    kind: bytes
    start: int
    body: int  # where its header ends
    end: int  # as it claims


def boxes(data: bytes, start: int = 0) -> Iterator[Box]:
    for _ in range(BOXES):
        if start + 8 > len(data):
            return
        (length, kind), body = struct.unpack_from(">I4s", data, start), start + 8
        if length == 1:
            length, body = int.from_bytes(data[body : body + 8]), body + 8
        yield Box(kind, start, body, end := start + max(8, length or len(data) - start))
        start = end
