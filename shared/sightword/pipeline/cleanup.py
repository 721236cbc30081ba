"""Clean-up: deleting every file that no recent manifest, and no unfinished write, needs."""

import time
from contextlib import suppress

from sightword.pipeline import packs
from sightword.pipeline.snapshot import Snapshot, latest
from sightword.storage import files, log, manifest
from sightword.storage.home import Home, grace
from sightword.storage.manifest import version_in
from sightword.storage.store import Entry, Missing

OF_A_WRITE = ("batches", "images", "packs", "batch-segments")
ABOUT_A_JOB = ("results", "progress")
OF_THE_INDEX = ("states", "ledgers", "records", "changes", "segments", "vocabularies")
KINDS = (*OF_A_WRITE, *ABOUT_A_JOB, *OF_THE_INDEX, "swept")  # all but the permanent pointers
LEAST_RESULT_AGE = 600  # seconds for which a job's results can be fetched, whatever the grace


def is_due(home: Home) -> bool:
    if _period() > home.memo.get("swept", -1) and home.store.exists(home.key("swept", _period())):
        home.memo["swept"] = _period()
    return _period() > home.memo.get("swept", -1)


def clean(home: Home) -> None:
    """Delete what was already unused a grace period ago."""
    period = _period()
    # If that version's own files are gone, then `compact` has done this work since.
    with suppress(Missing):
        version = manifest.version_at(home, time.time() - grace())
        sweep(home, None if latest(home).manifest.dropped else version)
    home.store.put({home.key("swept", period): files.encode()})


def sweep(home: Home, version: int | None = None) -> int:
    """Delete what neither that version (or the latest) nor a later one uses; return the bytes.

    The order matters. Files are listed first, so each belongs to a write that had begun by then.
    That write is then found either unfinished, or in the log, or in the manifest.
    """
    store, young = home.store, time.time() - grace()
    entries = [entry for kind in KINDS for entry in store.list(home.key(kind, ""))]
    unfinished = {_name(home, e) for e in store.list(home.key("batches", "")) if e.modified > young}
    unfinished -= {_name(home, entry) for entry in store.list(home.key("results", ""))}
    horizon = latest(home) if version is None else Snapshot(home, manifest.read(home, version))
    state = horizon.manifest
    unfinished |= {logged.batch for logged in log.entries_after(home, state.applied)}
    unfinished |= {log.entry(home, queued.number).batch for queued in state.tasks}
    used = horizon.keys()
    for record in horizon.register:
        used |= {log.original_key(home, record.batch, record.slot), packs.key(home, record.pack)}
    training = state.training.generation.name if state.training else None

    def is_needed(entry: Entry) -> bool:
        kind, name = _kind(home, entry), _name(home, entry)
        if entry.key in used or (kind in OF_A_WRITE + ABOUT_A_JOB and name in unfinished):
            return True
        if kind in ABOUT_A_JOB:
            return entry.modified > min(young, time.time() - LEAST_RESULT_AGE)
        if kind == "swept":
            return name == str(_period())
        if kind == "packs" and packs.key(home, name) in used:  # a method's own features
            return entry.modified > young or not entry.key.endswith(".partial")
        # Made for a later version, which is either committed or may yet be.
        made_for = [
            version_in(step) or 0 for step in entry.key.removeprefix(home.prefix).split("/")
        ]
        return max(made_for) > state.version or (kind != "states" and name == training)

    doomed = [e for e in entries if state.dropped or not is_needed(e)]
    # Results go last: a batch that had lost its results would look unfinished.
    store.delete(entry.key for entry in doomed if _kind(home, entry) != "results")
    store.delete(entry.key for entry in doomed if _kind(home, entry) == "results")
    return sum(entry.size for entry in doomed)


def _period() -> int:
    return int(time.time() / (grace() / 2))


def _kind(home: Home, entry: Entry) -> str:
    return entry.key.removeprefix(home.prefix).partition("/")[0]


def _name(home: Home, entry: Entry) -> str:
    return entry.key.removeprefix(home.prefix).partition("/")[2].partition("/")[0].partition(".")[0]
