"""Collections in a store that this process reaches itself: embedded, or behind the HTTP API."""

import math
import re
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress

from sightword import limits
from sightword.collection import Collection
from sightword.errors import Damaged, NotFound, Unavailable
from sightword.interface.inputs import Example
from sightword.interface.primitives import Rendition, Watcher
from sightword.pictures.decode import to_jpeg
from sightword.pictures.isolation import decode_query
from sightword.runtime.native import one_thread_each
from sightword.schema import (
    Comparison,
    Edit,
    Erasure,
    Hit,
    Job,
    Keys,
    Known,
    Listing,
    Lookup,
    Move,
    Page,
    Query,
    Record,
    Report,
    Settings,
    Status,
    Task,
    Upload,
    checked_name,
)
from sightword.serving import jobs, keys, queries, records, status
from sightword.serving.reader import Reader
from sightword.state import packs, results
from sightword.state.extraction import PREVIEW_SIDE
from sightword.state.originals import best_copy, read_original
from sightword.state.snapshot import Snapshot, latest, names
from sightword.steps import abandon, cleanup, index, pointers, submit, tasks, train
from sightword.steps.schedule import Workers
from sightword.storage import log, manifest
from sightword.storage.folder import FolderStore
from sightword.storage.log import Logged
from sightword.storage.operations import Operation, Remove
from sightword.storage.store import Full, Missing, Store

VIEW_SIDE = 1600
POLL = (0.004, 0.1)  # seconds between looks at a job: at first, and at most
NUDGE = 0.5  # seconds between a waiter's wake-ups, in case another process gave the work up

NOTHING_TO_DO = Job(id="0", state="done", progress=1, report=Report())


class LocalCollection(Collection):
    def __init__(self, store: Store, workers: Workers, name: str) -> None:
        self.name = checked_name(name)
        self._store, self._workers = store, workers
        self._reader = Reader(store, name)

    # Writing

    def submit_images(self, uploads: Sequence[Upload]) -> Job:
        submit.check_uploads(uploads)
        if isinstance(self._store, FolderStore):
            self._store.hold_reserve()
        return self._submit(lambda snapshot: submit.submit_images(snapshot, uploads))

    def submit_removals(
        self, ids: Sequence[str] = (), *, missing: Sequence[Erasure] = (), dismiss: bool = True
    ) -> Job:
        removals = submit.removals(ids, missing, dismiss)
        self._make_room(lambda snapshot: cleanup.originals_of(snapshot, removals))
        return self._log(removals)

    def submit_edits(self, edits: Sequence[Edit]) -> Job:
        return self._log(submit.amendments(edits))

    def submit_moves(self, moves: Sequence[Move]) -> Job:
        return self._log(submit.moves(moves))

    def submit_task(self, task: Task) -> Job:
        if task.kind == "check":
            pointers.mend(pointers.find(self._store, self.name), thorough=False)
        elif task.kind == "compact":
            self._make_room()
        known = self._reader.current()
        if task.kind == "train":
            train.changed_settings(known.manifest.settings if known else Settings(), task.settings)
        elif known is None:  # nothing to look at, and no reason to create the collection
            return NOTHING_TO_DO.model_copy(deep=True)
        return self._submit(lambda snapshot: tasks.submit(snapshot, task))

    def drop(self) -> None:
        self._make_room(lambda s: [e.key for e in self._store.list(s.repo.key("packs", ""))])
        while snapshot := self._reader.current():
            manifest.commit(snapshot.repo, snapshot.manifest.model_copy(update={"dropped": True}))
            if latest(snapshot.repo).manifest.dropped:
                cleanup.sweep(snapshot.repo)
                snapshot.repo.forget()
                self._workers.announce(snapshot.repo.id)
                return

    def _make_room(self, doomed: Callable[[Snapshot], Iterable[str]] = lambda snapshot: ()) -> None:
        """For the writes that are the way out of a full disk. `doomed` gives the keys of files
        that the write is to erase, which go ahead of it if there is no reserve left."""
        if isinstance(self._store, FolderStore):
            self._store.spend_reserve()
            if self._store.is_full() and (snapshot := self._reader.current()):
                cleanup.scrape(snapshot, doomed(snapshot))

    def _log(self, operations: Sequence[Operation]) -> Job:
        return self._submit(lambda snapshot: log.append(snapshot.repo, operations))

    def _submit(self, append: Callable[[Snapshot], Logged]) -> Job:
        def acknowledged(snapshot: Snapshot | None) -> Job:
            assert snapshot
            logged = append(snapshot)
            self._workers.announce(snapshot.repo.id)
            return Job(id=snapshot.repo.job_id(logged.number), state="pending", stage="queued")

        self._store.prepare()
        return self._reader.read(acknowledged, create=True)

    # Waiting

    def job(self, id: str) -> Job:
        if id == NOTHING_TO_DO.id:
            return NOTHING_TO_DO
        return self._reader.read(lambda snapshot: jobs.describe(*self._logged(snapshot, id)))

    def cancel(self, id: str) -> Job:
        def cancelled(current: Snapshot | None) -> Job:
            snapshot, logged = self._logged(current, id)
            abandon.cancel(snapshot, logged)
            self._workers.announce(snapshot.repo.id)
            return results.read(snapshot.repo, logged)

        return self._reader.read(cancelled)

    def _logged(self, snapshot: Snapshot | None, id: str) -> tuple[Snapshot, Logged]:
        number = int(match[1]) if (match := re.match(r"([0-9]{1,12})-", id)) else 0
        if (
            snapshot
            and id == snapshot.repo.job_id(number)
            and 0 < number <= snapshot.repo.log.up_to(number)
        ):
            return snapshot, log.entry(snapshot.repo, number)
        raise NotFound(f"the collection {self.name} has no job {id[:80]!r}")

    def wait(self, job: Job, watch: Watcher | None = None, timeout: float | None = None) -> Job:
        excused = False  # whether a failure may be of the damage that this job is mending
        for failure in self._polls(timeout):
            if job.state != "pending" or (job := self.job(job.id)).state != "pending":
                break
            if failure and not (excused and isinstance(failure, Damaged | Missing)):
                self._unless_overcome(failure, job)
            excused = job.stage == jobs.CHECKING or (excused and not failure)
            if watch:
                watch(job)
        return job

    def _unless_overcome(self, failure: Exception, job: Job) -> None:
        """On a full disk, adds that do not fit give way to a later removal or compaction."""
        snapshot, logged = self._logged(self._reader.current(), job.id)
        repo, batch = snapshot.repo, log.read_batch(snapshot.repo, logged) or log.Batch()
        freeing = logged.task == "compact" or any(isinstance(o, Remove) for o in batch.operations)
        ahead = log.entries_after(repo, snapshot.manifest.applied)
        ahead = [e for e in ahead if e.pictures and e.number < logged.number]
        if not (
            isinstance(failure, Full)
            and freeing
            and abandon.make_way(snapshot, ahead, str(failure))
        ):
            raise failure

    def settle(self, watch: Watcher | None = None) -> None:
        for job in self.settling():
            if watch and job:
                watch(job)

    def settling(self) -> Iterator[Job | None]:
        """After each look at the unfinished work, its progress if it has any to tell."""
        start = self._reader.current()
        writes = start.repo.log.head() if start else 0
        for failure in self._polls(None):
            snapshot = self._reader.current()
            if not snapshot or not start or snapshot.repo.id != start.repo.id:
                return
            state = snapshot.manifest
            if state.applied >= writes and index.is_settled(snapshot):
                return
            if failure:
                raise failure
            yield jobs.describe_upkeep(snapshot)

    def _polls(self, timeout: float | None) -> Iterator[Exception | None]:
        """Yields when it is time to look again, with any failure of the workers since."""
        started = nudged = time.monotonic()
        yield None
        while (waited := time.monotonic() - started) < (math.inf if timeout is None else timeout):
            failure = None
            if time.monotonic() - nudged > NUDGE and (snapshot := self._reader.current()):
                nudged, failure = time.monotonic(), self._workers.failure(snapshot.repo.id)
                self._workers.wake(snapshot.repo.id)
            time.sleep(min(max(POLL[0], waited / 10), POLL[1]))
            yield failure

    # Reading

    def find(self, examples: Sequence[Example], query: Query, asked: float = math.inf) -> list[Hit]:
        """`asked` is for a search that has queued: see `Reader.search`."""
        with one_thread_each:
            return queries.find(self._reader, examples, query, asked)

    def relate(self, a: Example, b: Example) -> Comparison:
        with one_thread_each:
            return self._reader.read(lambda snapshot: queries.relate(snapshot, a, b))

    def get(self, id: str) -> Record:
        return self._reader.records(
            lambda snapshot: records.record_of(snapshot, id, missing=True).public()
        )

    def lookup(self, files: Sequence[Lookup]) -> list[Known]:
        submit.check_batch(len(files), limits.BATCH_IDS, "files")
        return self._reader.read(
            lambda snapshot: (
                submit.look_up(snapshot, files) if snapshot else [Known() for _ in files]
            )
        )

    def listed(self, listing: Listing) -> Page:
        return self._reader.records(lambda snapshot: records.page(snapshot, listing))

    def version(self) -> str | None:
        """Names the last write that listings show. None if that is not known."""
        try:
            snapshot = self._reader.current()
        except Unavailable:  # the last snapshot goes on being listed
            return None
        return snapshot.repo.job_id(snapshot.manifest.applied) if snapshot else None

    def keys(self) -> Keys:
        return self._reader.records(keys.in_use)

    def read(self, id: str, rendition: Rendition = "original", page: int = 1) -> bytes:
        def rendered(snapshot: Snapshot | None) -> bytes:
            record = records.record_of(snapshot, id, missing=True)
            assert snapshot
            repo, side = snapshot.repo, PREVIEW_SIDE if rendition == "preview" else VIEW_SIDE
            if rendition == "preview" and page == 1:
                with suppress(Missing):
                    return packs.read_preview(repo, record.pack, record.slot)
            if rendition == "original" or page != 1:
                data = read_original(repo, record, record.batch, record.slot)
            else:
                data = best_copy(repo, record)
            if rendition == "original":
                return data
            return to_jpeg(decode_query(data, side, id, page=page).pixels, side)

        return self._reader.read(rendered)

    def status(self) -> Status:
        def described(snapshot: Snapshot | None) -> Status:
            empty = Status(name=self.name, location=self._store.location)
            return status.describe(snapshot, empty) if snapshot else empty

        return self._reader.read(described)

    def backlog(self) -> int:
        snapshot = self._reader.current()
        return status.backlog(snapshot) if snapshot else 0

    def collections(self) -> list[str]:
        return names(self._store)

    def warm_up(self) -> None:
        """Load the index and the compiled kernels, which the first search would otherwise do."""
        with one_thread_each:
            self._reader.search(queries.warm_up)

    def follow(self) -> None:
        if self._reader.serving:
            self._reader.follow()

    def close(self) -> None:
        self._reader.release()
