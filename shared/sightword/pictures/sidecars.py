"""Files that lie beside a picture, and say more about it than it does: XMP, and Google's JSON."""

import os
import re
from datetime import UTC, datetime

import pydantic

from sightword.errors import InvalidRequest
from sightword.pictures import info
from sightword.schema import Info, Schema

BYTES = info.XMP_BYTES
SUFFIXES = (".xmp", ".json")
TAKEOUT_STEM = 46  # characters, at which Google Takeout cuts a sidecar's name


class _Moment(Schema):
    timestamp: datetime


class _Takeout(Schema):
    description: str = ""
    photoTakenTime: _Moment


def names_for(name: str) -> list[str]:
    """The best first: darktable and digiKam keep the picture's extension, and Adobe drops it."""
    stem, extension = os.path.splitext(name)  # noqa: PTH122
    names = [start + suffix for start in (name, stem) for suffix in (".xmp", ".XMP")]
    # Takeout describes its second `a.jpg`, which it calls `a(1).jpg`, in `a.jpg(1).json`.
    first = re.sub(r"\(\d+\)$", "", stem)
    for start, number in ((name, ""), (first + extension, stem.removeprefix(first))):
        for end in ("", ".supplemental-metadata"):
            names += [f"{start}{end}{number}.json", f"{(start + end)[:TAKEOUT_STEM]}{number}.json"]
    return list(dict.fromkeys(names))


def read(data: bytes, name: str) -> Info:
    if name.endswith(".json"):
        return Info(**info.summary([_read_takeout(data)]))
    try:
        return Info(**info.summary([info.read_xmp(data)]))
    except ValueError as error:
        raise InvalidRequest(f"{name} cannot be read as XMP: {error}") from None


def overlaid(own: Info, sidecar: Info | None) -> Info:
    """A picture's own info, with each field that its sidecar has taken from there."""
    return own.model_copy(update={name: value for name, value in sidecar or () if value})


def _read_takeout(data: bytes) -> info.Statements:
    try:
        about = _Takeout.model_validate_json(data[:BYTES])
    except pydantic.ValidationError:  # other programs write other things under such names
        return {}
    taken = about.photoTakenTime.timestamp.astimezone(UTC)
    return {"caption": [about.description], "taken": [f"{taken:%Y-%m-%dT%H:%M:%SZ}"]}
