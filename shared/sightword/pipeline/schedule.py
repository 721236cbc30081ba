"""What there is to do, read from the store alone. Whoever runs the steps, they ask here."""

from collections.abc import Container
from typing import Literal, NamedTuple, Protocol

from sightword.compiled import one_thread_each
from sightword.errors import Damaged
from sightword.pipeline import cleanup, index, ingest, packs, reports, results, train, vocabulary
from sightword.pipeline.snapshot import Snapshot, latest
from sightword.spread import Spread
from sightword.storage import log
from sightword.storage.home import every_home, home_of
from sightword.storage.store import Missing, Store
from sightword.timing import stage

Step = Literal["ingest", "index", "train", "reindex", "report", "clean"]

LOOKAHEAD = 32  # log entries offered for ingestion at once


class Work(NamedTuple):
    step: Step
    collection: str  # its id
    argument: str = ""


class Workers(Protocol):
    """Whatever runs the planned work: threads in this process, or Celery."""

    def wake(self, collection_id: str) -> None:
        """There may be new work. This is only a hint, and never raises."""

    def failure(self, collection_id: str) -> Exception | None:
        """An error that those who wait should see, since nobody else will mend its cause."""

    def close(self) -> None: ...


def collection_ids(store: Store) -> list[str]:
    """Dropped ones too: a stalled writer may have left something there to clean up."""
    return [home.id for _, home in every_home(store)]


def plan(store: Store, collection_id: str, sent: Container[Work] = ()) -> list[Work]:
    """Everything that can run now, each piece beside any other.

    The store is not asked about the batches that were `sent` already, as a backlog has many.
    """
    home = home_of(store, collection_id)
    snapshot = latest(home)
    steps: list[tuple[Step, str]] = []
    if not snapshot.manifest.dropped:
        steps += _for_the_log(snapshot, sent) + _for_training(snapshot) + _for_tasks(snapshot)
        steps += [("index", "")] if index.is_due(snapshot) else []
    steps += [("clean", "")] if cleanup.is_due(home) else []
    return [Work(step, collection_id, argument) for step, argument in steps]


def run(store: Store, work: Work, spread: Spread = map) -> None:
    home = home_of(store, work.collection)
    version = home.manifests.head()
    try:
        with one_thread_each, stage(work.step):
            match work.step:
                case "ingest":
                    ingest.ingest(home, int(work.argument), spread)
                case "index":
                    index.index(home, spread)
                case "train":
                    train.train(home, work.argument, spread)
                case "reindex":
                    generation, part = work.argument.split("/")
                    train.reindex(home, generation, part, spread)
                case "report":
                    reports.report(home, int(work.argument), spread)
                case "clean":
                    cleanup.clean(home)
    except Missing:
        if home.manifests.head() == version:  # otherwise it was overtaken, and is planned afresh
            raise
    except Damaged:
        home.forget()
        raise


def evict(store: Store) -> None:
    """Drop the cached files that the latest manifests no longer name."""
    for _, home in every_home(store):
        store.evict(home.prefix, latest(home).keys())


def _for_the_log(snapshot: Snapshot, sent: Container[Work]) -> list[tuple[Step, str]]:
    home, steps = snapshot.home, list[tuple[Step, str]]()
    for logged in log.entries_after(home, snapshot.manifest.applied, LOOKAHEAD):
        work = Work("ingest", home.id, str(logged.number))
        if work not in sent and packs.is_awaited(home, logged):
            steps.append((work.step, work.argument))
    return steps


def _for_training(snapshot: Snapshot) -> list[tuple[Step, str]]:
    home, training = snapshot.home, snapshot.manifest.training
    if training is None:
        return []
    name = training.generation.name
    if not home.store.exists(vocabulary.key(home, training.generation)):
        return [("train", name)]
    if index.training_error(home, training):
        return []
    return [("reindex", f"{name}/{part}") for part in index.awaited_segments(snapshot, training)]


def _for_tasks(snapshot: Snapshot) -> list[tuple[Step, str]]:
    home, state = snapshot.home, snapshot.manifest
    queued = [log.entry(home, task.number) for task in state.tasks]
    # A check does not wait its turn: what it mends may be what holds up the others.
    head = home.log.head()
    waiting = queued + ([log.entry(home, head)] if head > state.applied else [])
    ready = [logged for logged in waiting if logged.task == "check"]
    if queued and not state.training and queued[0].task not in ("train", "check"):
        erasing = any(part.removed_since == 0 for part in state.parts)
        ready += [] if erasing and queued[0].task == "compact" else queued[:1]
    return [("report", str(e.number)) for e in ready if not home.store.exists(results.key(home, e))]
