"""What a stored original is called when it is downloaded."""

import mimetypes
import re
from pathlib import PurePosixPath

from sightword.pictures.formats import FORMATS
from sightword.schema import Record


def file_name(record: Record) -> str:
    """The id's last part, with an extension that opens in a picture viewer and nothing else."""
    name = re.sub(r"[\x00-\x1f\x7f\\]", "_", PurePosixPath(record.id).name)[-200:] or "image"
    extensions = _extensions(record)
    return name if PurePosixPath(name).suffix.lower() in extensions else name + extensions[0]


def media_type(record: Record) -> str:
    known, _ = mimetypes.guess_type(f"file{_extensions(record)[0]}")
    return known or f"image/{record.format.lower()}"


def _extensions(record: Record) -> list[str]:
    return FORMATS[record.format.upper()].extensions.split()
