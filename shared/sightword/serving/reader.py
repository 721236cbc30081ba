"""Following a collection's manifest, through clean-up, retraining and outages of the store."""

import math
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from sightword.errors import Damaged, Unavailable
from sightword.search.searcher import Searcher
from sightword.state import vocabulary
from sightword.state.snapshot import Snapshot, latest, living, segment_key
from sightword.storage.repository import Name
from sightword.storage.store import Missing, Store

T = TypeVar("T")


class Served(NamedTuple):
    """A snapshot that is wholly on this machine, so that searching it needs no store."""

    snapshot: Snapshot
    searcher: Searcher | None  # None if it is empty


class Reader:
    def __init__(self, store: Store, name: str) -> None:
        self._name = Name(store, name)
        self._seen: Snapshot | None = None
        self._served: Served | None = None
        self._confirmed = -math.inf, ("", 0)  # when the store was asked, and the state that it had
        self._loading = threading.Lock()

    @property
    def serving(self) -> bool:
        return self._served is not None

    def current(self, *, create: bool = False) -> Snapshot | None:
        """None if there is no such collection."""
        snapshot = latest(self._seen.repo) if self._seen else None
        if snapshot is None or snapshot.manifest.dropped:
            self._served = None
            snapshot = living(self._name, create=create)
        self._seen = snapshot
        return snapshot

    def read(self, use: Callable[[Snapshot | None], T], *, create: bool = False) -> T:
        """Call `use` on the latest snapshot; again if clean-up takes a file from under it."""
        while True:
            snapshot = self.current(create=create)
            try:
                return use(snapshot)
            except Missing as error:
                if self.current() is snapshot:
                    raise Damaged(f"{error}; run `sightword check` to rebuild it") from None
            except Damaged:
                if snapshot:
                    snapshot.repo.forget()
                raise

    def search(self, use: Callable[[Served | None], T], asked: float = math.inf) -> T:
        """Like `read`, but the last snapshot goes on serving while the store is away.

        If another search has looked at the store since this one was `asked`, by `time.monotonic`,
        that will do for both.
        """
        (when, state), served = self._confirmed, self._served
        if served and when > asked and state == _state_of(served.snapshot):
            with suppress(Missing, Damaged, Unavailable):
                return use(served)
        now = time.monotonic()

        def serve(snapshot: Snapshot | None) -> T:
            if snapshot is None:
                return use(None)
            self._confirmed = now, _state_of(snapshot)
            return use(self._serve(snapshot))

        try:
            return self.read(serve)
        except Unavailable:
            if (served := self._served) is None:
                raise
            return use(served)

    def records(self, use: Callable[[Snapshot | None], T]) -> T:
        """Like `search`, for what needs only the records."""
        try:
            return self.read(use)
        except Unavailable:
            if (served := self._served) is None:
                raise
            return use(served.snapshot)

    def follow(self) -> None:
        """Load what searches are about to need, so that none of them has to wait for it."""
        served = self.read(lambda snapshot: snapshot and self._serve(snapshot))
        if served and (training := served.snapshot.manifest.training):
            repo, generation = served.snapshot.repo, training.generation
            coming = [segment_key(repo, generation, part) for part in training.parts]
            for key in [vocabulary.key(repo, generation), *coming]:
                with suppress(Missing):
                    repo.store.local(key)

    def release(self) -> None:
        """Unmap the files."""
        if self._seen:
            self._seen.repo.memo.clear()
        self._seen = self._served = None

    def _serve(self, snapshot: Snapshot) -> Served:
        served = self._served
        if served and served.snapshot is snapshot:
            return served
        # After a mere merge or automatic retraining, nobody need wait for the new files.
        stand_in = served if served and _same_writes(served.snapshot, snapshot) else None
        if not self._loading.acquire(blocking=stand_in is None) and stand_in:
            return stand_in
        try:
            if self._served and self._served.snapshot is snapshot:
                return self._served
            served = Served(snapshot, _searcher(snapshot))
            if snapshot is self._seen or self._served is None:
                self._served = served
            return served
        finally:
            self._loading.release()


def _searcher(snapshot: Snapshot) -> Searcher | None:
    return (
        Searcher(snapshot.catalogue, snapshot.vocabulary.model) if snapshot.manifest.parts else None
    )


def _state_of(snapshot: Snapshot) -> tuple[str, int]:
    return snapshot.repo.id, snapshot.manifest.version


def _same_writes(old: Snapshot, new: Snapshot) -> bool:
    a, b = old.manifest, new.manifest
    return old.repo.id == new.repo.id and (a.applied, a.tasks) == (b.applied, b.tasks)
