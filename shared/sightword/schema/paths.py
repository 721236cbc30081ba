"""Source paths and ids, as text."""

import os
import posixpath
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
