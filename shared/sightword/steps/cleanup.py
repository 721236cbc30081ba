"""Clean-up: deleting every file that no recent manifest, and no unfinished write, needs."""

import time
from contextlib import suppress

from sightword.state import packs
from sightword.state.snapshot import Snapshot, latest
from sightword.storage import files, log, manifest
from sightword.storage.manifest import version_in
from sightword.storage.repository import Repository, grace
from sightword.storage.store import Entry, Missing

OF_A_WRITE = ("batches", "images", "packs", "supplements", "batch-segments")
ABOUT_A_JOB = ("results", "progress")
OF_THE_INDEX = ("states", "ledgers", "records", "changes", "segments", "vocabularies")
KINDS = (*OF_A_WRITE, *ABOUT_A_JOB, *OF_THE_INDEX, "swept")  # all but the permanent pointers
LEAST_RESULT_AGE = 600  # seconds for which a job's results can be fetched, whatever the grace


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
        version = manifest.version_at(repo, time.time() - grace())
        sweep(repo, None if latest(repo).manifest.dropped else version)
    repo.store.put({repo.key("swept", period): files.encode()})


def sweep(repo: Repository, version: int | None = None) -> int:
    """Delete what neither that version (or the latest) nor a later one uses; return the bytes.

    The order matters. Files are listed first, so each belongs to a write that had begun by then.
    That write is then found either unfinished, or in the log, or in the manifest.
    """
    store, young = repo.store, time.time() - grace()
    entries = [entry for kind in KINDS for entry in store.list(repo.key(kind, ""))]
    unfinished = {_name(repo, e) for e in store.list(repo.key("batches", "")) if e.modified > young}
    unfinished -= {_name(repo, entry) for entry in store.list(repo.key("results", ""))}
    horizon = latest(repo) if version is None else Snapshot(repo, manifest.read(repo, version))
    state = horizon.manifest
    unfinished |= {logged.batch for logged in log.entries_after(repo, state.applied)}
    unfinished |= {log.entry(repo, queued.number).batch for queued in state.tasks}
    used = horizon.keys()
    for record in horizon.register:
        used |= {log.original_key(repo, record.batch, record.slot), packs.key(repo, record.pack)}
    training = state.training.generation.name if state.training else None

    def is_needed(entry: Entry) -> bool:
        kind, name = _kind(repo, entry), _name(repo, entry)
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
    store.delete(entry.key for entry in doomed if _kind(repo, entry) != "results")
    store.delete(entry.key for entry in doomed if _kind(repo, entry) == "results")
    return sum(entry.size for entry in doomed)


def _period() -> int:
    return int(time.time() / (grace() / 2))


def _kind(repo: Repository, entry: Entry) -> str:
    return entry.key.removeprefix(repo.prefix).partition("/")[0]


def _name(repo: Repository, entry: Entry) -> str:
    return entry.key.removeprefix(repo.prefix).partition("/")[2].partition("/")[0].partition(".")[0]
