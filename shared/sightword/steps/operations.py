"""What each logged operation means, given the pictures that came before it."""

from collections.abc import Mapping, Sequence

import numpy as np

from sightword import limits
from sightword.errors import Conflict, InvalidRequest, NotFound
from sightword.index.filters import hashed
from sightword.index.records import StoredRecord
from sightword.index.register import Register
from sightword.schema import Edit, Outcome, Source, checked
from sightword.state.snapshot import Exclusions
from sightword.storage.log import Batch, Logged
from sightword.storage.operations import Add, Amend, Operation, Refused, Remove

REMEMBERED_FAILURES = limits.HITS


class Changes:
    """The effect of some batches, applied in order."""

    def __init__(self, register: Register, exclusions: Exclusions) -> None:
        self._register, self._exclusions = register, exclusions
        self._positions: dict[str, int] = {}
        self._dismissed: dict[int, bool] = {}
        self._failures = dict(exclusions.failures)
        self.added: dict[str, StoredRecord] = {}  # by id, oldest first
        self.edited: dict[int, StoredRecord] = {}  # by position
        self.removed: set[int] = set()

    def apply(self, logged: Logged, batch: Batch, abouts: Mapping[int, dict]) -> list[Outcome]:
        """`abouts` has what ingestion found out about each add, by its slot."""
        operations: Sequence[Operation] = batch.operations
        self._positions |= self._register.find("id", [operation.id for operation in operations])
        first = logged.total - len(operations) + 1
        outcomes = []
        for slot, operation in enumerate(operations):
            match operation:
                case Add():
                    place = {"sequence": first + slot, "slot": slot, "added": batch.time}
                    place |= {"batch": logged.batch, "pack": logged.batch}
                    outcomes.append(self._add(operation, abouts[slot] | place))
                case Amend():
                    outcomes.append(self._amend(operation))
                case Remove():
                    outcomes.append(self._remove(operation))
                case Refused():
                    outcomes.append(self._fail(operation.outcome))
        return outcomes

    def exclusions(self) -> Exclusions | None:
        """The new exclusions, if they differ."""
        failures = dict(list(self._failures.items())[-REMEMBERED_FAILURES:])
        on, off = (
            np.array(
                [file for file, state in self._dismissed.items() if state is wanted], np.uint64
            )
            for wanted in (True, False)
        )
        known = self._exclusions.dismissed
        dismissed = np.union1d(known[~np.isin(known, off)], on)
        if failures == self._exclusions.failures and np.array_equal(dismissed, known):
            return None
        return Exclusions(failures, dismissed)

    def _add(self, add: Add, about: dict) -> Outcome:
        old = self._current(add.id)
        if old and old.sha256 == add.sha256 and not add.replace:
            return self._amend(amendment_for(add))
        if "error" in about:
            return self._fail(Outcome(id=add.id, status="failed", **_only(about, "error", "code")))
        if old and not add.replace:
            message = f"{add.name} differs from the picture stored as {add.id}; ask to replace it"
            return Outcome(id=add.id, status="failed", error=message, code=Conflict.code)
        self._take_out(add.id)
        self._welcome(add.id, add.source)
        metadata = add.metadata if add.metadata is not None else old.metadata if old else {}
        given = _only(dict(add), "id", "sha256", "size", "source", "in_place")
        self.added[add.id] = StoredRecord(**given, **about, metadata=metadata)
        if old and old.sha256 == add.sha256:  # a race, or a way to mend a lost original
            return Outcome(id=add.id, status="unchanged" if metadata == old.metadata else "updated")
        return Outcome(id=add.id, status="replaced" if old else "added")

    def _amend(self, amend: Amend) -> Outcome:
        old = self._current(amend.id)
        if amend.sha256 and (old is None or old.sha256 != amend.sha256):
            # It raced with a removal or a replacement, and counts as having come first.
            return Outcome(id=amend.id, status="unchanged")
        if old is None:
            return _not_found(amend.id)
        try:
            new = amended(old, amend)
        except InvalidRequest as error:
            return Outcome(id=amend.id, status="failed", error=str(error), code=error.code)
        if amend.sha256:
            self._welcome(amend.id, amend.source)
        if amend.id in self.added:
            self.added[amend.id] = new
        elif differ(new, old):
            self.edited[self._positions[amend.id]] = new
        same = not differ(new.model_copy(update={"source": old.source}), old)
        return Outcome(id=amend.id, status="unchanged" if same else "updated")

    def _remove(self, remove: Remove) -> Outcome:
        old, failure = self._current(remove.id), self._failures.pop(remove.id, None)
        if old is None and failure is None:
            return _not_found(remove.id)
        if old and old.source and remove.dismiss:
            self._dismissed[file_hash(old.source)] = True
        self._take_out(remove.id)
        return Outcome(id=remove.id, status="removed")

    def _fail(self, outcome: Outcome) -> Outcome:
        self._failures[outcome.id] = outcome
        return outcome

    def _welcome(self, id: str, source: Source | None) -> None:
        self._failures.pop(id, None)
        if source:
            self._dismissed[file_hash(source)] = False

    def _current(self, id: str) -> StoredRecord | None:
        position = self._positions.get(id)
        if id in self.added or position is None or position in self.removed:
            return self.added.get(id)
        return self.edited.get(position) or self._register.record(position)

    def _take_out(self, id: str) -> None:
        self.added.pop(id, None)
        if id in self._positions:
            self.removed.add(self._positions[id])
            self.edited.pop(self._positions[id], None)


def amendment_for(add: Add) -> Amend:
    """What an add comes to when its id already has that very picture."""
    source = add.source
    return Amend(
        id=add.id, sha256=add.sha256, metadata=add.metadata, source=source, in_place=add.in_place
    )


def amended(record: StoredRecord, amend: Amend) -> StoredRecord:
    changes: dict[str, object] = {}
    if amend.metadata is not None:
        metadata = record.metadata | amend.metadata if amend.merge else amend.metadata
        changes["metadata"] = checked(Edit, id=record.id, metadata=metadata).metadata
    # The source of an in-place picture gets read, so only another in-place add may move it.
    if amend.source and (amend.in_place or not record.in_place):
        changes["source"] = amend.source
    return record.model_copy(update=changes)


def differ(a: StoredRecord, b: StoredRecord) -> bool:
    return a.model_dump_json() != b.model_dump_json()  # in Python, True == 1


def file_hash(source: Source) -> int:
    """Stands for one version of one file, and reveals neither its path nor its content."""
    return hashed(source.path, source.size, source.modified)


def _not_found(id: str) -> Outcome:
    return Outcome(id=id, status="failed", error=f"no picture has the id {id}", code=NotFound.code)


def _only(mapping: Mapping, *keys: str) -> dict:
    return {key: mapping[key] for key in keys}
