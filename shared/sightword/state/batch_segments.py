"""A batch's own segment, encoded by the worker that ingests it.

Any number of workers ingest for a collection, but one indexer serves it, and these leave that one
little to do. It encodes for itself any batch that has none under the present vocabulary.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from sightword.errors import Damaged
from sightword.features.extraction import Features
from sightword.index.segment import Segment
from sightword.runtime.threads import ParallelMap
from sightword.state.snapshot import Snapshot
from sightword.storage import files
from sightword.storage.repository import Repository
from sightword.storage.store import Missing

FEWEST = 3  # pictures; fewer are quicker to encode than to store and fetch


def write(
    snapshot: Snapshot, batch: str, features: Mapping[int, Features], parallel: ParallelMap
) -> None:
    """`features` are keyed by slot, in order."""
    if not snapshot.manifest.generation or len(features) < FEWEST:
        return
    try:
        words = snapshot.vocabulary
    except (Missing, Damaged):  # for the indexer to report
        return
    arrays = Segment.pieces(list(parallel(words.entry, features.values())), words.size)
    about = {"slots": list(features), "vocabulary": words.digest}
    snapshot.repo.store.create(_key(snapshot.repo, batch), files.encode(about, arrays))


def take(snapshot: Snapshot, batch: str, slots: Sequence[int]) -> Segment | None:
    """Its segment, with just those slots' rows alive, if there is one that can be used."""
    store, key = snapshot.repo.store, _key(snapshot.repo, batch)
    try:
        about, arrays = files.read(store, key)
    except (Missing, files.DamagedFile):
        return None
    store.delete([key])  # now, as a laptop may not clean up until its next write
    if about["vocabulary"] != snapshot.vocabulary.digest or set(slots) - set(about["slots"]):
        return None
    return Segment.from_arrays(arrays, np.isin(about["slots"], slots))


def _key(repo: Repository, batch: str) -> str:
    return repo.key("batch-segments", batch)
