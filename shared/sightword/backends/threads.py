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
from sightword.state import attempts
from sightword.steps import index, schedule
from sightword.storage.folder import FolderStore
from sightword.storage.repository import grace
from sightword.storage.store import Full

# As in the services, each kind of work has its own queue, so that a long one holds up no other.
LANES = {
    "ingestion": ("ingest",),
    "indexer": ("index",),
    "trainer": ("train", "fetch", "report"),
    "backfill": ("backfill", "embed"),
    "cleaner": ("clean",),
}
SHORT_BACKFILL = 64  # pictures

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
        self._known: set[str] = set()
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
            self._known.add(collection_id)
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
                    # Clean-up falls due with no write, in a process that stays open.
                    while not self._changed.wait_for(
                        lambda: self._stopping or self._awake[lane], max(1, grace() / 8)
                    ):
                        self._awake[lane] += self._known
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
        def parallel(function: Callable[[A], B], items: Iterable[A], /) -> Iterator[B]:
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
                schedule.run(self._store, mine[0], parallel)
        except filelock.Timeout:
            return False
        return True

    def _check(self) -> None:
        if self._stopping:
            raise _Stopped


class FolderCollection(LocalCollection):
    """The process may end right after a call, so it sees to the upkeep that its calls set off."""

    _store: FolderStore
    _has_removed = False

    def job(self, id: str) -> Job:
        job = super().job(id)
        gone = any(outcome.status in ("removed", "replaced") for outcome in job.results)
        if gone and not self._has_removed:
            self._has_removed = True
            atexit.register(self.close)
        return job

    def _only(self, job: Job) -> Outcome:
        before = self._reader.current()
        job = self.wait(job)
        # Long work that was there before this write, such as an upgrade, is not its to wait for.
        if not before or before.manifest.gaps.awaiting <= SHORT_BACKFILL:
            self.settle()
        return super()._only(job)

    def settle(self, watch: Watcher | None = None) -> None:
        super().settle(watch)
        if is_first_run() and not self._reader.serving:
            self.warm_up()  # so that the first search does not wait for the compiler as well

    def interrupt(self) -> None:
        attempts.withdraw()

    def close(self) -> None:
        self._workers.close()
        if self._has_removed:
            self._has_removed = False
            atexit.unregister(self.close)
            self._reader.read(lambda snapshot: index.erase(snapshot.repo) if snapshot else None)
            with suppress(Full):
                self._store.hold_reserve()
        super().close()


def open_library(folder: Path) -> Library:
    store = FolderStore(folder)
    return Library(store, ThreadWorkers(store))


def open_folder(folder: Path, name: str) -> LocalCollection:
    store = FolderStore(folder)
    return FolderCollection(store, ThreadWorkers(store), name)
