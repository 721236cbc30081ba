"""Tasks that read the whole collection and end in a report."""

from collections.abc import Callable

import numpy as np

from sightword.index.records import StoredRecord
from sightword.runtime.threads import ParallelMap
from sightword.schema import Cluster, Report, Task
from sightword.state import packs, progress, results
from sightword.state.snapshot import Snapshot, latest
from sightword.steps import cleanup
from sightword.steps.check import check
from sightword.storage import log
from sightword.storage.repository import Repository


def report(repo: Repository, number: int, parallel: ParallelMap = map) -> None:
    logged, snapshot = log.entry(repo, number), latest(repo)
    batch = log.read_batch(repo, logged)
    if repo.store.exists(results.key(repo, logged)):
        return
    if batch is None or batch.task is None:
        results.record(repo, logged, error="the task was lost before it could run")
        return
    try:
        done = _run(snapshot, batch.task, parallel, progress.writer(repo, logged.batch))
    except Exception as error:
        results.record(repo, logged, error=progress.lasting(error, snapshot))
    else:
        results.record(repo, logged, report=done)


def _run(
    snapshot: Snapshot, task: Task, parallel: ParallelMap, tell: Callable[[float], None]
) -> Report:
    match task.kind:
        case "compact":
            return Report(freed=cleanup.sweep(snapshot.repo))
        case "check":
            return check(snapshot.repo, parallel, tell)
        case "duplicates":
            return _duplicates(snapshot, parallel, tell)
        case _:
            return _clusters(snapshot, task.groups, tell)


def _duplicates(snapshot: Snapshot, parallel: ParallelMap, tell: Callable[[float], None]) -> Report:
    from sightword.duplicates.grouping import find_duplicates

    def preview(record: StoredRecord) -> bytes:
        return packs.read_preview(snapshot.repo, record.pack, record.slot)

    if not snapshot.manifest.parts:
        return Report(duplicates=[])
    return Report(duplicates=find_duplicates(snapshot.catalogue, preview, tell, parallel))


def _clusters(snapshot: Snapshot, groups: int | None, tell: Callable[[float], None]) -> Report:
    from sightword.search.clusters import cluster

    catalogue = snapshot.catalogue
    positions: np.ndarray = catalogue.positions()
    found = (
        cluster(catalogue.gather("embedding", positions), groups, tell) if len(positions) else []
    )
    ids = ([catalogue.record(position).id for position in positions[rows]] for rows in found)
    return Report(clusters=[Cluster(ids=members) for members in ids])
