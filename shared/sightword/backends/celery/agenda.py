"""Which collections may have work: empty files in the store, so that idle ones cost nothing.

    agenda/now/ID.TOKEN     written after a log entry, and before that is acknowledged
    agenda/later/ID.TIME    its work ended at about that time, and leaves things to clean up
    agenda/begun/RELEASE    this release has looked at every collection once

No key is written again once it may be deleted, so deleting never loses a fresh note.
"""

import math
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable
from importlib.metadata import version

from sightword.steps import schedule
from sightword.storage.repository import grace
from sightword.storage.store import Store

SLOTS = 8  # in a grace period; each has one note at most, and one look
# The ages, in grace periods, at which clean-up has work. Removed rows are merged away after half
# a period, and their files go at the first sweep that comes a whole period after that.
FIRST_LOOK, LAST_LOOK = 0.5, 2.25


def slot_seconds() -> float:
    return grace() / SLOTS


class Agenda:
    def __init__(self, store: Store) -> None:
        self._store = store

    def add(self, *ids: str) -> None:
        self._write(f"agenda/now/{id}.{uuid.uuid4().hex}" for id in ids)

    def begin(self) -> None:
        """What an older release wrote, or a backup holds, may have work and no note of it."""
        if not self._store.exists(key := f"agenda/begun/{version('sightword')}"):
            self.add(*schedule.collection_ids(self._store))
            self._write([key])

    def now(self) -> dict[str, list[str]]:
        """The keys of the notes on each collection."""
        notes = defaultdict(list)
        for entry in self._store.list("agenda/now/"):
            notes[_id_in(entry.key)].append(entry.key)
        return notes

    def merge(self, id: str, notes: list[str]) -> None:
        """Into a new one, since another worker may be about to delete any of these."""
        if len(notes) > 1:
            self.add(id)
            self._store.delete(notes)

    def finish(self, id: str, notes: list[str]) -> None:
        """The collection was found without work after these notes were listed."""
        slot_end = math.ceil(time.time() / slot_seconds()) * slot_seconds()
        self._write([f"agenda/later/{id}.{math.ceil(slot_end)}"])
        self._store.delete(notes)

    def later(self) -> tuple[set[str], list[str]]:
        """The collections that may have something to clean up, and the notes that end with that."""
        keys = [entry.key for entry in self._store.list("agenda/later/")]
        ages = {key: (time.time() - int(key.rpartition(".")[2])) / grace() for key in keys}
        due = {_id_in(key) for key in keys if ages[key] >= FIRST_LOOK}
        return due, [key for key in keys if ages[key] >= LAST_LOOK]

    def forget(self, notes: list[str]) -> None:
        self._store.delete(notes)

    def _write(self, keys: Iterable[str]) -> None:
        self._store.put({key: [] for key in keys})


def _id_in(key: str) -> str:
    return key.rpartition("/")[2].partition(".")[0]
