"""The collections of one store."""

import threading
from contextlib import suppress
from functools import partial

from sightword.backends.local import LocalCollection
from sightword.backends.rounds import Round
from sightword.errors import Unavailable
from sightword.state.snapshot import names
from sightword.steps import schedule
from sightword.steps.schedule import Workers
from sightword.storage.repository import OPEN_COLLECTIONS, name_keys
from sightword.storage.store import Store


class Library:
    """Creating one does not touch the store."""

    def __init__(self, store: Store, workers: Workers) -> None:
        self.store, self.workers = store, workers
        self._lock = threading.Lock()
        self._open: dict[str, LocalCollection] = {}  # the most recently used come last
        self._used: set[str] = set()  # since the last `maintain`
        self._following = Round(lambda: self._opened(serving=True), graces=1 / 4)
        self._waking = Round(partial(schedule.collection_ids, store), graces=1 / 8)

    def collection(self, name: str) -> LocalCollection:
        with self._lock:
            known = self._open.pop(name, None)
            self._open[name] = collection = known or LocalCollection(self.store, self.workers, name)
            self._used.add(name)
            # Counted apart: any client can ask for any name, and that must not unload an index.
            for serving in () if known else (True, False):
                for old in self._opened(serving)[:-OPEN_COLLECTIONS]:
                    del self._open[old]
            return collection

    def names(self) -> list[str]:
        return names(self.store)

    def prominent(self) -> list[str]:
        """Every name or, in a store with more than can be open at once, those that are."""
        return self.names() if len(name_keys(self.store)) <= OPEN_COLLECTIONS else [*self._open]

    def maintain(self) -> None:
        """For a server to call at each turn. Its cost follows the use, and not the number."""
        with self._lock:
            used, self._used = self._used, set()
        with suppress(Unavailable):
            self._upkeep()
            for name in used.union(self._following.turn()):
                if collection := self._open.get(name):
                    collection.follow()

    def close(self) -> None:
        self.workers.close()
        for collection in list(self._open.values()):
            collection.close()

    def _upkeep(self) -> None:
        for id in self._waking.turn():
            self.workers.wake(id)

    def _opened(self, serving: bool) -> list[str]:
        return [name for name, one in self._open.copy().items() if one._reader.serving == serving]
