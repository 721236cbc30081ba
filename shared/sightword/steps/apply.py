"""Applying the next log entries to the manifest."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence

from sightword.features.extraction import Features
from sightword.index.records import StoredRecord
from sightword.index.segment import Segment
from sightword.runtime.threads import ParallelMap
from sightword.state import batch_segments, packs, parts, results, vocabulary
from sightword.state.features import by_pack, extractor_of, load_features
from sightword.state.snapshot import Snapshot
from sightword.state.vocabulary import Vocabulary
from sightword.steps import train
from sightword.steps.operations import Changes
from sightword.storage import log
from sightword.storage.files import DamagedFile
from sightword.storage.log import Logged
from sightword.storage.manifest import Generation, Manifest, Part, Queued
from sightword.storage.repository import with_spare

MOST_ENTRIES = 64  # in one commit
MOST_PICTURES = 1024  # in one commit, whose features are all in memory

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
    changes, tasks = Changes(snapshot.register, snapshot.exclusions), list(state.tasks)
    abouts = {e.batch: packs.read_abouts(repo, e.batch) if e.pictures else {} for e in entries}
    for logged in entries:
        if (batch := log.read_batch(repo, logged)) is None:
            results.record(repo, logged, error="the write was lost before it could be applied")
        elif batch.task:
            tasks.append(Queued(number=logged.number, task=batch.task))
        else:
            results.record(repo, logged, changes.apply(logged, batch, abouts[logged.batch]))
        logger.info("indexing", extra={"job": repo.job_id(logged.number)})

    kept = _changed_parts(snapshot, changes)
    if entries[-1].task == "compact":  # make erasure overdue
        kept = [p.model_copy(update={"removed_since": 0}) if p.live < p.rows else p for p in kept]
    draft = state.model_copy(update={"applied": entries[-1].number, "tasks": tasks, "parts": kept})
    if exclusions := changes.exclusions():
        draft = draft.model_copy(update={"exclusions": (name := state.new_name())})
        repo.store.put(with_spare(repo.key("ledgers", name), exclusions.encoded()))
    if not kept:  # the vocabulary goes with the last picture that it describes
        draft = draft.model_copy(update={"generation": None, "training": None})
    if changes.added:
        draft = _with_added(snapshot, draft, list(changes.added.values()), abouts, parallel)
    return draft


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
    repo, extractor, groups = snapshot.repo, extractor_of(draft.settings), by_pack(added)

    def encoded(words: Vocabulary, features: Sequence[Features]) -> Segment:
        return Segment.build(list(parallel(words.entry, features)), words.size)

    if generation := draft.generation:
        pieces = [
            batch_segments.take(snapshot, group[0].pack, [record.slot for record in group])
            or encoded(snapshot.vocabulary, load_features(repo, group, extractor))
            for group in groups
        ]
        update: dict[str, object] = {"arrivals": draft.arrivals + len(added)}
    else:  # the first pictures are searchable at once, on a vocabulary of their own
        features = [one for group in groups for one in load_features(repo, group, extractor)]
        distinct = {record.sha256: one for record, one in zip(added, features, strict=True)}
        words = train.fit(draft.settings, distinct, len(distinct))
        generation = Generation(name=draft.new_name(), settings=draft.settings, info=words.info)
        repo.store.put({vocabulary.key(repo, generation): words.encoded()})
        pieces = [encoded(words, features)]
        update = {"generation": generation, "trained_on": len(added), "arrivals": 0}

    records: list[StoredRecord] = []
    for group in groups:
        # A pack keeps nothing of a picture that was not taken in, as no removal would erase it.
        unused = sum("error" not in about for about in abouts[group[0].pack].values()) > len(group)
        records += parts.without_other_slots(snapshot, group) if unused else group
    part = parts.write_new(snapshot, generation, records, pieces)
    return draft.model_copy(update=update | {"parts": [*draft.parts, part]})
