"""Logging work on a whole collection."""

from sightword import limits
from sightword.errors import Busy
from sightword.schema import Task
from sightword.state import results
from sightword.state.snapshot import Snapshot
from sightword.storage import log
from sightword.storage.log import Logged

REPORTS = ("duplicates", "clusters")  # which change nothing, so one result can serve many


def submit(snapshot: Snapshot, task: Task) -> Logged:
    """Equal requests for a report share one job, unless a write came between them."""
    repo, state = snapshot.repo, snapshot.manifest
    if task.kind in REPORTS:
        pending = [log.entry(repo, queued.number) for queued in state.tasks]
        pending = [e for e in pending + log.entries_after(repo, state.applied) if e.task in REPORTS]
        pending = [logged for logged in pending if not results.exist(repo, logged)]
        writes = log.total_at(repo, repo.log.head())
        for logged in pending:
            if (
                logged.total == writes
                and (log.read_batch(repo, logged) or log.Batch()).task == task
            ):
                return logged
        if len(pending) >= limits.WAITING_REPORTS:
            raise Busy(f"{len(pending)} reports are waiting already; try again when one is done")
    return log.append(repo, task=task)
