"""What became of each log entry."""

from collections.abc import Callable, Sequence

from sightword.schema import Job, Outcome, Report
from sightword.state import progress
from sightword.storage import files
from sightword.storage.log import Logged
from sightword.storage.repository import Repository
from sightword.storage.store import Missing


def key(repo: Repository, logged: Logged) -> str:
    return repo.key("results", logged.batch)


def record(
    repo: Repository,
    logged: Logged,
    outcomes: Sequence[Outcome] = (),
    report: Report | None = None,
    error: str | None = None,
) -> bool:
    """Written before the commit that makes it true. The log's order fixes what it says, so an
    indexer that then loses the race has only done the winner's work. The first one counts."""
    job = Job(
        id=repo.job_id(logged.number),
        state="failed" if error else "done",
        progress=1,
        results=list(outcomes),
        report=report,
        error=error,
    )
    return repo.store.create(key(repo, logged), files.encode(job.model_dump(mode="json")))


def settle(
    repo: Repository, logged: Logged, outcomes: Sequence[Outcome] = (), error: str | None = None
) -> None:
    """Record what the next commit does. If the job was just cancelled, there must be none."""
    if not record(repo, logged, outcomes, error=error) and not error and has_failed(repo, logged):
        raise progress.Unwanted


def exist(repo: Repository, logged: Logged) -> bool:
    return repo.store.exists(key(repo, logged))


def has_failed(repo: Repository, logged: Logged) -> bool:
    return read(repo, logged).state == "failed"


def reporter(repo: Repository, logged: Logged) -> Callable[[float], None]:
    """For a task's progress. It ends the work if the task has been cancelled."""
    return progress.writer(repo, logged.batch, lambda: not exist(repo, logged))


def read(repo: Repository, logged: Logged) -> Job:
    try:
        return Job.model_validate(files.read(repo.store, key(repo, logged)).value)
    except (Missing, files.DamagedFile):
        return Job(id=repo.job_id(logged.number), state="done", progress=1, stage=Job.FORGOTTEN)
