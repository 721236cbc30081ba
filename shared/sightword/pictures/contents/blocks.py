"""XMP, IPTC and Photoshop's resources, as single values that compare whoever wrote them."""

import re
import struct
from xml.etree.ElementTree import Element, ParseError, fromstring

from sightword.pictures import info
from sightword.pictures.contents.parts import Part, Parts, hinted, leftover, unknown
from sightword.pictures.info import ADOBE, RDF
from sightword.pictures.readers.pillow import IPTC_RESOURCE

WRAPPER = re.compile(rb"<\?(xpacket|xml) [^<>]*>")
# Sizes and orientation, and what changes with every writing of the XMP itself.
DISPOSABLE_PROPERTIES = {
    RDF + "about",
    ADOBE + "xap/1.0/}MetadataDate",
    ADOBE + "xap/1.0/}Thumbnails",
    ADOBE + "xap/1.0/mm/}InstanceID",
    *(ADOBE + f"exif/1.0/}}Pixel{axis}Dimension" for axis in "XY"),
    *(ADOBE + f"tiff/1.0/}}{name}" for name in ("ImageWidth", "ImageLength", "Orientation")),
    *(ADOBE + f"tiff/1.0/}}{name}" for name in ("XResolution", "YResolution", "ResolutionUnit")),
}
DISPOSABLE_DATASETS = {(1, 0), (1, 90), (2, 0)}  # versions, and the character set
DATASET_NAMES = info.IPTC_DATASETS | {55: "date", 60: "date"}
DATASET_NAMES |= dict.fromkeys((26, 27, 90, 92, 95, 100, 101), "location")
# Resolution, the JPEG quality, two kinds of thumbnail, and a checksum of the IPTC.
DISPOSABLE_RESOURCES = {0x03ED, 0x0406, 0x0409, 0x040C, 0x0425}


def xmp(data: bytes) -> Parts:
    try:
        info.check_xmp(data)
        properties = _properties(WRAPPER.sub(b"", data).strip(b"\0 \t\r\n"))
    except (ValueError, ParseError, LookupError, RecursionError):
        yield unknown(data, b"XMP")
        return
    for name, value in properties:
        if name not in DISPOSABLE_PROPERTIES:
            yield Part(hinted(name.encode(), "tags"), repr(value).encode(), name)


def iptc(data: bytes) -> Parts:
    end = 0
    for key, value, end in info.datasets_in(data):  # noqa: B007
        if key not in DISPOSABLE_DATASETS:
            yield Part(DATASET_NAMES.get(key[1], "tags"), value, key)
    yield from leftover(data[end:])


def resources(data: bytes) -> Parts:
    place = 0
    while data.startswith(b"8BIM", place):
        number, length = struct.unpack_from(">HB", data, place + 4)
        title, place = data[place + 7 : place + 7 + length], place + 8 + length // 2 * 2
        (size,) = struct.unpack_from(">I", data, place)
        value, place = data[place + 4 : place + 4 + size], place + 4 + size + size % 2
        if number == IPTC_RESOURCE:
            yield from iptc(value)
        elif number not in DISPOSABLE_RESOURCES:
            yield Part("Photoshop data", value, (number, title))
    yield from leftover(data[place:])


def _properties(text: bytes) -> list[tuple[str, object]]:
    """Each member of an unordered list by itself, so that a further keyword loses nothing."""
    if b"<!" in text or b"<?" in text:
        raise ValueError("the parser would drop a comment")
    root = fromstring(text)
    (rdf,) = [root] if root.tag == RDF + "RDF" else root
    found: list[tuple[str, object]] = []
    for description in rdf:
        if description.tag != RDF + "Description":
            raise ValueError("it describes something else")
        if (description.text or "").strip():
            raise ValueError("it has text outside any property")
        found += description.items()
        for element in description:
            is_bag = [child.tag for child in element] == [RDF + "Bag"] and not element.attrib
            found += [(element.tag, _value(e)) for e in (element[0] if is_bag else [element])]
    if any((e.tail or "").strip() or (len(e) and (e.text or "").strip()) for e in root.iter()):
        raise ValueError("it has text between its elements")
    return found


def _value(element: Element) -> object:
    if not len(element) and not element.attrib:
        return element.text or ""
    inner = [(child.tag, _value(child)) for child in element]
    return sorted(element.items()), inner or element.text
