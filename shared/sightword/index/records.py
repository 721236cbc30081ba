"""The records of a segment's pictures, with the removals and edits made since it was written."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

import numpy as np

from sightword.index import filters, table
from sightword.index.filters import Filter, hashed
from sightword.index.table import Table
from sightword.schema import Record

REMEMBERED_FILTERS = 32
LookupKey = Literal["id", "source"]


class StoredRecord(Record):
    """A record, and where the picture's files are."""

    sequence: int  # its operation's place in the whole log
    batch: str  # the write that stored the original
    slot: int  # its place in that batch, and in its pack
    pack: str  # holds its features and preview

    def public(self) -> Record:
        return Record.model_construct(**{name: getattr(self, name) for name in Record.model_fields})

    def key(self, kind: LookupKey) -> str | None:
        return self.id if kind == "id" else self.source.path if self.source else None


def cells_of(record: StoredRecord) -> dict[str, np.ndarray]:
    return filters.terms_of(record.id, record.metadata) | {
        "json": np.frombuffer(record.model_dump_json().encode(), np.uint8),
        "sequence": np.array([record.sequence], np.int64),
        "digest": np.array([int(record.sha256[:16], 16)], np.uint64),
        "id_hash": np.array([hashed(record.key("id"))], np.uint64),
        "source_hash": np.array([hashed(record.key("source"))], np.uint64),
    }


def to_arrays(pieces: Mapping[str, Sequence[np.ndarray]]) -> dict[str, np.ndarray]:
    """A table of `cells_of`, from `table.joined`, with the sorted hashes that look-ups need."""
    arrays = {name: np.concatenate(parts) for name, parts in pieces.items()}
    for kind in ("id", "source"):
        order = np.argsort(arrays[f"{kind}_hash"], kind="stable")
        arrays[f"{kind}_rows"] = order.astype(np.uint16)
        arrays[f"{kind}_sorted"] = arrays[f"{kind}_hash"][order]
    return arrays


@dataclass(frozen=True, eq=False)
class Records:
    arrays: Mapping[str, np.ndarray]
    alive: np.ndarray
    edits: Mapping[int, StoredRecord] = field(default_factory=dict)
    _permitted: dict[Filter, np.ndarray] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.alive)

    def __getitem__(self, row: int) -> StoredRecord:
        if row in self.edits:
            return self.edits[row].model_copy(deep=True)
        return StoredRecord.model_validate_json(self.table["json"][row].tobytes())

    def __iter__(self) -> Iterator[StoredRecord]:
        """The live records."""
        return (self[row] for row in np.flatnonzero(self.alive).tolist())

    @cached_property
    def table(self) -> Table:
        return table.from_arrays(self.arrays)

    def find(self, kind: LookupKey, keys: Sequence[str], hashes: np.ndarray) -> dict[str, int]:
        """The live row of each key that has one."""
        known, rows = self.arrays[f"{kind}_sorted"], self.arrays[f"{kind}_rows"]
        firsts, lasts = known.searchsorted(hashes), known.searchsorted(hashes, side="right")
        found = {}
        for i in np.flatnonzero(lasts > firsts).tolist():
            for row in rows[firsts[i] : lasts[i]].tolist():
                if self.alive[row] and self[row].key(kind) == keys[i]:
                    found[keys[i]] = row
        if kind == "source" and self.edits:  # an edit can change a source, but never an id
            moved = {edit.key(kind): row for row, edit in self.edits.items() if self.alive[row]}
            found |= {key: moved[key] for key in keys if key in moved}
        return found

    def permitted(self, wanted: Filter | None) -> np.ndarray:
        """Which rows are alive and pass the filter."""
        if wanted is None:
            return self.alive
        if (mask := self._permitted.get(wanted)) is None:
            mask = filters.select(self.table, wanted)
            if self.edits:
                mask[list(self.edits)] = filters.select(self._edited, wanted)
            mask &= self.alive
            if len(self._permitted) >= REMEMBERED_FILTERS:
                self._permitted.clear()
            self._permitted[wanted] = mask
        return mask

    @cached_property
    def _edited(self) -> Table:
        return table.stack([cells_of(record) for record in self.edits.values()])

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
            folded[name] = table.Column(values, table.offsets_of(lengths))
        return folded
