"""Image files to upright RGB pixels, at no larger a size than the caller needs."""

import io
from typing import NamedTuple

import numpy as np
from PIL import Image, ImageOps

from sightword.errors import BadImage
from sightword.schema import Region


class Picture(NamedTuple):
    pixels: np.ndarray  # uint8 (rows, columns, 3): RGB, upright, C-contiguous
    width: int  # of the whole upright image at full size
    height: int
    format: str


def sniff(data: bytes, name: str = "the image") -> None:
    try:
        Image.open(io.BytesIO(data))
    except Exception:
        raise BadImage(f"{name} is not an image") from None


def decode(data: bytes, side: int, name: str = "the image", region: Region | None = None) -> Picture:
    sniff(data, name)
    image = Image.open(io.BytesIO(data))
    upright = ImageOps.exif_transpose(image).convert("RGB")
    width, height = upright.size
    if region:
        x, y, w, h = region
        upright = upright.crop((x, y, x + w, y + h))
    upright.thumbnail((side, side))
    return Picture(np.array(upright), width, height, image.format or "")


def to_jpeg(pixels: np.ndarray, side: int) -> bytes:
    image = Image.fromarray(pixels)
    image.thumbnail((side, side))
    image.save(file := io.BytesIO(), "JPEG", quality=85)
    return file.getvalue()
