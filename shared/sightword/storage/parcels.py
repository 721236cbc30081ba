"""Parcels: a passing copy of a batch's small originals, which ingestion fetches in one request.

Each original is a file of its own as well, and that is the one that lasts. So a parcel may be
missing or damaged, and clean-up deletes it with its batch.
"""

from collections.abc import Mapping

import numpy as np

from sightword.storage import files
from sightword.storage.repository import Repository
from sightword.storage.store import Chunks, Missing


def wrap(repo: Repository, batch: str, originals: Mapping[int, bytes]) -> dict[str, Chunks]:
    """The file to store, if one is worth it."""
    small = {
        str(slot): np.frombuffer(data, np.uint8)
        for slot, data in originals.items()
        if len(data) < repo.store.request_bytes
    }
    return {_key(repo, batch): files.encode(None, small)} if len(small) > 1 else {}


def read(repo: Repository, batch: str) -> dict[int, bytes]:
    """Some of the batch's originals, by slot."""
    try:
        arrays = files.read(repo.store, _key(repo, batch)).arrays
    except (Missing, files.DamagedFile):
        return {}
    return {int(slot): array.tobytes() for slot, array in arrays.items()}


def _key(repo: Repository, batch: str) -> str:
    return repo.key("batches", f"{batch}.parcel")
