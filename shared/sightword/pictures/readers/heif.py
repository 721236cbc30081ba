"""HEIF, as phones save it."""

import io
from typing import Any, cast

from PIL import Image

from sightword.pictures import info, tones
from sightword.pictures.readers.base import Raster, Reader, Size


class Heif(Reader):
    format, bytes_per_pixel, opens_safely = "HEIF", 8, False

    def __init__(self, data: bytes, name: str) -> None:
        super().__init__(data, name)
        self._primary = self._frame(0)
        self.is_deep = self._primary.info["bit_depth"] > 8

    def count_frames(self) -> int:
        return len(self._frames())

    def size(self, frame: int) -> Size:
        return (self._frame(frame) if frame else self._primary).size

    def raster(self, frame: int, reduction: float) -> Raster:
        image = self._frame(frame) if frame else self._primary
        stated = image.info.get("nclx_profile")
        hdr = stated and tones.hdr(stated["color_primaries"], stated["transfer_characteristics"])
        profile = hdr or image.info.get("icc_profile")
        return Raster(cast(Image.Image, _Borrowed(image)), profile=profile)

    def statements(self) -> list[info.Statements]:
        exif, xmp = (self._primary.info.get(name) or b"" for name in ("exif", "xmp"))
        return info.statements_in(info.Blocks(exif.removeprefix(b"Exif\0\0"), xmp=xmp))

    def _frame(self, frame: int) -> Any:
        return self._frames()[frame]

    def _frames(self) -> list[Any]:
        """The primary image first. Opened afresh, since each keeps its pixels once it has them."""
        from pillow_heif import open_heif

        images = open_heif(io.BytesIO(self.data), remove_stride=False)
        return sorted(images, key=lambda image: not image.info["primary"])


class _Borrowed:
    """Crops straight from libheif's upright pixels, since a copy of all would double the memory."""

    format = "HEIF"

    def __init__(self, frame: Any) -> None:
        self._pixels, self._stride = memoryview(frame.data), frame.stride
        self.size, self.mode = frame.size, frame.mode

    def crop(self, box: tuple[int, int, int, int]) -> Image.Image:
        left, top, right, bottom = box
        size, pixels = (self.size[0], bottom - top), self._pixels[top * self._stride :]
        rows = Image.frombytes(self.mode, size, pixels, "raw", self.mode, self._stride)
        return rows.crop((left, 0, right, rows.height))
