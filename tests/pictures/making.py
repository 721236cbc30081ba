"""Small files of each kind."""

import io
import struct
import zlib

import imagecodecs
import numpy as np
import pillow_heif
import pillow_jxl  # noqa: F401 (registers its writer)
import tifffile
from PIL import Image

from tests.samples import photo

PHOTO = Image.fromarray(photo("astronaut.png")).crop((0, 0, 480, 320)).reduce(2)
DISPLAY_P3 = imagecodecs.cms_profile(
    "rgb",
    whitepoint=[0.3127, 0.329, 1],
    primaries=[0.68, 0.32, 1, 0.265, 0.69, 1, 0.15, 0.06, 1],
    gamma=2.2,
)


def saved(image, format="PNG", **options):
    file = io.BytesIO()
    if format == "HEIF":
        pillow_heif.from_pillow(image).save(file, **options)
    else:
        image.copy().save(file, {"JPEGXL": "JXL"}.get(format, format), **options)
    return file.getvalue()


def in_hdr(image, format, transfer=16):
    """In BT.2020, with the curve PQ (16) or HLG (18), and white at 203 nits."""
    wide = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
    shares = np.asarray(image) / 255
    light = np.where(shares < 0.04045, shares / 12.92, ((shares + 0.055) / 1.055) ** 2.4)
    nits = 203 * light @ np.transpose(wide)
    power, scene = (nits / 10_000) ** 0.1593, (nits / 1000) ** (1 / 1.2)
    signal = ((0.8359 + 18.8516 * power) / (1 + 18.6875 * power)) ** 78.8438
    if transfer == 18:
        upper = 0.1788 * np.log((12 * scene - 0.2847).clip(0.01)) + 0.5599
        signal = np.where(scene < 1 / 12, np.sqrt(3 * scene), upper)
    if format == "AVIF":
        values = np.uint16(signal * 1023)
        return imagecodecs.avif_encode(
            values, 90, speed=10, bitspersample=10, primaries=9, transfer=transfer
        )
    values = np.uint16(signal * 65535)
    if format == "PNG":
        png, chunk = imagecodecs.png_encode(values), b"cICP" + bytes([9, transfer, 0, 1])
        return png[:33] + b"\0\0\0\4" + chunk + struct.pack(">I", zlib.crc32(chunk)) + png[33:]
    pillow_heif.from_bytes("RGB;16", image.size, values.tobytes()).save(
        file := io.BytesIO(),
        quality=90,
        enc_params={"preset": "ultrafast"},
        color_primaries=9,
        transfer_characteristics=transfer,
        matrix_coefficients=9,
        full_range_flag=1,
    )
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


XMP = """<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>
<x:xmpmeta xmlns:x="adobe:ns:meta/"><r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<r:Description xmlns:dc="http://purl.org/dc/elements/1.1/"
 xmlns:p="http://ns.adobe.com/photoshop/1.0/" p:DateCreated="1940-05" p:City="Secret Cove">
<dc:title><r:Alt><r:li xml:lang="en">Port</r:li><r:li xml:lang="x-default">Hafen</r:li></r:Alt>
</dc:title>
<dc:description><r:Alt><r:li>Boats &amp; &lt;nets>&#xA;at dawn</r:li></r:Alt></dc:description>
<dc:creator><r:Seq><r:li>Zoë Müller</r:li><r:li>A. N. Other</r:li></r:Seq></dc:creator>
<dc:subject><r:Bag><r:li>boat</r:li><r:li>港</r:li><r:li>boat</r:li></r:Bag></dc:subject>
<p:Pantry><r:Description dc:title="Another picture"/></p:Pantry>
</r:Description></r:RDF></x:xmpmeta><?xpacket end="w"?>\0""".encode()


def exif_block():
    exif = Image.Exif()
    exif.update({270: "A quay", 271: "NIKON CORPORATION", 272: "NIKON D70", 315: "Ann"})
    exif[0x8769] = {36867: "2021:03:04 05:06:07", 36881: "+09:00"}
    exif[0x8825] = {1: "N", 2: (51.0, 30.0, 0.0), 18: "Secret Cove"}
    return exif.tobytes()


def iptc_block(encoding):
    texts = [(5, "Fair"), (80, "Müller"), (25, "a"), (25, "b"), (90, "Secret Cove")]
    texts += [(55, "19620809"), (60, "101112-0500")]
    datasets = [(1, 90, b"\x1b%G")] if encoding == "utf-8" else []
    datasets += [(2, number, text.encode(encoding)) for number, text in texts]
    return b"".join(struct.pack(">BBBH", 28, r, n, len(value)) + value for r, n, value in datasets)


def with_iptc(jpeg, block):
    body = b"Photoshop 3.0\0" + b"8BIM\4\4\0\0" + struct.pack(">I", len(block)) + block
    return jpeg[:2] + b"\xff\xed" + struct.pack(">H", len(body) + 2) + body + jpeg[2:]
