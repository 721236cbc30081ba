"""The write log. A write is acknowledged once its batch has a number here."""

import time
import uuid
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from pydantic import Field

from sightword.errors import Unavailable
from sightword.schema import Schema, Task
from sightword.storage import files
from sightword.storage.operations import Add, Operation
from sightword.storage.repository import Repository, grace
from sightword.storage.store import Full, Missing


class Batch(Schema):
    time: str = ""
    operations: list[Operation] = Field(default=[])
    task: Task | None = None


class Logged(NamedTuple):
    """A log entry: the permanent pointer to a batch, with what planning needs to know of it."""

    number: int
    batch: str
    pictures: int  # to ingest
    task: str | None  # its kind
    total: int  # operations in the log, up to and including this entry


def append(
    repo: Repository,
    operations: Sequence[Operation] = (),
    originals: Mapping[int, bytes] | None = None,
    task: Task | None = None,
) -> Logged:
    """Store a batch and its originals, which are keyed by their operation's place, and log it."""
    started, name = time.time(), uuid.uuid4().hex
    now = datetime.now(UTC).isoformat(timespec="seconds")
    batch = Batch(time=now, operations=list(operations), task=task)
    # The batch goes first: while it is young, clean-up spares the originals under its name.
    content = {repo.key("batches", name): files.encode(batch.model_dump(mode="json"))}
    stored = {original_key(repo, name, slot): [data] for slot, data in (originals or {}).items()}
    try:
        repo.store.put(content)
        if stored:
            repo.store.put(stored)
    except Full:
        repo.store.delete([*stored, *content])
        raise
    pictures = sum(isinstance(operation, Add) for operation in operations)
    while True:
        head = repo.log.head()
        total = total_at(repo, head) + len(operations)
        entry = Logged(head + 1, name, pictures, task.kind if task else None, total)
        if repo.store.exists(repo.log.key(head + 2)):
            repo.log.read(head + 1)  # which fails if this is a gap, and not a race
            continue
        _refuse_if_stalled(started)
        if repo.log.claim(entry.number, entry._asdict()):
            _refuse_if_stalled(started)
            return entry


def entry(repo: Repository, number: int) -> Logged:
    return Logged(**repo.log.read(number))


def entries_after(repo: Repository, applied: int, most: int | None = None) -> list[Logged]:
    last = repo.log.head() if most is None else repo.log.up_to(applied + most)
    return [entry(repo, n) for n in range(applied + 1, last + 1)]


def total_at(repo: Repository, number: int) -> int:
    return entry(repo, number).total if number else 0


def read_batch(repo: Repository, logged: Logged) -> Batch | None:
    """None if it is gone. Unless it was applied, the write is lost."""
    try:
        return Batch.model_validate(files.read(repo.store, repo.key("batches", logged.batch)).value)
    except (Missing, files.DamagedFile):
        return None


def original_key(repo: Repository, batch: str, slot: int) -> str:
    return repo.key("images", batch, slot)


def _refuse_if_stalled(started: float) -> None:
    if time.time() - started > grace() / 2:
        raise Unavailable("the write stalled for so long that clean-up may have undone it; retry")
