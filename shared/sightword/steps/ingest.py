"""Step one: from originals to features and previews."""

import logging
from functools import partial

from sightword.features import sets
from sightword.runtime.threads import ParallelMap
from sightword.state import batch_segments, packs
from sightword.state.extraction import Effort, Extraction, Recipe, extract
from sightword.state.features import described
from sightword.state.originals import read_original
from sightword.state.snapshot import latest
from sightword.state.vocabulary import recipe_of
from sightword.storage import log
from sightword.storage.operations import Add
from sightword.storage.repository import Repository

logger = logging.getLogger(__name__)


def ingest(repo: Repository, number: int, parallel: ParallelMap = map) -> None:
    """Write the pack of one log entry. A picture that cannot be read gets a slot that says why."""
    logged, snapshot = log.entry(repo, number), latest(repo)
    state = snapshot.manifest
    if number <= state.applied or not packs.is_awaited(repo, logged):
        return
    pictures = [
        Extraction(slot, add.name, partial(read_original, repo, add, logged.batch, slot))
        for slot, add in enumerate((log.read_batch(repo, logged) or log.Batch()).operations)
        if isinstance(add, Add)
    ]
    recipe = Recipe(sets.needed(state.settings), state.settings.detail)
    recipe = recipe_of(state.generation) if state.generation else recipe
    extract(pictures, recipe, Effort.EVERY_VIEW, parallel)

    read = [one for one in pictures if not one.error]
    features = {}
    for one in read:
        chosen = {k: v for k, v in recipe.cells(one.slot, one.about).items() if k in one.cells}
        features[one.slot] = described(one, recipe, Effort.EVERY_VIEW, chosen, one.cells)
    batch_segments.write(snapshot, logged.batch, features, parallel)
    abouts = {
        one.slot: {"error": str(one.error), "code": one.error.code} if one.error else one.about
        for one in pictures
    }
    cells = {name: cell for one in read for name, cell in one.cells.items()}
    # Created, not put: a stalled twin of this task must not replace the pack with failures.
    repo.store.create(packs.key(repo, logged.batch), packs.encode(abouts, cells))
    logger.info("ingested %d pictures", len(pictures), extra={"job": repo.job_id(number)})
