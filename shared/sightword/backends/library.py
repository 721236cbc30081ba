"""The collections of one store."""

import threading
from contextlib import suppress

from sightword.backends.local import LocalCollection
from sightword.errors import Unavailable
from sightword.state.snapshot import names
from sightword.steps import schedule
from sightword.steps.schedule import Workers
from sightword.storage.store import Store

IDLE_COLLECTIONS = 64


class Library:
    """Creating one does not touch the store."""

    def __init__(self, store: Store, workers: Workers) -> None:
        self.store, self.workers = store, workers
        self._lock = threading.Lock()
        self._open: dict[str, LocalCollection] = {}

    def collection(self, name: str) -> LocalCollection:
        with self._lock:
            collection = self._open.pop(name, None) or LocalCollection(
                self.store, self.workers, name
            )
            self._open[name] = collection  # the most recently used come last
            # Any client can ask for any name; those that hold no index are cheap to open again.
            idle = [name for name, one in self._open.items() if not one._reader.serving]
            for name in idle[:-IDLE_COLLECTIONS]:
                del self._open[name]
            return collection

    def names(self) -> list[str]:
        return names(self.store)

    def maintain(self) -> None:
        """For a server to call every few seconds."""
        with suppress(Unavailable):
            for collection in list(self._open.values()):
                collection.follow()
            schedule.evict(self.store)
            for id in schedule.collection_ids(self.store):
                self.workers.wake(id)

    def close(self) -> None:
        self.workers.close()
        for collection in list(self._open.values()):
            collection.close()
