"""Small files of each kind."""

import io
import struct
import zlib

import numpy as np
import pillow_heif
import pillow_jxl  # noqa: F401 (registers its writer)
import tifffile
from PIL import Image

from tests.samples import photo

PHOTO = Image.fromarray(photo("astronaut.png")).crop((0, 0, 480, 320)).reduce(2)


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    if format == "HEIF":
        pillow_heif.from_pillow(image).save(file, **options)
    else:
        image.copy().save(file, {"JPEGXL": "JXL"}.get(format, format), **options)
    return file.getvalue()


def difference(a, b):
    return np.abs(np.asarray(a, float) - np.asarray(b, float)).mean()


def oriented(orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return exif


def png_claiming(width, height):
    data = bytearray(saved(Image.new("L", (1, 1))))
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def document(pages, format="PDF", **options):
    first, *others = pages
    return saved(
        first, format, save_all=True, append_images=[page.copy() for page in others], **options
    )


def tiff(*images, **options):
    """Each image is an array, and the options for it."""
    with tifffile.TiffWriter(file := io.BytesIO(), **options) as writer:
        for values, own in images:
            writer.write(np.asarray(values), metadata=None, **own)
    return file.getvalue()


def dng(image, preview=None, orientation=1):
    """A thumbnail, with the sensor's data and perhaps a JPEG preview under it."""
    light = (np.asarray(image) / 255) ** 2.2 * 65535
    rows, columns = np.indices(light.shape[:2])
    mosaic = light[rows, columns, rows % 2 + columns % 2].astype(np.uint16)
    camera = [(271, "s", 0, "Acme"), (272, "s", 0, "Acme One"), (274, "H", 1, orientation)]
    thumbnail = {"subfiletype": 1, "subifds": 1 + bool(preview)}
    images = [
        (image.reduce(8), thumbnail | {"extratags": [*camera, (50706, "B", 4, (1, 4, 0, 0))]}),
        (
            mosaic,
            {
                "photometric": "cfa",
                "extratags": [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))],
            },
        ),
    ]
    if preview:
        jpeg = {"subfiletype": 1, "compression": "jpeg", "rowsperstrip": preview.height}
        images.append((preview, jpeg))
    return tiff(*images)
