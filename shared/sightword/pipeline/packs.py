"""Packs: the features and previews of one batch in one file, since small objects are slow."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

import numpy as np

from sightword.features.extraction import Features
from sightword.storage import files
from sightword.storage.home import Home
from sightword.storage.log import Logged
from sightword.storage.store import Chunks

MOST_RANGED_READS = 8  # for more slots than this, reading the whole pack is quicker


class Slot(NamedTuple):
    """One picture. `about` has its width, height and format, or an error and its code."""

    about: dict[str, Any]
    features: Features | None = None
    preview: bytes | None = None


def key(home: Home, pack: str, extractor: str | None = None) -> str:
    """A method's own features lie beside the pack, under the name of their extractor."""
    return home.key("packs", f"{pack}.{extractor}" if extractor else pack)


def is_awaited(home: Home, logged: Logged) -> bool:
    """Whether a log entry has pictures that are yet to be ingested."""
    return logged.pictures > 0 and not home.store.exists(key(home, logged.batch))


def encode(slots: Mapping[int, Slot]) -> Chunks:
    arrays = {}
    for number, slot in slots.items():
        if slot.features is not None:
            nested = b"".join(files.encode(None, slot.features))
            arrays[f"features {number}"] = np.frombuffer(nested, np.uint8)
        if slot.preview is not None:
            arrays[f"preview {number}"] = np.frombuffer(slot.preview, np.uint8)
    return files.encode({number: slot.about for number, slot in slots.items()}, arrays)


def read(home: Home, pack: str, extractor: str | None = None) -> dict[int, Slot]:
    where = key(home, pack, extractor)
    abouts, arrays = files.read(home.store, where)
    slots = {}
    for number, about in abouts.items():
        features, preview = arrays.get(f"features {number}"), arrays.get(f"preview {number}")
        slots[int(number)] = Slot(
            about,
            None if features is None else _unpacked(where, features),
            None if preview is None else preview.tobytes(),
        )
    return slots


def read_abouts(home: Home, pack: str) -> dict[int, dict[str, Any]]:
    abouts = files.read_value(home.store, key(home, pack))
    return {int(number): about for number, about in abouts.items()}


def read_features(home: Home, pack: str, slots: Collection[int]) -> dict[int, Features]:
    where, names = key(home, pack), [f"features {number}" for number in slots]
    if len(slots) > MOST_RANGED_READS:
        arrays = files.read(home.store, where).arrays
        blobs = [arrays[name] for name in names]
    else:
        blobs = files.read_arrays(home.store, where, names)
    return {number: _unpacked(where, blob) for number, blob in zip(slots, blobs, strict=True)}


def read_preview(home: Home, pack: str, slot: int) -> bytes:
    return files.read_arrays(home.store, key(home, pack), [f"preview {slot}"])[0].tobytes()


def copy_only(home: Home, pack: str, slots: Collection[int], name: str) -> None:
    """Write a pack without the other slots, so that clean-up can erase those."""
    kept = {number: slot for number, slot in read(home, pack).items() if number in slots}
    home.store.put({key(home, name): encode(kept)})


def _unpacked(where: str, blob: np.ndarray) -> Features:
    return files.decode(where, blob.data, verified_bytes=0).arrays  # the pack's checksum covers it
