"""A register with some changes made to it, which are yet to be written."""

from collections import defaultdict
from collections.abc import Iterable

from sightword.index.fields import composed
from sightword.index.records import LookupKey, StoredRecord
from sightword.index.register import Register

KINDS: tuple[LookupKey, ...] = ("id", "source", "content")


class Draft:
    """Its records are told apart by their `sequence`, as a move can change an id."""

    def __init__(self, register: Register) -> None:
        self._register = register
        self._stored: dict[tuple[LookupKey, str], set[int]] = {}  # positions that may have a key
        self._written: dict[tuple[LookupKey, str | None], set[int]] = defaultdict(set)
        self._positions: dict[int, int] = {}  # by sequence
        self.added: dict[int, StoredRecord] = {}  # by the position to come, oldest first
        self.edited: dict[int, StoredRecord] = {}  # by position
        self.removed: set[int] = set()

    def expect(self, kind: LookupKey, keys: Iterable[str]) -> None:
        """Look up many keys at once, which is quicker than one by one."""
        unseen = {key: set[int]() for key in keys if (kind, key) not in self._stored}
        for key, position in self._register.candidates(kind, unseen):
            unseen[key].add(position)
        self._stored |= {(kind, key): positions for key, positions in unseen.items()}

    def having(self, kind: LookupKey, key: str, only_missing: bool = False) -> list[StoredRecord]:
        """Oldest first."""
        self.expect(kind, [key])
        stored, key = self._stored[kind, key], composed(key) if kind == "id" else key
        if only_missing:  # thousands of copies may be present, and need not be parsed
            stored = {at for at in stored if at in self.edited or self._register.is_missing(at)}
        records = map(self.record, sorted((stored | self._written[kind, key]) - self.removed))
        return [r for r in records if r and r.key(kind) == key and (r.missing or not only_missing)]

    def exactly(self, id: str) -> StoredRecord | None:
        return next((record for record in self.having("id", id) if record.id == id), None)

    def named(self, id: str) -> StoredRecord | None:
        """In whichever Unicode form."""
        return min(self.having("id", id), key=lambda record: record.id != id, default=None)

    def put(self, record: StoredRecord) -> None:
        """A new record, or a new state of one that was found here."""
        first = self._register.firsts[-1]
        position = self._positions.setdefault(record.sequence, first + len(self._positions))
        (self.edited if position < first else self.added)[position] = record
        for kind in KINDS:
            self._written[kind, record.key(kind)].add(position)

    def erase(self, record: StoredRecord) -> None:
        """The one door: clean-up deletes an original only when no record is left to name it."""
        position = self._positions[record.sequence]
        if not self.added.pop(position, None):
            self.removed.add(position)
            self.edited.pop(position, None)

    def record(self, position: int) -> StoredRecord | None:
        if position >= self._register.firsts[-1]:
            return self.added.get(position)
        record = self.edited.get(position) or self._register.record(position)
        self._positions[record.sequence] = position
        return record
