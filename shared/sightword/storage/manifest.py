"""The manifest: a collection's whole state. Creating the next numbered one is the only commit."""

import bisect
import time
import uuid

from pydantic import ConfigDict, Field, ValidationError

from sightword.errors import NewerFormat
from sightword.schema import Schema, Settings, Task, VocabularyInfo, explain
from sightword.storage import files
from sightword.storage.repository import Repository, read_or_spare, with_spare

MOST_WITNESSES = 8


class Frozen(Schema):
    model_config = ConfigDict(frozen=True, extra="forbid", serialize_by_alias=True)


class Gaps(Frozen):
    """The features that a part's segment lacks."""

    awaiting: int = 0  # pictures that backfill has yet to complete
    stranded: int = 0  # those that it could not, as their originals were out of reach
    witnesses: list[str] = Field(default=[])  # paths of some: if one is back, it tries again

    def __add__(self, other: "Gaps") -> "Gaps":
        witnesses = self.witnesses + other.witnesses
        return Gaps(
            awaiting=self.awaiting + other.awaiting,
            stranded=self.stranded + other.stranded,
            witnesses=witnesses[:: 1 + len(witnesses) // MOST_WITNESSES],
        )

    def retried(self, pictures: int) -> "Gaps":
        return Gaps(awaiting=min(pictures, self.awaiting + self.stranded))


class Part(Frozen):
    """A run of pictures: their records, what has changed in those, and their segment."""

    name: str  # stands for these rows in this order, in every generation
    records: str
    changes: str | None = None
    rows: int
    live: int
    removed_since: float | None = None
    missing: int = 0  # of the live rows
    missing_since: int | None = None  # the earliest
    further: int = 0  # views, besides each picture's first
    gaps: Gaps | None = None  # None: as format 1 left it
    successor: str | None = None  # the name that it takes once backfill has filled its gaps

    def with_gaps(self, gaps: Gaps, state: "Manifest") -> "Part":
        successor = state.new_name() if gaps.awaiting or gaps.stranded else None
        return self.model_copy(update={"gaps": gaps, "successor": successor})


class Generation(Frozen):
    """A vocabulary, and the segments that are encoded with it."""

    name: str
    settings: Settings
    features: list[str] = Field(default=["basic-1"])  # its feature sets
    info: VocabularyInfo | None = None  # once trained


class Training(Frozen):
    generation: Generation
    job: int | None = None  # None: set off by growth
    parts: list[str]  # those at the start, which workers re-index; the indexer does later ones


class Queued(Frozen):
    number: int
    task: Task


class Manifest(Frozen):
    version: int = 0
    applied: int = 0  # the last log entry that searches show
    settings: Settings = Field(default_factory=Settings)
    generation: Generation | None = None  # None while there are no pictures
    training: Training | None = None
    trained_for: list[str] = Field(default=[])  # the feature sets of the last training begun
    trained_on: int = 0  # views, at that time
    arrivals: int = 0  # views added since then
    parts: list[Part] = Field(default=[])  # oldest first
    tasks: list[Queued] = Field(default=[])  # done one at a time
    # Failed pictures and dismissed files, under the name that format 1 gave them.
    exclusions: str | None = Field(None, alias="ledger")
    lost: list[int] = Field(default=[])  # log entries whose batches were gone; `check` reports them
    repairs: int = 0  # counts the times that files were rebuilt, so that readers reload them
    dropped: bool = False

    @property
    def images(self) -> int:
        return sum(part.live for part in self.parts)

    @property
    def views(self) -> int:
        return sum(part.live + part.further * part.live // part.rows for part in self.parts)

    @property
    def gaps(self) -> Gaps:
        return sum((part.gaps or Gaps(awaiting=part.live) for part in self.parts), Gaps())

    def stored_twice(self) -> set[tuple[str, str]]:
        """The kind and name of each file that it needs, and that nothing could rebuild."""
        named = [("ledgers", self.exclusions)]
        named += [(kind, getattr(p, kind)) for p in self.parts for kind in ("records", "changes")]
        return {(kind, name) for kind, name in named if name}

    def new_name(self) -> str:
        """For a file that the next version may refer to. If that version does not, none will."""
        return f"{self.version + 1}-{uuid.uuid4().hex[:16]}"


def version_in(name: str) -> int | None:
    """The version that a `new_name` was made for."""
    version, dash, _ = name.partition("-")
    return int(version) if dash and version.isdigit() else None


def read(repo: Repository, version: int) -> Manifest:
    if not version:
        return Manifest()
    if (state := repo.manifests.read(version)["state"]) is None:
        return Manifest(version=version, dropped=True)
    try:
        return Manifest.model_validate(read_or_spare(repo.store, repo.key("states", state)).value)
    except ValidationError as error:  # to pass over what it does not know would lose that
        cause = f"a later release wrote this collection ({explain(error)})"
        raise NewerFormat(f"{cause}; upgrade Sightword to open it") from None


def commit(repo: Repository, draft: Manifest) -> bool:
    """Make a changed copy of the latest manifest the next one. False if it was not the latest."""
    version, state = draft.version + 1, None if draft.dropped else draft.new_name()
    if state:
        content = files.encode(draft.model_dump(mode="json") | {"version": version})
        repo.store.put(with_spare(repo.key("states", state), content))
    return repo.manifests.claim(version, {"state": state, "time": time.time()})


def version_at(repo: Repository, moment: float) -> int:
    """The version that was the latest at that time."""
    versions = range(1, repo.manifests.head() + 1)
    return bisect.bisect(versions, moment, key=lambda version: repo.manifests.read(version)["time"])
