"""Turns what Python callers pass (paths, bytes, PIL images, arrays) into requests."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeAlias

from sightword.schema import Upload

if TYPE_CHECKING:
    import numpy as np
    import PIL.Image

Image: TypeAlias = "str | os.PathLike[str] | bytes | PIL.Image.Image | np.ndarray"


@dataclass(frozen=True)
class Stored:
    """A picture in the collection."""

    id: str


@dataclass(frozen=True)
class Encoded:
    """An image file's content, and what messages call it."""

    data: bytes = field(repr=False)
    name: str = "the image"


Example: TypeAlias = Stored | Encoded


def to_example(image: Image | Example) -> Example:
    raise NotImplementedError


def to_upload(image: Image, id: str | None, metadata: Mapping[str, Any] | None, replace: bool) -> Upload:
    raise NotImplementedError


def to_filters(filter: Mapping[str, Any] | Sequence[str] | str | None) -> list[str]:
    raise NotImplementedError
