"""Where a collection's files live, and how its name leads there."""

import functools
import hashlib
import os
import uuid
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from sightword.errors import Damaged
from sightword.storage import files
from sightword.storage.sequence import Sequence
from sightword.storage.store import Chunks, Missing, Store

SPARE = ".spare"
# How many a process keeps loaded. Each holds memory, and a descriptor for each large file.
OPEN_COLLECTIONS = int(os.environ.get("SIGHTWORD_OPEN_COLLECTIONS") or 64)


def grace() -> float:
    """Seconds for which clean-up spares what readers and unfinished writes may still need."""
    return float(os.environ.get("SIGHTWORD_GRACE_SECONDS") or 3600)


class Repository:
    """Every key of a collection lies under an id that it got at creation."""

    def __init__(self, store: Store, id: str) -> None:
        self.store, self.id = store, id
        self.prefix = f"collections/{id}/"
        self.log = Sequence(store, self.key("log"))
        self.manifests = Sequence(store, self.key("manifest"))
        self._dropped = False

    @property
    def memo(self) -> dict[str, Any]:
        """What this process has loaded or learnt. It may be emptied at any time."""
        return _memo_of(self)

    def is_dropped(self) -> bool:
        """Loads nothing. A drop is final, so the store is asked only until it is known."""
        if not self._dropped and (version := self.manifests.head()):
            self._dropped = self.manifests.read(version)["state"] is None
        return self._dropped

    def key(self, *parts: object) -> str:
        return self.prefix + "/".join(map(str, parts))

    def forget(self) -> None:
        """After damage: it may lie in a cached copy, or be mended in the store by now."""
        self.memo.clear()
        self.log.read.cache_clear()
        self.manifests.read.cache_clear()
        self.store.evict(self.prefix)

    def job_id(self, number: int) -> str:
        return f"{number}-{self.id[:8]}"


@functools.lru_cache(maxsize=OPEN_COLLECTIONS)
def _memo_of(repo: Repository) -> dict[str, Any]:
    return {}


def repo_of(store: Store, id: str) -> Repository:
    known = _kept_with(store, "_repositories")
    return known.get(id) or known.setdefault(id, Repository(store, id))


def _kept_with(store: Store, name: str) -> dict[str, Any]:
    """For small facts about every collection: a cache with a limit would thrash past it."""
    return vars(store).setdefault(name, {})


def with_spare(key: str, content: Chunks) -> Mapping[str, Chunks]:
    """What cannot be rebuilt from the originals is small, and is stored twice."""
    return {key: content, key + SPARE: content}


def read_or_spare(store: Store, key: str, *, mapped: bool = False) -> files.File:
    read = files.mapped if mapped else files.read
    try:
        return read(store, key)
    except (Missing, files.DamagedFile) as error:
        try:
            return read(store, key + SPARE)
        except Missing:
            raise error from None


class Name:
    """The collections that have had one name, in order. All but the last were dropped."""

    def __init__(self, store: Store, name: str) -> None:
        self._store, self._name = store, name
        # Hashed, as file systems differ on which names are allowed and which are the same.
        self._holders = Sequence(store, f"names/{hashlib.sha256(name.encode()).hexdigest()[:32]}")

    def latest(self) -> Repository | None:
        return self._holder(self._holders.head())

    def pass_on(self, dropped: Repository | None) -> Repository:
        """Give the name to a new collection, unless another writer just has."""
        while (holder := self._holder(head := self._holders.head())) is None or (
            dropped is not None and holder.id == dropped.id
        ):
            self._holders.claim(head + 1, {"name": self._name, "id": uuid.uuid4().hex})
        return holder

    def _holder(self, number: int) -> Repository | None:
        try:
            return repo_of(self._store, self._holders.read(number)["id"]) if number else None
        except files.DamagedFile as error:
            cause = f"{error.key}, which leads to the collection {self._name}, is damaged"
            raise Damaged(f"{cause}; restore it from a backup") from None


def name_keys(store: Store) -> list[str]:
    """One for each collection that the store has ever had."""
    return [e.key for e in store.list("names/") if e.key.rpartition("/")[2].isdigit()]


def every_repo(store: Store, keys: Iterable[str] | None = None) -> Iterator[tuple[str, Repository]]:
    """The collections behind these `name_keys`, or behind all, each with its name."""
    pointers = _kept_with(store, "_name_pointers")
    for key in name_keys(store) if keys is None else keys:
        if key not in pointers:
            pointers[key] = files.read(store, key).value
        yield pointers[key]["name"], repo_of(store, pointers[key]["id"])
