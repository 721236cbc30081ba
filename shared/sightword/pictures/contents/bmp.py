"""A BMP file of the plainest kind."""

import struct

from sightword.pictures.contents.parts import PIXELS, Ledger, Part, Parts

FILE_HEADER, HEADER = 14, 40  # bytes; longer headers have masks and colour spaces


def walk(data: bytes) -> Parts:
    start, header, width, height, _, bits, packing = struct.unpack_from("<IIiiHHI", data, 10)
    if header != HEADER or packing or bits not in (1, 4, 8, 24):  # 32 may hide an alpha channel
        raise ValueError("it is not plain")
    colours = 0 if bits > 8 else int.from_bytes(data[46:50], "little") or 2**bits
    ledger = Ledger(data)
    yield Part(PIXELS, ledger.take(0, FILE_HEADER + HEADER + 4 * colours))
    yield Part(PIXELS, ledger.take(start, (width * bits + 31) // 32 * 4 * abs(height)))
    yield from ledger.rest()
