"""Drops from the disk cache what collections no longer use, and with it removed pictures."""

from sightword.backends.celery.outages import Outages
from sightword.backends.rounds import Round
from sightword.state.snapshot import latest
from sightword.storage.bucket import BucketStore
from sightword.storage.repository import repo_of


class CacheKeeper:
    def __init__(self, store: BucketStore) -> None:
        self._store, self._outages = store, Outages("tidy the cache")
        self._round = Round(lambda: _ids_in(store.cached("collections/")))
        self._used: dict[str, tuple[int, set[str]]] = {}  # a version, and the keys that it names

    def tidy(self) -> None:
        """Where the cache has just grown, and a few other collections in turn."""
        for id in _ids_in(self._store.take_downloads()).union(self._round.turn()):
            with self._outages.endured():
                repo = repo_of(self._store, id)
                if id not in self._used or self._used[id][0] != repo.manifests.head():
                    snapshot = latest(repo)
                    self._used[id] = snapshot.manifest.version, snapshot.keys()
                self._store.evict(repo.prefix, self._used[id][1])


def _ids_in(keys: list[str]) -> set[str]:
    return {key.split("/")[1] for key in keys if key.startswith("collections/")}
