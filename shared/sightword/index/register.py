"""The records of a snapshot. A picture's position counts rows through the parts."""

import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from sightword.index.fields import composed
from sightword.index.filters import Filter
from sightword.index.records import LookupKey, Records, StoredRecord, hashes_of
from sightword.index.table import offsets_of


class Register:
    """The records alone, which is all that writing and listing need."""

    def __init__(self, records: Sequence[Records]) -> None:
        self.records = records
        self.firsts: list[int] = offsets_of([len(part) for part in records]).tolist()

    def __iter__(self) -> Iterator[StoredRecord]:
        """Missing pictures too."""
        return (record for part in self.records for record in part)

    def locate(self, position: int) -> tuple[int, int]:
        """The segment's number, and the row in it."""
        part = bisect.bisect(self.firsts, position) - 1
        return part, int(position) - self.firsts[part]

    def record(self, position: int) -> StoredRecord:
        part, row = self.locate(position)
        return self.records[part][row]

    def find(self, kind: LookupKey, keys: Sequence[str], missing: bool = False) -> dict[str, int]:
        """The position of each id, or source path, that a present picture has, or a missing one
        if asked. Of several, it is the one that is spelt so, or that is not detached."""

        def rank(key: str, position: int) -> tuple[bool, bool]:
            record = self.record(position)
            return kind == "id" and record.id != key, record.detached

        found = {}
        for key, positions in self.find_all(kind, keys).items():
            positions = [at for at in positions if missing or not self.is_missing(at)]
            if len(positions) > 1:
                positions = [at for _, at in sorted((rank(key, at), at) for at in positions)]
            if positions:
                found[key] = positions[0]
        return found

    def find_all(self, kind: LookupKey, keys: Iterable[str]) -> dict[str, list[int]]:
        """Missing pictures too. An id is found in whichever Unicode form it is given."""
        found = defaultdict(list)
        for key, position in sorted(set(self.candidates(kind, keys))):
            if self.record(position).key(kind) == (composed(key) if kind == "id" else key):
                found[key].append(position)
        return dict(found)

    def candidates(self, kind: LookupKey, keys: Iterable[str]) -> Iterator[tuple[str, int]]:
        """Each key with each position that may have it, as far as hashes tell."""
        if asked := [(key, hash) for key in set(keys) for hash in hashes_of(kind, key)]:
            hashes = np.array([hash for _, hash in asked], np.uint64)
            for first, part in zip(self.firsts, self.records, strict=False):
                yield from ((asked[i][0], first + row) for row, i in part.candidates(kind, hashes))

    def is_missing(self, position: int) -> bool:
        part, row = self.locate(position)
        return bool(self.records[part].missing_since[row])

    def sizes_among(self, sizes: Sequence[int]) -> set[int]:
        """Those that the original of some picture has."""
        if not sizes or not len(known := self._sizes):
            return set()
        asked = np.array([min(size, known[-1] + 1) for size in sizes], np.int64)
        return set(asked[known.take(known.searchsorted(asked), mode="clip") == asked].tolist())

    def permitted(self, wanted: Filter | None = None) -> list[np.ndarray]:
        return [part.permitted(wanted) for part in self.records]

    def positions(self) -> np.ndarray:
        """Of the present pictures, in the order of their content hashes, which no name affects."""
        present = np.flatnonzero(joined(self.permitted(), bool))
        return present[np.argsort(self.digests[present], kind="stable")]

    @cached_property
    def digests(self) -> np.ndarray:
        """The first 64 bits of each position's SHA-256."""
        return joined((part.arrays["digest"] for part in self.records), np.uint64)

    @cached_property
    def sequences(self) -> np.ndarray:
        """Of each position. They ascend."""
        return joined((part.arrays["sequence"] for part in self.records), np.int64)

    @cached_property
    def taken(self) -> np.ndarray:
        """For each position, YYYYMMDDhhmmss or 0."""
        return joined((p.each(lambda table: table["taken"].values) for p in self.records), np.int64)

    @cached_property
    def by_taken(self) -> np.ndarray:
        return np.argsort(self.taken, kind="stable")

    @cached_property
    def _sizes(self) -> np.ndarray:
        return np.unique(joined((p.table["size"].values[p.alive] for p in self.records), np.int64))


def joined(arrays: Iterable[np.ndarray], dtype: type) -> np.ndarray:
    """One value for each position, from an array for each part."""
    return np.concatenate([np.empty(0, dtype), *arrays])
