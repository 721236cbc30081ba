"""A reader for each format: from a file's bytes to its pages and frames, as they are stored."""

from sightword.pictures import formats
from sightword.pictures.readers import heif, jpeg, jpeg_xl, pdf, pillow, png, raw, tiff
from sightword.pictures.readers.base import Reader

READERS: dict[str, type[Reader]] = {
    "JPEG": jpeg.Jpeg,
    "PNG": png.Png,
    "GIF": pillow.Gif,
    "WEBP": pillow.WebP,
    "AVIF": pillow.Avif,
    "HEIF": heif.Heif,
    "JPEGXL": jpeg_xl.JpegXl,
    "TIFF": tiff.Tiff,
    "RAW": raw.Raw,
    "PDF": pdf.Pdf,
    "BMP": pillow.Bmp,
    "PPM": pillow.Ppm,
    "JPEG2000": pillow.Jpeg2000,
    "PSD": pillow.Psd,
    "QOI": pillow.Qoi,
    "ICO": pillow.Ico,
    "TGA": pillow.Tga,
}


def reader_for(data: bytes) -> type[Reader] | None:
    format = formats.recognise(data)
    if format == "TIFF" and raw.holds_sensor_data(data):
        format = "RAW"
    return READERS[format] if format else None
