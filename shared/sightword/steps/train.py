"""Step two: learn a vocabulary from a sample, and encode the stored features again with it."""

import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress

import numpy as np

from sightword import methods
from sightword.errors import Damaged, InvalidRequest
from sightword.features.extraction import Features
from sightword.index.records import Records, StoredRecord
from sightword.index.segment import Entry, Segment, merged
from sightword.methods.protocol import Sample
from sightword.runtime.threads import ParallelMap
from sightword.schema import Settings, checked
from sightword.state import progress, vocabulary
from sightword.state.features import by_pack, extractor_of, load_features
from sightword.state.snapshot import Snapshot, latest, segment_key
from sightword.state.vocabulary import EMBEDDINGS, Vocabulary
from sightword.storage import files
from sightword.storage.manifest import Generation, Manifest
from sightword.storage.repository import Repository
from sightword.storage.store import Chunks, Missing
from sightword.vocabulary import embeddings

GROWTH = 4  # retraining at each fourfold growth costs a third more than training once
# While writes are waiting, the collection is about to outgrow any vocabulary, so wait for longer.
GROWTH_WHILE_BUSY = 64
ROWS_AT_ONCE = 2048
EMBEDDING_PICTURES = 1024  # the least that a sample has, as the embedding is learnt from it too

logger = logging.getLogger(__name__)


def outgrown(state: Manifest, *, busy: bool) -> bool:
    """Whether most of the pictures that the vocabulary serves are not those that it knew."""
    growth = GROWTH_WHILE_BUSY if busy else GROWTH
    if state.generation is None or state.generation.info is None:
        return False
    # A vocabulary learnt from blank pictures is no use for the first real one.
    blank = state.generation.info.words == 1 and state.settings.words != 1 and not busy
    shrunk = state.images * growth < state.trained_on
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
        kept = {name: value for name, value in kept.items() if name in ("words", "clustering")}
        with suppress(InvalidRequest):
            return _permitted(checked(Settings, **kept | dict(changes)))
        return _permitted(asked)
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
        settings, strict = training.generation.settings, training.job is not None
        content = fit_to(
            snapshot, settings, strict, parallel, progress.writer(repo, name)
        ).encoded()
    except Exception as error:
        content = files.encode({"error": progress.lasting(error, snapshot)})
    repo.store.create(key, content)
    logger.info("trained generation %s", name, extra=job)


def fit_to(
    snapshot: Snapshot,
    settings: Settings,
    strict: bool,
    parallel: ParallelMap,
    report: Callable[[float], None] = lambda fraction: None,
) -> Vocabulary:
    register, repo = snapshot.register, snapshot.repo
    positions = register.positions()
    _, firsts = np.unique(register.digests[positions], return_index=True)
    wanted = max(methods.named(settings.method).SAMPLE_PICTURES, EMBEDDING_PICTURES)
    sample = [register.record(position) for position in positions[firsts[:wanted]]]
    extractor, groups = extractor_of(settings), by_pack(sample)
    whole = len(sample) == len(firsts)
    features: dict[str, Features] = {}

    def load(group: Sequence[StoredRecord]) -> dict[str, Features]:
        loaded = zip(group, load_features(repo, group, extractor, keep=whole), strict=True)
        # Copies, as views would keep the whole pack in memory.
        return {r.sha256: {name: array.copy() for name, array in one.items()} for r, one in loaded}

    for found in parallel(load, groups):
        features |= found
        report(0.3 * len(features) / len(sample))
    previous: Mapping[str, np.ndarray] = {}
    with suppress(Missing, Damaged):
        previous = snapshot.vocabulary.arrays
    return fit(settings, features, len(firsts), strict, previous, lambda f: report(0.3 + 0.7 * f))


def fit(
    settings: Settings,
    features: Mapping[str, Features],
    population: int,
    strict: bool = False,
    previous: Mapping[str, np.ndarray] | None = None,
    report: Callable[[float], None] = lambda fraction: None,
) -> Vocabulary:
    """`features` are keyed by their picture's SHA-256, whose order stands in for a shuffle."""
    method, hashes = methods.named(settings.method), sorted(features)
    chosen = hashes[: method.SAMPLE_PICTURES]
    digests = np.array([int(sha256[:16], 16) for sha256 in chosen], np.uint64)
    sample = Sample(
        [features[h] for h in chosen], digests, population, strict, previous or {}, report
    )
    arrays, info = method.train(sample, settings)
    descriptors = np.concatenate([features[sha256]["global_descriptor"] for sha256 in hashes])
    arrays |= {EMBEDDINGS + name: array for name, array in embeddings.train(descriptors).items()}
    return Vocabulary(settings, info.model_copy(update={"trained_on": population}), arrays)


def reindex(
    repo: Repository, generation_name: str, part_name: str, parallel: ParallelMap = map
) -> None:
    """Write one part's segment under the vocabulary that is in training."""
    snapshot = latest(repo)
    training = snapshot.manifest.training
    if training and training.generation.name == generation_name:
        ensure_segment(snapshot, training.generation, part_name, parallel)


def ensure_segment(
    snapshot: Snapshot, generation: Generation, name: str, parallel: ParallelMap
) -> None:
    repo = snapshot.repo
    key = segment_key(repo, generation, name)
    for part in snapshot.manifest.parts:
        if part.name == name and not repo.store.exists(key):
            words = snapshot.vocabulary_of(generation)
            repo.store.create(key, encode_part(repo, snapshot.records(part), words, parallel))


def encode_part(
    repo: Repository, records: Records, words: Vocabulary, parallel: ParallelMap
) -> Chunks:
    """A segment with the same rows as the records, from the stored features."""
    extractor = extractor_of(words.settings)

    def encode_pack(group: Sequence[StoredRecord], parallel: ParallelMap = map) -> dict[int, Entry]:
        entries = parallel(words.entry, load_features(repo, group, extractor))
        return {record.sequence: entry for record, entry in zip(group, entries, strict=True)}

    def encode_rows(rows: np.ndarray) -> Chunks:
        groups = by_pack(records[row] for row in rows.tolist() if records.alive[row])
        # The cores share the packs or, if there is only one, its pictures.
        packs = parallel(encode_pack, groups) if groups[1:] else [encode_pack(groups[0], parallel)]
        entries = {k: v for done in packs for k, v in done.items()}
        blank = _blank_like(next(iter(entries.values())))  # for removed rows
        sequences = records.arrays["sequence"][rows].tolist()
        in_order = [entries.get(sequence, blank) for sequence in sequences]
        return files.encode(None, Segment.pieces(in_order, words.size))

    # A large part is encoded a piece at a time and then merged, which bounds memory.
    cuts = np.flatnonzero(records.alive)[ROWS_AT_ONCE::ROWS_AT_ONCE]
    pieces = np.split(np.arange(len(records)), cuts)
    if len(pieces) == 1:
        return encode_rows(pieces[0])
    spooled = [
        Segment.from_arrays(files.spooled(encode_rows(rows)).arrays, np.ones(len(rows), bool))
        for rows in pieces
    ]
    return files.encode(None, merged(spooled))


def _blank_like(entry: Entry) -> Entry:
    """A column that has one line for each row needs one for a removed row too."""
    columns = {name: np.zeros_like(cell[:1]) for name, cell in entry.columns.items()}
    return Entry(entry.words[:0], entry.payloads[:0], columns)


def _permitted(settings: Settings) -> Settings:
    methods.named(settings.method).check(settings)
    return settings
