import json
import shutil
import struct
import subprocess
from pathlib import Path

import pytest
from PIL import PngImagePlugin

from sightword.errors import InvalidRequest
from sightword.pictures import info, isolation, sidecars
from sightword.schema import Info
from tests.pictures.adding import exif
from tests.pictures.making import PHOTO, XMP, dng, exif_block, iptc_block, saved, with_iptc
from tests.samples import DATA, needs_data

SMALL = PHOTO.reduce(4)
FROM_XMP = Info(
    taken="1940-05",
    title="Hafen",
    caption="Boats & <nets>\nat dawn",
    creator="Zoë Müller; A. N. Other",
    keywords=["boat", "港"],
)
FROM_EXIF = Info(
    taken="2021-03-04T05:06:07+09:00", caption="A quay", creator="Ann", camera="NIKON D70"
)
needs_exiftool = pytest.mark.skipif(not shutil.which("exiftool"), reason="needs ExifTool")


def read(data):
    return isolation.info_apart(data, "a")


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "JPEGXL", "TIFF"])
def test_exif_is_read_and_the_location_never(format):
    data = saved(SMALL, format, exif=exif_block())
    assert b"Secret Cove" in data
    assert read(data) == isolation.describe_apart(data, 32, "a")[1] == FROM_EXIF


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF", "JPEGXL", "TIFF"])
def test_xmp_is_read(format):
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", XMP.decode(), zip=True)
    options = {
        "PNG": {"pnginfo": text},
        "TIFF": {"tiffinfo": {700: XMP}},
        "JPEGXL": {"xmp": XMP, "compress_metadata": True},
    }
    assert read(saved(SMALL, format, **options.get(format, {"xmp": XMP}))) == FROM_XMP


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8"])
def test_iptc_is_read(encoding):
    expected = Info(
        taken="1962-08-09T10:11:12-05:00", title="Fair", creator="Müller", keywords=["a", "b"]
    )
    assert read(with_iptc(saved(SMALL, "JPEG"), iptc_block(encoding))) == expected


def test_what_a_person_wrote_outranks_what_the_scanner_did():
    data = with_iptc(saved(SMALL, "JPEG", exif=exif_block(), xmp=XMP), iptc_block("utf-8"))
    assert read(data) == FROM_XMP.model_copy(update={"camera": "NIKON D70"})


def test_a_raw_file_and_a_pdf():
    assert read(dng(PHOTO)) == Info(camera="Acme One")
    stated = {"title": "Büro", "author": "Ann", "keywords": "a, b", "creationDate": "D:19990102"}
    expected = Info(title="Büro", creator="Ann", keywords=["a", "b"], taken="1999-01-02")
    assert read(saved(SMALL, "PDF", **stated)) == expected


@pytest.mark.parametrize(
    ("written", "taken"),
    [
        (["0000:00:00 00:00:00"], None),
        (["    :  :     :  :  ", "1950:06:00 00:00:00"], "1950-06"),
        (["19400000"], "1940"),
        (["2020-02-30"], "2020-02"),
        (["2020-02-03T10:30:15.25Z"], "2020-02-03T10:30:15Z"),
        (["2020-02-03T10:30+01:00"], "2020-02-03T10:30+01:00"),
        (["2020-02-03", "2020:02:03 10:30:15"], "2020-02-03T10:30:15"),
        (["1940", "2020:02:03 10:30:15"], "1940"),
        (["circa 1940"], None),
    ],
)
def test_dates_are_as_precise_as_they_are_known(written, taken):
    assert info.summary([{"taken": [text]} for text in written])["taken"] == taken


def test_a_cameras_own_name_is_no_caption_and_long_texts_are_cut():
    stated = {"caption": ["OLYMPUS DIGITAL CAMERA  "], "title": ["x" * 10**6]}
    found = info.summary([stated | {"keywords": [str(n) for n in range(10**4)]}])
    assert found["caption"] is None
    assert (len(found["title"]), len(found["keywords"])) == (info.TEXT_LENGTH, info.KEYWORDS)


def test_damaged_xmp_leaves_the_rest():
    assert read(saved(SMALL, "JPEG", exif=exif_block(), xmp=XMP[:300])) == FROM_EXIF


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_sidecar_wins_field_by_field(encoding):
    beside = sidecars.read(XMP.decode().encode(encoding), "a.xmp")
    assert sidecars.overlaid(FROM_EXIF, beside) == FROM_XMP.model_copy(
        update={"camera": "NIKON D70"}
    )


@pytest.mark.parametrize(
    "data", [b"", b"<html/>", XMP[:300], b'<!DOCTYPE a [<!ENTITY b "c">]>' + XMP]
)
def test_a_sidecar_that_is_not_xmp_is_named(data):
    with pytest.raises(InvalidRequest, match=r"^a\.xmp cannot be read as XMP"):
        sidecars.read(data, "a.xmp")


@needs_exiftool
@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_what_exiftool_writes_is_read(format, tmp_path):
    (path := tmp_path / f"a.{format}").write_bytes(saved(SMALL, format))
    tags = [
        "IPTC:Caption-Abstract=Café",
        "XPKeywords=é;b",
        "XMP:Title=港",
        "EXIF:Artist=Zoë",
        "City=Secret Cove",
    ]
    subprocess.run(["exiftool", "-q", *(f"-{tag}" for tag in tags), path], check=True)
    assert read(path.read_bytes()) == Info(
        caption="Café", keywords=["é", "b"], title="港", creator="Zoë"
    )


@needs_data
@needs_exiftool
def test_real_files_say_what_exiftool_reads():
    line = ["exiftool", "-q", "-r", "-j", "-EXIF:DateTimeOriginal", "-EXIF:Model", DATA / "formats"]
    stated = json.loads(subprocess.run(line, capture_output=True, check=False).stdout)
    dated = [tags for tags in stated if tags.get("DateTimeOriginal", "0")[0] in "12"]
    assert len(dated) >= 3
    for tags in dated:
        found = read(Path(tags["SourceFile"]).read_bytes())
        assert found.taken[:19] == tags["DateTimeOriginal"].replace(":", "-", 2).replace(" ", "T")
        assert (found.camera or "").endswith(tags.get("Model", "").strip())


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
@pytest.mark.parametrize("text", ["É", "Åsa", "Zoë", "Martí", "García", "© “A”", "Café\rnoir"])
def test_text_that_does_not_state_its_encoding_is_read(text, encoding):
    value, expected = text.encode(encoding), text.replace("\r", "\n")
    dataset = struct.pack(">BBBH", 28, 2, 80, len(value)) + value
    assert read(with_iptc(saved(SMALL, "JPEG"), dataset)).creator == expected
    assert read(saved(SMALL, "JPEG", exif=exif({315: value}))).creator == expected


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("東京タワー".encode()[:-1], "東京タワ"),
        ("Zoë é".encode()[:-1], "Zoë"),
        (b"\xff\xfeabc", "ÿþabc"),
    ],
)
def test_text_that_was_cut_short_is_read(value, expected):
    dataset = struct.pack(">BBBH", 28, 2, 80, len(value)) + value
    assert read(with_iptc(saved(SMALL, "JPEG"), dataset)).creator == expected


def test_a_time_without_a_date_is_no_date():
    data = with_iptc(saved(SMALL, "JPEG", exif=exif_block()), b"\x1c\2\x3c\0\x0b143000+0000")
    assert read(data).taken == "2021-03-04T05:06:07+09:00"
