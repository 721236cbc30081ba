import io
import os

import numpy as np
import pytest
from PIL import Image

from sightword import limits
from sightword.errors import BadImage, InvalidRequest, TooLarge
from sightword.interface.inputs import path_text, text_path, to_example, to_filters, to_upload
from sightword.pictures.decode import decode

PIXELS = np.random.default_rng(0).integers(0, 256, (20, 30, 3), np.uint8)


def pixels(image):
    return decode(to_example(image).data, 640).pixels


@pytest.mark.parametrize(
    "image",
    [
        PIXELS,
        np.asfortranarray(PIXELS),
        PIXELS / 255,
        PIXELS.astype(np.float32),
        PIXELS.astype(int),
        PIXELS.astype(np.uint16) * 257,
        np.dstack([PIXELS, np.full((20, 30), 255, np.uint8)]),
        Image.fromarray(PIXELS),
        Image.fromarray(PIXELS).convert("CMYK"),
    ],
    ids=range(9),
)
def test_pixels_arrive_unchanged(image):
    assert np.array_equal(pixels(image), PIXELS)


def test_grey_and_binary_arrays():
    assert np.array_equal(pixels(PIXELS[..., :1])[..., 2], PIXELS[..., 0])
    assert np.array_equal(pixels(PIXELS[..., 0] > 99)[..., 0], 255 * (PIXELS[..., 0] > 99))


@pytest.mark.parametrize("format", ["JPEG", "TIFF", "PNG"])
def test_an_opened_file_is_as_upright_as_its_bytes(format):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(PIXELS).save(file := io.BytesIO(), format, exif=exif)
    assert np.array_equal(pixels(Image.open(file)), pixels(file.getvalue()))


@pytest.mark.parametrize("image", [np.zeros((3, 20, 30)), np.zeros(5), np.zeros((0, 4)), 7, None])
def test_what_is_no_image_is_refused(image):
    with pytest.raises(InvalidRequest, match=r"not an image|an image is"):
        to_example(image)


def test_a_file_brings_its_name_and_source(tmp_path):
    (path := tmp_path / os.fsdecode(b"caf\xe9.jpg")).write_bytes(b"12345")
    upload = to_upload(path, None, {"a": 1}, replace=False)
    assert (upload.id, upload.data, upload.source.size) == ("caf\\xe9.jpg", b"12345", 5)
    assert text_path(upload.source.path) == path
    assert to_upload(b"12345", None, None, replace=False).id is None


def test_a_name_that_looks_escaped_is_taken_as_it_is(tmp_path):
    (path := tmp_path / "a\\xe9.jpg").touch()
    assert text_path(path_text(path)) == path


def test_files_that_cannot_be_read_are_named(tmp_path):
    for path, cause in [(tmp_path / "gone.jpg", "No such file"), (tmp_path, "Is a directory")]:
        with pytest.raises(BadImage, match=f"{path} cannot be read: {cause}"):
            to_example(path)
    with (tmp_path / "vast.tif").open("wb") as file:
        file.truncate(limits.IMAGE_BYTES + 1)
    with pytest.raises(TooLarge, match=r"vast\.tif takes"):
        to_example(tmp_path / "vast.tif")


def test_filters():
    wanted = {"shop": ["a", "b=c"], "sold": False, "size": np.int64(3)}
    assert to_filters(wanted) == ["shop=a", "shop=b=c", "sold=false", "size=3"]
    assert to_filters("price<3") == to_filters(("price<3",)) == ["price<3"]
    assert to_filters(None) == []
    for unclear in ({"shop": []}, {"price<": 3}):
        with pytest.raises(InvalidRequest):
            to_filters(unclear)
