"""Searches by embedding: by words, for lookalikes, and the model's part in a hard match."""

import logging
from collections.abc import Iterable, Sequence

import numpy as np

from sightword.errors import InvalidRequest, SightwordError
from sightword.features import global_descriptor, meaning
from sightword.features.extraction import Features
from sightword.index.filters import Filter
from sightword.pictures.isolation import decode_apart
from sightword.runtime.extras import how_to_install
from sightword.runtime.timing import stage
from sightword.search.fusion import Opinion
from sightword.search.meanings import SCANNED, Masks
from sightword.search.ranking import Found
from sightword.search.similar import rank
from sightword.serving.reader import Served
from sightword.state import models
from sightword.state.meanings import meanings_of
from sightword.state.originals import best_copy
from sightword.state.snapshot import Snapshot

Seen = int | np.ndarray  # an example: a stored picture's position, or RGB pixels

logger = logging.getLogger(__name__)


def described(served: Served | None, text: str, wanted: Filter | None, limit: int) -> list[Found]:
    """The pictures that words describe best, each at its best page. A score is a cosine."""
    if served is None or not served.snapshot.manifest.settings.meaning:
        raise InvalidRequest(
            "a search by words needs the model, which this collection does not use; "
            f"{how_to_install('meaning')}, and turn it on with `sightword train --meaning`"
        )
    snapshot = served.snapshot
    if (meanings := meanings_of(snapshot)) is None:
        return []
    with stage("embed"):
        direction = meaning.direction(models.use(snapshot.repo.store), text)
    with stage("scan"):
        positions, cosines = meanings.nearest(
            direction, snapshot.catalogue.permitted(wanted), limit
        )
    return _found(positions, cosines.clip(0, 1))


def similar(
    snapshot: Snapshot, examples: Sequence[Seen], wanted: Filter | None, limit: int
) -> list[Found]:
    """Lookalikes. Pictures that the model has not reached are ranked as they are without it."""
    catalogue, meanings = snapshot.catalogue, meanings_of(snapshot)
    plain = np.concatenate([_plain_embedding(snapshot, example) for example in examples])
    permitted = catalogue.register.permitted(wanted)
    matrices = catalogue.matrices("embedding")[: len(permitted)]
    if meanings is None or not len(meanings.sample):
        with stage("similar"):
            return _found(*rank(matrices, permitted, plain, limit))

    learned = [_embeddings(snapshot, example, [SCANNED])[SCANNED] for example in examples]
    features = {SCANNED: np.concatenate(learned), "embedding": plain}
    with stage("similar"):
        found = _found(*meanings.similar(features, catalogue.permitted(wanted), limit))
        waiting = [mask & ~done for mask, done in zip(permitted, meanings.embedded, strict=False)]
        found += _found(*rank(matrices, waiting, plain, limit))
    return sorted(found, key=lambda one: -one.score)[:limit]


def opinion(snapshot: Snapshot, example: Seen, permitted: Masks) -> Opinion | None:
    """None without the model. Geometry can do without it, so its faults fail no search."""
    meanings = meanings_of(snapshot)
    if meanings is None or not len(meanings.sample):
        return None
    try:
        query = _embeddings(snapshot, example, meaning.COLUMNS)
    except SightwordError as error:
        logger.warning("searching without the model: %s", error)
        return None
    with stage("fuse"):
        return Opinion(meanings, query, permitted)


def _found(positions: np.ndarray, scores: np.ndarray) -> list[Found]:
    return [Found(*pair) for pair in zip(positions.tolist(), scores.tolist(), strict=True)]


def _plain_embedding(snapshot: Snapshot, example: Seen) -> np.ndarray:
    if not isinstance(example, np.ndarray):
        return snapshot.catalogue.cell("embedding", example)
    return snapshot.vocabulary.embedding({"global_descriptor": global_descriptor.describe(example)})


def _embeddings(snapshot: Snapshot, example: Seen, columns: Iterable[str]) -> Features:
    if isinstance(example, np.ndarray):
        pixels = example
    else:
        stored = {name: snapshot.catalogue.cell(name, example) for name in columns}
        if stored[SCANNED].any():
            return stored
        record = snapshot.catalogue.record(example)
        pixels = decode_apart(best_copy(snapshot.repo, record), meaning.SIDE, record.id).pixels
    with stage("embed"):
        towers = models.use(snapshot.repo.store)
        return {name: meaning.row(towers, pixels, name) for name in columns}
