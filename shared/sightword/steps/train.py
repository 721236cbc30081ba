"""Step two: learn a vocabulary from a sample of the pictures."""

import hashlib
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import numpy as np

from sightword import methods
from sightword.errors import Damaged, InvalidRequest
from sightword.features import sets
from sightword.features.extraction import Features
from sightword.index.records import StoredRecord
from sightword.methods.options import OF_EVERY_METHOD
from sightword.methods.protocol import Sample
from sightword.runtime.threads import ParallelMap
from sightword.schema import Settings, Task, checked
from sightword.state import features, models, progress, results, vocabulary
from sightword.state.extraction import Effort, Recipe
from sightword.state.features import Described
from sightword.state.snapshot import Snapshot, latest
from sightword.state.vocabulary import EMBEDDINGS, Vocabulary
from sightword.storage import files, log
from sightword.storage.manifest import Generation, Manifest
from sightword.storage.repository import Repository
from sightword.storage.store import Missing
from sightword.vocabulary import embeddings

GROWTH = 4  # retraining at each fourfold growth costs a third more than training once
# While writes are waiting, the collection is about to outgrow any vocabulary, so wait for longer.
GROWTH_WHILE_BUSY = 64
LOADED_AT_ONCE = 128  # pictures, whose packs are in memory
EMBEDDING_PICTURES = 1024  # the least that a sample has, as the embedding is learnt from it too

logger = logging.getLogger(__name__)


def outgrown(state: Manifest, *, busy: bool) -> bool:
    """Whether most of the pictures that the vocabulary serves are not those that it knew."""
    growth = GROWTH_WHILE_BUSY if busy else GROWTH
    if state.generation is None or state.generation.info is None:
        return False
    # A vocabulary learnt from blank pictures is no use for the first real one.
    blank = state.generation.info.words == 1 and state.settings.words != 1 and not busy
    shrunk = state.views * growth < state.trained_on
    return shrunk or state.arrivals >= (1 if blank else growth - 1) * state.trained_on


def changed_settings(current: Settings, changes: Mapping[str, object]) -> Settings:
    """Options hold until they are changed, or a new method or option leaves no room for them."""
    asked = checked(Settings, **changes)
    kept = current.model_dump(exclude_defaults=True)
    if "bandwidth" in changes and "words" not in changes:
        kept.pop("words", None)
    if "words" in changes or changes.get("clustering") == "kmeans":
        kept.pop("bandwidth", None)
    if "method" in changes and asked.method != current.method:
        sizes = {name: value for name, value in kept.items() if name in ("words", "clustering")}
        kept = {name: value for name, value in kept.items() if name in OF_EVERY_METHOD}
        with suppress(InvalidRequest):
            return _permitted(checked(Settings, **kept | sizes | dict(changes)))
    return _permitted(checked(Settings, **kept | dict(changes)))


def train(repo: Repository, name: str, parallel: ParallelMap = map) -> None:
    """Store the vocabulary that the manifest asks for, or the reason why there cannot be one."""
    snapshot = latest(repo)
    training = snapshot.manifest.training
    if training is None or training.generation.name != name:
        return
    key = vocabulary.key(repo, training.generation)
    if repo.store.exists(key):
        return
    job = {"job": repo.job_id(training.job)} if training.job else {}
    try:
        report = progress.writer(repo, name, lambda: key in latest(repo).keys())  # noqa: SIM118
        content = fit_to(snapshot, training.generation, bool(job), parallel, report).encoded()
    except Exception as error:
        content = files.encode({"error": progress.lasting(error, snapshot)})
    repo.store.create(key, content)
    logger.info("trained generation %s", name, extra=job)


def lacks_model(snapshot: Snapshot, task: Task) -> bool:
    """Whether a task must wait for `fetch`, so that it changes nothing if that fails."""
    wanted = task.settings.get("meaning", snapshot.manifest.settings.meaning)
    return task.kind == "train" and bool(wanted) and not models.is_shared(snapshot.repo.store)


def fetch(repo: Repository, number: int) -> None:
    logged, snapshot = log.entry(repo, number), latest(repo)
    try:
        models.share(repo.store, results.reporter(repo, logged))
    except Exception as error:
        results.record(repo, logged, error=progress.lasting(error, snapshot))


def fit_to(
    snapshot: Snapshot,
    generation: Generation,
    strict: bool,
    parallel: ParallelMap,
    report: Callable[[float], None] = lambda fraction: None,
) -> Vocabulary:
    register, settings = snapshot.register, generation.settings
    positions = np.flatnonzero(np.concatenate([records.alive for records in register.records]))
    _, firsts = np.unique(register.digests[positions], return_index=True)
    wanted = max(methods.named(settings.method).SAMPLE_PICTURES, EMBEDDING_PICTURES)
    sample = [register.record(position) for position in positions[firsts[:wanted]]]
    sample.sort(key=lambda record: record.sequence)  # so that each pack is read once
    # Pages and tiles make up for a lack of pictures.
    recipe = Recipe([sets.BASIC, *sets.of_method(settings)], settings.detail, wanted // len(sample))
    views: dict[str, Features] = {}
    for start in range(0, len(sample), LOADED_AT_ONCE):
        some = sample[start : start + LOADED_AT_ONCE]
        views |= by_content(
            some, features.load(snapshot.repo, some, recipe, Effort.EVERY_VIEW, parallel)
        )
        report(0.3 * start / len(sample))
    previous: Mapping[str, np.ndarray] = {}
    with suppress(Missing, Damaged):
        previous = snapshot.vocabulary.arrays
    population = max(len(firsts), len(views))
    return fit(generation, views, population, strict, previous, lambda f: report(0.3 + 0.7 * f))


def by_content(records: Sequence[StoredRecord], loaded: Sequence[Described]) -> dict[str, Features]:
    """Each view's features, under a hash whose order stands in for a shuffle."""
    return {
        hashlib.sha256(f"{record.sha256} {n}".encode()).hexdigest() if n else record.sha256: {
            name: array.copy()
            for name, array in view.items()  # or the whole pack would stay
        }
        for record, picture in zip(records, loaded, strict=True)
        for n, view in enumerate(picture.views.values())
    }


def fit(
    generation: Generation,
    views: Mapping[str, Features],
    population: int,
    strict: bool = False,
    previous: Mapping[str, np.ndarray] | None = None,
    report: Callable[[float], None] = lambda fraction: None,
) -> Vocabulary:
    method, hashes = methods.named(generation.settings.method), sorted(views)
    chosen = hashes[: method.SAMPLE_PICTURES]
    digests = np.array([int(sha256[:16], 16) for sha256 in chosen], np.uint64)
    sample = Sample([views[h] for h in chosen], digests, population, strict, previous or {}, report)
    arrays, info = method.train(sample, generation.settings)
    descriptors = np.concatenate([views[sha256]["global_descriptor"] for sha256 in hashes])
    arrays |= {EMBEDDINGS + name: array for name, array in embeddings.train(descriptors).items()}
    return Vocabulary(generation, info.model_copy(update={"trained_on": population}), arrays)


def new_generation(state: Manifest, settings: Settings) -> Generation:
    return Generation(name=state.new_name(), settings=settings, features=sets.keys(settings))


def _permitted(settings: Settings) -> Settings:
    methods.named(settings.method).check(settings)
    return settings
