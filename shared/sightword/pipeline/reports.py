"""Tasks that read the whole collection and end in a report."""

from collections.abc import Callable

import numpy as np

from sightword.index.records import StoredRecord
from sightword.pipeline import cleanup, packs, progress, results
from sightword.pipeline.check import check
from sightword.pipeline.snapshot import Snapshot, latest
from sightword.schema import Cluster, Report, Task
from sightword.spread import Spread
from sightword.storage import log
from sightword.storage.home import Home


def report(home: Home, number: int, spread: Spread = map) -> None:
    logged, snapshot = log.entry(home, number), latest(home)
    batch = log.read_batch(home, logged)
    if home.store.exists(results.key(home, logged)):
        return
    if batch is None or batch.task is None:
        results.record(home, logged, error="the task was lost before it could run")
        return
    try:
        done = _run(snapshot, batch.task, spread, progress.writer(home, logged.batch))
    except Exception as error:
        results.record(home, logged, error=progress.lasting(error, snapshot))
    else:
        results.record(home, logged, report=done)


def _run(snapshot: Snapshot, task: Task, spread: Spread, tell: Callable[[float], None]) -> Report:
    match task.kind:
        case "compact":
            return Report(freed=cleanup.sweep(snapshot.home))
        case "check":
            return check(snapshot.home, spread, tell)
        case "duplicates":
            return _duplicates(snapshot, spread, tell)
        case _:
            return _clusters(snapshot, task.groups, tell)


def _duplicates(snapshot: Snapshot, spread: Spread, tell: Callable[[float], None]) -> Report:
    from sightword.search.duplicates import find_duplicates

    def preview(record: StoredRecord) -> bytes:
        return packs.read_preview(snapshot.home, record.pack, record.slot)

    if not snapshot.manifest.parts:
        return Report(duplicates=[])
    return Report(duplicates=find_duplicates(snapshot.catalogue, preview, tell, spread))


def _clusters(snapshot: Snapshot, groups: int | None, tell: Callable[[float], None]) -> Report:
    from sightword.search.clusters import cluster

    catalogue = snapshot.catalogue
    positions: np.ndarray = catalogue.positions()
    found = cluster(catalogue.gather("look", positions), groups, tell) if len(positions) else []
    ids = ([catalogue.record(position).id for position in positions[rows]] for rows in found)
    return Report(clusters=[Cluster(ids=members) for members in ids])
