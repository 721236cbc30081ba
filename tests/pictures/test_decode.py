import io
import struct
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image, ImageCms, ImageDraw, ImageOps

from sightword import limits
from sightword.errors import BadImage, InvalidRequest, TooLarge
from sightword.pictures import decode as decoding
from sightword.pictures import formats
from sightword.pictures.decode import decode, sniff, to_jpeg
from tests.pictures.making import PHOTO, difference, oriented, png_claiming, saved
from tests.samples import DATA, needs_data

FORMATS = DATA / "formats"
PLAIN = [format for format in formats.FORMATS if format not in ("RAW", "PDF", "ICO", "PSD")]
LOSSLESS = {"PNG": {}, "TIFF": {}, "WEBP": {"lossless": True}}


def drawing(ink, shape, hidden=(0, 0, 0)):
    image = Image.new("RGBA", (300, 200), (*hidden, 0))
    getattr(ImageDraw.Draw(image), shape)((40, 30, 250, 170), outline=ink, width=5)
    return image


@pytest.mark.parametrize("format", PLAIN)
def test_each_format_gives_the_photo(format):
    picture = decode(saved(PHOTO, format, quality=90), 640)
    assert (picture.width, picture.height, picture.format) == (240, 160, format)
    assert picture.pixels.dtype == np.uint8
    assert picture.pixels.flags.c_contiguous
    assert difference(picture.pixels, PHOTO) < 4


@pytest.mark.parametrize("format", ["JPEG", "PNG", "HEIF"])
@pytest.mark.parametrize("side", [17, 60, 100, 239])
def test_reduced_like_a_careful_resize(format, side, monkeypatch):
    monkeypatch.setattr(decoding, "STRIP_PIXELS", 5000)
    picture = decode(saved(PHOTO, format, quality=95), side)
    size = side, round(side * 2 / 3)
    assert picture.pixels.shape == (size[1], size[0], 3)
    assert (picture.width, picture.height) == PHOTO.size
    assert difference(picture.pixels, PHOTO.resize(size, decoding.FILTER)) < 4


@pytest.mark.parametrize("region", [None, (101, 53, 500, 400)])
def test_less_than_a_halving_is_interpolated_in_place_on_one_thread(region, monkeypatch):
    def warp(*arguments, **options):
        threads.append(cv2.getNumThreads())  # or a search that starts meanwhile may hang it
        return original(*arguments, **options)

    large, threads, original = (
        PHOTO.resize((720, 480), Image.Resampling.BICUBIC),
        [],
        cv2.warpAffine,
    )
    monkeypatch.setattr(cv2, "warpAffine", warp)
    pixels = decode(saved(large), 400, region=region).pixels
    box = region and (101, 53, 601, 453)
    assert difference(pixels, large.resize(pixels.shape[1::-1], decoding.FILTER, box)) < 1
    assert threads == [1]


@pytest.mark.parametrize("format", ["JPEG", "PNG", "TIFF", "WEBP"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_orientations_and_regions_agree_with_pillow(format, orientation):
    data = saved(PHOTO, format, exif=oriented(orientation), **LOSSLESS.get(format, {}))
    upright = ImageOps.exif_transpose(Image.open(io.BytesIO(data)))
    picture = decode(data, 640)
    assert (picture.width, picture.height) == upright.size
    assert np.array_equal(picture.pixels, upright)

    part = decode(data, 640, region=(10, 30, 100, 60))
    assert (part.width, part.height) == upright.size
    assert np.array_equal(part.pixels, upright.crop((10, 30, 110, 90)))
    small = decode(data, 25, region=(10, 30, 100, 60))
    assert (
        difference(small.pixels, upright.resize((25, 15), decoding.FILTER, box=(10, 30, 110, 90)))
        < 8
    )


def test_compressed_tiff_is_turned_once():
    data = saved(PHOTO, "TIFF", exif=oriented(6), compression="tiff_lzw")
    assert np.array_equal(decode(data, 640).pixels, np.rot90(np.asarray(PHOTO), -1))


def test_a_region_is_clipped_to_the_picture():
    part = decode(saved(PHOTO), 640, region=(-20, 100.5, 70, 1e9))
    assert np.array_equal(part.pixels, PHOTO.crop((0, 100, 50, 160)))


@pytest.mark.parametrize("region", [(240, 0, 10, 10), (5.5, 5, 0, 10), (50, 50, -9, 9)])
def test_a_region_that_covers_nothing_is_refused(region):
    with pytest.raises(InvalidRequest, match=r"no part of q\.png, which is 240 x 160"):
        decode(saved(PHOTO), 640, "q.png", region)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP"])
@pytest.mark.parametrize(
    "exif", [b"Exif\0\0", b"Exif\0\0rubbish!", b"Exif\0\0II*\0\xff\xff\xff\x7f"]
)
def test_damaged_exif_is_ignored(format, exif):
    assert difference(decode(saved(PHOTO, format, exif=exif), 640).pixels, PHOTO) < 5


@pytest.mark.parametrize("format", ["AVIF", "HEIF"])
def test_damaged_exif_beside_a_rotation_box(format):
    exif = oriented(6)
    exif[0x010F] = "Maker"
    data = saved(PHOTO, format, exif=exif.tobytes())
    assert b"MM\0*" in data
    pixels = decode(data.replace(b"MM\0*", b"????"), 640).pixels
    assert difference(pixels, np.rot90(np.asarray(PHOTO), -1)) < 5


def test_orientation_survives_damage_around_it():
    wild_pointer = struct.pack("<HHII", 0x010F, 2, 5000, 2**30)
    turn = struct.pack("<HHII", 0x0112, 3, 1, 6)
    exif = b"Exif\0\0II*\0\x08\0\0\0\x09\0" + wild_pointer + turn  # seven more entries are missing
    assert decode(saved(PHOTO, "JPEG", exif=exif), 640).pixels.shape == (240, 160, 3)


@pytest.mark.parametrize("mode", ["CMYK", "LAB"])
def test_other_colour_spaces(mode):
    data = saved(PHOTO.convert(mode), "TIFF")
    assert difference(decode(data, 640).pixels, PHOTO) < 2
    assert difference(decode(data, 40).pixels, decode(saved(PHOTO), 40).pixels) < 4


@pytest.mark.parametrize(
    ("dtype", "white", "format"),
    [
        (np.uint16, 65535, "PNG"),
        (np.uint16, 65535, "PPM"),
        (np.uint16, 4095, "TIFF"),
        (">u2", 65535, "TIFF"),
        (np.int32, 255, "TIFF"),
        (np.float32, 1, "TIFF"),
    ],
)
def test_deep_grey_keeps_its_tones(dtype, white, format):
    grey = np.asarray(PHOTO.convert("L"))
    deep = Image.fromarray((grey * (white / 255)).astype(dtype))
    assert difference(decode(saved(deep, format), 640).pixels[..., 0], grey) < 1


def test_measurements_in_a_narrow_or_signed_range_are_stretched():
    grey = np.asarray(ImageOps.autocontrast(PHOTO.convert("L")))
    signed = grey * np.float32(3) - 500
    signed[0, 0] = np.nan
    for values in (grey.astype(np.uint16) + 29000, signed):
        assert (
            difference(decode(saved(Image.fromarray(values), "TIFF"), 640).pixels[..., 0], grey) < 1
        )


def test_a_profile_is_applied_and_a_damaged_one_ignored():
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = profile.replace(b"rXYZ", b"?XYZ").replace(b"bXYZ", b"rXYZ").replace(b"?XYZ", b"bXYZ")
    backwards = Image.fromarray(np.asarray(PHOTO)[..., ::-1])
    assert difference(decode(saved(backwards, icc_profile=swapped), 640).pixels, PHOTO) < 1
    for harmless in (profile, profile[:200], b"rubbish"):
        assert np.array_equal(decode(saved(PHOTO, icc_profile=harmless), 640).pixels, PHOTO)


@pytest.mark.parametrize("format", ["PNG", "GIF", "WEBP", "TIFF"])
@pytest.mark.parametrize(("ink", "page"), [("black", 255), ("white", 0), ("#c00", 255)])
def test_line_art_keeps_its_drawing(format, ink, page):
    for shape in ("ellipse", "rectangle"):
        art = drawing(ink, shape)
        expected = Image.new("RGB", art.size, (page,) * 3)
        expected.paste(art, mask=art)
        assert difference(decode(saved(art, format, lossless=True), 640).pixels, expected) < 0.1


@pytest.mark.parametrize("side", [640, 50])
def test_colours_under_zero_alpha_are_ignored(side):
    a, b = (saved(drawing("navy", "ellipse", hidden)) for hidden in [(255, 0, 0), (0, 255, 99)])
    assert np.array_equal(decode(a, side).pixels, decode(b, side).pixels)


def test_a_region_has_the_backdrop_of_the_whole_picture():
    assert decode(saved(drawing("white", "ellipse")), 640, region=(0, 0, 20, 20)).pixels.max() == 0


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP"])
def test_an_animation_is_its_first_frame_with_something_in_it(format):
    frames = [Image.new("RGB", PHOTO.size), PHOTO, ImageOps.flip(PHOTO)]
    for start in (0, 1):
        data = saved(frames[start], format, save_all=True, append_images=frames[start + 1 :])
        assert difference(decode(data, 640).pixels, PHOTO) < 6
    blank = saved(
        frames[0], format, save_all=True, append_images=[Image.new("RGB", PHOTO.size, "red")]
    )
    assert decode(blank, 640).pixels.shape == (160, 240, 3)


@pytest.mark.parametrize("format", ["JPEG", "PNG"])
@pytest.mark.parametrize(
    ("size", "shape"), [((1, 1), (1, 1)), ((5000, 2), (1, 640)), ((2, 5000), (640, 1))]
)
def test_odd_shapes(format, size, shape):
    pixels = decode(saved(Image.new("L", size, 77), format), 640).pixels
    assert pixels.shape == (*shape, 3)
    assert (pixels == 77).all()


@pytest.mark.parametrize("format", [*PLAIN, "ICO", "PDF"])
def test_a_truncated_file_is_named(format):
    data = saved(PHOTO, format)
    with pytest.raises(BadImage, match=r"^a\.img is .*cut short"):
        decode(data[: len(data) * 2 // 3], 640, "a.img")


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "is empty"),
        (b"BMW service notes, and more of them", "is not an image"),
        (b"%!PS-Adobe-3.0 EPSF-3.0\n%%BoundingBox: 0 0 9 9\n", "is not an image"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom", "is not an image"),
        (b"\xff\xd8\xff\xe0", "is .*cut short"),
    ],
)
def test_other_files_are_named(data, cause):
    with pytest.raises(BadImage, match=f"^a.jpg {cause}"):
        sniff(data, "a.jpg")


def test_limits_are_ours_and_leave_pillows_alone(monkeypatch):
    sniff(png_claiming(16000, 16000))
    with pytest.raises(TooLarge, match=r"a\.png has 16,001 x 16,000 pixels"):
        sniff(png_claiming(16001, 16000), "a.png")
    assert Image.MAX_IMAGE_PIXELS < 100_000_000
    monkeypatch.setattr(limits, "IMAGE_BYTES", 1000)
    with pytest.raises(TooLarge, match="the limit is 1,000"):
        sniff(saved(PHOTO))


TINY = [saved(PHOTO.reduce(8), f, exif=oriented(6)) for f in ("JPEG", "PNG", "GIF", "WEBP", "BMP")]


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(st.sampled_from(TINY), st.integers(0, 300), st.integers(0, 255))
def test_a_changed_byte_gives_pixels_or_a_named_error(data, where, value):
    try:
        picture = decode(data[:where] + bytes([value]) + data[where + 1 :], 64, "a.img")
    except (BadImage, TooLarge) as error:
        assert str(error).startswith("a.img ")
    else:
        assert max(picture.pixels.shape[:2]) <= 64


def test_previews_are_small_and_carry_no_exif():
    pixels = decode(saved(PHOTO, "JPEG", exif=oriented(6)), 640).pixels
    preview = Image.open(io.BytesIO(to_jpeg(pixels, 120)))
    assert (preview.format, preview.size, dict(preview.getexif())) == ("JPEG", (80, 120), {})


@needs_data
def test_real_files_decode_the_same_in_threads():
    prose = {".txt", ".md", ".rst", ""}
    files = [p.read_bytes() for p in FORMATS.rglob("*") if p.is_file() and p.suffix not in prose]
    assert len(files) > 90
    with ThreadPoolExecutor(4) as threads:
        together = list(threads.map(lambda data: decode(data, 128).pixels, files))
    for data, pixels in zip(files, together, strict=True):
        assert np.array_equal(decode(data, 128).pixels, pixels)


@needs_data
@pytest.mark.parametrize(
    ("twin", "pattern"),
    [
        ("pillow/hopper.png", "pillow/hopper*"),
        ("pillow/iss634.gif", "pillow/iss634*"),
        ("pillow/transparent.png", "pillow/transparent*"),
        ("pillow/pil_sample_rgb.jpg", "pillow/*cmyk*"),
        ("pillow/16bit.cropped.tif", "pillow/16bit*"),
        ("avif/kimono.jpg", "avif/kimono*"),
        ("avif/fox.jpg", "avif/fox*"),
        ("exif_samples/jpg/orientation/landscape_1.jpg", "exif_samples/jpg/orientation/*.jpg"),
        ("pngsuite/tp1n3p08.png", "pngsuite/tb??[23]*"),
        ("pngsuite/tbwn0g16.png", "pngsuite/tb??0*"),
    ],
)
def test_real_files_look_like_their_plain_twins(twin, pattern):
    expected = decode((FORMATS / twin).read_bytes(), 32).pixels
    differences = {
        path.name: difference(decode(path.read_bytes(), 32).pixels, expected)
        for path in FORMATS.glob(pattern)
    }
    assert len(differences) > 1
    assert max(differences.values()) < 6, differences
