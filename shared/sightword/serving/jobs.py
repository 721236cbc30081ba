"""How far a job has come, as the store tells it."""

from sightword.schema import Job
from sightword.serving.reports import with_present_pictures
from sightword.state import packs, progress, results, vocabulary
from sightword.state.snapshot import Snapshot
from sightword.steps import backfill
from sightword.steps.apply import LOST
from sightword.steps.schedule import LOOKAHEAD
from sightword.storage.log import Logged
from sightword.storage.manifest import Training

CHECKING = "checking"
INGESTED = 0.9  # the share of an add's time that ingestion takes
TRAINED = 0.5  # the share of a retraining's time that comes before re-indexing


def describe(snapshot: Snapshot, logged: Logged) -> Job:
    repo, state = snapshot.repo, snapshot.manifest
    number, id = logged.number, repo.job_id(logged.number)
    if number in state.lost:
        return Job(id=id, state="failed", error=LOST)
    is_training = state.training and state.training.job == number
    if logged.task and not is_training and (ended := results.read(repo, logged)).state == "failed":
        return ended  # at once, as the damage that a check failed on may hold up the indexer
    if logged.task == "check" and not results.exist(repo, logged):
        waiting = number > state.applied or number in (queued.number for queued in state.tasks)
        if waiting:
            return Job(
                id=id, state="pending", stage=CHECKING, progress=progress.read(repo, logged.batch)
            )
    if number > state.applied:
        if logged.pictures and repo.store.exists(packs.key(repo, logged.batch)):
            return Job(id=id, state="pending", stage="indexing", progress=INGESTED)
        return Job(
            id=id, state="pending", stage="reading pictures" if logged.pictures else "queued"
        )
    if all(queued.number != number for queued in state.tasks):
        return with_present_pictures(snapshot, results.read(repo, logged))
    if state.training and is_training:
        return describe_training(snapshot, state.training)
    if state.training or state.tasks[0].number != number:
        return Job(id=id, state="pending", stage="waiting for earlier work")
    stage = (
        "getting the model"
        if logged.task == "train" and state.tasks[0].task.settings.get("meaning")
        else "working"
    )
    return Job(id=id, state="pending", stage=stage, progress=progress.read(repo, logged.batch))


def describe_training(snapshot: Snapshot, training: Training) -> Job:
    repo, id = snapshot.repo, snapshot.repo.job_id(training.job or snapshot.manifest.applied)
    if not repo.store.exists(vocabulary.key(repo, training.generation)):
        done = TRAINED * progress.read(repo, training.generation.name)
        return Job(id=id, state="pending", stage="training the vocabulary", progress=done)
    awaited = [part for _, part in backfill.awaited(snapshot).values()]
    left = sum(part.live * (1 - progress.read(repo, part.name)) for part in awaited)
    done = 1 - (1 - TRAINED) * left / max(snapshot.manifest.images, 1)
    return Job(id=id, state="pending", stage="re-indexing", progress=done)


def describe_upkeep(snapshot: Snapshot) -> Job | None:
    """The retraining or the backfill that is under way."""
    repo, state = snapshot.repo, snapshot.manifest
    if state.training:
        return describe_training(snapshot, state.training)
    if not state.gaps.awaiting:
        return None
    behind = [
        (part.name, part.gaps.awaiting) for part in state.parts if part.gaps and part.gaps.awaiting
    ]
    left = sum(count * (1 - progress.read(repo, name)) for name, count in behind[:LOOKAHEAD])
    left += sum(count for _, count in behind[LOOKAHEAD:])
    stage = "learning meanings" if state.settings.meaning else "completing the index"
    done = max(0.0, 1 - left / max(state.images, 1))
    return Job(id=repo.job_id(state.applied), state="pending", stage=stage, progress=done)
