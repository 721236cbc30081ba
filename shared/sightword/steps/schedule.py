"""What there is to do, read from the store alone. Whoever runs the steps, they ask here."""

from collections.abc import Container
from itertools import islice
from typing import Literal, NamedTuple, Protocol

from sightword.errors import Damaged
from sightword.runtime.native import one_thread_each
from sightword.runtime.threads import ParallelMap
from sightword.runtime.timing import stage
from sightword.state import packs, results, vocabulary
from sightword.state.attempts import Attempt
from sightword.state.extraction import Effort
from sightword.state.progress import Unwanted
from sightword.state.snapshot import Snapshot, latest
from sightword.state.vocabulary import recipe_of
from sightword.steps import abandon, backfill, cleanup, index, ingest, reports, train
from sightword.storage import log
from sightword.storage.repository import Repository, every_repo, repo_of
from sightword.storage.store import Missing, Store

Step = Literal["ingest", "index", "train", "backfill", "embed", "fetch", "report", "clean"]

LOOKAHEAD = 32  # log entries offered for ingestion at once, and parts for backfill


class Work(NamedTuple):
    step: Step
    collection: str  # its id
    argument: str = ""


class Workers(Protocol):
    """Whatever runs the planned work: threads in this process, or Celery."""

    def wake(self, collection_id: str) -> None:
        """There may be new work. This is only a hint, and never raises."""

    def announce(self, collection_id: str) -> None:
        """A write has been logged. Once this returns, its work will be found whatever dies."""

    def failure(self, collection_id: str) -> Exception | None:
        """An error that those who wait should see, since nobody else will mend its cause."""

    def close(self) -> None: ...


def collection_ids(store: Store) -> list[str]:
    """Dropped ones too: a stalled writer may have left something there to clean up."""
    return [repo.id for _, repo in every_repo(store)]


def plan(store: Store, collection_id: str, sent: Container[Work] = ()) -> list[Work]:
    """Everything that can run now, each piece beside any other.

    The store is not asked about the batches that were `sent` already, as a backlog has many.
    """
    repo = repo_of(store, collection_id)
    snapshot = latest(repo)
    steps: list[tuple[Step, str]] = []
    if not snapshot.manifest.dropped:
        steps += (tasks := _for_tasks(snapshot))
        try:
            steps = _for_the_log(snapshot, sent) + _for_the_index(snapshot) + tasks
            steps += [("index", "")] if index.is_due(snapshot) else []
        except Damaged:
            if not tasks:  # a check must still get its turn
                raise
    steps += [("clean", "")] if cleanup.is_due(repo) else []
    return [Work(step, collection_id, argument) for step, argument in steps]


def run(store: Store, work: Work, parallel: ParallelMap = map) -> None:
    repo = repo_of(store, work.collection)
    version = repo.manifests.head()
    try:
        with one_thread_each, stage(work.step):
            if work.step in ("index", "clean"):  # which could not be given up
                return _perform(repo, work, parallel)
            attempt = Attempt(repo, f"{work.step}/{work.argument}")
            with attempt.made():
                if attempt.is_hopeless:
                    return abandon.give_up(repo, work.step, work.argument)
                return _perform(repo, work, map if attempt.is_careful else parallel)
    except Unwanted:
        pass
    except Missing:
        if repo.manifests.head() == version:  # otherwise it was overtaken, and is planned afresh
            raise
    except Damaged:
        repo.forget()
        raise


def _perform(repo: Repository, work: Work, parallel: ParallelMap) -> None:
    match work.step:
        case "ingest":
            ingest.ingest(repo, int(work.argument), parallel)
        case "index":
            index.index(repo, parallel)
        case "train":
            train.train(repo, work.argument, parallel)
        case "backfill":
            backfill.backfill(repo, work.argument, Effort.EVERY_VIEW, parallel)
        case "embed":
            backfill.backfill(repo, work.argument, Effort.BACKGROUND, parallel)
        case "fetch":
            train.fetch(repo, int(work.argument))
        case "report":
            reports.report(repo, int(work.argument), parallel)
        case "clean":
            cleanup.clean(repo)


def _for_the_log(snapshot: Snapshot, sent: Container[Work]) -> list[tuple[Step, str]]:
    repo, steps = snapshot.repo, list[tuple[Step, str]]()
    for logged in log.entries_after(repo, snapshot.manifest.applied, LOOKAHEAD):
        work = Work("ingest", repo.id, str(logged.number))
        if work not in sent and packs.is_awaited(repo, logged):
            steps.append((work.step, work.argument))
    return steps


def _for_the_index(snapshot: Snapshot) -> list[tuple[Step, str]]:
    repo, training = snapshot.repo, snapshot.manifest.training
    if training and not repo.store.exists(vocabulary.key(repo, training.generation)):
        return [("train", training.generation.name)]
    if training and index.training_error(repo, training):
        return []
    steps: list[tuple[Step, str]] = []
    for key, (generation, _) in islice(backfill.awaited(snapshot).items(), LOOKAHEAD):
        # A new generation serves without its background features, as new pictures do.
        slow = not training and any(one.background for one in recipe_of(generation).sets)
        if training or not repo.store.exists(key):
            steps.append(
                ("embed" if slow else "backfill", key.removeprefix(repo.key("segments", "")))
            )
    return steps


def _for_tasks(snapshot: Snapshot) -> list[tuple[Step, str]]:
    repo, state = snapshot.repo, snapshot.manifest
    queued = [log.entry(repo, task.number) for task in state.tasks]
    # A check does not wait its turn: what it mends may be what holds up the others.
    ready = [e for e in queued + log.entries_after(repo, state.applied) if e.task == "check"]
    if queued and not state.training and queued[0].task != "check":
        erasing = queued[0].task == "compact" and any(p.removed_since == 0 for p in state.parts)
        erasing = erasing and not cleanup.lacks_room(repo)
        starting = queued[0].task == "train" and not train.lacks_model(
            snapshot, state.tasks[0].task
        )
        ready += [] if erasing or starting else queued[:1]
    return [
        ("fetch" if logged.task == "train" else "report", str(logged.number))
        for logged in ready
        if not results.exist(repo, logged)
    ]
