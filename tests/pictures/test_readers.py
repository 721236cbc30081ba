"""Documents, raw files, deep colour, and files with flaws that viewers overlook."""

import io
import shutil
import subprocess

import numpy as np
import pillow_heif
import pytest
import tifffile
from imagecodecs import jpegxl_encode, jpegxl_encode_jpeg
from PIL import Image, ImageOps, PngImagePlugin

from sightword import limits
from sightword.errors import BadImage, InvalidRequest, TooLarge
from sightword.pictures import formats, isolation
from sightword.pictures.decode import FILTER, decode, sniff
from sightword.pictures.readers import raw
from tests.pictures.making import PHOTO, difference, dng, document, in_hdr, oriented, saved, tiff
from tests.samples import DATA, needs_data

MORE = DATA / "more-formats"
PAGES = [PHOTO, ImageOps.flip(PHOTO), PHOTO.rotate(90, expand=True)]
VALUES = np.asarray(PHOTO)


def resembles(pixels, image, within):
    return difference(pixels, image.convert("RGB").resize(pixels.shape[1::-1], FILTER)) < within


def likeness(pixels, image):
    """Whatever the exposure."""
    reference = image.resize(pixels.shape[1::-1], FILTER)
    return np.corrcoef(pixels.ravel(), np.ravel(reference))[0, 1]


@pytest.mark.parametrize(
    ("format", "options"), [("PDF", {}), ("TIFF", {}), ("TIFF", {"compression": "tiff_lzw"})]
)
def test_each_page_of_a_document(format, options):
    data = document(PAGES, format, **options)
    first, _, sizes = isolation.describe_apart(data, 120, "a")
    assert (first.format, first.pages) == (format, 3)
    assert [width > height for width, height in sizes] == [True, True, False]
    for number in (3, 1, 2):
        picture = isolation.decode_apart(data, 120, page=number)
        assert (picture.width, picture.height) == sizes[number - 1]
        assert resembles(picture.pixels, PAGES[number - 1], 6)

    width, height = sizes[1]
    boxes = [(0, 0, width // 2, height), (width // 2, height // 2, width // 2, height // 2)]
    left, corner = isolation.regions_apart(data, 60, "a", 2, boxes)
    assert resembles(left, PAGES[1].crop((0, 0, 120, 160)), 6)
    assert resembles(corner, PAGES[1].crop((120, 80, 240, 160)), 6)
    with pytest.raises(InvalidRequest, match="a has no page 4; its last is 3"):
        isolation.decode_apart(data, 120, "a", page=4)


@pytest.mark.parametrize("format", ["PDF", "TIFF"])
def test_too_many_pages_are_refused(format, monkeypatch):
    monkeypatch.setattr(limits, "PAGES", 2)
    with pytest.raises(TooLarge, match="a has more than 2 pages"):
        decode(document(PAGES, format), 64, "a")


def test_a_tiff_that_lacks_its_last_pages_is_refused():
    data = document(PAGES, "TIFF")
    with pytest.raises(BadImage, match="cut short"):
        sniff(data[: len(data) // 2])


@pytest.mark.parametrize("big", [False, True])
def test_a_tiffs_thumbnails_are_not_pages(big):
    small = PHOTO.reduce(4), {"subfiletype": 1}
    data = tiff(small, (PHOTO, {}), small, (PAGES[1], {}), bigtiff=big)
    assert decode(data, 640).pages == 2
    assert np.array_equal(decode(data, 640).pixels, PHOTO)
    assert np.array_equal(decode(data, 640, page=2).pixels, PAGES[1])


@pytest.mark.parametrize(
    ("points", "size"),
    [((595, 842), (1653, 2339)), ((36, 18), (1000, 500)), ((7200, 72), (6000, 60))],
)
def test_the_size_of_a_pdf_page(points, size):
    picture = decode(saved(Image.new("1", points), "PDF"), 64)
    assert (picture.width, picture.height) == size


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP", "AVIF", "TIFF", "MPO"])
def test_every_frame_can_be_read(format):
    frames = [Image.new("RGB", PHOTO.size), *PAGES[:2]]
    read = list(isolation.frames_apart(document(frames, format), 640, "a"))
    assert [resembles(*pair, 6) for pair in zip(read, frames, strict=True)] == [True] * 3


def test_every_image_of_a_heif_file_can_be_read_and_its_primary_one_is_shown():
    images = pillow_heif.from_pillow(PAGES[0])
    images.add_from_pillow(PAGES[2])
    images.save(file := io.BytesIO(), primary_index=1)
    shown, other = isolation.frames_apart(file.getvalue(), 640, "a")
    assert resembles(shown, PAGES[2], 6)
    assert resembles(other, PAGES[0], 6)
    assert np.array_equal(decode(file.getvalue(), 640).pixels, shown)


def test_an_animated_jpeg_xl_is_its_first_frame_and_admits_to_more():
    data = jpegxl_encode(np.stack(PAGES[:2]), lossless=True, effort=1)
    assert np.array_equal(decode(data, 640).pixels, PHOTO)
    with pytest.raises(BadImage, match="only one frame"):
        list(isolation.frames_apart(data, 64, "a"))


def test_a_jpeg_xl_made_from_a_jpeg_is_turned_like_it():
    jpeg = saved(PHOTO, "JPEG", exif=oriented(6))
    data = bytes(jpegxl_encode_jpeg(jpeg))
    assert np.array_equal(decode(data, 640).pixels, decode(jpeg, 640).pixels)


@pytest.mark.parametrize("orientation", [1, 3, 6, 8])
@pytest.mark.parametrize("side", [100, 640])
def test_a_raw_file_is_developed_and_never_taken_for_its_thumbnail(orientation, side):
    picture = decode(dng(PHOTO, orientation=orientation), side, "a.tif")
    expected = PHOTO.rotate({1: 0, 3: 180, 6: 270, 8: 90}[orientation], expand=True)
    assert (picture.format, (picture.width, picture.height)) == ("RAW", expected.size)
    assert likeness(picture.pixels, expected) > 0.95


def test_a_raw_files_preview_is_used_only_if_it_is_large_enough(monkeypatch):
    data = dng(PHOTO, ImageOps.invert(PHOTO).reduce(2), orientation=6)
    upright = PHOTO.rotate(270, expand=True)
    assert likeness(decode(data, 100).pixels, upright) > 0.95

    monkeypatch.setattr(raw, "PREVIEW_SIDE", 120)
    picture = decode(data, 100, region=(0, 120, 160, 120))
    assert (picture.width, picture.height) == upright.size
    assert likeness(picture.pixels, upright.crop((0, 120, 160, 240))) < -0.95


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize(
    ("dtype", "white", "options"),
    [
        ("f2", 1, {}),
        ("f4", 1, {"compression": "lzw", "predictor": True}),
        ("f4", 6, {}),
        ("f8", 255, {}),
        ("u2", 4095, {}),
        ("u2", 4095, {"bitspersample": 12}),
        ("u2", 65535, {"compression": "zlib"}),
    ],
)
def test_deep_colour_tiffs(dtype, white, options, planar):
    values = (VALUES * (white / 255)).astype(dtype)
    layout = {"photometric": "rgb", "planarconfig": "separate" if planar else "contig"}
    turned = {"extratags": [(274, "H", 1, 6)]}
    data = tiff((values.transpose(2, 0, 1) if planar else values, options | layout | turned))
    picture = decode(data, 640)
    assert difference(picture.pixels, np.rot90(VALUES, -1)) < 1
    assert picture.extras == {"depth"}
    with pytest.raises(BadImage, match="cut short"):
        decode(data[: len(data) // 2], 640)


@pytest.mark.parametrize(("kind", "shown"), [("unassalpha", 255), ("unspecified", 0)])
def test_a_deep_tiffs_fourth_channel_is_alpha_only_if_it_says_so(kind, shown):
    values = np.zeros((8, 8, 4), np.uint16)
    values[4:] = 0, 0, 60000, 65535
    picture = decode(tiff((values, {"photometric": "rgb", "extrasamples": [kind]})), 8)
    assert (picture.pixels[0, 0, 0], picture.pixels[7, 7, 2]) == (shown, 233)


def test_an_icon_is_its_largest_picture():
    square = PHOTO.crop((0, 0, 128, 128))
    for kind in ("png", "bmp"):
        data = saved(square, "ICO", sizes=[(16, 16), (128, 128)], bitmap_format=kind)
        assert np.array_equal(decode(data, 640).pixels, square)


@pytest.mark.parametrize("options", [{"rle": True}, {"orientation": 1}])
@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "P"])
def test_kinds_of_tga(mode, options):
    image = PHOTO.convert(mode)
    assert np.array_equal(decode(saved(image, "TGA", **options), 640).pixels, image.convert("RGB"))


def test_the_other_backdrop_and_what_the_pixels_leave_out():
    image = PHOTO.convert("RGBA")
    assert decode(saved(image), 64).extras == set()
    image.paste((0, 0, 0, 0), (0, 0, 20, 20))
    usual, other = decode(saved(image), 640), decode(saved(image), 640, backdrop=0)
    assert (usual.backdrop, usual.pixels[0, 0, 0], other.pixels[0, 0, 0]) == (255, 255, 0)
    assert usual.extras == {"transparency"}


@pytest.mark.parametrize(
    "options", [{}, {"progressive": True}, {"restart_marker_blocks": 4}, {"subsampling": 0}]
)
def test_a_jpeg_with_all_its_pixels_is_read_and_one_without_is_refused(options):
    data = saved(PHOTO, "JPEG", **options)
    tables, whole = data.index(b"\xff\xdb"), decode(data, 640).pixels
    has_restarts = "restart_marker_blocks" in options  # from which a decoder recovers by itself
    middle = -2 if has_restarts else data.index(b"\x12", len(data) * 3 // 4)
    for flawed in (
        data[:-2],
        data[:-1],
        data[:-2] + bytes(300),
        data[:-2] + b"\xff\x10" + data[-2:],
        data[:-2] + b"\xff\xd8",
        data[:tables] + b"\xff\x23" + data[tables:],
        data[:middle] + b"\xff\x23" + data[middle:],
    ):
        sniff(flawed)
        assert np.array_equal(decode(flawed, 640).pixels, whole)
    restart = data.rfind(b"\xff\xd3") if has_restarts else -40
    for end in (restart, -40, *range(700, len(data) - 40, 397)):
        with pytest.raises(BadImage, match="cut short"):
            decode(data[:end], 30)


def test_flaws_in_a_pngs_text_do_no_harm():
    text = PngImagePlugin.PngInfo()
    text.add_itxt("XML:com.adobe.xmp", "x" * 2**21, zip=True)
    text.add_text("Comment", "hello")
    data = saved(PHOTO, pnginfo=text).replace(b"hello", b"jello", 1)
    assert np.array_equal(decode(data, 640).pixels, PHOTO)


@pytest.mark.parametrize(
    "head", [b"\0\0\0\x18ftypmp42" + bytes(50), bytes(64), b"\0\0\1\0" + bytes(60), b"PK\3\4" * 16]
)
def test_formats_with_no_signature_claim_no_other_files(head):
    assert formats.recognise(head) is None


@needs_data
@pytest.mark.skipif(not shutil.which("pdftoppm"), reason="needs Poppler")
@pytest.mark.parametrize("name", ["cmyk-image", "google-doc-document", "pdflatex-image"])
def test_real_pdfs_look_as_poppler_draws_them(name):
    path = MORE / "pdf" / f"{name}.pdf"
    drawn = subprocess.check_output(["pdftoppm", "-scale-to", "1024", "-l", "1", path])
    assert resembles(decode(path.read_bytes(), 256).pixels, Image.open(io.BytesIO(drawn)), 4)


@needs_data
def test_a_pdf_with_a_password_is_named():
    with pytest.raises(BadImage, match=r"^a\.pdf needs a password"):
        decode((MORE / "pdf/libreoffice-writer-password.pdf").read_bytes(), 64, "a.pdf")


@needs_data
def test_a_scanners_nef_is_the_scan_under_its_thumbnail():
    path = MORE / "Nikon_uncompressed.nef"
    with tifffile.TiffFile(path) as file:
        scan = file.pages.first.pages[0].asarray()
    picture = decode(path.read_bytes(), 1000)
    assert picture.format == "RAW"
    assert np.array_equal(picture.pixels, scan)


@needs_data
def test_hdr_grey_in_jpeg_xl_is_not_blackened():
    steps = decode((MORE / "jxl/pq_gradient.jxl").read_bytes(), 2000).pixels[0, ::500, 0]
    assert steps.tolist() == [26, 115, 216]


@pytest.mark.parametrize("format", ["HEIF", "AVIF", "PNG"])
@pytest.mark.parametrize("transfer", [16, 18])
def test_hdr_is_shown_as_an_ordinary_screen_would(format, transfer):
    assert difference(decode(in_hdr(PHOTO, format, transfer), 640).pixels, PHOTO) < 4
