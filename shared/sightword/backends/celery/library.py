"""The collections as the API sees them: it writes to the bucket, and wakes the workers."""

import threading

from sightword.backends.celery.agenda import Agenda
from sightword.backends.celery.cache import CacheKeeper
from sightword.backends.celery.outages import Outages
from sightword.backends.celery.queues import Queues
from sightword.backends.library import Library
from sightword.runtime.settings import StackConfig
from sightword.storage.bucket import BucketStore


class CeleryWorkers:
    """Wakes from a thread of its own, so that no request ever waits for Redis."""

    def __init__(self, queues: Queues, agenda: Agenda) -> None:
        self._queues, self._agenda = queues, agenda
        self._changed = threading.Condition()
        self._awake: dict[str, None] = {}
        self._closed = False
        threading.Thread(target=self._serve, name="wake", daemon=True).start()

    def announce(self, collection_id: str) -> None:
        self._agenda.add(collection_id)
        self.wake(collection_id)

    def wake(self, collection_id: str) -> None:
        with self._changed:
            self._awake[collection_id] = None
            self._changed.notify()

    def failure(self, collection_id: str) -> Exception | None:
        """Workers keep retrying, and report to their own logs and metrics."""
        return None

    def close(self) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify()

    def _serve(self) -> None:
        outages = Outages("wake the workers")
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._closed or self._awake)
                if self._closed:
                    return self._queues.close()
                collection_id, _ = self._awake.popitem()
            with outages.endured():
                self._queues.dispatch(collection_id)


class StackLibrary(Library):
    def __init__(self, store: BucketStore, workers: CeleryWorkers) -> None:
        super().__init__(store, workers)
        self._cache = CacheKeeper(store)

    def _upkeep(self) -> None:
        """Finding work is for the workers' reconciler."""
        self._cache.tidy()


def open_store(config: StackConfig) -> BucketStore:
    secret, token = config.s3_secret_key, config.s3_session_token
    return BucketStore(
        str(config.s3_url),
        config.s3_bucket,
        access_key=config.s3_access_key,
        secret_key=secret.get_secret_value() if secret else None,
        session_token=token.get_secret_value() if token else None,
        region=config.s3_region,
        cache=config.cache,
    )


def open_library() -> Library:
    """Call it after any fork. It makes no request, so a service can start during an outage."""
    config = StackConfig.load()
    store = open_store(config)
    return StackLibrary(store, CeleryWorkers(Queues(config.broker_url, store), Agenda(store)))
