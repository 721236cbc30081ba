"""The file that makes a folder an export: a line of JSON for each picture."""

import os
import unicodedata
from pathlib import Path

import pydantic

from sightword.errors import InvalidRequest
from sightword.interface.inputs import path_text
from sightword.interface.special_folders import EXPORT_LISTING
from sightword.schema import Id, Info, Metadata, Record, Schema, explain, omitted_when_none

NAME = EXPORT_LISTING


class Entry(Schema):
    file: str  # inside the folder; only ever compared with what a walk finds there, never opened
    id: Id
    metadata: Metadata = {}  # noqa: RUF012
    sidecar: Info | None = omitted_when_none()

    @classmethod
    def of(cls, record: Record, file: str) -> "Entry":
        sidecar = record.source and record.source.sidecar
        info = sidecar.info if sidecar else None
        return cls(file=file, id=record.id, metadata=record.metadata, sidecar=info)


def read(folder: Path) -> dict[str, Entry] | None:
    """The entries by `key`, or None if the folder is not an export."""
    path, number = folder / NAME, 0
    try:
        with path.open("rb") as lines:
            entries = {}
            for number, line in enumerate(lines, 1):  # noqa: B007 (it names a bad line)
                if line.strip():
                    entry = Entry.model_validate_json(line)
                    entries[key(entry.file)] = entry
            return entries
    except pydantic.ValidationError as error:
        raise InvalidRequest(f"{path_text(path)}, line {number}: {explain(error)}") from None
    except OSError as error:
        if not os.path.lexists(path):
            return None
        raise InvalidRequest(f"{path_text(path)} cannot be read: {error.strerror}") from None


def key(file: str) -> str:
    """Some file systems give accented names back in another Unicode form."""
    return unicodedata.normalize("NFC", file)
