"""Real photos as files, for the API's and the page's tests."""

import io

from PIL import Image

from sightword_api.demo import samples

AWKWARD_IDS = [
    "..",
    ".",
    "/x",
    "a//b",
    "a/b é#?.jpg",
    "x/preview",
    "a/../b/",
    "%2F+%",
    " two  spaces ",
    "line\nbreak\r",
    'say "a\\b"',
    "624257033651527680",
    "null",
    "<img src=x onerror=alert(1)>",
    "🐈" * 1024,
]


def photo(name):
    (file,) = (file for file in [*samples.PHOTOS, samples.STRANGER] if file.startswith(name))
    with Image.open(samples.path_of(file)) as image:
        return image.convert("RGB")


def encoded(image, format="JPEG", **options):
    image.save(file := io.BytesIO(), format, **options)
    return file.getvalue()


def jpeg(name):
    return encoded(photo(name), quality=90)


def sideways(image, format="JPEG"):
    """As a phone saves it: turned, with a tag that says so, and the phone's make."""
    exif = Image.Exif()
    exif.update({0x0112: 6, 0x010F: "SecretPhone"})
    return encoded(image.transpose(Image.Transpose.ROTATE_90), format, exif=exif)


def speck(number):
    """A tiny picture, different for each number."""
    return encoded(Image.new("RGB", (8, 8), (number % 256, number // 256, 99)), "PNG")
