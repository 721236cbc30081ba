"""Giving work up: because a user cancels it, or because it kills every worker that tries."""

from collections.abc import Sequence
from contextlib import suppress

from sightword.errors import Conflict, SightwordError
from sightword.state import attempts, packs, results, vocabulary
from sightword.state.snapshot import Snapshot, latest
from sightword.storage import files, log
from sightword.storage.log import Logged
from sightword.storage.repository import Repository

CANCELLED = "it was cancelled"
HOPELESS = (
    f"it ended its worker {attempts.HOPELESS} times; it probably needs more memory than one has"
)


def cancel(snapshot: Snapshot, logged: Logged, cause: str = CANCELLED) -> None:
    """The indexer records a job's results before it commits them, so the first record decides."""
    repo, state = snapshot.repo, snapshot.manifest
    if logged.number > state.applied or logged.number in (queued.number for queued in state.tasks):
        results.record(repo, logged, error=cause)
    if not results.has_failed(repo, logged):
        raise Conflict(f"the job {repo.job_id(logged.number)} is past the point of cancelling")
    if logged.pictures and logged.number > state.applied:  # so that nothing waits for its pack
        repo.store.create(packs.key(repo, logged.batch), packs.encode({}, {}))


def give_up(repo: Repository, step: str, argument: str) -> None:
    snapshot, failure = latest(repo), files.encode({"error": HOPELESS})
    if step in ("report", "fetch"):
        results.record(repo, log.entry(repo, int(argument)), error=HOPELESS)
    elif step == "ingest":
        logged = log.entry(repo, int(argument))
        operations = (log.read_batch(repo, logged) or log.Batch()).operations
        abouts = {
            slot: {
                "error": f"the batch with {one.id} failed: {HOPELESS}",
                "code": SightwordError.code,
            }
            for slot, one in enumerate(operations)
        }
        repo.store.create(packs.key(repo, logged.batch), packs.encode(abouts, {}))
    elif (training := snapshot.manifest.training) and argument.startswith(training.generation.name):
        repo.store.put({vocabulary.key(repo, training.generation): failure})
    elif step != "train":
        repo.store.create(repo.key("segments", argument), failure)


def make_way(snapshot: Snapshot, adds: Sequence[Logged], cause: str) -> bool:
    """Fail the adds that a full disk holds up. False if that frees nothing."""
    repo, failed = snapshot.repo, False
    for logged in adds:
        if not results.has_failed(repo, logged):
            # What can be made again goes first, for the room.
            made = [repo.key(kind, logged.batch) for kind in ("packs", "batch-segments")]
            repo.store.delete(made)
            with suppress(Conflict):
                cancel(snapshot, logged, cause)
                repo.store.delete(
                    e.key for e in repo.store.list(repo.key("images", logged.batch, ""))
                )
                failed = True
    return failed
