"""A batch's own segment, encoded by the worker that ingests it.

Any number of workers ingest for a collection, but one indexer serves it, and these leave that one
little to do. It encodes for itself any batch that has none under the present vocabulary.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from sightword.errors import Damaged
from sightword.features.extraction import Features
from sightword.index.segment import Segment
from sightword.pipeline.snapshot import Snapshot
from sightword.spread import Spread
from sightword.storage import files
from sightword.storage.home import Home
from sightword.storage.store import Missing


def key(home: Home, batch: str) -> str:
    return home.key("batch-segments", batch)


def write(snapshot: Snapshot, batch: str, features: Mapping[int, Features], spread: Spread) -> None:
    """`features` are keyed by slot, in order."""
    if not (snapshot.manifest.generation and features):
        return
    try:
        words = snapshot.vocabulary
    except (Missing, Damaged):  # for the indexer to report
        return
    about = {"slots": list(features), "vocabulary": words.digest}
    content = files.encode(about, words.rows(list(spread(words.entry, features.values()))))
    snapshot.home.store.create(key(snapshot.home, batch), content)


def read(snapshot: Snapshot, batch: str, slots: Sequence[int]) -> Segment | None:
    """A segment in which just those slots' rows are alive."""
    try:
        about, arrays = files.read(snapshot.home.store, key(snapshot.home, batch))
    except (Missing, files.DamagedFile):
        return None
    if about["vocabulary"] != snapshot.vocabulary.digest or set(slots) - set(about["slots"]):
        return None
    return Segment.from_arrays(arrays, np.isin(about["slots"], slots))
