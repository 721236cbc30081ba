"""Counting the workers that a piece of work has killed.

Out of memory, a whole container dies, and only the store can remember. So an attempt leaves a
mark there, and takes it away if it ends in any other way. Marks that remain are deaths.
"""

import hashlib
import uuid
from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar

from sightword.errors import BadImage, Unavailable
from sightword.storage import files
from sightword.storage.repository import Repository
from sightword.storage.store import Store

CAREFUL_AFTER = 2  # deaths; from then on pictures go one at a time, each with a mark of its own
FATAL_PICTURE = 3  # deaths on one picture: a stray `kill -9` may hit it once
HOPELESS = 5  # deaths that no picture explains
WHOLE = "whole"

_careful: ContextVar["Attempt | None"] = ContextVar("careful", default=None)
_marks: dict[str, Store] = {}  # of this process


class Attempt:
    def __init__(self, repo: Repository, work: str) -> None:
        self._store, self._prefix = repo.store, repo.key("attempts", _safe(work), "")
        self._earlier = [entry.key for entry in self._store.list(self._prefix)]
        self._deaths = Counter(
            k.removeprefix(self._prefix).partition(".")[0] for k in self._earlier
        )
        self.is_careful = self._deaths[WHOLE] >= CAREFUL_AFTER
        self.is_hopeless = 2 * self._deaths[WHOLE] - self._deaths.total() >= HOPELESS

    @contextmanager
    def made(self) -> Iterator[None]:
        token = _careful.set(self if self.is_careful else None)
        try:
            with self._marked(WHOLE):
                yield
        finally:
            _careful.reset(token)
        if self._earlier:
            self._store.delete(self._earlier)

    @contextmanager
    def on(self, slot: int, name: str) -> Iterator[None]:
        if self._deaths[subject := _safe(f"{slot} {name}")] >= FATAL_PICTURE:
            cause = f"{name} ended its worker {FATAL_PICTURE} times"
            raise BadImage(f"{cause}; it probably needs more memory than a worker has")
        with self._marked(subject):
            yield

    @contextmanager
    def _marked(self, subject: str) -> Iterator[None]:
        key = f"{self._prefix}{subject}.{uuid.uuid4().hex}"
        _marks[key] = self._store
        try:
            self._store.put({key: files.encode()})
            yield
        finally:
            _marks.pop(key, None)
            with suppress(Unavailable):  # then an outage counts as one death
                self._store.delete([key])


def on(slot: int, name: str) -> AbstractContextManager[None]:
    """Around the work on one picture. Raises `BadImage` for one that keeps killing workers."""
    return attempt.on(slot, name) if (attempt := _careful.get()) else nullcontext()


def withdraw() -> None:
    """For a process that is told to stop, and will not wait for its work to end."""
    for key, store in list(_marks.items()):
        with suppress(Unavailable):
            store.delete([key])


def _safe(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:32]
