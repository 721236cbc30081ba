"""The records of a snapshot. A picture's position counts rows through the parts."""

import bisect
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np

from sightword.index.filters import Filter, hashed
from sightword.index.records import LookupKey, Records, StoredRecord
from sightword.index.table import offsets_of


class Register:
    """The records alone, which is all that writing and listing need."""

    def __init__(self, records: Sequence[Records]) -> None:
        self.records = records
        self.firsts: list[int] = offsets_of([len(part) for part in records]).tolist()

    def __iter__(self) -> Iterator[StoredRecord]:
        return (record for part in self.records for record in part)

    def locate(self, position: int) -> tuple[int, int]:
        """The segment's number, and the row in it."""
        part = bisect.bisect(self.firsts, position) - 1
        return part, int(position) - self.firsts[part]

    def record(self, position: int) -> StoredRecord:
        part, row = self.locate(position)
        return self.records[part][row]

    def find(self, kind: LookupKey, keys: Sequence[str]) -> dict[str, int]:
        """The position of each id, or source path, that a live picture has."""
        hashes = np.array([hashed(key) for key in keys], np.uint64)
        return {
            key: first + row
            for first, part in zip(self.firsts, self.records, strict=False)
            for key, row in part.find(kind, keys, hashes).items()
        }

    def permitted(self, wanted: Filter | None = None) -> list[np.ndarray]:
        return [part.permitted(wanted) for part in self.records]

    def positions(self) -> np.ndarray:
        """Of the live pictures, in the order of their content hashes, which no name affects."""
        live = np.flatnonzero(np.concatenate([np.empty(0, bool), *self.permitted()]))
        return live[np.argsort(self.digests[live], kind="stable")]

    @cached_property
    def digests(self) -> np.ndarray:
        """The first 64 bits of each position's SHA-256."""
        return np.concatenate([np.empty(0, np.uint64), *(p.arrays["digest"] for p in self.records)])

    def page(
        self, wanted: Filter | None, after: int, offset: int, limit: int
    ) -> tuple[list[StoredRecord], int]:
        """Records whose sequence is past `after`, and how many the filter permits in all."""
        found: list[StoredRecord] = []
        total = 0
        for part in self.records:
            mask = part.permitted(wanted)
            total += int(np.count_nonzero(mask))
            if len(found) == limit:
                continue
            first = int(part.arrays["sequence"].searchsorted(after, side="right"))
            if (count := int(np.count_nonzero(mask[first:]))) > offset:
                rows = first + np.flatnonzero(mask[first:])[offset:][: limit - len(found)]
                found += [part[row] for row in rows.tolist()]
            offset = max(0, offset - count)
        return found, total
