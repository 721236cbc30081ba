"""Many originals in one download."""

import io
from collections.abc import Iterable, Iterator
from typing import Any
from zipfile import ZipFile

from flask import Blueprint, Response

from sightword.errors import BadImage, Damaged, NotFound
from sightword.interface.primitives import Primitives
from sightword.schema import Id, Request
from sightword.transfer import listing
from sightword.transfer.export import Names
from sightword_api import admission
from sightword_api.callers import Right
from sightword_api.messages import batch
from sightword_api.openapi import operation
from sightword_api.routes import COLLECTION
from sightword_api.service import collection, share

routes = Blueprint("archive", __name__, url_prefix=COLLECTION)

LEFT_OUT = "NOT INCLUDED.txt"


class Selection(Request):
    ids: list[Id] = batch(min_length=1)


@routes.post("/archive")
@operation("Pictures", None, Right.ORIGINALS)
def read_archive(name: str, json: Selection) -> Response:
    """Download originals as a ZIP file, laid out as an export is, with their metadata.

    Any that cannot be read are named, with the cause, in its file `NOT INCLUDED.txt`.
    """
    files = _files(collection(name), dict.fromkeys(json.ids))
    admission.hold(share().slow.taken())
    response = Response(_zipped(files), mimetype="application/zip")
    response.headers["Content-Disposition"] = "attachment; filename=pictures.zip"
    return response


def _files(pictures: Primitives, ids: Iterable[str]) -> Iterator[tuple[str, bytes]]:
    names, entries, left_out = Names(), [], []
    for id in ids:
        try:
            record, data = pictures.get(id), pictures.read(id)
        except (NotFound, Damaged, BadImage) as error:
            left_out.append(f"{id}: {error}\n")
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
