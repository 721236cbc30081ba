"""Adding, listing, reading, editing and removing pictures."""

import io
import time
from functools import partial

from flask import Blueprint, Response, send_file

from sightword.errors import NotFound
from sightword.interface.primitives import Rendition
from sightword.schema import Job, Keys, Record
from sightword_api import downloads, forms, links, privacy, waiting
from sightword_api.access import demand
from sightword_api.admission import adds_backlog, in_turn, slow
from sightword_api.callers import Right
from sightword_api.messages import (
    Edits,
    FileRequest,
    Findings,
    Linking,
    Listed,
    Lookups,
    Moves,
    Naming,
    Paging,
    Removals,
    UploadForm,
    Waiting,
)
from sightword_api.openapi import operation
from sightword_api.routes import COLLECTION
from sightword_api.service import collection, service, share

routes = Blueprint("images", __name__, url_prefix=COLLECTION)


@routes.post("/images")
@slow
@adds_backlog
@operation("Pictures", Job, later=True)
def add_images(name: str, query: Waiting, form: UploadForm) -> Response:
    """Add pictures. The answer means that they are stored; each succeeds or fails alone."""
    pictures = collection(name)
    stored = service().writers.submit(lambda: pictures.submit_images(forms.to_uploads(form)))
    return waiting.accepted(name, stored.result(), query)


@routes.get("/images")
@in_turn
@operation("Pictures", Listed, Right.LIST)
def list_images(name: str, query: Paging) -> Listed:
    """List the pictures, oldest first."""
    privacy.only_for_owner(missing=query.missing, under=query.under)
    pictures = collection(name)
    before, page, after = pictures.version(), pictures.listed(query), pictures.version()
    images = links.attached(name, page.images) if query.links else page.images
    version = before if before == after else None
    return Listed(images=images, total=page.total, next=page.next, version=version)


@routes.get("/images/<path:id>")
@operation("Pictures", Record, Right.LIST)
def get_image(name: str, id: str) -> Record:
    """Get one picture's record, with links to its files."""
    return _linked_record(name, id)


@routes.get("/image")
@operation("Pictures", Record, Right.LIST)
def get_image_by_query(name: str, query: Naming) -> Record:
    """Get one picture's record, for any id: clients and proxies rewrite `..` in a path."""
    return _linked_record(name, query.id)


def _linked_record(name: str, id: str) -> Record:
    (record,) = links.attached(name, [privacy.visible(collection(name).get(id))])
    return record


@routes.delete("/images/<path:id>")
@slow
@operation("Pictures", Job, later=True)
def remove_image(name: str, id: str, query: Waiting) -> Response:
    """Remove one picture, and wait until searches no longer show it unless `wait=false`."""
    if "wait" not in query.model_fields_set:
        query.wait = True
    return waiting.accepted(name, collection(name).submit_removals([id]), query, alone=True)


@routes.post("/removals")
@slow
@operation("Pictures", Job, later=True)
def remove_images(name: str, query: Waiting, json: Removals) -> Response:
    """Remove several pictures. Those in `missing` go only if they still are, and are the same."""
    job = collection(name).submit_removals(json.ids, missing=json.missing, dismiss=json.dismiss)
    return waiting.accepted(name, job, query)


@routes.post("/edits")
@slow
@operation("Pictures", Job, later=True)
def edit_metadata(name: str, query: Waiting, json: Edits) -> Response:
    """Replace or merge the metadata of several pictures."""
    return waiting.accepted(name, collection(name).submit_edits(json.edits), query)


@routes.post("/moves")
@slow
@operation("Pictures", Job, later=True)
def move_images(name: str, query: Waiting, json: Moves) -> Response:
    """Say what has become of pictures' files, or restore missing pictures."""
    return waiting.accepted(name, collection(name).submit_moves(json.moves), query)


@routes.get("/keys")
@in_turn
@operation("Pictures", Keys, Right.LIST)
def list_keys(name: str) -> Keys:
    """List the keys that filters can test, each with its commonest values."""
    return collection(name).keys()


@routes.post("/lookups")
@in_turn
@operation("Pictures", Findings, Right.LIST)
def look_up(name: str, query: Linking, json: Lookups) -> Findings:
    """Get many records, by id or source file. Those that a pending write may change are null."""
    for file in json.files:
        privacy.only_for_owner(source=file.source, sha256=file.sha256)
    findings = Findings(files=collection(name).lookup(json.files))
    if query.links:
        findings = findings.model_copy(deep=True)
        for known in findings.files:
            for record in filter(None, (known.by_id, known.by_source, *known.by_content)):
                record.links = links.to(name, record)
    return findings


@routes.get("/files/<any(preview, view, original):rendition>")
@operation("Pictures", None, Right.PREVIEWS)
def read_file(name: str, rendition: Rendition, query: FileRequest) -> Response:
    """Download the original, or an upright JPEG with no EXIF: a small preview or a large view.

    Needs a key, or the fields of a link. The read key gets no original.
    """
    demand(links.right_to(rendition))
    record = privacy.visible(collection(name).get(query.id))
    if not record.sha256.startswith(query.version):
        raise NotFound(f"{query.id!r} has been replaced since this link was made")
    read = partial(collection(name).read, query.id, rendition, query.page)
    if rendition == "original":
        with share().turns:
            content = read()
        # An original is a stranger's bytes, and may be a valid page as well as a valid picture.
        response = send_file(
            io.BytesIO(content),
            mimetype=downloads.media_type(record),
            as_attachment=True,
            download_name=downloads.file_name(record),
        )
    else:
        # Any other is decoded on demand, which costs as much memory as a search.
        is_stored = (rendition, query.page) == ("preview", 1)
        content = read() if is_stored else share().searchers.run(read)
        response = Response(content, mimetype="image/jpeg")
    if query.signature:
        lifetime = max(0, query.expires - int(time.time()))
        response.headers["Cache-Control"] = f"private, max-age={lifetime}, immutable"
    return response
