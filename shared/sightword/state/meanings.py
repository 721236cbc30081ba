"""A snapshot's embeddings by the model, ready for searching."""

from weakref import WeakKeyDictionary

import numpy as np

from sightword.search.meanings import SCANNED, Meanings
from sightword.state.snapshot import Snapshot

_held: WeakKeyDictionary[Snapshot, Meanings] = WeakKeyDictionary()


def meanings_of(snapshot: Snapshot) -> Meanings | None:
    """None unless the generation that serves keeps them."""
    if not snapshot.manifest.parts or SCANNED not in snapshot.catalogue.segments[0].columns:
        return None
    if snapshot not in _held:
        _held[snapshot] = Meanings(snapshot.catalogue, snapshot.repo.memo.setdefault("spaces", {}))
    return _held[snapshot]


def for_clusters(snapshot: Snapshot, positions: np.ndarray) -> np.ndarray:
    """A short embedding of each picture: by the model, once it has reached most of them."""
    meanings = meanings_of(snapshot)
    if meanings and np.concatenate(meanings.embedded)[positions].mean() > 0.5:
        return meanings.compact(positions)
    return snapshot.catalogue.gather("embedding", positions)
