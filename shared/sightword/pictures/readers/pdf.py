"""PDF, drawn by PDFium, which only one thread of a process may use."""

import math
import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

from sightword.errors import BadImage
from sightword.pictures import info
from sightword.pictures.readers.base import Raster, Reader, Size

PIXELS_PER_POINT = 200 / 72  # a page's full size is at 200 dpi, where small print is legible
SIDES = 1000, 6000  # pixels; a stamp gets more to the inch, and a poster or a plan fewer
OVERSAMPLING = 2  # print that is drawn tiny comes out heavier than in a reduced scan or screenshot
SCANNED = 0.9  # of a page, if one image covers it; then there is no print to draw
TAIL_BYTES = 2**16  # in which a whole file says where its objects are
IMAGE_BYTES_PER_PIXEL = 8
PROPERTIES = {"title": "Title", "caption": "Subject", "creator": "Author", "taken": "CreationDate"}


class Pdf(Reader):
    format, bytes_per_pixel, opens_safely = "PDF", 8, False

    def __init__(self, data: bytes, name: str) -> None:
        super().__init__(data, name)
        # PDFium would leave blank whatever is missing.
        if not re.search(rb"startxref|%%EOF", data.rstrip(b"\0")[-TAIL_BYTES:]):
            raise EOFError
        self._document = self._open()
        self.pages = len(self._document)
        self.check_pages()

    def size(self, frame: int) -> Size:
        width, height = self._document.get_page_size(frame)
        least, most = (side / max(width, height) for side in SIDES)
        scale = min(max(least, PIXELS_PER_POINT), most)
        return max(1, round(width * scale)), max(1, round(height * scale))

    def memory(self, frame: int, reduction: float) -> int:
        with closing(self._document[frame]) as page:
            sizes = [image.get_px_size() for image in _images(page)]
        self.check_pixels(max([(1, 1), *sizes], key=math.prod))
        drawing = super().memory(frame, reduction) / max(1, reduction / OVERSAMPLING) ** 2
        return sum(map(math.prod, sizes)) * IMAGE_BYTES_PER_PIXEL + int(drawing)

    def raster(self, frame: int, reduction: float) -> Raster:
        with closing(self._document[frame]) as page:
            oversampling = 1 if _is_scan(page) else OVERSAMPLING
            side = max(self.size(frame)) / max(1, reduction / oversampling)
            # The size is rounded up, so a hair less gives exactly `side`.
            bitmap = page.render((side - 0.01) / max(page.get_size()), rev_byteorder=True)
            raster = Raster(bitmap.to_pil().copy())
        self._document.close()  # it keeps the stream of every image that it has drawn
        self._document = self._open()
        return raster

    def statements(self) -> list[info.Statements]:
        def stated(key: str) -> str:
            try:
                return self._document.get_metadata_value(key)
            except UnicodeError:
                return ""

        found = {field: [stated(key)] for field, key in PROPERTIES.items()}
        found["taken"] = [found["taken"][0].removeprefix("D:")]
        return [found | {"keywords": re.split("[,;]", stated("Keywords"))}]

    def _open(self) -> Any:
        import pypdfium2

        try:
            document = pypdfium2.PdfDocument(self.data)
        except pypdfium2.PdfiumError as error:
            if error.err_code in (pypdfium2.raw.FPDF_ERR_PASSWORD, pypdfium2.raw.FPDF_ERR_SECURITY):
                raise BadImage(f"{self.name} needs a password; save a copy without one") from None
            raise
        document.init_forms()  # or what was typed into a form is left out
        return document


def _images(page: Any) -> Iterator[Any]:
    from pypdfium2.raw import FPDF_PAGEOBJ_IMAGE

    return page.get_objects([FPDF_PAGEOBJ_IMAGE])


def _is_scan(page: Any) -> bool:
    boxes = (image.get_bounds() for image in _images(page))
    least = SCANNED * math.prod(page.get_size())
    return any((right - left) * (top - bottom) >= least for left, bottom, right, top in boxes)
