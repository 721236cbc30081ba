"""What a file says about itself in EXIF, IPTC and XMP, as the fields of `schema.Info`.

Only the tags named here are read, and none of them is a location.
"""

import codecs
import io
import re
import struct
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from typing import Any, NamedTuple
from xml.etree import ElementTree

from sightword.pictures.tiff import Directory, Tag

XMP_BYTES = 16 * 2**20  # an editor's history can take megabytes
XMP_NODES = 500_000
IPTC_BYTES = 2**20
TEXT_LENGTH = 4000  # characters kept of a field; twice what IPTC allows a caption
KEYWORD_LENGTH = 128
KEYWORDS = 256

RDF = "{http://www.w3.org/1999/02/22-rdf-syntax-ns#}"
LANGUAGE = "{http://www.w3.org/XML/1998/namespace}lang"
DUBLIN_CORE, ADOBE = "{http://purl.org/dc/elements/1.1/}", "{http://ns.adobe.com/"
XMP_PROPERTIES = {  # of two for one field, the first is preferred
    DUBLIN_CORE + "title": "title",
    ADOBE + "photoshop/1.0/}Headline": "title",
    DUBLIN_CORE + "description": "caption",
    DUBLIN_CORE + "creator": "creator",
    DUBLIN_CORE + "subject": "keywords",
    ADOBE + "photoshop/1.0/}DateCreated": "taken",
    ADOBE + "exif/1.0/}DateTimeOriginal": "taken",
    ADOBE + "xap/1.0/}CreateDate": "digitised",
    ADOBE + "tiff/1.0/}Make": "make",
    ADOBE + "tiff/1.0/}Model": "model",
}
IPTC_DATASETS = {5: "title", 105: "title", 120: "caption", 80: "creator", 25: "keywords"}
IPTC_DATE, IPTC_TIME = (2, 55), (2, 60)

# What cameras and programs write where a caption belongs.
NO_CAPTION = re.compile(r'[A-Z ]*(DIGITAL CAMERA|SONY DSC)$|default$|\{"|<\?xml|ImageJ=|shape=')
DATE = re.compile(
    r"([12]\d{3})(?:[-:]?(\d\d)(?:[-:]?(\d\d)"
    r"(?:[T ]?(\d\d):?(\d\d)(?::?(\d\d))?(?:\.\d+)?(?:(Z)|([+-][01]\d)[:']?([0-5]\d))?)?)?)?(?!\d)",
    re.ASCII,
)

Statements = dict[str, list[str]]  # by field, as written


class Blocks(NamedTuple):
    """The parts of a file that hold its metadata, still encoded."""

    exif: bytes = b""
    iptc: bytes = b""
    xmp: bytes = b""


def statements_in(blocks: Blocks) -> list[Statements]:
    """The most trusted first: people edit XMP and IPTC, and a camera or scanner wrote the EXIF."""
    first = Directory(blocks.exif)
    xmp: Statements = {}
    with suppress(ValueError):  # a picture is worth having without its caption
        xmp = read_xmp(blocks.xmp or first.raw(Tag.XMP, XMP_BYTES))
    return [xmp, read_iptc(blocks.iptc or first.raw(Tag.IPTC, IPTC_BYTES)), read_exif(first)]


def summary(sources: list[Statements]) -> dict[str, Any]:
    """Each field from the first source that has it."""

    def stated(field: str) -> list[list[str]]:
        tidied = (map(_tidy, source.get(field, [])[:KEYWORDS]) for source in sources)
        return [values for texts in tidied if (values := list(filter(None, texts)))]

    def first(field: str) -> str | None:
        return next((values[0] for values in stated(field)), None)

    dates = [
        d for f in ("taken", "digitised") for values in stated(f) for d in map(_iso, values) if d
    ]
    captions = (values[0] for values in stated("caption") if not NO_CAPTION.match(values[0]))
    keywords = (word[:KEYWORD_LENGTH] for word in next(iter(stated("keywords")), []))
    return {
        # Another source may give the same date more precisely.
        "taken": max((d for d in dates if d.startswith(dates[0])), key=len, default=None),
        "title": first("title"),
        "caption": next(captions, None),
        "creator": "; ".join(next(iter(stated("creator")), []))[:TEXT_LENGTH] or None,
        "keywords": list(dict.fromkeys(keywords)),
        "camera": _camera(first("make") or "", first("model") or ""),
    }


def read_xmp(data: bytes) -> Statements:
    """Raises `ValueError` for what is not XMP."""
    found: Statements = {}
    for description in _rdf(data).iterfind(RDF + "Description"):
        found |= {name: [value] for name, value in description.items()}
        found |= {e.tag: _members(e) for e in description if e.tag in XMP_PROPERTIES}
    statements: Statements = {}
    for name, field in XMP_PROPERTIES.items():
        if any(map(str.strip, found.get(name, []))):
            statements.setdefault(field, found[name])
    return statements


def read_iptc(data: bytes) -> Statements:
    datasets: dict[tuple[int, int], list[bytes]] = defaultdict(list)
    for key, value, _ in datasets_in(data):
        datasets[key].append(value[:IPTC_BYTES])

    def texts(key: tuple[int, int]) -> list[str]:
        return [*map(_decoded, datasets[key])]

    times = texts(IPTC_TIME)[:1]  # which mean nothing without a date
    statements: Statements = {"taken": ["T".join([day, *times]) for day in texts(IPTC_DATE)[:1]]}
    for number, field in IPTC_DATASETS.items():
        statements[field] = statements.get(field) or texts((2, number))
    return statements


def datasets_in(iptc: bytes) -> Iterator[tuple[tuple[int, int], bytes, int]]:
    """Each one's record and number, its value, and where it ends."""
    place = 0
    while iptc[place : place + 1] == b"\x1c" and place + 5 <= min(len(iptc), IPTC_BYTES):
        record, number, size = struct.unpack_from(">BBH", iptc, place + 1)
        place += 5
        if (digits := size - 0x8000) >= 0:  # the size is in the next few bytes
            size, place = int.from_bytes(iptc[place : place + digits]), place + digits
        yield (record, number), iptc[place : place + size], (place := place + size)


def read_exif(first: Directory) -> Statements:
    photo = next(iter(first.inner(Tag.EXIF)), first)

    def raw(tag: Tag) -> bytes:
        return (photo if tag in photo else first).raw(tag, 4 * TEXT_LENGTH)

    def text(tag: Tag) -> str:
        return _decoded(value).strip() if (value := raw(tag).partition(b"\0")[0]) else ""

    def wide(tag: Tag) -> str:
        return raw(tag).decode("utf-16-le", "replace").partition("\0")[0].strip()

    return {
        "title": [wide(Tag.WINDOWS_TITLE)],
        "caption": [wide(Tag.WINDOWS_COMMENT) or text(Tag.DESCRIPTION)],
        "creator": [wide(Tag.WINDOWS_AUTHOR) or text(Tag.ARTIST)],
        "keywords": wide(Tag.WINDOWS_KEYWORDS).split(";"),
        "taken": [text(Tag.TAKEN) + text(Tag.TAKEN_ZONE)],
        "digitised": [text(Tag.DIGITISED) + text(Tag.DIGITISED_ZONE)],
        "make": [text(Tag.MAKE)],
        "model": [text(Tag.MODEL)],
    }


def check_xmp(data: bytes) -> None:
    """Raises `ValueError` if parsing it could take too much."""
    if len(data) > XMP_BYTES:
        raise ValueError(f"it takes more than the limit of {XMP_BYTES:,} bytes")
    if data.count(b"<") + data.count(b"=") > XMP_NODES:
        raise ValueError(f"it has more than the limit of {XMP_NODES:,} tags and attributes")
    if b"<!ENTITY" in data.replace(b"\0", b""):
        raise ValueError("it declares entities")


def _rdf(data: bytes) -> ElementTree.Element:
    """Whatever follows it is padding, which need not be XML."""
    check_xmp(data)
    try:
        for _, element in ElementTree.iterparse(io.BytesIO(data.lstrip(b" \t\r\n"))):
            if element.tag == RDF + "RDF":
                return element
    except (ElementTree.ParseError, LookupError) as error:  # the latter, for an unknown encoding
        raise ValueError(str(error)) from None
    raise ValueError("it has no rdf:RDF element")


def _members(element: ElementTree.Element) -> list[str]:
    """Of a list, or the text alone. Among translations, the default comes first."""
    items = sorted(element.iter(RDF + "li"), key=lambda item: item.get(LANGUAGE) != "x-default")
    return [item.text or "" for item in items or [element]]


def _decoded(text: bytes) -> str:
    """EXIF and IPTC are UTF-8 or Windows-1252, and seldom say which."""
    from ftfy import guess_bytes

    with suppress(UnicodeError):
        # Writers cut a field at its greatest length, even in the middle of a character.
        if not (whole := codecs.getincrementaldecoder("utf-8")().decode(text)).isascii():
            return whole
    with suppress(UnicodeError):  # it only begins like UTF-16
        # Photoshop ends a line with a carriage return, which ftfy takes for a sign of Mac Roman.
        return guess_bytes(b"\n".join(text.splitlines()))[0]
    return text.decode("cp1252", "replace")


def _tidy(text: str) -> str:
    lines = re.sub(r"\r\n?", "\n", text.strip()[:TEXT_LENGTH])
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff]", "", lines).strip()


def _iso(text: str) -> str | None:
    """As precise as it is valid: zeros stand for a month or a day that is not known."""
    if not (parts := DATE.match(text)):
        return None
    *numbers, utc, zone_hours, zone_minutes = parts.groups()
    given = [int(number) for number in numbers if number]
    for count, length in ((6, 19), (5, 16), (3, 10), (2, 7), (1, 4)):
        with suppress(ValueError):
            if len(given) >= count:
                moment = datetime(*given[:count], *[1, 1][count - 1 :])  # type: ignore[arg-type]
                zone = utc or (zone_hours and f"{zone_hours}:{zone_minutes}") or ""
                return moment.isoformat()[:length] + zone * (count > 3)
    return None


def _camera(make: str, model: str) -> str | None:
    """Many a model repeats its make, as "NIKON D70" does "NIKON CORPORATION"."""
    repeats = model.casefold().startswith(make.casefold().partition(" ")[0])
    return model if repeats and model else f"{make} {model}".strip() or None
