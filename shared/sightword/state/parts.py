"""Writing parts: new ones, changes to old ones, and merges."""

import time
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from sightword.index import part_index, table
from sightword.index import records as record_tables
from sightword.index.part_index import PartIndex
from sightword.index.records import Records, StoredRecord, cells_of
from sightword.state import packs
from sightword.state.snapshot import Snapshot, encode_changes, segment_key
from sightword.storage import files
from sightword.storage.manifest import Gaps, Generation, Part
from sightword.storage.repository import read_or_spare, with_spare
from sightword.storage.store import Chunks

MOST_EDITS = 512  # kept beside a part's records; more are folded in


def write_new(
    snapshot: Snapshot,
    generation: Generation,
    records: Sequence[StoredRecord],
    pieces: Sequence[tuple[PartIndex, Gaps]],
) -> Part:
    """The live rows of `pieces` are those of the records."""
    return _write(snapshot, generation, table.pieces([*map(cells_of, records)]), pieces)


def write_changed(
    snapshot: Snapshot,
    part: Part,
    removed: Sequence[int],
    edited: Mapping[int, StoredRecord],
) -> Part:
    """Record removals and edits, by row. The segment stays as it is."""
    repo, name = snapshot.repo, snapshot.manifest.new_name()
    old = snapshot.records(part)
    alive = old.alive.copy()
    alive[list(removed)] = False
    edits = {row: record for row, record in {**old.edits, **edited}.items() if alive[row]}
    update: dict[str, object] = {"changes": name, "live": int(alive.sum())}
    update |= _missing(Records(old.arrays, alive, edits).missing_since)
    if removed and part.removed_since is None:
        update["removed_since"] = time.time()
    written: dict[str, Chunks] = {}
    if len(edits) > MOST_EDITS or is_of_format_1(old):
        folded = replace(_verified(snapshot, part), edits=edits).with_edits_folded()
        cells = table.joined([folded], [np.ones(part.rows, bool)])
        written |= with_spare(repo.key("records", name), _encode_records(cells))
        edits, update["records"] = {}, name
    written |= with_spare(repo.key("changes", name), encode_changes(alive, edits))
    repo.store.put(written)
    return part.model_copy(update=update)


def write_merged(snapshot: Snapshot, parts: Sequence[Part]) -> Part:
    """One part with the live rows of these. Nothing that it refers to holds a removed picture."""
    repo, generation = snapshot.repo, snapshot.generation
    records = [_repacked(snapshot, _verified(snapshot, part)) for part in parts]
    cells = table.joined([r.with_edits_folded() for r in records], [r.alive for r in records])
    # Verified in full, or damage would come out with a valid checksum.
    stored = (
        files.mapped(repo.store, segment_key(repo, generation, part.name), verify=True)
        for part in parts
    )
    old = [PartIndex.from_arrays(f.arrays, r.alive) for f, r in zip(stored, records, strict=True)]
    # A witness may be a removed picture's, so backfill has to find them again.
    gaps = [p.gaps or Gaps(awaiting=p.live) for p in parts]
    gaps = [g if p.live == p.rows else g.retried(p.live) for g, p in zip(gaps, parts, strict=True)]
    return _write(snapshot, generation, cells, list(zip(old, gaps, strict=True)))


def without_other_slots(snapshot: Snapshot, group: Sequence[StoredRecord]) -> list[StoredRecord]:
    """Move the pictures of one pack to a new one that has only them."""
    name = snapshot.manifest.new_name()
    packs.Pack(snapshot.repo, group[0].pack).copy_only({record.slot for record in group}, name)
    return [record.model_copy(update={"pack": name}) for record in group]


def is_of_format_1(records: Records) -> bool:
    return "missing_since" not in records.arrays


def _missing(times: np.ndarray) -> dict[str, int | None]:
    times = times[times > 0]
    return {"missing": len(times), "missing_since": int(times.min()) if len(times) else None}


def _repacked(snapshot: Snapshot, records: Records) -> Records:
    """A pack's pictures are neighbours in one part, and stay so through every merge."""
    edits, seen = dict(records.edits), -1
    for row in np.flatnonzero(~records.alive).tolist():
        if row <= seen:
            continue
        pack, first, seen = records[row].pack, row, row
        while first > 0 and records[first - 1].pack == pack:
            first -= 1
        while seen + 1 < len(records) and records[seen + 1].pack == pack:
            seen += 1
        if rows := [r for r in range(first, seen + 1) if records.alive[r]]:
            moved = without_other_slots(snapshot, [records[r] for r in rows])
            edits |= dict(zip(rows, moved, strict=True))
    return replace(records, edits=edits)


def _verified(snapshot: Snapshot, part: Part) -> Records:
    repo, records = snapshot.repo, snapshot.records(part)
    arrays = read_or_spare(repo.store, repo.key("records", part.records)).arrays
    return Records(arrays, records.alive, records.edits)


def _encode_records(cells: Mapping[str, Sequence[np.ndarray]]) -> Chunks:
    return files.encode(None, record_tables.to_arrays(cells))


def _write(
    snapshot: Snapshot,
    generation: Generation,
    cells: Mapping[str, Sequence[np.ndarray]],
    pieces: Sequence[tuple[PartIndex, Gaps]],
) -> Part:
    repo, name = snapshot.repo, snapshot.manifest.new_name()
    records = with_spare(repo.key("records", name), _encode_records(cells))
    arrays = part_index.merged([index for index, _ in pieces])
    repo.store.put({**records, segment_key(repo, generation, name): files.encode(None, arrays)})
    rows = sum(map(len, cells["sequence"]))
    further = part_index.further_views(arrays)
    part = Part(name=name, records=name, rows=rows, live=rows, further=further)
    part = part.model_copy(update=_missing(np.concatenate(cells["missing_since"])))
    return part.with_gaps(sum((gaps for _, gaps in pieces), Gaps()), snapshot.manifest)
