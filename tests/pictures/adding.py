"""Ways to put something into a file, and leave its pixels as they are."""

import struct
import zlib

from hypothesis import strategies as st
from PIL import Image

from tests.pictures.making import saved, tiff, with_iptc

FORMATS = ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "AVIF", "BMP"]
TAGGED = ["JPEG", "PNG", "WEBP", "AVIF"]
# Not padding, and nothing that XML would escape.
VALUES = st.binary(max_size=40).map(lambda value: b"x" + value)
WORDS = st.text("abcdefghijklmnopqrstuvwxyz", min_size=4, max_size=4)


def xmp(attributes="", body=""):
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:xmp="http://ns.adobe.com/xap/1.0/" '
        'xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" '
        f'xmlns:dc="http://purl.org/dc/elements/1.1/"><rdf:Description {attributes}>{body}'
        "</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def exif(tags, order="<"):
    block = Image.Exif()
    block.endian = order
    block.update(tags)
    return block.tobytes()


def with_segment(jpeg, marker, body):
    return jpeg[:2] + struct.pack(">BBH", 255, marker, len(body) + 2) + body + jpeg[2:]


def with_chunk(png, kind, body):
    chunk = struct.pack(">I", len(body)) + kind + body + struct.pack(">I", zlib.crc32(kind + body))
    return png[:33] + chunk + png[33:]


def with_riff_chunk(webp, kind, body):
    chunks = webp[8:] + kind + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)
    return b"RIFF" + struct.pack("<I", len(chunks)) + chunks


def with_extension(gif, label, body):
    return gif[:-1] + bytes([33, label, len(body)]) + body + b"\0;"


def with_box(heif, kind, body):
    return heif + struct.pack(">I", len(body) + 8) + kind + body


def with_height(file, rows):
    """The header alone is changed, so the further rows are still there."""
    if file.startswith(b"\x89PNG"):
        header = file[16:20] + struct.pack(">I", rows) + file[24:29]
        return file[:8] + with_chunk(bytes(33), b"IHDR", header)[33:] + file[33:]
    if file.startswith(b"GIF"):
        return file.replace(file[6:10], file[6:8] + struct.pack("<H", rows), 2)
    if file.startswith(b"II"):
        place, order = file.index(b"\1\1") + 8, "<H"
    else:
        place, order = file.index(b"\xff\xc0") + 5, ">H"
    return file[:place] + struct.pack(order, rows) + file[place + 2 :]


def enriched(image):
    """A strategy: a file of this picture, and the same with one thing more."""
    plain = {format: saved(image, format) for format in FORMATS} | {"TIFF": tiff((image, {}))}
    names, numbers = WORDS.map(str.encode), st.integers(60000, 65000)

    def added(format, add, *arguments):
        return st.tuples(st.just(plain[format]), st.builds(add, st.just(plain[format]), *arguments))

    def tagged(format):
        places = st.sampled_from([None, 0x8769, 0x8825])
        blocks = st.builds(
            lambda place, tag, value: {
                "exif": exif({place: {tag: value}} if place else {tag: value})
            },
            places,
            numbers,
            VALUES | WORDS | st.integers(0, 2**31),
        )
        if format != "PNG":
            blocks |= st.builds(lambda a, b: {"xmp": xmp(f'xmp:{a}="{b}"')}, WORDS, WORDS)
        return added(format, lambda _, options: saved(image, format, **options), blocks)

    def with_tag(_, tag, value):
        return tiff((image, {"extratags": [(tag, "B", len(value), value)]}))

    def with_dataset(jpeg, number, value):
        return with_iptc(jpeg, struct.pack(">BBBH", 28, 2, number, len(value)) + value)

    return st.one_of(
        *(added(format, bytes.__add__, VALUES) for format in FORMATS),
        *map(tagged, TAGGED),
        added("JPEG", with_segment, st.sampled_from([*range(0xE0, 0xF0), 0xFE]), VALUES),
        added("JPEG", with_dataset, st.integers(1, 255), VALUES),
        added("PNG", with_chunk, names, VALUES),
        added("WEBP", with_riff_chunk, names, VALUES),
        added("GIF", with_extension, st.sampled_from([1, 0xFE, 0xFF]), VALUES),
        added("TIFF", with_tag, numbers, VALUES),
        added("AVIF", with_box, names, VALUES),
    )
