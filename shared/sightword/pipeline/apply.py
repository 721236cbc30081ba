"""Applying the next log entries to the manifest."""

import logging
from collections import defaultdict
from collections.abc import Mapping, Sequence

from sightword.features.extraction import Features
from sightword.index.records import StoredRecord
from sightword.pipeline import packs, parts, results, train, vocabulary
from sightword.pipeline.ingest import by_pack, extractor_of, load_features
from sightword.pipeline.operations import Changes
from sightword.pipeline.packs import Slot
from sightword.pipeline.snapshot import Snapshot
from sightword.spread import Spread
from sightword.storage import log
from sightword.storage.files import DamagedFile
from sightword.storage.home import with_spare
from sightword.storage.log import Logged
from sightword.storage.manifest import Generation, Manifest, Part, Queued

MOST_ENTRIES = 64  # in one commit
MOST_PICTURES = 1024  # in one commit, whose features are all in memory

logger = logging.getLogger(__name__)


def ready_entries(snapshot: Snapshot, most: int = MOST_ENTRIES) -> list[Logged]:
    """The log entries that can be applied now: the next ones, as far as they are ingested."""
    home, ready = snapshot.home, list[Logged]()
    for logged in log.entries_after(home, snapshot.manifest.applied, most):
        if packs.is_awaited(home, logged):
            break
        ready.append(logged)
        # A task may change the settings under which the pictures after it are first trained.
        if logged.task or sum(entry.pictures for entry in ready) >= MOST_PICTURES:
            break
    return ready


def apply_log(snapshot: Snapshot, spread: Spread) -> Manifest | None:
    home, state = snapshot.home, snapshot.manifest
    if not (entries := ready_entries(snapshot)):
        return None
    changes, tasks = Changes(snapshot.register, snapshot.ledger), list(state.tasks)
    slots = {logged.batch: _read_pack(snapshot, logged) for logged in entries}
    for logged in entries:
        if (batch := log.read_batch(home, logged)) is None:
            results.record(home, logged, error="the write was lost before it could be applied")
        elif batch.task:
            tasks.append(Queued(number=logged.number, task=batch.task))
        else:
            results.record(home, logged, outcomes=changes.apply(logged, batch, slots[logged.batch]))
        logger.info("indexing", extra={"job": home.job_id(logged.number)})

    kept = _changed_parts(snapshot, changes)
    if entries[-1].task == "compact":  # make erasure overdue
        kept = [p.model_copy(update={"removed_since": 0}) if p.live < p.rows else p for p in kept]
    draft = state.model_copy(update={"applied": entries[-1].number, "tasks": tasks, "parts": kept})
    if ledger := changes.ledger():
        draft = draft.model_copy(update={"ledger": (name := state.new_name())})
        home.store.put(with_spare(home.key("ledgers", name), ledger.encoded()))
    if not kept:  # the vocabulary goes with the last picture that it describes
        draft = draft.model_copy(update={"generation": None, "training": None})
    if changes.added:
        draft = _with_added(snapshot, draft, list(changes.added.values()), slots, spread)
    return draft


def _read_pack(snapshot: Snapshot, logged: Logged) -> dict[int, Slot]:
    try:
        return packs.read(snapshot.home, logged.batch) if logged.pictures else {}
    except DamagedFile as error:
        snapshot.home.store.delete([error.key])  # so that it is ingested again
        raise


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
    slots: Mapping[str, Mapping[int, Slot]],
    spread: Spread,
) -> Manifest:
    home, extractor = snapshot.home, extractor_of(draft.settings)
    records: list[StoredRecord] = []
    features: list[Features] = []
    for group in by_pack(added):
        pack = slots[group[0].pack]
        if extractor:
            features += load_features(home, group, extractor)
        else:
            features += [pack[record.slot].features or {} for record in group]
        # A pack keeps nothing of a picture that was not taken in, as no removal would erase it.
        unused = sum(slot.features is not None for slot in pack.values()) > len(group)
        records += parts.without_other_slots(snapshot, group) if unused else group

    if generation := draft.generation:
        words = snapshot.vocabulary_of(generation)
        update: dict[str, object] = {"arrivals": draft.arrivals + len(records)}
    else:  # the first pictures are searchable at once, on a vocabulary of their own
        distinct = {record.sha256: one for record, one in zip(records, features, strict=True)}
        words = train.fit(draft.settings, distinct, len(distinct))
        generation = Generation(name=draft.new_name(), settings=draft.settings, info=words.info)
        home.store.put({vocabulary.key(home, generation): words.encoded()})
        update = {"generation": generation, "trained_on": len(records), "arrivals": 0}
    part = parts.write_new(
        snapshot, generation, words, records, list(spread(words.entry, features))
    )
    return draft.model_copy(update=update | {"parts": [*draft.parts, part]})
