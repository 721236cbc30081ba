"""A batch's own segment, encoded by the worker that ingests it.

Any number of workers ingest for a collection, but one indexer serves it, and these leave that one
little to do. It encodes for itself any batch that has none under the present vocabulary.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from sightword.errors import Damaged
from sightword.index import part_index
from sightword.index.part_index import PartIndex
from sightword.runtime.threads import ParallelMap
from sightword.state.features import Described
from sightword.state.snapshot import Snapshot
from sightword.storage import files
from sightword.storage.manifest import Gaps
from sightword.storage.repository import Repository
from sightword.storage.store import Missing

FEWEST = 3  # views; fewer are quicker to encode than to store and fetch


def write(
    snapshot: Snapshot, batch: str, pictures: Mapping[int, Described], parallel: ParallelMap
) -> None:
    """`pictures` are keyed by slot, in order, and described as the serving generation needs."""
    if not snapshot.manifest.generation or sum(len(p.views) for p in pictures.values()) < FEWEST:
        return
    try:
        words = snapshot.vocabulary
    except (Missing, Damaged):  # for the indexer to report
        return
    entries = list(parallel(words.entries, (picture.views for picture in pictures.values())))
    about = {"slots": list(pictures), "made for": [snapshot.generation.name, words.digest]}
    about["awaiting"] = [slot for slot, picture in pictures.items() if picture.awaiting]
    content = files.encode(about, part_index.pieces(entries, words.size))
    snapshot.repo.store.create(_key(snapshot.repo, batch), content)


def take(snapshot: Snapshot, batch: str, slots: Sequence[int]) -> tuple[PartIndex, Gaps] | None:
    """Its index, with just those slots' rows alive, if there is one that can be used."""
    store, key = snapshot.repo.store, _key(snapshot.repo, batch)
    try:
        about, arrays = files.read(store, key)
    except (Missing, files.DamagedFile):
        return None
    store.delete([key])  # now, as a laptop may not clean up until its next write
    usable = about.get("made for") == [snapshot.generation.name, snapshot.vocabulary.digest]
    if not usable or set(slots) - set(about["slots"]):
        return None
    gaps = Gaps(awaiting=len(set(slots) & set(about["awaiting"])))
    return PartIndex.from_arrays(arrays, np.isin(about["slots"], slots)), gaps


def _key(repo: Repository, batch: str) -> str:
    return repo.key("batch-segments", batch)
