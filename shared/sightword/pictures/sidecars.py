"""XMP files that lie beside a picture, and say more about it than it does itself."""

import os

from sightword.errors import InvalidRequest
from sightword.pictures import info
from sightword.schema import Info

BYTES = info.XMP_BYTES


def names_for(name: str) -> list[str]:
    """The best first: darktable and digiKam keep the picture's extension, and Adobe drops it."""
    stems = dict.fromkeys([name, os.path.splitext(name)[0]])  # noqa: PTH122
    return [stem + suffix for stem in stems for suffix in (".xmp", ".XMP")]


def read(data: bytes, name: str) -> Info:
    try:
        return Info(**info.summary([info.read_xmp(data)]))
    except ValueError as error:
        raise InvalidRequest(f"{name} cannot be read as XMP: {error}") from None


def overlaid(own: Info, sidecar: Info | None) -> Info:
    """A picture's own info, with each field that its sidecar has taken from there."""
    return own.model_copy(update={name: value for name, value in sidecar or () if value})
