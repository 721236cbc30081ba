"""The proof that one file holds all that another does."""

import io
import struct
import subprocess
import sys
import time

import imagecodecs
import numpy as np
import pillow_heif
import pytest
from hypothesis import given, settings
from PIL import Image, ImageCms

from sightword.duplicates.loss import File, is_superseded
from sightword.pictures import isolation
from tests.pictures.adding import enriched, exif, with_chunk, with_height, with_segment, xmp
from tests.pictures.making import PHOTO, document, oriented, saved, tiff

SMALL = PHOTO.reduce(4)
TAGS = {271: "Acme", 0x8769: {36867: "2024:05:17 10:30:00", 33434: 0.5}, 0x8825: {2: (48.0, 1, 2)}}
WIDE = imagecodecs.cms_profile("adobergb")


def only_one_way(poorer, richer):
    return is_superseded(poorer, richer) and not is_superseded(richer, poorer)


def neither_way(a, b):
    return not is_superseded(a, b) and not is_superseded(b, a)


@given(enriched(SMALL))
@settings(max_examples=150)
def test_whatever_is_added_to_a_file_is_its_own(pair):
    assert only_one_way(*pair)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "AVIF", "HEIF"])
def test_an_edit_of_the_header_is_judged_without_decoding(format, monkeypatch):
    monkeypatch.delattr(isolation, "samples_apart")
    old = saved(SMALL, format, exif=exif(TAGS))
    assert only_one_way(old, saved(SMALL, format, exif=exif(TAGS | {270: "A caption"})))
    assert not is_superseded(old, saved(SMALL, format, exif=exif(TAGS | {271: "Other"})))


def test_tags_compare_across_formats_and_byte_orders():
    png = saved(SMALL, exif=exif(TAGS, "<"))
    webp = saved(SMALL, "WEBP", lossless=True, exif=exif(TAGS, ">"))
    assert is_superseded(png, webp) and is_superseded(webp, png)
    assert only_one_way(saved(SMALL, "TIFF", tiffinfo={271: "Acme"}), png)


def test_xmp_compares_however_it_is_written():
    def rated(attributes, body, *words):
        bag = "".join(f"<rdf:li>{word}</rdf:li>" for word in words)
        body += f"<dc:subject><rdf:Bag>{bag}</rdf:Bag></dc:subject>"
        return saved(SMALL, "JPEG", xmp=xmp(attributes, body) + b" " * 99)

    old = rated('xmp:Rating="5"', "", "a", "b")
    assert only_one_way(old, rated("", "<xmp:Rating>5</xmp:Rating>", "c", "b", "a"))
    assert not is_superseded(old, rated('xmp:Rating="4"', "", "a", "b"))
    assert not is_superseded(rated('xmp:Rating="5"', "<!-- a note -->", "a", "b"), old)


def test_what_is_disposable_may_go():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    old = saved(SMALL, "JPEG", icc_profile=srgb, dpi=(300, 300), exif=oriented(6))
    old = with_segment(old, 0xE0, b"JFXX\0\x10" + saved(SMALL.reduce(4), "JPEG")) + bytes(99)
    assert is_superseded(old, saved(SMALL, "JPEG", optimize=True, progressive=True))


def test_bytes_that_no_tag_points_to_are_kept():
    plain = saved(SMALL, "JPEG", exif=exif(TAGS))
    assert only_one_way(plain, saved(SMALL, "JPEG", exif=exif(TAGS) + b"a maker's preview"))


@pytest.mark.parametrize("write", [imagecodecs.png_encode, lambda values: tiff((values, {}))])
def test_every_bit_counts(write):
    deep = np.asarray(SMALL, np.uint16) * 256
    other = deep.copy()
    other[3, 4, 1] += 1
    assert neither_way(write(deep), write(other)) and neither_way(write(deep), saved(SMALL))


def test_deep_pixels_may_be_packed_anew():
    deep = np.asarray(SMALL, np.uint16) * 257
    assert is_superseded(*(imagecodecs.png_encode(deep, level=level) for level in (1, 9)))
    assert is_superseded(tiff((deep, {})), tiff((deep, {"compression": "zlib"})))


def test_colours_under_transparency_count():
    clear, blank = SMALL.convert("RGBA"), Image.new("RGBA", SMALL.size)
    clear.putalpha(0)
    assert neither_way(saved(clear), saved(blank))


def test_the_same_numbers_in_another_colour_space_are_another_picture():
    assert neither_way(saved(SMALL, "JPEG"), saved(SMALL, "JPEG", icc_profile=WIDE))
    assert neither_way(saved(SMALL), with_chunk(saved(SMALL), b"cICP", bytes([9, 16, 0, 1])))


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "TIFF", "HEIF", "MPO"])
def test_every_frame_counts(format):
    def film(*angles):
        frames = [SMALL.rotate(angle) for angle in angles]
        if format != "HEIF":
            return document(frames, format)
        images = pillow_heif.from_pillow(frames[0])
        for frame in frames[1:]:
            images.add_from_pillow(frame)
        images.save(file := io.BytesIO())
        return file.getvalue()

    assert neither_way(film(0, 10), film(0, 20)) and not is_superseded(film(0, 10), film(0))


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP"])
def test_timing_counts(format):
    assert neither_way(*(document([SMALL, SMALL.rotate(9)], format, duration=n) for n in (50, 90)))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "GIF", "TIFF"])
def test_rows_that_the_header_hides_count(format):
    tall = SMALL.convert("L").resize((96, 96))
    hiding = with_height(saved(tall, format), 64)
    shown = saved(Image.open(io.BytesIO(hiding)), "PNG" if format == "JPEG" else format)
    assert File(hiding).samples == File(shown).samples
    assert only_one_way(shown, hiding)


def test_further_slices_of_a_volume_count():
    def volume(*angles):
        slices = np.stack([SMALL.rotate(angle) for angle in angles])
        return tiff((slices, {"volumetric": True, "photometric": "rgb"}))

    assert neither_way(volume(0, 10), volume(0, 20))


def test_nothing_hides_in_what_is_taken_for_pixels_or_a_thumbnail():
    jpeg, png, note = saved(SMALL, "JPEG"), saved(SMALL), b"the only copy of this note."
    for richer in (
        jpeg[:-2] + note,
        jpeg[:-2] + note + jpeg[-2:],
        with_segment(jpeg, 0xE0, b"JFXX\0" + note),
        saved(SMALL, "JPEG", xmp=xmp(body=note.decode())),
    ):
        assert not is_superseded(richer, jpeg)
    last = with_chunk(bytes(33), b"IDAT", note)[33:]
    assert only_one_way(png, png[:-12] + last + png[-12:])
    assert only_one_way(png, with_chunk(png, b"PLTE", note))
    thumbnail = {"subfiletype": 1, "software": False}
    assert not is_superseded(tiff((SMALL, {}), (PHOTO, thumbnail)), tiff((SMALL, {})))
    assert is_superseded(tiff((PHOTO, {}), (SMALL, thumbnail)), tiff((PHOTO, {})))


def test_a_preview_cannot_take_in_a_trailer():
    file = document([SMALL, SMALL.reduce(2)], "MPO")
    entry = file.index(struct.pack("<I", len(file) - file.rindex(b"\xff\xd8"))) - 4

    def previewed(trailer):
        size = len(file) - file.rindex(b"\xff\xd8") + len(trailer)
        return file[:entry] + struct.pack("<II", 0x010001, size) + file[entry + 8 :] + trailer

    assert is_superseded(previewed(b""), saved(SMALL, "JPEG"))
    assert not is_superseded(previewed(b"a video"), saved(SMALL, "JPEG"))


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF"])
def test_the_shape_of_a_pixel_counts(format):
    assert only_one_way(*(saved(SMALL, format, dpi=(200, down)) for down in (200, 100)))


def test_a_narrow_range_of_levels_counts():
    full, narrow = (with_chunk(saved(SMALL), b"cICP", bytes([1, 13, 0, n])) for n in (1, 0))
    assert is_superseded(full, saved(SMALL)) and neither_way(full, narrow)


def test_each_page_has_its_own_colour_space():
    plain, wide = (SMALL, {}), (SMALL, {"iccprofile": WIDE})
    assert neither_way(tiff(plain, wide), tiff(wide, plain))


@pytest.mark.parametrize("kind", ["tags", "wrappers"])
def test_no_header_takes_long_to_list(kind):
    entries = b"".join(struct.pack("<HHII", 50000 + n, 3, 30000, 8) for n in range(5000))
    data = {
        "tags": with_segment(
            saved(SMALL, "JPEG"), 0xE1, b"Exif\0\0II*\0\x08\0\0\0\x88\x13" + entries + bytes(4)
        ),
        "wrappers": with_chunk(saved(SMALL), b"tEXt", b"XML:com.adobe.xmp\0" + b"<?xml " * 200_000),
    }[kind]
    start = time.monotonic()
    assert File(data).contents.items and time.monotonic() - start < 10


def test_a_format_that_is_not_walked_needs_the_same_bytes():
    old = saved(SMALL, "PPM")
    assert is_superseded(old, old) and not is_superseded(old, saved(SMALL))


def test_what_cannot_be_read_is_never_superseded():
    whole = saved(SMALL, "JPEG")
    for broken in (b"", b"words", whole[:40], whole[:-200]):
        assert neither_way(broken, whole)


def test_an_inventory_holds_no_values():
    contents = File(saved(SMALL, "JPEG", exif=exif({0x8825: {18: "Secret Cove"}}))).contents
    assert [*contents.items.values()] == ["location"] and "Secret" not in repr(contents)


def test_it_loads_no_kernels():
    code = "import sys, sightword.duplicates.loss; sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
