"""Seeded fuzzing of the parsers that are our own. Each must answer, or raise `InvalidRequest`."""

import random
import time
import tracemalloc
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import PngImagePlugin

from sightword.errors import InvalidRequest
from sightword.index import fields, filters, table
from sightword.pictures import info, sidecars
from sightword.pictures.decode import opened, render, sniff
from sightword.pictures.readers import READERS, reader_for
from sightword.schema import Info, Record
from sightword.transfer.metadata import Candidate, MetadataFile
from tests.pictures import making
from tests.pictures.making import XMP, exif_block, iptc_block, saved

SPECIAL = [b"\0", b"\xff", b"\xff" * 4, b"\x7f\xff\xff\xff", b"\0\0\0\1", b"\x80", b"\xff\xd9"]
SPECIAL += [mark.encode() for mark in "\"',;\n=<!~^-(.9é\u0301"] + [b"e999", b"[" * 2000]


def mutated(data, random):
    data = bytearray(data)
    for _ in range(random.choice([1, 1, 2, 8])):
        # Headers are what our parsers read, so the start of a file is favoured.
        start = int(len(data) * random.random() ** 2)
        end = start + random.choice([0, 1, 1, 2, 4, 30])
        special = random.choice(SPECIAL)
        data[start:end] = random.choice(
            [
                random.randbytes(end - start),
                (special * 30)[: end - start],
                special,
                data[start:end] * random.choice([0, 2, 500]),
            ]
        )
    return bytes(data[: random.randrange(len(data) + 1)] if random.random() < 0.1 else data)


def read_headers(data):
    """Everything up to where a library in C takes over."""
    sniff(data)
    if reader_for(data).opens_safely or reader_for(data) is READERS["WEBP"]:
        with opened(data, "a") as reader:
            reader.memory(0, 1)
        Info(**info.summary(reader.statements())).model_dump_json()


def read_jpeg(data):
    with opened(data, "a") as reader:
        if reader.format == "JPEG" and reader.memory(0, 1) < 2**22:
            render(reader, 32, [None])


def read_blocks(data):
    Info(**info.summary(info.statements_in(info.Blocks(data, data, data)))).model_dump_json()


def read_filter(data):
    text = data.decode(errors="replace")
    record = Record.model_construct(id="a", metadata={"k": text, "n": text.partition("=")[2]})
    filters.select(table.stack([fields.cells_of(record)]), filters.parse([text], text))


def read_csv(data):
    with TemporaryDirectory() as folder:
        (path := Path(folder, "m.csv")).write_bytes(data)
        held = {"made": "1999-12-03", "price": 5}
        MetadataFile(path).edits([Candidate(id, None, held, True) for id in ("a.jpg", "b.jpg")])


@cache
def targets():
    """Each parser, with the well-formed inputs that are mutated for it."""
    small, text = making.PHOTO.reduce(10), PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", XMP.decode(), zip=True)
    text.add_text("Raw profile type iptc", f"\niptc\n1\n{iptc_block('utf-8').hex()}", zip=True)
    jpegs = [saved(small, "JPEG", progressive=kind)[:-2] for kind in (False, True)]
    about = {"exif": exif_block(), "xmp": XMP}
    files = [
        making.with_iptc(saved(small, "JPEG", **about), iptc_block("utf-8")),
        saved(small, pnginfo=text, exif=exif_block()),
        saved(small, "JPEGXL", compress_metadata=True, **about),
        *(saved(small, "WEBP", **options) for options in ({}, {"lossless": True}, about)),
        making.document([small.reduce(4)] * 3, "TIFF", exif=exif_block()),
        making.tiff((small.reduce(4), {}), bigtiff=True),
        making.dng(small),
        *(saved(small, format) for format in ("TGA", "QOI", "PPM", "JPEG2000")),
    ]
    sheet = b'id;price;made;tags (JSON)\na.jpg;"1,5";03/12/1999;"[1]"\n\'-b.jpg;(7.00);36497;{}\n'
    return {
        "headers": (read_headers, files),
        "JPEG mending": (read_jpeg, jpegs),
        "EXIF, IPTC and XMP": (read_blocks, [exif_block()[6:], iptc_block("utf-8"), XMP]),
        "sidecars": (lambda data: sidecars.read(data, "a").model_dump_json(), [XMP]),
        "filters": (
            read_filter,
            [
                b"n>=1940-05-17T10:30:00+02:00",
                b"n<=$1,200.50",
                b"n!=25 Nov 2001",
                b"k~=a b",
                b"id^=a",
            ],
        ),
        "CSV": (read_csv, [sheet]),
    }


def fuzz(name, cases):
    """How many inputs were accepted, and the most CPU seconds and traced bytes that any took."""
    parse, samples = targets()[name]
    for sample in samples:
        parse(sample)
    generator, accepted, slowest = random.Random(name), 0, 0
    tracemalloc.start()
    try:
        for _ in range(cases):
            data, start = mutated(generator.choice(samples), generator), time.process_time()
            with suppress(InvalidRequest):
                parse(data)
                accepted += 1
            slowest = max(slowest, time.process_time() - start)
        return accepted, slowest, tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
