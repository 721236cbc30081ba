"""Step three: the indexer, which alone changes the manifest.

Each move looks at a snapshot and, if it is due, returns the function that drafts the next
manifest. An indexer that loses the race to commit starts again from the winner's.
"""

import math
import time
from collections.abc import Callable
from functools import partial

from sightword import limits
from sightword.errors import InvalidRequest
from sightword.features import sets
from sightword.index.segment import MOST_ROWS
from sightword.index.tiers import next_merge
from sightword.runtime.threads import ParallelMap
from sightword.schema import Settings
from sightword.state import parts, results, vocabulary
from sightword.state.extraction import Effort
from sightword.state.snapshot import Snapshot, latest, segment_key
from sightword.steps import backfill, check, cleanup, train
from sightword.steps.apply import apply_log, changed, ready_entries
from sightword.steps.operations import Changes
from sightword.storage import files, log, manifest
from sightword.storage.manifest import Gaps, Manifest, Part, Training
from sightword.storage.repository import Repository, grace
from sightword.storage.store import Full

Move = Callable[[ParallelMap], Manifest | None]


def index(repo: Repository, parallel: ParallelMap = map) -> None:
    """Make each move that is due once, so that a stream of writes cannot starve the others."""
    for due in MOVES:
        snapshot = latest(repo)
        if not snapshot.manifest.dropped and (move := due(snapshot)):
            _make(snapshot, move, parallel)


def erase(repo: Repository) -> None:
    """Erase every trace of removed pictures now, as no process may be there to do it later."""
    while move := _erase(snapshot := latest(repo), overdue=math.inf):
        _make(snapshot, move, map)
    cleanup.sweep(repo)


def _make(snapshot: Snapshot, move: Move, parallel: ParallelMap) -> None:
    if (draft := move(parallel)) and manifest.commit(snapshot.repo, draft):
        cleanup.prune(snapshot, draft)


def is_due(snapshot: Snapshot) -> bool:
    return any(due(snapshot) for due in MOVES)


def is_settled(snapshot: Snapshot) -> bool:
    """Whether nothing is left of the retraining, backfill and merging that writes set off."""
    if snapshot.manifest.training or backfill.awaited(snapshot):
        return False
    return not any(due(snapshot) for due in (_upgrade, _grow, _merge, _expire, _erase))


def training_error(repo: Repository, training: Training) -> str | None:
    return files.read_value(repo.store, vocabulary.key(repo, training.generation)).get("error")


def _apply(snapshot: Snapshot) -> Move | None:
    state = snapshot.manifest
    if state.tasks and state.tasks[0].task.kind == "train" and not state.parts:
        return None  # the settings come first, so that the first pictures are trained under them
    return partial(apply_log, snapshot) if ready_entries(snapshot, most=1) else None


def _advance_task(snapshot: Snapshot) -> Move | None:
    repo, state = snapshot.repo, snapshot.manifest
    if not state.tasks or state.training:
        return None
    queued = state.tasks[0]
    logged, finished = log.entry(repo, queued.number), {"tasks": state.tasks[1:]}

    def begin_training(parallel: ParallelMap) -> Manifest:
        try:
            settings = train.changed_settings(state.settings, queued.task.settings)
        except InvalidRequest as error:
            results.record(repo, logged, error=str(error))
            return state.model_copy(update=finished)
        if state.parts:
            return _in_training(state, settings, queued.number)
        results.settle(repo, logged)
        return state.model_copy(update=finished | {"settings": settings})

    def finish(parallel: ParallelMap) -> Manifest:
        report = results.read(repo, logged).report if queued.task.kind == "check" else None
        draft = check.concluded(snapshot, report, parallel) if report else state
        return draft.model_copy(update=finished)

    if results.has_failed(repo, logged) if logged.task == "train" else results.exist(repo, logged):
        return finish
    ready = queued.task.kind == "train" and not train.lacks_model(snapshot, queued.task)
    return begin_training if ready else None


def _grow(snapshot: Snapshot) -> Move | None:
    state = snapshot.manifest
    if state.training or state.tasks or not train.outgrown(state, busy=False):
        return None
    if snapshot.repo.log.head() > state.applied and not train.outgrown(state, busy=True):
        return None
    return lambda parallel: _in_training(state, state.settings, None)


def _in_training(state: Manifest, settings: Settings, job: int | None) -> Manifest:
    generation = train.new_generation(state, settings)
    training = Training(generation=generation, job=job, parts=[part.name for part in state.parts])
    begun = {"trained_for": generation.features, "trained_on": state.views, "arrivals": 0}
    return state.model_copy(update={"training": training} | begun)


def _switch(snapshot: Snapshot) -> Move | None:
    """The old generation serves until the new one has every part."""
    repo, state, training = snapshot.repo, snapshot.manifest, snapshot.manifest.training
    if training and training.job and results.has_failed(repo, log.entry(repo, training.job)):
        return lambda parallel: state.model_copy(
            update={"training": None, "tasks": state.tasks[1:]}
        )
    if not training or not repo.store.exists(vocabulary.key(repo, training.generation)):
        return None
    if not (error := training_error(repo, training)) and backfill.awaited(snapshot):
        return None

    def switch(parallel: ParallelMap) -> Manifest:
        update: dict[str, object] = {"training": None}
        if not error:
            new, words = training.generation, snapshot.vocabulary_of(training.generation)
            for part in state.parts:
                if not repo.store.exists(key := segment_key(repo, new, part.name)):
                    records, effort = snapshot.records(part), Effort.FIRST_VIEW
                    repo.store.create(key, backfill.encode(repo, records, words, effort, parallel))
            update["parts"] = [backfill.adopted(snapshot, p, new, p.name) for p in state.parts]
            update["generation"] = new.model_copy(update={"info": words.info})
            update["settings"] = new.settings
        if training.job:
            results.settle(repo, log.entry(repo, training.job), error=error)
            update["tasks"] = state.tasks[1:]
        return state.model_copy(update=update)

    return switch


def _upgrade(snapshot: Snapshot) -> Move | None:
    """Have backfill complete what an earlier release stored."""
    state = snapshot.manifest

    def mark(parallel: ParallelMap) -> Manifest:
        marked = [p.with_gaps(p.gaps or Gaps(awaiting=p.live), state) for p in state.parts]
        return state.model_copy(update={"parts": marked})

    if not all(part.gaps for part in state.parts):
        return mark
    if not state.generation or state.training or state.tasks:
        return None
    if sets.keys(state.settings) in (state.generation.features, state.trained_for):
        return None
    return lambda parallel: _in_training(state, state.settings, None)


def _adopt(snapshot: Snapshot) -> Move | None:
    """A part takes the segment in which backfill has filled its gaps."""
    state = snapshot.manifest
    if state.training:
        return None
    for key, (generation, part) in backfill.awaited(snapshot).items():
        if part.successor and snapshot.repo.store.exists(key):
            filled = partial(backfill.adopted, snapshot, part, generation, part.successor)
            return partial(_replace, state, part, filled)
    return None


def _replace(
    state: Manifest, old: Part, new: Callable[[], Part], parallel: ParallelMap
) -> Manifest:
    return state.model_copy(update={"parts": [new() if p is old else p for p in state.parts]})


def _merge(snapshot: Snapshot) -> Move | None:
    first = _first_free(snapshot.manifest)
    run = next_merge([min(p.live + p.further, MOST_ROWS) for p in snapshot.manifest.parts[first:]])
    if run is None or cleanup.lacks_room(snapshot.repo):
        return None
    return partial(_rewrite, snapshot, [slice(first + run.start, first + run.stop)])


def _expire(snapshot: Snapshot) -> Move | None:
    """Remove the pictures that have been missing for too long."""
    before = time.time() - limits.MISSING_DAYS * 86_400
    if all((part.missing_since or before) >= before for part in snapshot.manifest.parts):
        return None

    def expire(parallel: ParallelMap) -> Manifest:
        (changes := Changes(snapshot)).erase_missing(before)
        return changed(snapshot, changes)

    return expire


def _erase(snapshot: Snapshot, overdue: float | None = None) -> Move | None:
    """Drop removed rows, so that clean-up can erase their files.

    Removals wait a while for company, as each rewrite is of a whole part.
    """
    state, overdue = snapshot.manifest, overdue or time.time() - grace() / 2
    runs, rows = [], 0
    for n, part in list(enumerate(state.parts))[_first_free(state) :]:
        if part.removed_since is not None and part.removed_since < overdue and rows < MOST_ROWS:
            runs.append(slice(n, n + 1))
            rows += part.rows  # bounded, so that waiting writes get their turn
    return (
        partial(_rewrite, snapshot, runs)
        if runs and not cleanup.lacks_room(snapshot.repo)
        else None
    )


def _first_free(state: Manifest) -> int:
    """Rewriting the parts before this one would waste the work of those who re-index them."""
    return sum(part.name in state.training.parts for part in state.parts) if state.training else 0


def _rewrite(snapshot: Snapshot, runs: list[slice], parallel: ParallelMap) -> Manifest | None:
    rewritten = list(snapshot.manifest.parts)
    try:
        for run in runs:
            rewritten[run] = [parts.write_merged(snapshot, rewritten[run])]
    except Full:  # removals must go on, since they are the way out
        cleanup.make_room(snapshot)
        return snapshot.manifest  # a new version, so that clean-up may take the unfinished files
    return snapshot.manifest.model_copy(update={"parts": rewritten})


MOVES = (_upgrade, _apply, _switch, _adopt, _advance_task, _grow, _merge, _expire, _erase)
