"""What a collection holds, and what is still being done to it."""

from sightword.schema import Meaning, Status
from sightword.serving import jobs
from sightword.state import models
from sightword.state.snapshot import Snapshot
from sightword.storage import log

SHOWN_FAILURES = 100


def describe(snapshot: Snapshot, status: Status) -> Status:
    """Fill in a status that has its name and location."""
    state, failures = snapshot.manifest, list(snapshot.exclusions.failures.values())
    status.exists, status.pending = True, backlog(snapshot)
    status.missing = sum(part.missing for part in state.parts)
    status.images, status.behind = state.images - status.missing, state.gaps.stranded
    status.failed, status.failures = len(failures), failures[-SHOWN_FAILURES:]
    status.segments, status.settings = len(state.parts), state.settings
    status.vocabulary = state.generation.info if state.generation else None
    upkeep = jobs.describe_upkeep(snapshot)
    if state.training or not state.settings.meaning:
        status.training = upkeep
    if state.settings.meaning:
        store, pending = snapshot.repo.store, state.gaps.awaiting
        done = (
            upkeep.progress if upkeep and not state.training else 1 - pending / (state.images or 1)
        )
        error = None if models.is_shared(store) else "the model is missing; train again to get it"
        name = models.name_of(store) or ""
        status.meaning = Meaning(model=name, pending=pending, progress=done, error=error)
    return status


def backlog(snapshot: Snapshot) -> int:
    repo = snapshot.repo
    return log.total_at(repo, repo.log.head()) - log.total_at(repo, snapshot.manifest.applied)
