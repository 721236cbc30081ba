"""What each logged operation means, given the pictures that came before it."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sightword import limits
from sightword.errors import Conflict, InvalidRequest, NotFound, SightwordError
from sightword.index.fields import hashed
from sightword.index.records import StoredRecord
from sightword.index.register import Register, joined
from sightword.schema import Edit, Outcome, Source, checked
from sightword.schema.paths import marked
from sightword.state.snapshot import Exclusions
from sightword.steps.draft import Draft
from sightword.storage.log import Batch, Logged
from sightword.storage.operations import Add, Amend, Moved, Operation, Refused, Remove

REMEMBERED_FAILURES = limits.HITS
ABSENT = object()  # the value of a key that is not there


class Changes(Draft):
    """The effect of some batches, applied in order."""

    def __init__(self, register: Register, exclusions: Exclusions) -> None:
        super().__init__(register)
        self._exclusions = exclusions
        self._dismissed: dict[int, bool] = {}
        self._failures = dict(exclusions.failures)
        self._time = ""

    def apply(self, logged: Logged, batch: Batch, abouts: Mapping[int, dict]) -> list[Outcome]:
        """`abouts` has what ingestion found out about each add, by its slot."""
        operations: Sequence[Operation] = batch.operations
        self.expect("id", [operation.id for operation in operations])
        self.expect("id", [op.to for op in operations if isinstance(op, Moved) and op.to])
        self.expect("content", [op.sha256 for op in operations if isinstance(op, Add)])
        self._time, first = batch.time, logged.total - len(operations) + 1
        outcomes = []
        for slot, operation in enumerate(operations):
            try:
                match operation:
                    case Add():
                        place = {"sequence": first + slot, "slot": slot, "added": batch.time}
                        place |= {"batch": logged.batch, "pack": logged.batch}
                        outcomes.append(self._add(operation, abouts[slot] | place))
                    case Amend():
                        outcomes.append(self._amend(operation))
                    case Remove():
                        outcomes.append(self._remove(operation))
                    case Moved():
                        outcomes.append(self._move(operation))
                    case Refused():
                        outcomes.append(self._fail(operation.outcome))
            except (Conflict, InvalidRequest, NotFound) as error:
                outcomes.append(_failure(operation.id, error))
        return outcomes

    def erase_missing(self, before: float = float("inf")) -> None:
        """Remove the pictures that went missing before that time."""
        times = joined((part.missing_since for part in self._register.records), np.int64)
        for position in np.flatnonzero((times > 0) & (times < before)).tolist():
            if position not in self.edited:
                self.remove_at(position)
        for record in [*self.edited.values(), *self.added.values()]:
            if 0 < record.missing_since < before:
                self.remove(record)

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
        old = self.exactly(add.id)
        if old and is_held(add, old):
            return self._amend(amendment_for(add))
        if "error" in about:
            return self._fail(Outcome(id=add.id, status="failed", **_only(about, "error", "code")))
        same, present = bool(old and old.sha256 == add.sha256), bool(old and not old.missing)
        if present and not same and not add.replace:
            raise Conflict(
                f"{add.name} differs from the picture stored as {add.id}; ask to replace it"
            )
        metadata = old.metadata if old and (same or present) else {}
        absent = [] if same else self.having("content", add.sha256, only_missing=True)
        if absent and add.metadata is None:  # it has turned up under another id
            metadata = absent[-1].metadata or metadata
            self.remove(absent[-1])
        if old and not same and (old.missing or _same_path(old.source, add.source)):
            self._displace(old)
        elif old:
            self.remove(old)
        given = _only(dict(add), "id", "sha256", "size", "source", "in_place")
        new = StoredRecord(
            **given, **about, metadata=metadata if add.metadata is None else add.metadata
        )
        self.put(new)
        self._failures.pop(add.id, None)
        self._dismiss(new, False)
        if old and present and same:  # a race, or a way to copy or mend an original
            unchanged = (new.metadata, new.in_place) == (old.metadata, old.in_place)
            return Outcome(id=add.id, status="unchanged" if unchanged else "updated")
        return Outcome(id=add.id, status="replaced" if present else "added")

    def _amend(self, amend: Amend) -> Outcome:
        old = self.named(amend.id)
        if amend.sha256 and (old is None or old.sha256 != amend.sha256):
            # It raced with a removal or a replacement, and counts as having come first.
            return Outcome(id=amend.id, status="unchanged")
        if old is None:
            raise _not_found(amend.id)
        new = amended(old, amend)
        if amend.sha256:
            self._failures.pop(amend.id, None)
            if amend.source:
                self._dismissed[file_hash(amend.source)] = False
        return self._change(old, new)

    def _remove(self, remove: Remove) -> Outcome:
        old, failure = self.named(remove.id), self._failures.pop(remove.id, None)
        if old is None and failure is None:
            raise _not_found(remove.id)
        if old:
            self.remove(old)
        if old and remove.dismiss:
            self._dismiss(old, True)
            # The last copy in sight takes along those that are out of it.
            unseen = [] if old.missing else self.having("content", old.sha256, only_missing=True)
            if unseen and len(unseen) == len(self.having("content", old.sha256)):
                for copy in unseen:
                    self.remove(copy)
        return Outcome(id=remove.id, status="removed")

    def _move(self, move: Moved) -> Outcome:
        if move.action == "forget":
            forgotten = self._failures.pop(move.id, None)
            return Outcome(id=move.id, status="removed" if forgotten else "unchanged")
        old = self._meant(move)
        update: dict[str, object] = {}
        match move.action:
            case "vanish":
                update = {"missing": old.missing or self._time}
                update["dismissed"] = old.dismissed or move.dismiss
                if move.dismiss:
                    self._dismiss(old, True)
            case "restore" if old.missing:
                update = {"missing": None, "dismissed": False, "detached": old.source is not None}
                self._dismiss(old, False)
            case "detach":
                update = {"detached": True}
            case "move":
                update = {
                    "id": move.to or old.id,
                    "missing": None,
                    "dismissed": False,
                    "detached": False,
                }
                # As in `amended`, an in-place picture is not to be read from another path.
                if move.source and (not old.in_place or _same_path(old.source, move.source)):
                    update["source"] = move.source
                if move.to and move.to != old.id and (holder := self.exactly(move.to)):
                    self._displace(holder)
        outcome = self._change(old, old.model_copy(update=update))
        if move.action == "move" and outcome.status == "added" and move.id != old.id:
            outcome.status = "moved"  # it was missing only while it made way for another
        return outcome

    def _meant(self, move: Moved) -> StoredRecord:
        record = self.named(move.id)
        if move.sha256 and not (record and record.sha256 == move.sha256):
            if displaced := self.exactly(marked(move.id, move.sha256)):
                return displaced
            if record:
                raise Conflict(f"{move.id} has been replaced by another picture meanwhile")
        if record is None:
            raise _not_found(move.id)
        return record

    def _displace(self, record: StoredRecord) -> None:
        """Another picture takes its id, so it becomes missing under a new one."""
        ids = (marked(record.id, f"{n:08}" if n else record.sha256) for n in itertools.count())
        id = next(id for id in ids if self.exactly(id) is None)
        self.put(record.model_copy(update={"id": id, "missing": record.missing or self._time}))

    def _change(self, old: StoredRecord, new: StoredRecord) -> Outcome:
        if differ(new, old):
            self.put(new)
        if bool(old.missing) != bool(new.missing):
            return Outcome(id=new.id, status="added" if old.missing else "removed")
        if old.id != new.id:
            return Outcome(id=new.id, status="moved")
        same = not differ(
            new.model_copy(update={"source": old.source, "detached": old.detached}), old
        )
        same = same and new.public().info == old.public().info
        return Outcome(id=new.id, status="unchanged" if same else "updated")

    def _fail(self, outcome: Outcome) -> Outcome:
        self._failures[outcome.id] = outcome
        return outcome

    def _dismiss(self, record: StoredRecord, dismissed: bool) -> None:
        if record.source:
            self._dismissed[file_hash(record.source)] = dismissed
            self._dismissed[content_hash(record.sha256)] = dismissed
            if dismissed:  # never undone, as another picture may have this size
                self._dismissed[size_hash(record.size)] = True


def is_held(add: Add, record: StoredRecord) -> bool:
    """Whether the record of the add's id leaves nothing to store."""
    has_original = add.in_place or not record.in_place
    return record.sha256 == add.sha256 and has_original and not add.replace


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
        unset = set(amend.unset)
        metadata = {key: value for key, value in metadata.items() if key not in unset}
        if amend.expected is not None:
            _check_expected(record, amend.expected, metadata)
        changes["metadata"] = checked(Edit, id=record.id, metadata=metadata).metadata
    if amend.sha256:
        changes |= {"missing": None, "dismissed": False}
        changes["detached"] = not amend.source and (record.detached or bool(record.missing))
    # The source of an in-place picture gets read, so only another in-place add may move it.
    if amend.source and (amend.in_place or not record.in_place):
        changes["source"] = amend.source
    return record.model_copy(update=changes)


def differ(a: StoredRecord, b: StoredRecord) -> bool:
    return a.model_dump_json() != b.model_dump_json()  # in Python, True == 1


def file_hash(source: Source) -> int:
    """Stands for one version of one file, and reveals neither its path nor its content."""
    return hashed(source.path, source.size, source.modified)


def content_hash(sha256: str) -> int:
    """Recognises a removed picture's file under any name, yet is not the digest that others know
    the picture by."""
    return hashed("content", sha256)


def size_hash(size: int) -> int:
    """Spares an add from reading every new file to learn its `content_hash`."""
    return hashed("size", size)


def _check_expected(record: StoredRecord, expected: Mapping, wanted: Mapping) -> None:
    def is_as(key: str, metadata: Mapping) -> bool:
        return _equal(record.metadata.get(key, ABSENT), metadata.get(key, ABSENT))

    keys = dict.fromkeys([*record.metadata, *wanted])
    if changed := [key for key in keys if not is_as(key, wanted) and not is_as(key, expected)]:
        raise Conflict(f"someone else has changed {', '.join(changed)} of {record.id} meanwhile")


def _equal(a: Any, b: Any) -> bool:
    """As a browser would find: 7 is 7.0, but true is not 1."""
    if isinstance(a, dict) and isinstance(b, dict):
        return a.keys() == b.keys() and all(_equal(a[key], b[key]) for key in a)
    if isinstance(a, list) and isinstance(b, list):
        return len(a) == len(b) and all(map(_equal, a, b))
    return a == b and isinstance(a, bool) == isinstance(b, bool)


def _same_path(a: Source | None, b: Source | None) -> bool:
    return bool(a and b and a.path == b.path)


def _failure(id: str, error: SightwordError) -> Outcome:
    return Outcome(id=id, status="failed", error=str(error), code=error.code)


def _not_found(id: str) -> NotFound:
    return NotFound(f"no picture has the id {id}")


def _only(mapping: Mapping, *keys: str) -> dict:
    return {key: mapping[key] for key in keys}
