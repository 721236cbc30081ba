"""Source paths and ids, as text."""

import os
import posixpath
import re
from collections.abc import Iterator

from sightword import limits


def lineage(path: str) -> Iterator[str]:
    """A source path, then each folder above it."""
    yield path
    for end in range(len(path) - 1, -1, -1):
        if path[end] in ("/", os.sep):
            yield path[:end] or path[0]


def marked(id: str, sha256: str) -> str:
    """Another id for a picture that cannot have this one: `a.jpg` becomes `a~3fa2c1d0.jpg`."""
    stem, suffix = posixpath.splitext(id)
    end = f"~{sha256[:8]}{suffix}"[: limits.ID_LENGTH]
    return stem[: limits.ID_LENGTH - len(end)] + end


def unmarked(id: str) -> str:
    stem, suffix = posixpath.splitext(id)
    return re.sub(r"~[0-9a-f]{8}$", "", stem) + suffix


def is_under(path: str, folder: str) -> bool:
    return path.startswith(folder) and folder in lineage(path)


def is_named_as_copy(path: str) -> bool:
    """As file managers and browsers name one: `a (1).jpg`, `a - Copy.jpg`, `Copy of a.jpg`."""
    stem = posixpath.splitext(path.rpartition("/")[2])[0]
    return (
        re.search(r"(?i)\(\d{1,3}\)$|(?<![a-z])(copy|copie|copia|kopie)(?![a-z])", stem) is not None
    )
