"""The records of a segment's pictures, with the removals and edits made since it was written."""

import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import cached_property, lru_cache
from typing import Literal

import numpy as np

from sightword.index import fields, filters, table
from sightword.index.fields import composed, hashed
from sightword.index.filters import Filter
from sightword.index.table import Column, Table
from sightword.pictures.sidecars import overlaid
from sightword.schema import Record
from sightword.schema.paths import lineage

REMEMBERED_FILTERS = 32
LookupKey = Literal["id", "source", "content"]


class StoredRecord(Record):
    """A record, and where the picture's files are. Its `info` is only what its own file says."""

    sequence: int  # its operation's place in the whole log
    batch: str  # the write that stored the original
    slot: int  # its place in that batch, and in its pack
    pack: str  # holds its features and preview

    def public(self) -> Record:
        shown = {name: getattr(self, name) for name in Record.model_fields}
        if self.source and self.source.sidecar:
            shown["info"] = overlaid(self.info, self.source.sidecar.info)
        return Record.model_construct(**shown)

    def key(self, kind: LookupKey) -> str | None:
        if kind == "source":
            return self.source.path if self.source else None
        return composed(self.id) if kind == "id" else self.sha256

    @property
    def missing_since(self) -> int:
        """In seconds since 1970; 0 if it is present."""
        return int(datetime.fromisoformat(self.missing).timestamp()) if self.missing else 0


def cells_of(record: StoredRecord) -> dict[str, np.ndarray]:
    _, *folders = lineage(record.key("source") or "")
    return fields.cells_of(record.public()) | {
        "json": np.frombuffer(record.model_dump_json().encode(), np.uint8),
        "sequence": np.array([record.sequence], np.int64),
        "digest": np.array([_digest(record.sha256)], np.uint64),
        "id_hash": np.array([hashed(record.key("id"))], np.uint64),
        "source_hash": np.array([hashed(record.key("source"))], np.uint64),
        "folders": np.array([*map(_folder_hash, folders)], np.uint64),
        "size": np.array([record.size], np.int64),
        "missing_since": np.array([record.missing_since], np.int64),
    }


def to_arrays(pieces: Mapping[str, Sequence[np.ndarray]]) -> dict[str, np.ndarray]:
    """A table of `cells_of`, from `table.joined`, with the sorted hashes that look-ups need."""
    arrays = {name: np.concatenate(parts) for name, parts in pieces.items()}
    for kind in ("id", "source"):
        order = np.argsort(arrays[f"{kind}_hash"], kind="stable")
        arrays[f"{kind}_rows"] = order.astype(np.uint16)
        arrays[f"{kind}_sorted"] = arrays[f"{kind}_hash"][order]
    return arrays


def hashes_of(kind: LookupKey, key: str) -> set[int]:
    """Those under which a `StoredRecord.key` may be filed."""
    if kind == "id":  # format 1 filed an id as it was spelt
        return {hashed(form) for form in {key, composed(key), unicodedata.normalize("NFD", key)}}
    return {hashed(key) if kind == "source" else _digest(key)}


@dataclass(frozen=True, eq=False)
class Records:
    """A row is alive until it is removed. A live row's picture is either present or missing."""

    arrays: Mapping[str, np.ndarray]
    alive: np.ndarray
    edits: Mapping[int, StoredRecord] = field(default_factory=dict)
    _selected: dict[Filter, np.ndarray] = field(default_factory=dict, init=False)
    _indexes: dict[str, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict, init=False)

    def __len__(self) -> int:
        return len(self.alive)

    def __getitem__(self, row: int) -> StoredRecord:
        return self.edits[row].model_copy(deep=True) if row in self.edits else self._written(row)

    def __iter__(self) -> Iterator[StoredRecord]:
        """The live records."""
        return (self[row] for row in np.flatnonzero(self.alive).tolist())

    @cached_property
    def table(self) -> Table:
        """Without the edits. That of format 1 lacks columns, and is slow to compute afresh."""
        if "missing_since" in self.arrays:
            return table.from_arrays(self.arrays)
        return table.stack([cells_of(self._written(row)) for row in range(len(self))])

    @cached_property
    def missing_since(self) -> np.ndarray:
        """For each row; 0 unless it is alive and missing."""
        times = np.array(self.arrays.get("missing_since", np.zeros(len(self), np.int64)))
        times[list(self.edits)] = [record.missing_since for record in self.edits.values()]
        return times * self.alive

    @cached_property
    def present(self) -> np.ndarray:
        return self.alive & (self.missing_since == 0)

    def candidates(self, kind: LookupKey, hashes: np.ndarray) -> Iterator[tuple[int, int]]:
        """Each live row that may have a key with one of these hashes, and the place of that."""
        known, rows = self._index(kind)
        firsts, lasts = known.searchsorted(hashes), known.searchsorted(hashes, side="right")
        for i in np.flatnonzero(lasts > firsts).tolist():
            yield from ((row, i) for row in rows[firsts[i] : lasts[i]].tolist() if self.alive[row])

    def permitted(self, wanted: Filter | None, missing: bool = False) -> np.ndarray:
        """Which rows pass the filter, of those that are present or of those that are missing."""
        rows = self.missing_since > 0 if missing else self.present
        if wanted is None:
            return rows
        if (mask := self._selected.get(wanted)) is None:
            mask = self.each(lambda table: filters.select(table, wanted))
            if len(self._selected) >= REMEMBERED_FILTERS:
                self._selected.clear()
            self._selected[wanted] = mask
        return rows & mask

    def under(self, folder: str) -> np.ndarray:
        """Which rows have their sources in this folder, at any depth."""
        hash = np.uint64(_folder_hash(folder))
        return self.each(lambda table: table["folders"].rows_with(table["folders"].values == hash))

    def each(self, compute: Callable[[Table], np.ndarray]) -> np.ndarray:
        """What a function of a table gives for each row, with the edits in force."""
        values = compute(self.table)
        if self.edits:
            values = values.copy()
            values[list(self.edits)] = compute(self._edited)
        return values

    def with_edits_folded(self) -> Table:
        """The table as it would be had the edited records been written in the first place."""
        if not self.edits:
            return self.table
        cells = {row: cells_of(record) for row, record in self.edits.items()}
        folded = {}
        for name, column in self.table.items():
            pieces, lengths, done = [], np.diff(column.offsets), 0
            for row in sorted(cells):
                pieces += [column.values[done : column.offsets[row]], cells[row][name]]
                lengths[row], done = len(cells[row][name]), column.offsets[row + 1]
            values = np.concatenate([*pieces, column.values[done:]])
            folded[name] = Column(values, table.offsets_of(lengths))
        return folded

    def _written(self, row: int) -> StoredRecord:
        texts = Column(self.arrays["json"], self.arrays["json" + table.OFFSETS])
        return StoredRecord.model_validate_json(texts[row].tobytes())

    @cached_property
    def _edited(self) -> Table:
        return table.stack([cells_of(record) for record in self.edits.values()])

    def _index(self, kind: LookupKey) -> tuple[np.ndarray, np.ndarray]:
        """Sorted hashes, and their rows. An edited row is there under its old key and its new."""
        if kind not in self._indexes:
            if kind == "content":
                rows = np.argsort(self.arrays["digest"], kind="stable")
                self._indexes[kind] = self.arrays["digest"][rows], rows
            else:
                known, rows = self.arrays[f"{kind}_sorted"], self.arrays[f"{kind}_rows"]
                if edits := sorted((hashed(r.key(kind)), row) for row, r in self.edits.items()):
                    hashes, edited = np.array(edits, np.uint64).T
                    places = known.searchsorted(hashes)
                    known, rows = np.insert(known, places, hashes), np.insert(rows, places, edited)
                self._indexes[kind] = known, rows
        return self._indexes[kind]


def _digest(sha256: str) -> int:
    return int(sha256[:16], 16)


@lru_cache(maxsize=1024)
def _folder_hash(folder: str) -> int:
    return hashed(folder)
