"""Applying the next log entries to the manifest."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence

from sightword.index.part_index import PartIndex
from sightword.index.records import StoredRecord
from sightword.runtime.threads import ParallelMap
from sightword.state import batch_segments, features, packs, parts, results, vocabulary
from sightword.state.extraction import Effort
from sightword.state.features import Described
from sightword.state.snapshot import Snapshot
from sightword.state.vocabulary import Vocabulary, recipe_of
from sightword.steps import backfill, train
from sightword.steps.operations import Changes
from sightword.storage import log
from sightword.storage.files import DamagedFile
from sightword.storage.log import Logged
from sightword.storage.manifest import Gaps, Manifest, Part, Queued
from sightword.storage.repository import with_spare

MOST_ENTRIES = 64  # in one commit
MOST_PICTURES = 1024  # in one commit, whose features are all in memory
LOST = "the write was lost before it could be applied; send it again"

logger = logging.getLogger(__name__)


def ready_entries(snapshot: Snapshot, most: int = MOST_ENTRIES) -> list[Logged]:
    """The log entries that can be applied now: the next ones, as far as they are ingested."""
    repo, ready = snapshot.repo, list[Logged]()
    for logged in log.entries_after(repo, snapshot.manifest.applied, most):
        if packs.is_awaited(repo, logged):
            break
        ready.append(logged)
        # A task may change the settings under which the pictures after it are first trained.
        if logged.task or sum(entry.pictures for entry in ready) >= MOST_PICTURES:
            break
    return ready


def apply_log(snapshot: Snapshot, parallel: ParallelMap) -> Manifest | None:
    if not (entries := ready_entries(snapshot)):
        return None
    try:
        return _applied(snapshot, entries, parallel)
    except DamagedFile as error:
        if any(error.key == packs.key(snapshot.repo, logged.batch) for logged in entries):
            snapshot.repo.store.delete([error.key])  # so that it is ingested again
        raise


def _applied(snapshot: Snapshot, entries: Sequence[Logged], parallel: ParallelMap) -> Manifest:
    repo, state = snapshot.repo, snapshot.manifest
    changes, tasks = Changes(snapshot), list(state.tasks)
    abouts = {e.batch: packs.read_abouts(repo, e.batch) if e.pictures else {} for e in entries}
    lost, outcomes = list(state.lost), {}
    for logged in entries:
        batch = log.read_batch(repo, logged)
        if batch is None:
            lost.append(logged.number)
            results.record(repo, logged, error=LOST)
        elif results.has_failed(repo, logged):  # it was cancelled
            continue
        elif batch.task:
            tasks.append(Queued(number=logged.number, task=batch.task))
        else:
            outcomes[logged] = changes.apply(logged, batch, abouts[logged.batch])
        logger.info("indexing", extra={"job": repo.job_id(logged.number)})

    if compacting := any(queued.task.kind == "compact" for queued in tasks[len(state.tasks) :]):
        changes.erase_missing()
    draft = changed(snapshot, changes)
    kept = draft.parts
    if compacting:  # make erasure overdue
        kept = [p.model_copy(update={"removed_since": 0}) if p.live < p.rows else p for p in kept]
    update = {"applied": entries[-1].number, "tasks": tasks, "parts": kept, "lost": lost}
    draft = draft.model_copy(update=update)
    if changes.added:
        draft = _with_added(snapshot, draft, list(changes.added.values()), abouts, parallel)
    for logged, outcome in outcomes.items():  # last, as until then a write can be cancelled
        results.settle(repo, logged, outcome)
    return draft


def changed(snapshot: Snapshot, changes: Changes) -> Manifest:
    """The next manifest, with all but the added pictures."""
    repo, state = snapshot.repo, snapshot.manifest
    update: dict[str, object] = {"parts": _changed_parts(snapshot, changes)}
    if exclusions := changes.exclusions():
        update["exclusions"] = name = state.new_name()
        repo.store.put(with_spare(repo.key("ledgers", name), exclusions.encoded()))
    if not update["parts"]:  # the vocabulary goes with the last picture that it describes
        update |= {"generation": None, "training": None}
    return state.model_copy(update=update)


def _changed_parts(snapshot: Snapshot, changes: Changes) -> list[Part]:
    removed: dict[int, list[int]] = defaultdict(list)
    edited: dict[int, dict[int, StoredRecord]] = defaultdict(dict)
    for position in changes.removed:
        number, row = snapshot.register.locate(position)
        removed[number].append(row)
    for position, record in changes.edited.items():
        number, row = snapshot.register.locate(position)
        edited[number][row] = record
    return [
        parts.write_changed(snapshot, part, removed[n], edited[n])
        if removed[n] or edited[n]
        else part
        for n, part in enumerate(snapshot.manifest.parts)
        if len(removed[n]) < part.live
    ]


def _with_added(
    snapshot: Snapshot,
    draft: Manifest,
    added: Sequence[StoredRecord],
    abouts: Mapping[str, Mapping[int, dict]],
    parallel: ParallelMap,
) -> Manifest:
    repo, groups = snapshot.repo, features.by_pack(added)
    generation = draft.generation or train.new_generation(draft, draft.settings)

    def load(records: Sequence[StoredRecord]) -> list[Described]:
        return features.load(repo, records, recipe_of(generation), Effort.FIRST_VIEW, parallel)

    def encoded(
        words: Vocabulary, records: Sequence[StoredRecord], loaded: list[Described]
    ) -> tuple[PartIndex, Gaps]:
        entries = list(parallel(words.entries, (picture.views for picture in loaded)))
        return backfill.index_of(entries, words), backfill.gaps_of(records, loaded)

    if draft.generation:
        pieces = [
            batch_segments.take(snapshot, group[0].pack, [record.slot for record in group])
            or encoded(snapshot.vocabulary, group, load(group))
            for group in groups
        ]
    else:  # the first pictures are searchable at once, on a vocabulary of their own
        views = train.by_content(added, loaded := load(added))
        words = train.fit(generation, views, len(views))
        generation = generation.model_copy(update={"info": words.info})
        repo.store.put({vocabulary.key(repo, generation): words.encoded()})
        pieces = [encoded(words, added, loaded)]
    records: list[StoredRecord] = []
    for group in groups:
        # A pack keeps nothing of a picture that was not taken in, as no removal would erase it.
        unused = sum("error" not in about for about in abouts[group[0].pack].values()) > len(group)
        records += parts.without_other_slots(snapshot, group) if unused else group
    part = parts.write_new(snapshot, generation, records, pieces)
    update: dict[str, object] = {"arrivals": draft.arrivals + part.rows + part.further}
    if not draft.generation:
        update = {"generation": generation, "trained_on": part.rows + part.further, "arrivals": 0}
    return draft.model_copy(update=update | {"parts": [*draft.parts, part]})
