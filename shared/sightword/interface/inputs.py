"""Turns what Python callers pass (paths, bytes, PIL images, arrays) into requests."""

from __future__ import annotations

import io
import json
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

import PIL.Image

from sightword import limits
from sightword.errors import BadImage, InvalidRequest
from sightword.interface.disks import Disks
from sightword.pictures.formats import check_size, orientation
from sightword.pictures.tiff import Tag
from sightword.schema import Source, Upload, checked

if TYPE_CHECKING:
    import numpy as np

Image: TypeAlias = "str | os.PathLike[str] | bytes | PIL.Image.Image | np.ndarray"
Filters: TypeAlias = Mapping[str, Any] | Sequence[str] | str | None


@dataclass(frozen=True)
class Stored:
    """A picture in the collection."""

    id: str
    page: int = 1


@dataclass(frozen=True)
class Encoded:
    """An image file's content, and what messages call it."""

    data: bytes = field(repr=False)
    name: str = "the image"


Example: TypeAlias = Stored | Encoded


def to_example(image: Image | Example) -> Example:
    if isinstance(image, Stored | Encoded):
        return image
    if isinstance(image, str | os.PathLike):
        return Encoded(read_file(image), path_text(image))
    if isinstance(image, bytes | bytearray | memoryview):
        return Encoded(bytes(image))
    return Encoded(_encode(image))


def to_upload(
    image: Image, id: str | None, metadata: Mapping[str, Any] | None, replace: bool
) -> Upload:
    source = None
    if isinstance(image, str | os.PathLike):
        path = to_path(image)
        # Taken before reading, so that a file edited in between is seen as changed next time.
        source = to_source(path) if os.path.isfile(path) else None  # noqa: PTH113 (never raises)
        id = path_text(path.name) if id is None else id
    example = to_example(image)
    if isinstance(example, Stored):
        raise InvalidRequest(f"{example.id} is already in the collection")
    name = None if source is None else example.name
    fields = {"id": id, "name": name, "metadata": metadata, "source": source, "replace": replace}
    return checked(Upload, data=example.data, **fields)


def to_filters(filter: Filters) -> list[str]:
    """Filter expressions, from a mapping of keys to a value or to several permitted values."""
    if not isinstance(filter, Mapping):
        return [] if filter is None else [filter] if isinstance(filter, str) else list(filter)
    expressions = []
    for key, wanted in filter.items():
        values = wanted if isinstance(wanted, list | tuple | set | frozenset) else [wanted]
        if not values:  # no expression at all would permit every picture
            raise InvalidRequest(f"the filter on {key!r} lists no values")
        if not isinstance(key, str) or re.search(r"[=<>]|[!~^]$", key):
            raise InvalidRequest(f"{key!r} cannot be a filter's key; write comparisons as text")
        for value in values:
            plain = value.item() if hasattr(value, "item") else value  # a NumPy scalar
            text = json.dumps(plain) if isinstance(plain, bool | None) else plain
            expressions.append(f"{key}={text}")
    return expressions


def to_path(path: str | os.PathLike[str]) -> Path:
    """A path as a user gave it. `~` is the home folder, but `~draft.jpg` is only a name."""
    if not os.fspath(path):  # an unset shell variable must not mean the current folder
        raise InvalidRequest("a path is empty")
    return Path(os.path.expanduser(path))  # noqa: PTH111 (`Path.expanduser` raises for such names)


def to_source(path: Path) -> Source:
    """A file's identity: the same whichever link or relative path led to its folder."""
    size, modified, changed = stamp(path.stat())
    machine, disk = Disks().at(folder := path.parent.resolve())
    times, where = {"modified": modified, "changed": changed}, path_text(folder / path.name)
    return checked(Source, path=where, size=size, machine=machine, disk=disk, **times)


def stamp(status: os.stat_result) -> tuple[int, str, str]:
    """A file's size and times, as a `Source` has them."""
    return status.st_size, str(status.st_mtime_ns), str(status.st_ctime_ns)


def path_text(path: str | os.PathLike[str]) -> str:
    """A path as valid Unicode: a byte that is not UTF-8 is spelt like `\\xe9`."""
    return os.fsencode(path).decode(errors="backslashreplace")


def text_path(text: str) -> Path:
    """The file that `path_text` spelt as `text`."""
    raw = re.sub(rb"\\x([89a-f][0-9a-f])", lambda m: bytes.fromhex(m[1].decode()), text.encode())
    literal, unescaped = Path(text), Path(os.fsdecode(raw))
    return literal if unescaped == literal or os.path.lexists(literal) else unescaped


def read_file(path: str | os.PathLike[str]) -> bytes:
    """An image file's content. One past the limit is refused without being read."""
    name = path_text(path)
    try:
        with to_path(path).open("rb") as file:
            size = os.fstat(file.fileno()).st_size
            check_size(size, name)
            # A pipe or a device does not know its size, and may never end.
            data = file.read() if size else file.read(limits.IMAGE_BYTES + 1)
    except InvalidRequest:
        raise
    except (OSError, ValueError) as error:
        raise BadImage(f"{name} cannot be read: {getattr(error, 'strerror', error)}") from None
    check_size(len(data), name)
    return data


def _encode(image: PIL.Image.Image | np.ndarray) -> bytes:
    """Pixels as a lossless file, with what is needed to show them as they were."""
    import numpy as np

    if not isinstance(image, PIL.Image.Image | np.ndarray):
        kind = type(image).__name__
        raise InvalidRequest(f"an image is a path, bytes, a PIL image or an array, not {kind}")
    if isinstance(image, np.ndarray):
        image = PIL.Image.fromarray(_eight_bit(image))
    file = io.BytesIO()
    try:
        image.load()  # which turns a TIFF upright
        exif = PIL.Image.Exif()
        exif[Tag.ORIENTATION.value] = orientation(image)
        if image.mode in ("HSV", "YCbCr", "RGBX", "RGBa", "PA"):
            image = image.convert("RGBA" if image.has_transparency_data else "RGB")
        if image.mode in ("CMYK", "LAB", "I", "F"):
            image.copy().save(file, "TIFF", compression="tiff_adobe_deflate", exif=exif)
        else:
            image.save(file, "PNG", compress_level=1, exif=exif)
    except (OSError, ValueError, SystemError) as error:
        raise BadImage(f"the image cannot be read: {error}") from None
    return file.getvalue()


def _eight_bit(array: np.ndarray) -> np.ndarray:
    """Grey, RGB or RGBA values, whether they run to 1, 255 or 65,535."""
    from sightword.pictures import tones

    channels = array.shape[2] if array.ndim == 3 else 1
    if array.ndim not in (2, 3) or channels > 4 or not array.size or array.dtype.kind not in "biuf":
        raise BadImage(
            f"an array of shape {array.shape} and type {array.dtype} is not an image: "
            "give numbers as (height, width), (height, width, 3) for RGB or (height, width, 4)"
        )
    if channels == 1:
        array = array.reshape(array.shape[:2])
    if array.dtype == "uint8":
        return array
    scale = tones.levels(*tones.finite_range(array), exact=array.dtype.kind != "f")
    return tones.eight_bit(array, scale)
