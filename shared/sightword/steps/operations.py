"""What each logged operation means, given the pictures that came before it."""

import itertools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from sightword import limits
from sightword.errors import Conflict, InvalidRequest, NotFound, SightwordError
from sightword.index.records import StoredRecord
from sightword.index.register import joined
from sightword.schema import REMOVED_EARLIER, Edit, Outcome, Source, checked
from sightword.schema.paths import marked
from sightword.state import packs
from sightword.state.snapshot import Exclusions, Snapshot
from sightword.steps.dismissals import Dismissals
from sightword.steps.draft import Draft
from sightword.storage.log import Batch, Logged
from sightword.storage.operations import Add, Amend, Moved, Operation, Refused, Remove

REMEMBERED_FAILURES = limits.HITS
ABSENT = object()  # the value of a key that is not there


class Changes(Draft):
    """The effect of some batches, applied in order."""

    def __init__(self, snapshot: Snapshot) -> None:
        super().__init__(snapshot.register)
        self._exclusions = exclusions = snapshot.exclusions
        self._dismissals = Dismissals(exclusions.dismissed, packs.preview_checksums(snapshot.repo))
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
        """Erase the pictures that went missing before that time."""
        times = joined((part.missing_since for part in self._register.records), np.int64)
        for position in {*np.flatnonzero(times).tolist(), *self.edited, *self.added} - self.removed:
            if (record := self.record(position)) and 0 < record.missing_since < before:
                self.erase(record)
                if not self._dismissals.has_picture(record):  # though a copy of it was removed
                    self._dismissals.discard_content(record.sha256)

    def exclusions(self) -> Exclusions | None:
        """The new exclusions, if they differ."""
        failures = dict(list(self._failures.items())[-REMEMBERED_FAILURES:])
        dismissed, known = self._dismissals.array(), self._exclusions.dismissed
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
        given = _only(dict(add), "id", "sha256", "size", "source", "in_place")
        new = StoredRecord(**given, **about)
        if add.found and not present and self._dismissals.has_pixels(new):
            self._dismissals.add(new)
            return Outcome(id=add.id, status="skipped", error=REMOVED_EARLIER)

        new.metadata = old.metadata if old and (same or present) else {}
        if add.metadata is not None:
            new.metadata = add.metadata
        elif not same and (absent := self.having("content", add.sha256, only_missing=True)):
            new.metadata = absent[-1].metadata or new.metadata  # it has turned up under this id
            if new.keeps_all_of(absent[-1]):
                self.erase(absent[-1])
        if old and (same or (present and not add.found and not _same_path(old.source, add.source))):
            self.erase(old)  # it is stored again, or the user has named its replacement
        elif old:
            self._displace(old)
        self.put(new)
        self._failures.pop(add.id, None)
        self._dismissals.discard(new)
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
            self._dismissals.discard(new)
        return self._change(old, new)

    def _remove(self, remove: Remove) -> Outcome:
        old = self.named(remove.id)
        if old and not remove.applies_to(old):
            raise Conflict(f"{remove.id} has been restored or replaced meanwhile")
        failure = None if remove.if_missing else self._failures.pop(remove.id, None)
        if old is None and failure is None:
            raise _not_found(remove.id)
        if old:
            for record in self._dismissed_with(old) if remove.dismiss else [old]:
                self.erase(record)
        return Outcome(id=remove.id, status="removed")

    def _dismissed_with(self, record: StoredRecord) -> list[StoredRecord]:
        """Keep its file out. The last copy in sight takes along those that are out of it."""
        self._dismissals.add(record)
        unseen = [] if record.missing else self.having("content", record.sha256, only_missing=True)
        is_last = unseen and len(unseen) + 1 == len(self.having("content", record.sha256))
        return [record, *unseen] if is_last else [record]

    def _readmit(self, record: StoredRecord) -> None:
        """Undo that, also for the copies that were only taken along."""
        for copy in self.having("content", record.sha256, only_missing=True):
            if copy.dismissed and copy.source and not self._dismissals.has_file(copy.source):
                self.put(copy.model_copy(update={"dismissed": False}))
        self._dismissals.discard(record)

    def _move(self, move: Moved) -> Outcome:
        if move.action == "forget":
            forgotten = self._failures.pop(move.id, None)
            return Outcome(id=move.id, status="removed" if forgotten else "unchanged")
        old = self._meant(move)
        update: dict[str, object] = {}
        match move.action:
            case "vanish":
                update = {"missing": old.missing or self._time}
                if move.dismiss:
                    update["dismissed"] = True
                    for copy in self._dismissed_with(old)[1:]:
                        self.put(copy.model_copy(update={"dismissed": True}))
            case "restore" if old.missing:
                update = {"missing": None, "dismissed": False, "detached": old.source is not None}
                self._readmit(old)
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
