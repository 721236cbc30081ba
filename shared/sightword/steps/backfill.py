"""Backfill: encoding a part anew, after computing whatever features its pictures lack.

One step serves a new vocabulary, method, detail or model, the upgrade from format 1, and originals
that come back within reach. Features are stored as it goes, so it resumes where it was stopped.
"""

import json
import os
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from sightword.index import part_index
from sightword.index.part_index import PartIndex
from sightword.index.records import Records, StoredRecord
from sightword.index.segment import Entry, in_memory
from sightword.interface.inputs import text_path
from sightword.runtime.threads import ParallelMap
from sightword.schema import Info
from sightword.state import features, parts, progress
from sightword.state.extraction import Effort
from sightword.state.features import Described
from sightword.state.snapshot import Snapshot, latest, segment_key
from sightword.state.vocabulary import Vocabulary
from sightword.storage import files
from sightword.storage.manifest import Gaps, Generation, Part
from sightword.storage.repository import Repository
from sightword.storage.store import Chunks

PAGES_AT_ONCE = 64  # whose features are in memory; as many are lost if the work is cut short
VIEWS_AT_ONCE = 2048  # whose entries are; a larger part is spooled in pieces, and merged
LEFT_TO_THE_INDEXER = 256  # of the pictures that came during a retraining; a moment's work


def awaited(snapshot: Snapshot) -> dict[str, tuple[Generation, Part]]:
    """The segments to be written, by their keys."""
    repo, state = snapshot.repo, snapshot.manifest
    if training := state.training:
        generation = training.generation
        done = {entry.key for entry in repo.store.list(segment_key(repo, generation, ""))}
        left = [p for p in state.parts if segment_key(repo, generation, p.name) not in done]
        if sum(p.live for p in left if p.name not in training.parts) <= LEFT_TO_THE_INDEXER:
            left = [part for part in left if part.name in training.parts]
        return {segment_key(repo, generation, part.name): (generation, part) for part in left}
    return {
        segment_key(repo, snapshot.generation, part.successor): (snapshot.generation, part)
        for part in state.parts
        if part.successor and part.gaps and _can_be_filled(part.gaps)
    }


def backfill(repo: Repository, segment: str, effort: Effort, parallel: ParallelMap = map) -> None:
    key, snapshot = repo.key("segments", segment), latest(repo)
    if key not in (wanted := awaited(snapshot)) or repo.store.exists(key):
        return
    generation, part = wanted[key]
    report = progress.writer(repo, part.name, lambda: key in latest(repo).keys())  # noqa: SIM118
    words = snapshot.vocabulary_of(generation)
    repo.store.create(key, encode(repo, snapshot.records(part), words, effort, parallel, report))


def encode(
    repo: Repository,
    records: Records,
    words: Vocabulary,
    effort: Effort,
    parallel: ParallelMap,
    report: Callable[[float], None] = lambda fraction: None,
) -> Chunks:
    """A segment with the same rows as the records, which says what it lacks and what it learnt."""
    gaps, learnt, spooled = Gaps(), {}, list[PartIndex]()
    entries: list[list[Entry]] = []
    for rows in _runs(records):
        if sum(map(len, entries)) >= VIEWS_AT_ONCE:
            arrays = files.spooled(
                files.encode(None, part_index.pieces(entries, words.size))
            ).arrays
            spooled.append(PartIndex.from_arrays(arrays, np.ones(len(entries), bool)))
            entries = []
        live = {row: record for row, record in rows.items() if record}
        loaded = features.load(repo, list(live.values()), words.recipe, effort, parallel)
        encoded = dict(zip(live, parallel(words.entries, (d.views for d in loaded)), strict=True))
        blank = [_blank_like(next(iter(encoded.values()))[0])]
        entries += [encoded.get(row, blank) for row in rows]
        gaps += gaps_of(list(live.values()), loaded)
        for (row, record), one in zip(live.items(), loaded, strict=True):
            if _informed(record, one.about).model_dump() != record.model_dump():
                learnt[row] = one.about
        report(max(rows) / len(records))
    pieces = part_index.pieces(entries, words.size)
    if spooled:
        pieces = part_index.merged([*spooled, index_of(entries, words)])
    about = {"gaps": gaps.model_dump(), "further": part_index.further_views(pieces)}
    return files.encode(
        about, pieces | {"learnt": [np.frombuffer(json.dumps(learnt).encode(), np.uint8)]}
    )


def index_of(entries: Sequence[Sequence[Entry]], words: Vocabulary) -> PartIndex:
    arrays = in_memory(part_index.pieces(entries, words.size))
    return PartIndex.from_arrays(arrays, np.ones(len(entries), bool))


def gaps_of(records: Sequence[StoredRecord], loaded: Sequence[Described]) -> Gaps:
    stranded = [record for record, one in zip(records, loaded, strict=True) if one.stranded]
    paths = [record.source.path for record in stranded if record.in_place and record.source]
    awaiting, absent = sum(one.awaiting for one in loaded), [p for p in paths if not _exists(p)]
    return Gaps() + Gaps(awaiting=awaiting, stranded=len(stranded), witnesses=absent)


def adopted(snapshot: Snapshot, part: Part, generation: Generation, name: str) -> Part:
    """The part, with that segment and with what was learnt of its pictures on the way."""
    store, key = snapshot.repo.store, segment_key(snapshot.repo, generation, name)
    about, records = files.read_value(store, key), snapshot.records(part)
    if "error" in about and part.gaps:  # it keeps the segment that it has, until the next check
        gaps = Gaps(stranded=part.gaps.retried(part.live).awaiting)
        return part.with_gaps(gaps, snapshot.manifest)
    learnt = json.loads(files.read_arrays(store, key, ["learnt"])[0].tobytes())
    edits = {int(row): _informed(records[int(row)], found) for row, found in learnt.items()}
    if edits or parts.is_of_format_1(records):
        part = parts.write_changed(snapshot, part, [], edits)
    part = part.model_copy(update={"name": name, "further": about["further"]})
    return part.with_gaps(Gaps(**about["gaps"]), snapshot.manifest)


def _informed(record: StoredRecord, about: dict) -> StoredRecord:
    found = {name: about[name] for name in ("width", "height", "format", "pages") if name in about}
    return record.model_copy(
        update=found | ({"info": Info(**about["info"])} if "info" in about else {})
    )


def _runs(records: Records) -> Iterator[dict[int, StoredRecord | None]]:
    """All rows, a few at a time. A run has a live one, and ends with a pack if it can."""
    run: dict[int, StoredRecord | None] = {}
    pages, pack = 0, None
    for row in range(len(records)):
        if record := records[row] if records.alive[row] else None:
            if pages >= PAGES_AT_ONCE * (4 if record.pack == pack else 1):
                yield run
                run, pages = {}, 0
            pages, pack = pages + record.pages, record.pack
        run[row] = record
    yield run


def _can_be_filled(gaps: Gaps) -> bool:
    return gaps.awaiting > 0 or any(map(_exists, gaps.witnesses))


def _exists(path: str) -> bool:
    return os.path.exists(text_path(path))  # noqa: PTH110 (never raises)


def _blank_like(entry: Entry) -> Entry:
    """A column that has one line for each row needs one for a removed row too."""
    columns = {name: np.zeros_like(cell[:1]) for name, cell in entry.columns.items()}
    return Entry(entry.words[:0], entry.payloads[:0], columns)
