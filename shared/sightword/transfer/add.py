"""Adds files, folders and buckets to a collection, and keeps it in step with them."""

import hashlib
import os
import shutil
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from sightword import limits
from sightword.errors import Conflict, InvalidRequest, Unavailable
from sightword.interface.primitives import Primitives
from sightword.pictures.decode import sniff
from sightword.schema import Job, Outcome, Upload
from sightword.schema.paths import lineage
from sightword.transfer.folder import Folder
from sightword.transfer.metadata import Candidate, MetadataFile
from sightword.transfer.origin import File, Origin
from sightword.transfer.plan import Plan, chunks
from sightword.transfer.summary import Stage, Summary, Watch, failure

BATCH_IMAGES = 64  # enough that storing a batch costs little beside reading its pictures
BATCH_BYTES = 64 * 2**20
IN_FLIGHT = 32  # batches sent and not yet searchable, which keeps as many workers busy
READERS = 4  # threads, which hide the latency of a bucket or a network disk
EDITS = 500  # in one write; 32 MB at the limit on metadata
DERIVED_BYTES = 130_000  # a picture's features, preview and share of the index, roughly

AnyPath = str | os.PathLike[str]


def add_paths(
    collection: Primitives,
    paths: AnyPath | Iterable[AnyPath | Origin],
    *,
    replace: bool = False,
    in_place: bool = False,
    sync: bool = False,
    dry_run: bool = False,
    metadata: AnyPath | None = None,
    watch: Watch | None = None,
) -> Summary:
    """Add files, folders and `s3://bucket/prefix`, and return once searches show them.

    A file that cannot be added is counted in the summary, and the others go in.

    replace: a different picture under the same id is replaced rather than reported.
    in_place: the originals are read from where they are, instead of being copied.
    sync: edited files are replaced, and pictures whose files have vanished are removed.
    dry_run: nothing is changed, and the summary's `plan` lists what would be.
    metadata: a CSV file whose rows name pictures, new or old, and give them metadata.
    watch: called with the summary so far, as the work goes on.
    """
    sheet = None if metadata is None else MetadataFile(metadata)
    status = collection.status()
    data = None if "://" in status.location else Path(status.location)
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    origins = [_origin(path, data) for path in paths]
    if in_place and not (data and all(isinstance(origin, Folder) for origin in origins)):
        raise InvalidRequest("only local files can stay in place, and only with a data folder")

    run = _Run(collection, watch or (lambda summary: None), dry_run)
    if status.pending:  # an add that was cut short; only finished writes can be looked up
        run.settle()
    with closing(Plan(collection, origins, replace=replace, sync=sync)) as plan:
        run.begin("looking")
        plan.make(run.summary, run.watch)
        if data and not dry_run:
            _check_space(data, plan, in_place)
        run.add(plan, in_place)
        run.remove([record.id for record in plan.vanished])
        if sheet:
            run.describe(sheet, plan, {origin.root for origin in origins})
    if not dry_run:
        run.settle()
    run.begin("done")
    return run.summary


def _origin(path: AnyPath | Origin, data: Path | None) -> Origin:
    if not isinstance(path, str | os.PathLike):
        return path
    if isinstance(path, str) and path.startswith("s3://"):
        from sightword.transfer.bucket import Prefix

        return Prefix(path)
    return Folder(path, data)


def _check_space(data: Path, plan: Plan, in_place: bool) -> None:
    derived = plan.files * DERIVED_BYTES
    needed = derived + (0 if in_place else plan.new_bytes)
    free = shutil.disk_usage(next(f for f in (data, *data.absolute().parents) if f.exists())).free
    if needed > free:
        advice = "leave the originals where they are with --in-place, " if derived < free else ""
        raise Unavailable(
            f"{plan.files:,} pictures need about {needed / 1e6:,.0f} MB in {data}, which has "
            f"{free / 1e6:,.0f} MB free; {advice}free some space or choose another data folder"
        )


class _Run:
    """The writes of one `add_paths`. They are sent ahead, and their results collected in order."""

    def __init__(self, collection: Primitives, watch: Watch, dry_run: bool) -> None:
        self._collection, self.watch, self._dry_run = collection, watch, dry_run
        self._jobs: deque[tuple[Job, int]] = deque()
        self._finished = 0
        self.summary = Summary(stage="looking")

    def begin(self, stage: Stage, total: int | None = None) -> None:
        self.summary.stage, self.summary.total = stage, total
        self._finished = 0
        self._advance(0)

    def add(self, plan: Plan, in_place: bool) -> None:
        def read(item: tuple[Origin, File]) -> Upload | Outcome:
            origin, file = item
            try:
                upload = plan.upload(file, origin.read(file), in_place)
                return _foreseen(file, upload) if self._dry_run else upload
            except InvalidRequest as error:
                return failure(file.id, error)

        self.begin("adding", plan.files)
        with ThreadPoolExecutor(READERS) as readers:
            for batch in _batches(plan):
                self._send(list(readers.map(read, batch)))
        self._collect(leave=0)

    def remove(self, ids: list[str]) -> None:
        self.begin("removing", len(ids))
        for chunk in chunks(ids, limits.BATCH_IDS):
            if self._dry_run:
                self._count([Outcome(id=id, status="removed") for id in chunk])
            else:  # not dismissed: if the file comes back, so does the picture
                self._follow(self._collection.submit_removals(chunk, dismiss=False), len(chunk))
        self._collect(leave=0)

    def describe(self, sheet: MetadataFile, plan: Plan, roots: set[str]) -> None:
        self.begin("describing")
        try:
            edits, problems = sheet.edits(self._candidates(plan, roots))
        except InvalidRequest as error:  # the pictures are in, and the summary should say so
            return self.summary.count(failure(sheet.name, error))
        self.summary.warnings += problems
        self.begin("describing", len(edits))
        if self._dry_run:
            self.summary.described = len(edits)
            return self.summary.plan.extend(Outcome(id=e.id, status="updated") for e in edits)
        for chunk in chunks(edits, EDITS):
            self._follow(self._collection.submit_edits(chunk), len(chunk))
        return self._collect(leave=0)

    def settle(self) -> None:
        self.begin("indexing")
        self._collection.settle(self._watch_training)

    def _candidates(self, plan: Plan, roots: set[str]) -> Iterator[Candidate]:
        def wanted(path: str | None) -> bool:
            return not roots or (path is not None and not roots.isdisjoint(lineage(path)))

        for record in self._collection.records():
            path = record.source.path if record.source else None
            yield Candidate(record.id, path, record.metadata, wanted(path))
        if self._dry_run:
            yield from (
                Candidate(file.id, file.path, {}, True) for _, file in plan if file.held is None
            )

    def _send(self, batch: list[Upload | Outcome]) -> None:
        self._count([item for item in batch if isinstance(item, Outcome)])
        if uploads := [item for item in batch if isinstance(item, Upload)]:
            self._follow(self._collection.submit_images(uploads), len(uploads))

    def _follow(self, job: Job, size: int) -> None:
        self._jobs.append((job, size))
        self._collect(leave=IN_FLIGHT)

    def _collect(self, leave: int) -> None:
        """Count the jobs that are done, and wait until at most `leave` are not."""
        while self._jobs:
            job, _ = self._jobs[0]
            if len(self._jobs) > leave:
                job = self._collection.wait(job, self._watch_oldest)
            elif job.state == "pending":
                job = self._collection.job(job.id)
            if job.state == "pending":
                return
            if job.state == "failed":
                raise Unavailable(job.error)
            self._jobs.popleft()
            self._count(job.results)

    def _watch_training(self, job: Job) -> None:
        self.summary.stage = "training"
        self.watch(self.summary)

    def _watch_oldest(self, job: Job) -> None:
        self._advance(job.progress * self._jobs[0][1])

    def _count(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            if self.summary.stage != "describing" or outcome.status == "failed":
                self.summary.count(outcome)
            else:
                self.summary.described += 1
            if self._dry_run and outcome.status not in ("unchanged", "failed"):
                self.summary.plan.append(outcome)
        self._finished += len(outcomes)
        self._advance(0)

    def _advance(self, under_way: float) -> None:
        self.summary.done = self._finished + int(under_way)
        self.watch(self.summary)


def _batches(plan: Plan) -> Iterator[list[tuple[Origin, File]]]:
    batch: list[tuple[Origin, File]] = []
    size = 0
    for origin, file in plan:
        if batch and (len(batch) == BATCH_IMAGES or size + file.size > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append((origin, file))
        size += file.size
    if batch:
        yield batch


def _foreseen(file: File, upload: Upload) -> Outcome:
    """What would become of an upload, as far as can be told without decoding it."""
    sniff(upload.data, file.name)
    if file.held is None:
        return Outcome(id=file.id, status="added")
    if file.held == hashlib.sha256(upload.data).hexdigest():
        return Outcome(id=file.id, status="unchanged")
    if upload.replace:
        return Outcome(id=file.id, status="replaced")
    return failure(file.id, Conflict(f"{file.name} differs from the picture stored as {file.id}"))
