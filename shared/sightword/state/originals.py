"""A stored picture's original: in the store, or in place."""

import hashlib

from sightword.errors import InvalidRequest, NotFound
from sightword.index.records import StoredRecord
from sightword.interface.inputs import read_file, text_path
from sightword.state import packs
from sightword.storage import log
from sightword.storage.operations import Add
from sightword.storage.repository import Repository


def read_original(repo: Repository, picture: Add | StoredRecord, batch: str, slot: int) -> bytes:
    """Raises `NotFound` if it is gone, or is no longer what was added."""
    problem = "is damaged in the store"
    if picture.in_place and picture.source:
        problem = f"was indexed in place, and {picture.source.path} has changed since"
        try:
            data = read_file(text_path(picture.source.path))
        except InvalidRequest as error:
            raise NotFound(f"{picture.id} was indexed in place, and {error}") from None
    else:
        data = repo.store.get(log.original_key(repo, batch, slot))
    if hashlib.sha256(data).hexdigest() != picture.sha256:
        raise NotFound(f"{picture.id} {problem}")
    return data


def best_copy(repo: Repository, record: StoredRecord) -> bytes:
    """The original or, where that is lost, the preview."""
    try:
        return read_original(repo, record, record.batch, record.slot)
    except NotFound:
        return packs.read_preview(repo, record.pack, record.slot)
