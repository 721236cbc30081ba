"""Camera raw files: the camera's own JPEG where that is large enough, or else developed."""

import io
from contextlib import suppress
from itertools import islice
from typing import Any

from PIL import Image

from sightword.pictures import info
from sightword.pictures.readers.base import Raster, Reader, Size, upright
from sightword.pictures.readers.jpeg import Jpeg
from sightword.pictures.tiff import Directory, Tag, directories

PREVIEW_SIDE = 1400  # pixels; the smallest previews that are meant for a screen have 1,600
NEARLY_ALL = 0.95  # of the sensor's side: a camera leaves out a margin
ORIENTATIONS = (1, 2, 4, 3, 5, 8, 6, 7)  # by LibRaw's `flip`
SENSOR_DATA = {32803, 34892}  # photometric interpretations: a colour filter array, and linear raw
MAKERS_COMPRESSIONS = {32767, 32769, 32770, 32772, 34713, 65000, 65535}
MAKERS_MARKS = (b"CR\2", b"IIII", b"MMMM")  # Canon's and Phase One's, after the TIFF header
DIRECTORIES = 8  # in which to look for sensor data
CANON_BOXES, CANON_HEADER = (b"CMT1", b"CMT2"), 2**16  # a CR3 file's EXIF is in two early boxes


def holds_sensor_data(tiff: bytes) -> bool:
    outer = list(islice(directories(tiff), DIRECTORIES))
    return tiff.startswith(MAKERS_MARKS, 8) or any(
        directory.number(Tag.PHOTOMETRIC) in SENSOR_DATA
        or directory.number(Tag.COMPRESSION) in MAKERS_COMPRESSIONS
        for directory in outer + [inner for d in outer for inner in d.inner(Tag.SUBDIRECTORIES)]
    )


class Raw(Reader):
    format, bytes_per_pixel, opens_safely, is_deep = "RAW", 20, False, True

    def __init__(self, data: bytes, name: str) -> None:
        super().__init__(data, name)
        with self._open() as raw:
            sizes, self._thumbnail = raw.sizes, self._embedded(raw)
        self._orientation, self._stored = ORIENTATIONS[sizes.flip % 8], (sizes.width, sizes.height)
        self._preview = None
        if self._thumbnail:
            width, height = self._thumbnail.image.size
            share = max(width, height) / max(self._stored)
            if max(width, height) >= PREVIEW_SIDE or share >= NEARLY_ALL:
                # Its shape is the picture's, which the camera may have cropped.
                scale = 1 if share >= NEARLY_ALL else 1 / share
                self._preview = self._thumbnail
                self._stored = round(width * scale), round(height * scale)

    def size(self, frame: int) -> Size:
        return upright(self._stored, self._orientation)

    def memory(self, frame: int, reduction: float) -> int:
        if self._preview:
            return self._preview.memory(0, reduction * self._preview_share())
        return super().memory(frame, reduction) // (3 if reduction >= 2 else 1)

    def raster(self, frame: int, reduction: float) -> Raster:
        if self._preview:
            raster = self._preview.raster(0, reduction * self._preview_share())
            return raster._replace(orientation=self._orientation)
        with self._open() as raw:
            pixels = raw.postprocess(half_size=reduction >= 2, use_camera_wb=True, user_flip=0)
        return Raster(Image.fromarray(pixels.squeeze()), self._orientation)

    def statements(self) -> list[info.Statements]:
        found = info.statements_in(info.Blocks(self.data))
        for box in CANON_BOXES if self.data.startswith(b"ftypcrx", 4) else ():
            exif = self.data[:CANON_HEADER].partition(box)[2]
            found.append(info.read_exif(Directory(exif)))
        return found + (self._thumbnail.statements() if self._thumbnail else [])

    def _open(self) -> Any:
        import rawpy

        return rawpy.imread(io.BytesIO(self.data))

    def _embedded(self, raw: Any) -> Jpeg | None:
        """The largest JPEG in the file, if its header can be read."""
        import rawpy

        with suppress(rawpy.LibRawError, SyntaxError, OSError):
            if (thumbnail := raw.extract_thumb()).format == rawpy.ThumbFormat.JPEG:
                jpeg = Jpeg(thumbnail.data, self.name)
                self.check_pixels(jpeg.size(0))
                return jpeg
        return None

    def _preview_share(self) -> float:
        assert self._preview
        return self._preview.image.width / self._stored[0]
