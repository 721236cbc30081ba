"""Many originals in one download."""

import io
from collections.abc import Iterable, Iterator
from contextlib import ExitStack
from typing import Any
from zipfile import ZipFile

from flask import Blueprint, Response
from pydantic import Field

from sightword import limits
from sightword.errors import BadImage, Damaged, NotFound
from sightword.interface.primitives import Primitives
from sightword.schema import Id, Request
from sightword.transfer import listing
from sightword.transfer.export import Names
from sightword_api import privacy
from sightword_api.access import Access
from sightword_api.openapi import operation
from sightword_api.routes import COLLECTION
from sightword_api.service import collection, service

routes = Blueprint("archive", __name__, url_prefix=COLLECTION)

LEFT_OUT = "NOT INCLUDED.txt"


class Selection(Request):
    ids: list[Id] = Field(min_length=1, max_length=limits.BATCH_IDS)


@routes.post("/archive")
@operation("Pictures", None, Access.READ)
def read_archive(name: str, json: Selection) -> Response:
    """Download originals as a ZIP file, laid out as an export is, with their metadata.

    Any that cannot be read are named, with the cause, in its file `NOT INCLUDED.txt`.
    """
    files = _files(collection(name), dict.fromkeys(json.ids), privacy.is_owner())
    held = ExitStack()
    held.enter_context(service().slow_thread())
    response = Response(_zipped(files), mimetype="application/zip")
    response.headers["Content-Disposition"] = "attachment; filename=pictures.zip"
    response.call_on_close(held.close)
    return response


def _files(pictures: Primitives, ids: Iterable[str], owner: bool) -> Iterator[tuple[str, bytes]]:
    names, entries, left_out = Names(), [], []
    for id in ids:
        try:
            if (record := pictures.get(id)).missing and not owner:
                raise NotFound(id)
            data = pictures.read(id)
        except (NotFound, Damaged, BadImage) as error:
            left_out.append(f"{id}: {error if owner else privacy.WITHHELD}\n")
            continue
        entry = listing.Entry(file=names.choose(record), id=id, metadata=record.metadata)
        entries.append(entry.model_dump_json() + "\n")
        yield entry.file, data
    yield listing.NAME, "".join(entries).encode()
    if left_out:
        yield LEFT_OUT, "".join(left_out).encode()


class _Pipe(io.RawIOBase):
    """Holds what is written until it is taken."""

    def __init__(self) -> None:
        self._chunks: list[bytes] = []

    def write(self, data: Any) -> int:
        self._chunks.append(data)
        return len(data)

    def take(self) -> list[bytes]:
        taken, self._chunks = self._chunks, []
        return taken


def _zipped(files: Iterable[tuple[str, bytes]]) -> Iterator[bytes]:
    """A file at a time, and uncompressed, since pictures hardly shrink."""
    with ZipFile(pipe := _Pipe(), "w") as archive:
        for name, data in files:
            archive.writestr(name, data)
            yield from pipe.take()
    yield from pipe.take()
