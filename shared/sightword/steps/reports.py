"""Tasks that read the whole collection and end in a report."""

from collections.abc import Callable
from functools import partial

import numpy as np

from sightword.errors import InvalidRequest, NotFound
from sightword.index.records import StoredRecord
from sightword.runtime.threads import ParallelMap
from sightword.schema import Cluster, Report, Task, checked_name
from sightword.state import packs, progress, results
from sightword.state.originals import read_original
from sightword.state.snapshot import Snapshot, latest, living
from sightword.steps import cleanup
from sightword.steps.check import check
from sightword.storage import files, log
from sightword.storage.repository import Name, Repository
from sightword.storage.store import Missing


def report(repo: Repository, number: int, parallel: ParallelMap = map) -> None:
    logged, snapshot = log.entry(repo, number), latest(repo)
    batch = log.read_batch(repo, logged)
    if repo.store.exists(results.key(repo, logged)):
        return
    if batch is None or batch.task is None:
        results.record(repo, logged, error="the task was lost before it could run")
        return
    try:
        done = _run(snapshot, batch.task, parallel, results.reporter(repo, logged))
    except Exception as error:
        results.record(repo, logged, error=progress.lasting(error, snapshot))
    else:
        results.record(repo, logged, report=done)


def _run(
    snapshot: Snapshot, task: Task, parallel: ParallelMap, tell: Callable[[float], None]
) -> Report:
    match task.kind:
        case "compact":
            return Report(freed=cleanup.compact(snapshot.repo))
        case "check":
            return check(snapshot.repo, parallel, tell)
        case "duplicates":
            return _duplicates(snapshot, task.against, parallel, tell)
        case _:
            return _clusters(snapshot, task.groups, tell)


def _duplicates(
    snapshot: Snapshot, against: str | None, parallel: ParallelMap, tell: Callable[[float], None]
) -> Report:
    from sightword.duplicates.grouping import find_duplicates
    from sightword.duplicates.members import Holding

    def holding(held: Snapshot, name: str | None = None) -> Holding:
        return Holding(
            held.catalogue,
            lambda record: packs.read_preview(held.repo, record.pack, record.slot),
            partial(_original, held.repo),
            name,
        )

    def tell_and_let_go(done: float) -> None:
        """All of the index gets read, once. Its mapped pages would otherwise stay in memory."""
        tell(done)
        for segment in segments:
            files.let_go(segment.columns["codes"].values)

    snapshots = [snapshot] if against is None else [snapshot, _other(snapshot, against)]
    if not all(each.manifest.images for each in snapshots):
        return Report(duplicates=[])
    segments = [segment for each in snapshots for segment in each.catalogue.segments]
    other = None if against is None else holding(snapshots[1], against)
    return Report(duplicates=find_duplicates(holding(snapshot), other, tell_and_let_go, parallel))


def _original(repo: Repository, record: StoredRecord) -> bytes:
    try:
        return read_original(repo, record, record.batch, record.slot)
    except Missing:  # one lost original must not stop the rest from being compared
        raise NotFound(f"{record.id} is lost from the store") from None


def _other(snapshot: Snapshot, name: str) -> Snapshot:
    other = living(Name(snapshot.repo.store, checked_name(name)), create=False)
    if other is None:
        raise NotFound(f"there is no collection {name!r} to compare against")
    if other.repo.id == snapshot.repo.id:
        raise InvalidRequest(f"{name!r} is this very collection; name another to compare against")
    return other


def _clusters(snapshot: Snapshot, groups: int | None, tell: Callable[[float], None]) -> Report:
    from sightword.search.clusters import cluster
    from sightword.state.meanings import for_clusters

    catalogue = snapshot.catalogue
    positions: np.ndarray = catalogue.positions()
    found = cluster(for_clusters(snapshot, positions), groups, tell) if len(positions) else []
    ids = ([catalogue.record(position).id for position in positions[rows]] for rows in found)
    return Report(clusters=[Cluster(ids=members) for members in ids])
