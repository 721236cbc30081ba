"""Packs: the features and previews of one batch in one file, since small objects are slow."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from sightword.features.extraction import Features
from sightword.storage import files
from sightword.storage.log import Logged
from sightword.storage.repository import Repository
from sightword.storage.store import Chunks

MOST_RANGED_READS = 8  # for more slots than this, reading the whole pack is quicker


class Slot(NamedTuple):
    """One picture. `about` has its width, height and format, or an error and its code."""

    about: dict[str, Any]
    features: Features | None = None
    preview: bytes | None = None


def key(repo: Repository, pack: str, extractor: str | None = None) -> str:
    """A method's own features lie beside the pack, under the name of their extractor."""
    return repo.key("packs", f"{pack}.{extractor}" if extractor else pack)


def is_awaited(repo: Repository, logged: Logged) -> bool:
    """Whether a log entry has pictures that are yet to be ingested."""
    return logged.pictures > 0 and not repo.store.exists(key(repo, logged.batch))


def encode(slots: Mapping[int, Slot]) -> Chunks:
    arrays = {}
    for number, slot in slots.items():
        if slot.features is not None:
            nested = b"".join(files.encode(None, slot.features))
            arrays[f"features {number}"] = np.frombuffer(nested, np.uint8)
        if slot.preview is not None:
            arrays[f"preview {number}"] = np.frombuffer(slot.preview, np.uint8)
    return files.encode({number: slot.about for number, slot in slots.items()}, arrays)


def read(repo: Repository, pack: str, extractor: str | None = None) -> dict[int, Slot]:
    where = key(repo, pack, extractor)
    abouts, arrays = files.read(repo.store, where)
    slots = {}
    for number, about in abouts.items():
        features, preview = arrays.get(f"features {number}"), arrays.get(f"preview {number}")
        slots[int(number)] = Slot(
            about,
            None if features is None else _unpacked(where, features),
            None if preview is None else preview.tobytes(),
        )
    return slots


def read_abouts(repo: Repository, pack: str) -> dict[int, dict[str, Any]]:
    abouts = files.read_value(repo.store, key(repo, pack))
    return {int(number): about for number, about in abouts.items()}


def read_features(repo: Repository, pack: str, slots: Collection[int]) -> dict[int, Features]:
    where, names = key(repo, pack), [f"features {number}" for number in slots]
    if len(slots) > MOST_RANGED_READS:
        arrays = files.read(repo.store, where).arrays
        blobs = [arrays[name] for name in names]
    else:
        blobs = files.read_arrays(repo.store, where, names)
    return {number: _unpacked(where, blob) for number, blob in zip(slots, blobs, strict=True)}


def read_preview(repo: Repository, pack: str, slot: int) -> bytes:
    return files.read_arrays(repo.store, key(repo, pack), [f"preview {slot}"])[0].tobytes()


def copy_only(repo: Repository, pack: str, slots: Collection[int], name: str) -> None:
    """Write a pack without the other slots, so that clean-up can erase those."""
    kept = {number: slot for number, slot in read(repo, pack).items() if number in slots}
    repo.store.put({key(repo, name): encode(kept)})


def _unpacked(where: str, blob: np.ndarray) -> Features:
    return files.decode(where, blob.data, verified_bytes=0).arrays  # the pack's checksum covers it
