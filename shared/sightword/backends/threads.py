"""Sightword with no server: the pipeline's steps run on threads, over a folder."""

import atexit
import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import filelock

from sightword.backends.library import Library
from sightword.backends.local import LocalCollection
from sightword.errors import SightwordError
from sightword.interface.primitives import Watcher
from sightword.pictures.isolation import stop_idle_children
from sightword.runtime.kernels import is_first_run
from sightword.runtime.threads import A, B, cores
from sightword.schema import Job, Outcome
from sightword.steps import schedule
from sightword.storage.folder import FolderStore

# As in the services, each kind of work has its own queue, so that a long one holds up no other.
LANES = {
    "ingestion": ("ingest",),
    "indexer": ("index",),
    "trainer": ("train", "fetch", "report"),
    "backfill": ("backfill", "embed"),
    "cleaner": ("clean",),
}

logger = logging.getLogger(__name__)


class _Stopped(BaseException):
    """Ends a step at its next piece. A step may be cut short anywhere, so nothing is lost."""


class ThreadWorkers:
    """Threads start with the first wake-up, so a process that only searches has none."""

    def __init__(self, store: FolderStore) -> None:
        self._store = store
        self._changed = threading.Condition()
        self._awake: dict[str, list[str]] = {lane: [] for lane in LANES}
        self._failures: dict[tuple[str, str], Exception] = {}
        self._threads: list[threading.Thread] = []
        self._stopping = False

    def wake(self, collection_id: str) -> None:
        with self._changed:
            # Threads are also gone in a forked child.
            if not self._threads or not (self._stopping or self._threads[0].is_alive()):
                self._stopping = False
                self._threads = [
                    threading.Thread(target=self._serve, args=[lane], name=lane, daemon=True)
                    for lane in LANES
                ]
                for thread in self._threads:
                    thread.start()
                atexit.register(self.close)
            for waiting in self._awake.values():
                if collection_id not in waiting:
                    waiting.append(collection_id)
            self._changed.notify_all()

    announce = wake

    def failure(self, collection_id: str) -> Exception | None:
        failures = (self._failures.pop((collection_id, lane), None) for lane in LANES)
        return next(filter(None, failures), None)

    def close(self) -> None:
        with self._changed:
            self._stopping = True
            self._changed.notify_all()
        for thread in self._threads:
            thread.join()
        self._threads = []
        atexit.unregister(self.close)
        stop_idle_children()

    def _serve(self, lane: str) -> None:
        with suppress(_Stopped), ThreadPoolExecutor(cores(), lane) as pool:
            while True:
                with self._changed:
                    self._changed.wait_for(lambda: self._stopping or self._awake[lane])
                    self._check()
                    collection_id = self._awake[lane].pop(0)
                try:
                    if self._work_once(lane, collection_id, pool):
                        self._failures.pop((collection_id, lane), None)
                        self.wake(collection_id)
                except Exception as error:
                    self._failures[collection_id, lane] = error
                    expected = isinstance(error, SightwordError)
                    logger.log(
                        logging.INFO if expected else logging.ERROR, error, exc_info=not expected
                    )

    def _work_once(self, lane: str, collection_id: str, pool: ThreadPoolExecutor) -> bool:
        def spread(function: Callable[[A], B], items: Iterable[A], /) -> Iterator[B]:
            def piece(item: A) -> B:
                self._check()
                return function(item)

            try:
                return pool.map(piece, items)
            except RuntimeError:  # the interpreter is shutting down
                raise _Stopped from None

        planned = schedule.plan(self._store, collection_id)
        if not (mine := [work for work in planned if work.step in LANES[lane]]):
            return False
        # Only saves effort: another process on this folder is at it, and races are safe anyway.
        lock = filelock.FileLock(self._store.root / "locks" / f"{collection_id}.{lane}", timeout=0)
        try:
            with lock:
                schedule.run(self._store, mine[0], spread)
        except filelock.Timeout:
            return False
        return True

    def _check(self) -> None:
        if self._stopping:
            raise _Stopped


class FolderCollection(LocalCollection):
    """The process may end right after a call, so a call waits for the upkeep that it sets off."""

    def _only(self, job: Job) -> Outcome:
        job = self.wait(job)
        self.settle()
        return super()._only(job)

    def settle(self, watch: Watcher | None = None) -> None:
        super().settle(watch)
        if is_first_run() and not self._reader.serving:
            self.warm_up()  # so that the first search does not wait for the compiler as well

    def close(self) -> None:
        self._workers.close()
        super().close()


def open_library(folder: Path) -> Library:
    store = FolderStore(folder)
    return Library(store, ThreadWorkers(store))


def open_folder(folder: Path, name: str) -> LocalCollection:
    store = FolderStore(folder)
    return FolderCollection(store, ThreadWorkers(store), name)
