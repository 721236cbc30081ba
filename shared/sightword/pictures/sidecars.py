"""Files that lie beside a picture, and say more about it than it does: XMP, and Google's JSON."""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import pydantic

from sightword.errors import InvalidRequest
from sightword.pictures import info
from sightword.schema import Info, Schema

BYTES = info.XMP_BYTES
SUFFIXES = (".xmp", ".json")
TAKEOUT_STEM = 46  # characters, at which Google Takeout cuts a sidecar's name
FURTHEST_ZONE, ZONE_STEP = timedelta(hours=14), timedelta(minutes=15)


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
    said = {name: value for name, value in sidecar or () if value}
    if own.taken and "taken" in said and _is_in_utc(own.taken, said["taken"]):
        del said["taken"]  # Takeout has lost the zone, and with it perhaps the day
    return own.model_copy(update=said)


def _is_in_utc(local: str, other: str) -> bool:
    """Whether the other is that very moment, as a clock in Greenwich showed it."""
    if not (other.endswith("Z") and "T" in local):
        return False
    with suppress(ValueError):
        offset = datetime.fromisoformat(local[:19]) - datetime.fromisoformat(other[:-1])
        return abs(offset) <= FURTHEST_ZONE and not offset % ZONE_STEP
    return False


def _read_takeout(data: bytes) -> info.Statements:
    try:
        about = _Takeout.model_validate_json(data[:BYTES])
    except pydantic.ValidationError:  # other programs write other things under such names
        return {}
    taken = about.photoTakenTime.timestamp
    known = [taken.astimezone(UTC)] if taken.timestamp() else []  # 0 stands for no date
    return {"caption": [about.description], "taken": [f"{t:%Y-%m-%dT%H:%M:%SZ}" for t in known]}
