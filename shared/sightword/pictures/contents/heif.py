"""The boxes of a HEIF or AVIF file, and the items that its `meta` box lists (ISO/IEC 23008-12)."""

import io
import struct
from collections import defaultdict
from collections.abc import Iterator

from sightword.pictures.boxes import boxes
from sightword.pictures.contents import blocks, tags
from sightword.pictures.contents.parts import (
    DEPTH,
    PIXELS,
    Ledger,
    Part,
    Parts,
    code_points,
    hinted,
    leftover,
    profile,
    unknown,
)

STRUCTURE = {b"hdlr", b"dinf", b"pitm", b"iinf", b"iloc", b"iref", b"iprp", b"idat"}
CODING = {b"hvcC", b"av1C", b"ispe", b"pixi", b"clap"}
TURNS = {b"irot", b"imir"}
SQUARE_PIXELS = b"pasp", struct.pack(">II", 1, 1)
PADDING = 64  # pixels that an encoder may add to a side, and crop again

Property = tuple[bytes, bytes]  # its kind and body


class _Fields(io.BytesIO):
    """The body of a box that begins with a version and flags."""

    def __init__(self, body: bytes) -> None:
        super().__init__(body)
        self.version, self.flags = self.number(1), self.number(3)

    def number(self, size: int) -> int:
        if len(value := self.read(size)) < size:
            raise EOFError
        return int.from_bytes(value)

    def wide_from(self, version: int) -> int:
        """An id or a count, which later versions give more room."""
        return self.number(4 if self.version >= version else 2)


def walk(data: bytes) -> Parts:
    ledger, metas = Ledger(data), []
    for kind, start, body, end in boxes(data):
        if end > len(data):  # no box, but a trailer
            break
        ledger.take(start, body - start)
        if kind == b"meta":
            metas.append(ledger.take(body, end - body))
        elif kind == b"ftyp":
            ledger.take(body, end - body)
        elif kind not in (b"mdat", b"free", b"skip"):
            yield unknown(ledger.take(body, end - body), kind)
    (meta,) = metas
    yield from _items(ledger, _inner(meta[4:]))
    yield from ledger.rest()


def _items(ledger: Ledger, listed: list[Property]) -> Parts:
    yield from (unknown(body, kind) for kind, body in listed if kind not in STRUCTURE)
    if len(meta := dict(listed)) < len(listed):
        raise ValueError("it repeats a box")
    inline = Ledger(meta.get(b"idat", b""))
    values, properties = _values(meta[b"iloc"], ledger, inline), _properties(meta[b"iprp"])
    links = _links(meta.get(b"iref", bytes(4)))
    primary = _Fields(meta[b"pitm"]).wide_from(1)
    picture = [primary, *links[b"dimg", primary]]  # and its tiles
    kinds = dict(_kinds(meta[b"iinf"]))
    for item in picture:
        yield Part(PIXELS, values.pop(item, b""), kinds[item][:4], is_stream=True)
        yield from _described(properties[item])
    for item, value in values.items():
        kind, is_about_it = kinds[item], primary in links[b"cdsc", item]
        if is_about_it and kind.startswith(b"Exif"):
            yield from tags.exif(value[4 + int.from_bytes(value[:4]) :])
        elif is_about_it and kind.startswith(b"mime") and b"rdf+xml" in kind:
            yield from blocks.xmp(value)
        elif primary not in links[b"thmb", item]:
            name = hinted(dict(properties[item]).get(b"auxC", kind), "further pictures or data")
            yield Part(name, value, (kind, properties[item]))
    yield from inline.rest()


def _described(properties: list[Property]) -> Parts:
    for kind, body in properties:
        if kind == b"colr" and body.startswith(b"nclx"):
            yield from code_points(*struct.unpack_from(">HH", body, 4))
            yield Part(PIXELS, body[8:], kind)
        elif kind == b"colr":
            yield from profile(body[4:])
        elif kind in CODING:
            yield Part(PIXELS, body, kind)
        elif kind not in TURNS and (kind, body) != SQUARE_PIXELS:
            yield unknown(body, kind)
    found = defaultdict(bytes, properties)
    if any(bits % 8 for bits in found[b"hvcC"][17:19]) or any(b & 64 for b in found[b"av1C"][2:3]):
        yield Part(DEPTH)
    if found[b"clap"]:
        width, height = struct.unpack_from(">II", found[b"ispe"], 4)
        across, per_x, down, per_y = struct.unpack_from(">4I", found[b"clap"])
        if width > across / per_x + PADDING or height > down / per_y + PADDING:
            raise ValueError("it has pixels that are not shown")


def _inner(body: bytes) -> list[Property]:
    found = list(boxes(body))
    if (end := found[-1].end if found else 0) > len(body) or any(leftover(body[end:])):
        raise ValueError("a box is not filled by those in it")
    return [(box.kind, body[box.body : box.end]) for box in found]


def _kinds(iinf: bytes) -> Iterator[tuple[int, bytes]]:
    """Each item's type, followed by its name and any content type."""
    (fields := _Fields(iinf)).wide_from(1)
    for _, body in _inner(fields.read()):
        entry = _Fields(body)
        item, _protection = entry.wide_from(3), entry.number(2)
        yield item, entry.read()


def _values(iloc: bytes, *ledgers: Ledger) -> dict[int, bytes]:
    fields, values = _Fields(iloc), {}
    offset, length, base, index = (n for byte in fields.read(2) for n in divmod(byte, 16))
    for _ in range(fields.wide_from(2)):
        item, method = fields.wide_from(2), fields.number(2 if fields.version else 0)
        _file, start, pieces = fields.number(2), fields.number(base), []
        for _ in range(fields.number(2)):
            fields.number(index if fields.version else 0)
            at, size = start + fields.number(offset), fields.number(length)
            pieces.append(ledgers[method].take(at, size))
        values[item] = b"".join(pieces)
    return values


def _links(iref: bytes) -> dict[tuple[bytes, int], list[int]]:
    """The items that each one refers to, by the kind of reference."""
    links = defaultdict[tuple[bytes, int], list[int]](list)
    for kind, body in _inner(iref[4:]):
        fields = _Fields(iref[:4] + body)  # they share its version
        item = fields.wide_from(1)
        links[kind, item] += [fields.wide_from(1) for _ in range(fields.number(2))]
    return links


def _properties(iprp: bytes) -> dict[int, list[Property]]:
    (_, ipco), (_, ipma) = _inner(iprp)
    listed, fields = _inner(ipco), _Fields(ipma)
    properties = defaultdict[int, list[Property]](list)
    size, unused = 1 + fields.flags % 2, set(listed)
    for _ in range(fields.number(4)):
        item = fields.wide_from(1)
        numbers = [fields.number(size) % 2 ** (8 * size - 1) for _ in range(fields.number(1))]
        properties[item] += [listed[number - 1] for number in numbers if number]
        unused -= set(properties[item])
    if unused:
        raise ValueError("it has a property of nothing")
    return properties
