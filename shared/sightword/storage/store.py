"""The little that Sightword asks of a folder or a bucket."""

import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from sightword.errors import NotFound, Unavailable

# A file's content as consecutive pieces, so that a large one is never joined in memory.
Chunks = Sequence[bytes | memoryview]


class Missing(NotFound):
    """No file has this key."""

    def __init__(self, key: str) -> None:
        super().__init__(f"{key} is missing from the store")
        self.key = key


class Full(Unavailable):
    """The store has no room for a write."""


class Entry(NamedTuple):
    key: str
    size: int
    modified: float  # seconds since the epoch


class Store(Protocol):
    """Files under slash-separated ASCII keys. Safe to share between threads.

    A file appears whole or not at all, and is durable once its write returns. Any method raises
    `Unavailable` when the store cannot be reached or is full.
    """

    location: str

    def __hash__(self) -> int:
        """By identity: what a process has loaded is remembered for each store object."""

    def prepare(self) -> None:
        """Before a write: make sure, once, that the store exists and passes the `probe`."""

    def get(self, key: str, start: int = 0, length: int | None = None) -> bytes:
        """Up to `length` bytes from `start`. Raises `Missing`."""

    def put(self, files: Mapping[str, Chunks]) -> None:
        """Write several files, replacing any that exist."""

    def create(self, key: str, content: Chunks) -> bool:
        """Write a file unless it exists. Of several racing callers, exactly one gets True."""

    def exists(self, key: str) -> bool: ...

    def list(self, prefix: str) -> Iterator[Entry]:
        """Every file under `prefix`, which ends with a slash, in any order."""

    def delete(self, keys: Iterable[str]) -> None:
        """Missing keys are ignored."""

    def local(self, key: str) -> Path:
        """A path to memory-map: the file itself, or a copy in the disk cache. Raises `Missing`."""

    def evict(self, prefix: str, keep: Iterable[str] = ()) -> None:
        """Drop the disk cache's copies under `prefix`, but for those of the keys in `keep`."""


def probe(store: Store) -> None:
    """Refuse a store that ignores create-if-absent: writers would overwrite each other."""
    key = f"probes/{uuid.uuid4().hex}"
    try:
        honoured = store.create(key, [b"1"]) and not store.create(key, [b"2"])
        honoured = honoured and store.get(key) == b"1"
    finally:
        store.delete([key])
    if not honoured:
        raise Unavailable(f"{store.location} ignores create-if-absent, so it cannot keep data safe")
