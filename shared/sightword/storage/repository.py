"""Where a collection's files live, and how its name leads there."""

import functools
import hashlib
import os
import uuid
from collections.abc import Iterator, Mapping
from typing import Any

from sightword.storage import files
from sightword.storage.sequence import Sequence
from sightword.storage.store import Chunks, Missing, Store

SPARE = ".spare"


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
        self.memo: dict[str, Any] = {}  # what this process has loaded or learnt; safe to clear

    def key(self, *parts: object) -> str:
        return self.prefix + "/".join(map(str, parts))

    def forget(self) -> None:
        """After damage: it may lie in a cached copy, or be mended in the store by now."""
        self.memo.clear()
        self.store.evict(self.prefix)

    def job_id(self, number: int) -> str:
        return f"{number}-{self.id[:8]}"


@functools.lru_cache(maxsize=256)
def repo_of(store: Store, id: str) -> Repository:
    return Repository(store, id)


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
        return repo_of(self._store, self._holders.read(number)["id"]) if number else None


def every_repo(store: Store) -> Iterator[tuple[str, Repository]]:
    """Each collection that the store has ever had, with its name."""
    for entry in store.list("names/"):
        if entry.key.rpartition("/")[2].isdigit():
            pointer = _name_pointer(store, entry.key)
            yield pointer["name"], repo_of(store, pointer["id"])


@functools.lru_cache(maxsize=4096)
def _name_pointer(store: Store, key: str) -> dict[str, str]:
    return files.read(store, key).value
