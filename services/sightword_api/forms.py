"""Turns multipart forms into what a collection takes."""

import os
from collections.abc import Sequence
from typing import Any, TypeVar

import pydantic_core
from werkzeug.datastructures import FileStorage

from sightword import limits
from sightword.errors import InvalidRequest, TooLarge
from sightword.interface.inputs import Encoded, Example, Stored
from sightword.schema import Upload, checked
from sightword_api.messages import UploadForm

T = TypeVar("T")


def to_uploads(form: UploadForm) -> list[Upload]:
    count = len(form.image)
    if count > 1 and len(form.id) == 1 and form.id[0]:
        raise InvalidRequest(f"id: is given once for {count} images; give one for each")
    columns = zip(
        form.image,
        _for_each(count, "id", form.id, ""),
        _for_each(count, "metadata", form.metadata, ""),
        _for_each(count, "source", form.source, ""),
        _for_each(count, "replace", form.replace, False),
        _for_each(count, "found", form.found, False),
        strict=True,
    )
    return [
        checked(
            Upload,
            id=id or None,
            name=file.filename or None,
            metadata=_parsed("metadata", metadata),
            source=_parsed("source", source),
            replace=replace,
            found=found,
            data=_content(file),
        )
        for file, id, metadata, source, replace, found in columns
    ]


def to_encoded(file: FileStorage) -> Encoded:
    return Encoded(_content(file), name_of(file))


def to_example(file: FileStorage | None, id: str | None, fields: str, page: int = 1) -> Example:
    if file is not None and id is None:
        return to_encoded(file)
    if file is None and id is not None:
        return Stored(id, page)
    raise InvalidRequest(f"give either {fields}")


def name_of(file: FileStorage) -> str:
    return file.filename or Encoded.name


def _content(file: FileStorage) -> bytes:
    size = file.stream.seek(0, os.SEEK_END)
    if size > limits.IMAGE_BYTES:
        raise TooLarge(f"{name_of(file)} takes {size:,} bytes; the limit is {limits.IMAGE_BYTES:,}")
    file.stream.seek(0)
    return file.stream.read()


def _for_each(count: int, field: str, values: Sequence[T], default: T) -> Sequence[T]:
    if len(values) <= 1:
        return [values[0] if values else default] * count
    if len(values) != count:
        raise InvalidRequest(f"{field}: is given {len(values)} times for {count} images")
    return values


def _parsed(field: str, text: str) -> Any:
    try:
        return pydantic_core.from_json(text, allow_inf_nan=False) if text else None
    except ValueError as error:
        raise InvalidRequest(f"{field}: is not JSON: {error}") from None
