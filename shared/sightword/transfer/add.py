"""Adds files, folders and buckets to a collection, and keeps it in step with them."""

import os
import shutil
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Literal

from sightword import limits
from sightword.errors import InvalidRequest, Unavailable
from sightword.interface.primitives import Primitives
from sightword.pictures.decode import sniff
from sightword.schema import Erasure, Job, Lookup, Move, Outcome, Status, Upload
from sightword.schema.paths import lineage, marked
from sightword.transfer.folder import Folder
from sightword.transfer.metadata import Candidate, MetadataFile
from sightword.transfer.origin import Origin
from sightword.transfer.plan import Addition, Plan, Superseded, conflict
from sightword.transfer.summary import Stage, Summary, Watch, failure
from sightword.transfer.survey import READERS, Options, Survey, chunks

BATCH_IMAGES = 64  # enough that storing a batch costs little beside reading its pictures
BATCH_BYTES = 64 * 2**20
IN_FLIGHT = 32  # batches sent and not yet searchable, which keeps as many workers busy
EDITS = 500  # in one write; 32 MB at the limit on metadata
MOVES = 5000  # in one write, which may rewrite the records of a whole part
DERIVED_BYTES = 100_000  # a picture's features, preview and share of the index, roughly

AnyPath = str | os.PathLike[str]


def add_paths(
    collection: Primitives,
    paths: AnyPath | Iterable[AnyPath | Origin],
    *,
    replace: bool = False,
    in_place: bool = False,
    sync: bool = False,
    force: bool = False,
    beside: bool = False,
    dry_run: bool = False,
    metadata: AnyPath | None = None,
    watch: Watch | None = None,
) -> Summary:
    """Add files, folders and `s3://bucket/prefix`, and return once searches show them.

    A file that cannot be added is counted in the summary, and the others go in.

    replace: a different picture under the same id is replaced rather than reported.
    in_place: the originals are read from where they are, instead of being copied.
    sync: edited files are replaced, and pictures whose files have vanished become missing.
    force: sync a folder even if none of its pictures is found there.
    beside: such a folder is another disk, whose pictures go in beside the earlier ones.
    dry_run: nothing is changed, and the summary's `plan` lists what would be.
    metadata: a CSV file whose rows name pictures, new or old, and give them metadata.
    watch: called with the summary so far, as the work goes on.
    """
    if force and (beside or not sync):
        raise InvalidRequest("--force goes with --sync, and not with --beside")
    sheet = None if metadata is None else MetadataFile(metadata)
    status = collection.status()
    data = data_folder(status)
    paths = [paths] if isinstance(paths, str | os.PathLike) else paths
    origins = [_origin(path, data) for path in paths]
    if in_place and not (data and all(isinstance(origin, Folder) for origin in origins)):
        raise InvalidRequest("only local files can stay in place, and only with a data folder")

    run = _Run(collection, watch or (lambda summary: None), dry_run)
    if status.pending:  # an add that was cut short; only finished writes can be looked up
        run.settle()
    options = Options(replace=replace, in_place=in_place, sync=sync, force=force, beside=beside)
    survey = Survey(collection, origins, options, run.summary, run.watch)
    run.begin("looking")
    (plan := Plan(survey)).make()
    if data and not dry_run:
        _check_space(data, plan.additions, in_place)
    run.move(plan)
    run.add(plan)
    run.erase(survey, plan.superseded)
    if sheet:
        run.describe(sheet, plan, survey.named)
    if not dry_run:
        run.settle()
    run.begin("done")
    return run.summary


def data_folder(status: Status) -> Path | None:
    return None if "://" in status.location else Path(status.location)


def _origin(path: AnyPath | Origin, data: Path | None) -> Origin:
    if not isinstance(path, str | os.PathLike):
        return path
    if isinstance(path, str) and path.startswith("s3://"):
        from sightword.transfer.bucket import Prefix

        return Prefix(path)
    return Folder(path, data)


def _check_space(data: Path, additions: Sequence[Addition], in_place: bool) -> None:
    stored = [a.arrival.file.size for a in additions if _foreseen(a, in_place) != "unchanged"]
    derived = len(stored) * DERIVED_BYTES
    needed = derived + (0 if in_place else sum(stored))
    free = shutil.disk_usage(next(f for f in (data, *data.absolute().parents) if f.exists())).free
    if needed > free:
        advice = "leave the originals where they are with --in-place, " if derived < free else ""
        raise Unavailable(
            f"{len(stored):,} pictures need about {needed / 1e6:,.0f} MB in {data}, which has "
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

    def move(self, plan: Plan) -> None:
        """Before any upload, as these free the ids that those may need."""
        if not self._dry_run:
            for edits in chunks(plan.bequests, EDITS):
                self._finish(self._collection.submit_edits(edits))
        self._move("removing", [(m, Outcome(id=m.id, status="removed")) for m in plan.vanishing])
        self._move("moving", [*((move, None) for move in plan.adjustments), *plan.moves])

    def add(self, plan: Plan) -> None:
        def read(addition: Addition) -> Upload | Outcome:
            try:
                upload = plan.upload(addition)
                return _tried(addition, upload) if self._dry_run else upload
            except InvalidRequest as error:
                return failure(addition.id, error)

        self.begin("adding", len(plan.additions))
        with ThreadPoolExecutor(READERS) as readers:
            for batch in _batches(plan.additions):
                self._send(list(readers.map(read, batch)))
        self._collect(leave=0)

    def erase(self, survey: Survey, versions: Sequence[Superseded]) -> None:
        """Earlier versions whose replacements went in, and lack nothing of theirs."""
        found = survey.look_up(Lookup(id=one.id, sha256=one.earlier) for one in versions)
        needless = [
            Erasure(id=old.id, sha256=old.sha256)
            for one, known in zip(versions, found, strict=True)
            if (new := known.by_id) and new.sha256 == one.later and not new.missing
            for old in known.by_content
            if old.missing and old.id == marked(one.id, one.earlier) and new.keeps_all_of(old)
        ]
        for chunk in () if self._dry_run else chunks(needless, limits.BATCH_IDS):
            self._finish(self._collection.submit_removals(missing=chunk, dismiss=False))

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
            new = (addition for addition in plan.additions if addition.held is None)
            yield from (Candidate(a.id, a.arrival.file.path, {}, True) for a in new)

    def _move(self, stage: Stage, moves: Sequence[tuple[Move, Outcome | None]]) -> None:
        """Each comes with the outcome to count if it succeeds."""
        self.begin(stage, sum(outcome is not None for _, outcome in moves))
        for chunk in chunks(moves, MOVES):
            outcomes = [outcome for _, outcome in chunk]
            if not self._dry_run:
                results = self._finish(self._collection.submit_moves([move for move, _ in chunk]))
                outcomes = [r if r.error else o for r, o in zip(results, outcomes, strict=True)]
            self._count([outcome for outcome in outcomes if outcome])

    def _finish(self, job: Job) -> list[Outcome]:
        if (job := self._collection.wait(job)).state == "failed":
            raise Unavailable(job.error)
        return job.results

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


def _batches(additions: Iterable[Addition]) -> Iterator[list[Addition]]:
    batch: list[Addition] = []
    size = 0
    for addition in additions:
        file = addition.arrival.file
        if batch and (len(batch) == BATCH_IMAGES or size + file.size > BATCH_BYTES):
            yield batch
            batch, size = [], 0
        batch.append(addition)
        size += file.size
    if batch:
        yield batch


def _foreseen(
    addition: Addition, in_place: bool
) -> Literal["added", "replaced", "updated", "unchanged", "failed"]:
    if (held := addition.held) is None:
        return "added"
    if held.sha256 != addition.arrival.sha256:
        return "replaced" if addition.replace else "failed"
    return "updated" if held.in_place and not in_place else "unchanged"


def _tried(addition: Addition, upload: Upload) -> Outcome:
    """What would become of an upload, as far as can be told without decoding it."""
    sniff(upload.data, name := addition.arrival.file.name)
    status = _foreseen(addition, upload.in_place)
    return (
        conflict(name, addition.id)
        if status == "failed"
        else Outcome(id=addition.id, status=status)
    )
