"""How far a job has come, as the store tells it."""

from sightword.schema import Job
from sightword.state import packs, progress, results, vocabulary
from sightword.state.snapshot import Snapshot
from sightword.steps import index
from sightword.storage import log
from sightword.storage.manifest import Training

INGESTED = 0.9  # the share of an add's time that ingestion takes
TRAINED = 0.5  # the share of a retraining's time that comes before re-indexing
REPRESENTATIVES = 6  # of a cluster


def describe(snapshot: Snapshot, number: int) -> Job:
    repo, state = snapshot.repo, snapshot.manifest
    logged, id = log.entry(repo, number), repo.job_id(number)
    if number > state.applied:
        if logged.pictures and repo.store.exists(packs.key(repo, logged.batch)):
            return Job(id=id, state="pending", stage="indexing", progress=INGESTED)
        return Job(
            id=id, state="pending", stage="reading pictures" if logged.pictures else "queued"
        )
    if all(queued.number != number for queued in state.tasks):
        return _with_present_pictures(snapshot, results.read(repo, logged))
    if state.training and state.training.job == number:
        return describe_training(snapshot, state.training)
    if state.training or state.tasks[0].number != number:
        return Job(id=id, state="pending", stage="waiting for earlier work")
    return Job(id=id, state="pending", stage="working", progress=progress.read(repo, logged.batch))


def describe_training(snapshot: Snapshot, training: Training) -> Job:
    repo, id = snapshot.repo, snapshot.repo.job_id(training.job or snapshot.manifest.applied)
    if not repo.store.exists(vocabulary.key(repo, training.generation)):
        done = TRAINED * progress.read(repo, training.generation.name)
        return Job(id=id, state="pending", stage="training the vocabulary", progress=done)
    awaited = set(index.awaited_segments(snapshot, training))
    left = sum(part.live for part in snapshot.manifest.parts if part.name in awaited)
    done = 1 - (1 - TRAINED) * left / max(snapshot.manifest.images, 1)
    return Job(id=id, state="pending", stage="re-indexing", progress=done)


def _with_present_pictures(snapshot: Snapshot, job: Job) -> Job:
    """A stored report has only ids, so it holds nothing of a picture that is removed later."""
    report, register = job.report, snapshot.register
    if report and report.duplicates:
        found = register.find("id", [copy.id for group in report.duplicates for copy in group])
        groups = [[copy for copy in group if copy.id in found] for group in report.duplicates]
        report.duplicates = [group for group in groups if len(group) > 1]
        for copy in (copy for group in report.duplicates for copy in group):
            copy.image = register.record(found[copy.id]).public()
    if report and report.clusters:
        found = register.find("id", [id for c in report.clusters for id in c.ids[:REPRESENTATIVES]])
        for cluster in report.clusters:
            positions = [found[id] for id in cluster.ids[:REPRESENTATIVES] if id in found]
            cluster.representatives = [register.record(position).public() for position in positions]
    return job
