"""Step three: the indexer, which alone changes the manifest.

Each move looks at a snapshot and, if it is due, returns the function that drafts the next
manifest. An indexer that loses the race to commit starts again from the winner's.
"""

import time
from collections.abc import Callable
from functools import partial

from sightword.errors import InvalidRequest
from sightword.index.segment import MOST_ROWS
from sightword.index.tiers import next_merge
from sightword.runtime.threads import ParallelMap
from sightword.schema import Settings, VocabularyInfo
from sightword.state import parts, results, vocabulary
from sightword.state.snapshot import Snapshot, latest, segment_key
from sightword.steps import check, train
from sightword.steps.apply import apply_log, ready_entries
from sightword.storage import files, log, manifest
from sightword.storage.manifest import Generation, Manifest, Training
from sightword.storage.repository import Repository, grace

Move = Callable[[ParallelMap], Manifest | None]


def index(repo: Repository, parallel: ParallelMap = map) -> None:
    """Make each move that is due once, so that a stream of writes cannot starve the others."""
    for due in MOVES:
        snapshot = latest(repo)
        if not snapshot.manifest.dropped and (move := due(snapshot)) and (draft := move(parallel)):
            manifest.commit(repo, draft)


def is_due(snapshot: Snapshot) -> bool:
    return any(due(snapshot) for due in MOVES)


def is_settled(snapshot: Snapshot) -> bool:
    """Whether nothing is left of the retraining and merging that writes set off."""
    return not (
        snapshot.manifest.training or _grow(snapshot) or _merge(snapshot) or _erase(snapshot)
    )


def awaited_segments(snapshot: Snapshot, training: Training) -> list[str]:
    """The parts that workers have yet to re-index."""
    repo, present = snapshot.repo, {part.name for part in snapshot.manifest.parts}
    done = {entry.key for entry in repo.store.list(segment_key(repo, training.generation, ""))}
    awaited = (name for name in training.parts if name in present)
    return [name for name in awaited if segment_key(repo, training.generation, name) not in done]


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
        results.record(repo, logged)
        return state.model_copy(update=finished | {"settings": settings})

    def finish(parallel: ParallelMap) -> Manifest:
        report = results.read(repo, logged).report if queued.task.kind == "check" else None
        repaired = report.repaired if report and report.repaired else []
        check.catch_up(snapshot, repaired, parallel)
        return state.model_copy(update=finished | {"repairs": state.repairs + bool(repaired)})

    if queued.task.kind == "train":
        return begin_training
    return finish if repo.store.exists(results.key(repo, logged)) else None


def _grow(snapshot: Snapshot) -> Move | None:
    state = snapshot.manifest
    if state.training or state.tasks or not train.outgrown(state, busy=False):
        return None
    if snapshot.repo.log.head() > state.applied and not train.outgrown(state, busy=True):
        return None
    return lambda parallel: _in_training(state, state.settings, None)


def _in_training(state: Manifest, settings: Settings, job: int | None) -> Manifest:
    generation = Generation(name=state.new_name(), settings=settings)
    training = Training(generation=generation, job=job, parts=[part.name for part in state.parts])
    return state.model_copy(
        update={"training": training, "trained_on": state.images, "arrivals": 0}
    )


def _switch(snapshot: Snapshot) -> Move | None:
    """The old generation serves until the new one has every part."""
    repo, state, training = snapshot.repo, snapshot.manifest, snapshot.manifest.training
    if not training or not repo.store.exists(vocabulary.key(repo, training.generation)):
        return None
    if not (error := training_error(repo, training)) and awaited_segments(snapshot, training):
        return None

    def switch(parallel: ParallelMap) -> Manifest:
        update: dict[str, object] = {"training": None}
        if not error:
            for part in state.parts:
                train.ensure_segment(snapshot, training.generation, part.name, parallel)
            info: VocabularyInfo = snapshot.vocabulary_of(training.generation).info
            update["generation"] = training.generation.model_copy(update={"info": info})
            update["settings"] = training.generation.settings
        if training.job:
            results.record(repo, log.entry(repo, training.job), error=error)
            update["tasks"] = state.tasks[1:]
        return state.model_copy(update=update)

    return switch


def _merge(snapshot: Snapshot) -> Move | None:
    first = _first_free(snapshot.manifest)
    run = next_merge([part.live for part in snapshot.manifest.parts[first:]])
    if run is None:
        return None
    return partial(_rewrite, snapshot, [slice(first + run.start, first + run.stop)])


def _erase(snapshot: Snapshot) -> Move | None:
    """Drop removed rows, so that clean-up can erase their files.

    Removals wait a while for company, as each rewrite is of a whole part.
    """
    state, overdue = snapshot.manifest, time.time() - grace() / 2
    runs, rows = [], 0
    for n, part in list(enumerate(state.parts))[_first_free(state) :]:
        if part.removed_since is not None and part.removed_since < overdue and rows < MOST_ROWS:
            runs.append(slice(n, n + 1))
            rows += part.rows  # bounded, so that waiting writes get their turn
    return partial(_rewrite, snapshot, runs) if runs else None


def _first_free(state: Manifest) -> int:
    """Rewriting the parts before this one would waste the work of those who re-index them."""
    return sum(part.name in state.training.parts for part in state.parts) if state.training else 0


def _rewrite(snapshot: Snapshot, runs: list[slice], parallel: ParallelMap) -> Manifest:
    rewritten = list(snapshot.manifest.parts)
    for run in runs:
        rewritten[run] = [parts.write_merged(snapshot, rewritten[run])]
    return snapshot.manifest.model_copy(update={"parts": rewritten})


MOVES = (_apply, _switch, _advance_task, _grow, _merge, _erase)
