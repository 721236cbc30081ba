"""One version of a collection, whose files are loaded as they are needed."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any, NamedTuple, TypeVar

import numpy as np

from sightword.index.catalogue import Catalogue
from sightword.index.part_index import PartIndex
from sightword.index.records import Records, StoredRecord
from sightword.index.register import Register
from sightword.schema import Outcome
from sightword.state import vocabulary
from sightword.state.vocabulary import Vocabulary
from sightword.storage import files, manifest
from sightword.storage.manifest import Generation, Manifest, Part
from sightword.storage.repository import SPARE, Name, Repository, every_repo, read_or_spare
from sightword.storage.store import Chunks, Missing, Store

T = TypeVar("T")


class Exclusions(NamedTuple):
    """What is remembered of pictures that are not in the collection."""

    failures: dict[str, Outcome]  # by id, oldest first
    dismissed: np.ndarray  # sorted hashes of the files whose pictures a user removed

    def encoded(self) -> Chunks:
        failures = [outcome.model_dump() for outcome in self.failures.values()]
        return files.encode(failures, {"dismissed": self.dismissed})


class Snapshot:
    def __init__(
        self, repo: Repository, state: Manifest, previous: "Snapshot | None" = None
    ) -> None:
        self.repo, self.manifest = repo, state
        # Files never change, so those that two versions share are loaded once.
        self._loaded: dict[str, Any] = {}
        if previous and previous.manifest.repairs == state.repairs:
            still_used = self.keys()
            self._loaded = {k: v for k, v in previous._loaded.copy().items() if k in still_used}
        elif previous:
            repo.store.evict(repo.prefix)

    @cached_property
    def register(self) -> Register:
        return Register([self.records(part) for part in self.manifest.parts])

    @cached_property
    def catalogue(self) -> Catalogue:
        indexes = [self.index(part) for part in self.manifest.parts]
        further = [(n, one) for n, index in enumerate(indexes) for one in index.further]
        return Catalogue(self.register.records, [index.first for index in indexes], further)

    @property
    def generation(self) -> Generation:
        assert self.manifest.generation, "an empty collection has no generation"
        return self.manifest.generation

    @property
    def vocabulary(self) -> Vocabulary:
        return self.vocabulary_of(self.generation)

    @property
    def exclusions(self) -> Exclusions:
        if self.manifest.exclusions is None:
            return Exclusions({}, np.empty(0, np.uint64))
        return self._once(self.repo.key("ledgers", self.manifest.exclusions), self._read_exclusions)

    def vocabulary_of(self, generation: Generation) -> Vocabulary:
        key = vocabulary.key(self.repo, generation)
        return self._once(key, lambda _: Vocabulary.load(self.repo, generation))

    def records(self, part: Part) -> Records:
        def unchanged(key: str) -> Records:
            arrays = read_or_spare(self.repo.store, key, mapped=True).arrays
            return Records(arrays, np.ones(part.rows, bool))

        def changed(key: str) -> Records:
            edits, arrays = read_or_spare(self.repo.store, key)
            edits = {int(row): StoredRecord(**record) for row, record in edits.items()}
            alive = np.unpackbits(arrays["alive"], count=part.rows).astype(bool)
            return Records(written.arrays, alive, edits)

        written = self._once(self.repo.key("records", part.records), unchanged)
        if part.changes is None:
            return written
        return self._once(self.repo.key("changes", part.changes), changed)

    def index(self, part: Part) -> PartIndex:
        key = segment_key(self.repo, self.generation, part.name)
        arrays = self._once(key, lambda key: files.mapped(self.repo.store, key).arrays)
        return PartIndex.from_arrays(arrays, self.records(part).alive)

    def keys(self) -> set[str]:
        """Of the files that the manifest itself names. Its records name the rest."""
        repo, state = self.repo, self.manifest
        twice = state.stored_twice()
        if state.version and (name := repo.manifests.read(state.version)["state"]):
            twice.add(("states", name))
        keys = {repo.key(kind, name) + end for kind, name in twice for end in ("", SPARE)}
        for generation in (state.generation, state.training and state.training.generation):
            if generation:
                keys.add(vocabulary.key(repo, generation))
                keys.update(segment_key(repo, generation, part.name) for part in state.parts)
        successors = [part.successor for part in state.parts if part.successor]
        return keys | {segment_key(repo, self.generation, name) for name in successors}

    def _once(self, key: str, load: Callable[[str], T]) -> T:
        if key not in self._loaded:
            self._loaded[key] = load(key)
        return self._loaded[key]

    def _read_exclusions(self, key: str) -> Exclusions:
        failures, arrays = read_or_spare(self.repo.store, key)
        return Exclusions({f["id"]: Outcome(**f) for f in failures}, arrays["dismissed"])


def latest(repo: Repository) -> Snapshot:
    """Asks the store every time, so it shows every commit that came before the call."""
    while True:
        held: Snapshot | None = repo.memo.get("snapshot")
        if held and held.manifest.dropped:
            return held
        version = repo.manifests.head()
        if held and held.manifest.version >= version:
            return held
        try:
            repo.memo["snapshot"] = snapshot = Snapshot(repo, manifest.read(repo, version), held)
        except Missing as error:
            if repo.manifests.head() == version:
                raise files.DamagedFile(error.key, "is missing") from None
        else:
            repo.log.reaches(snapshot.manifest.applied)
            return snapshot


def living(name: Name, *, create: bool) -> Snapshot | None:
    """The latest snapshot of the collection that has this name now."""
    repo = name.latest()
    while repo is None or (snapshot := latest(repo)).manifest.dropped:
        if not create:
            return None
        repo = name.pass_on(repo)
    return snapshot


def names(store: Store) -> list[str]:
    """Of the collections that exist."""
    return sorted({name for name, repo in every_repo(store) if not repo.is_dropped()})


def segment_key(repo: Repository, generation: Generation, part: str) -> str:
    return repo.key("segments", generation.name, part)


def encode_changes(alive: np.ndarray, edits: Mapping[int, StoredRecord]) -> Chunks:
    records = {row: record.model_dump(mode="json") for row, record in edits.items()}
    return files.encode(records, {"alive": np.packbits(alive)})
