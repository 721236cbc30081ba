"""Clean-up: deleting every file that no recent manifest, and no unfinished write, needs."""

import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress

from sightword.errors import SightwordError
from sightword.state import packs
from sightword.state.snapshot import Snapshot, latest
from sightword.storage import files, log, manifest
from sightword.storage.manifest import Manifest, version_in
from sightword.storage.operations import Remove
from sightword.storage.repository import SPARE, Repository, grace
from sightword.storage.store import Entry, Missing

OF_A_WRITE = ("batches", "images", "packs", "supplements", "batch-segments")
ABOUT_A_JOB = ("results", "progress", "attempts")
OF_THE_INDEX = ("states", "ledgers", "records", "changes", "segments", "vocabularies")
KINDS = (*OF_A_WRITE, *ABOUT_A_JOB, *OF_THE_INDEX, "swept")  # all but the permanent pointers
LEAST_RESULT_AGE = 600  # seconds for which a job's results can be fetched, whatever the grace
SLOTS = 12  # in a grace period; see `prune`
FULL_SECONDS = 60  # for which merging rests once the disk was too full for it


def is_due(repo: Repository) -> bool:
    if (period := _period()) > repo.memo.get("swept", -1):
        if not repo.store.exists(repo.key("swept", period)):
            return True
        repo.memo["swept"] = period
    return False


def clean(repo: Repository) -> None:
    """Delete what was already unused a grace period ago."""
    period = _period()
    # If that version's own files are gone, then `compact` has done this work since.
    with suppress(Missing):
        version = manifest.version_at(repo, (_slot(time.time() - grace()) + 1) * grace() / SLOTS)
        sweep(repo, None if latest(repo).manifest.dropped else version)
    repo.store.put({repo.key("swept", period): files.encode()})


def sweep(repo: Repository, version: int | None = None) -> int:
    """Delete what neither that version (or the latest) nor a later one uses; return the bytes.

    The order matters. Files are listed first, so each belongs to a write that had begun by then.
    That write is then found either unfinished, or in the log, or in the manifest.
    """
    store, young = repo.store, time.time() - grace()
    entries = [entry for kind in KINDS for entry in store.list(repo.key(kind, ""))]
    unfinished = {
        name_in(repo, e.key) for e in store.list(repo.key("batches", "")) if e.modified > young
    }
    unfinished -= {name_in(repo, entry.key) for entry in store.list(repo.key("results", ""))}
    horizon = latest(repo) if version is None else Snapshot(repo, manifest.read(repo, version))
    state = horizon.manifest
    unfinished |= {logged.batch for logged in log.entries_after(repo, state.applied)}
    unfinished |= {log.entry(repo, queued.number).batch for queued in state.tasks}
    used = in_use(horizon)
    training = state.training.generation.name if state.training else None

    def is_needed(entry: Entry) -> bool:
        kind, name = kind_of(repo, entry.key), name_in(repo, entry.key)
        if entry.key in used or (kind in OF_A_WRITE + ABOUT_A_JOB and name in unfinished):
            return True
        if kind in ABOUT_A_JOB:
            return entry.modified > min(young, time.time() - LEAST_RESULT_AGE)
        if kind == "swept":
            return name == str(_period())
        if kind in ("packs", "supplements") and packs.key(repo, name) in used:
            return entry.modified > young or not entry.key.endswith(".partial")
        # Made for a later version, which is either committed or may yet be.
        made_for = [
            version_in(step) or 0 for step in entry.key.removeprefix(repo.prefix).split("/")
        ]
        return max(made_for) > state.version or (kind != "states" and name == training)

    doomed = [e for e in entries if state.dropped or not is_needed(e)]
    # Results go last: a batch that had lost its results would look unfinished.
    store.delete(entry.key for entry in doomed if kind_of(repo, entry.key) != "results")
    store.delete(entry.key for entry in doomed if kind_of(repo, entry.key) == "results")
    return sum(entry.size for entry in doomed)


def in_use(snapshot: Snapshot) -> set[str]:
    repo, used = snapshot.repo, snapshot.keys()
    for record in snapshot.register:
        used |= {log.original_key(repo, record.batch, record.slot), packs.key(repo, record.pack)}
    return used


def prune(old: Snapshot, new: Manifest) -> None:
    """After a commit, delete the small files that it replaced, or single edits would pile them up.

    Those from an earlier slot of time stay, so each slot's last version is whole for `clean`.
    """
    repo, state = old.repo, old.manifest
    if not state.version:
        return
    replaced = state.stored_twice() - new.stored_twice()
    replaced.add(("states", repo.manifests.read(state.version)["state"]))
    now = _slot(repo.manifests.read(state.version + 1)["time"])
    recent = [
        repo.key(kind, name)
        for kind, name in replaced
        if _slot(repo.manifests.read(version_in(name) or 1)["time"]) == now
    ]
    repo.store.delete(key + end for key in recent for end in ("", SPARE))


def compact(repo: Repository) -> int:
    freed = sweep(repo) + repo.memo.pop("freed", 0)
    if any(part.removed_since == 0 for part in latest(repo).manifest.parts):
        raise SightwordError(
            f"removed originals are erased, but {repo.store.location} has too little room to "
            "rewrite the index without them; remove more pictures, and compact again"
        )
    return freed


def originals_of(snapshot: Snapshot, removals: Sequence[Remove]) -> Iterator[str]:
    found = snapshot.register.find("id", [removal.id for removal in removals])
    for removal in (removal for removal in removals if removal.id in found):
        if removal.applies_to(record := snapshot.register.record(found[removal.id])):
            yield log.original_key(snapshot.repo, record.batch, record.slot)


def scrape(snapshot: Snapshot, doomed: Iterable[str]) -> None:
    """Free what can be freed with no write at all. `check` brings the second copies back."""
    repo = snapshot.repo
    sweep(repo)
    spares = [repo.key("records", part.records) + SPARE for part in snapshot.manifest.parts]
    repo.store.delete(
        [*doomed, *(key for key in spares if repo.store.exists(key.removesuffix(SPARE)))]
    )


def make_room(snapshot: Snapshot) -> None:
    """After a rewrite that did not fit. After each write it gets one more try."""
    repo = snapshot.repo
    repo.memo["freed"] = repo.memo.get("freed", 0) + sweep(repo)
    tried, repo.memo["tried"] = repo.memo.get("tried"), (now := snapshot.manifest.applied)
    repo.memo["full until"] = time.time() + FULL_SECONDS if tried == now else 0


def lacks_room(repo: Repository) -> bool:
    return time.time() < repo.memo.get("full until", 0)


def _slot(moment: float) -> int:
    return int(moment * SLOTS / grace())


def _period() -> int:
    return int(time.time() / (grace() / 2))


def kind_of(repo: Repository, key: str) -> str:
    return key.removeprefix(repo.prefix).partition("/")[0]


def name_in(repo: Repository, key: str) -> str:
    return key.removeprefix(repo.prefix).partition("/")[2].partition("/")[0].partition(".")[0]
