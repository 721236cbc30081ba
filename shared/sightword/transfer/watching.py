"""Keeps a collection in step with folders as they change."""

import os
import threading
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import watchfiles

from sightword.errors import InvalidRequest, NotFound, Unavailable
from sightword.interface.inputs import path_text, text_path, to_path
from sightword.interface.primitives import Primitives
from sightword.pictures.isolation import decode_apart
from sightword.transfer.add import AnyPath, add_paths, data_folder
from sightword.transfer.folder import Folder
from sightword.transfer.origin import File, Passed, is_hidden
from sightword.transfer.summary import Summary, Watch, failure

# In seconds.
TICK = 0.25
QUIET = 2.0  # without a change, after which a file is taken to be whole and a sync starts
LONGEST_DELAY = 30.0  # of a sync, while other files go on changing
PATIENCE = 60.0  # with a file that cannot be decoded, whose writer may only have paused
RETRY = 10.0  # after an outage
RESCAN = 300.0  # as a network disk does not tell of changes that other machines make

UNFINISHED = "still being written"
TRIAL_SIDE = 64  # pixels; decoding at any size shows whether a file is whole


def watch_paths(
    collection: Primitives,
    paths: AnyPath | Iterable[AnyPath],
    *,
    in_place: bool = False,
    metadata: AnyPath | None = None,
    watch: Watch | None = None,
    stop: threading.Event | None = None,
) -> Iterator[Summary]:
    """Sync local folders now, and whenever they change, until `stop` is set.

    Yields the summary of the first sync, and of each that changes something or has new problems.
    """
    folders = [paths] if isinstance(paths, str | os.PathLike) else list(paths)
    for folder in folders:
        if not to_path(folder).is_dir():
            raise NotFound(f"{path_text(folder)} is not a local folder, so it cannot be watched")
    data, writing, before = data_folder(collection.status()), _Writing(), None
    roots = [text_path(Folder(folder, data).root) for folder in folders]
    due = overdue = time.monotonic()
    with closing(_changes(roots, data, stop or threading.Event())) as ticks:
        for changed in ticks:
            now = time.monotonic()
            if changed:
                writing.note(changed)
                overdue = min(overdue, now + LONGEST_DELAY)
                due = min(now + QUIET, overdue)
            if now < due:
                continue
            origins = [_Finished(folder, data, writing) for folder in folders]
            try:
                summary = add_paths(
                    collection,
                    origins,
                    sync=True,
                    in_place=in_place,
                    metadata=metadata,
                    watch=watch,
                )
                pause = QUIET if UNFINISHED in summary.skips else RESCAN
            except (Unavailable, InvalidRequest) as error:
                if before is None:
                    raise
                summary, pause = Summary(stage="done"), RETRY
                summary.count(failure(path_text(folders[0]), error))
            due, overdue = time.monotonic() + pause, float("inf")
            if _is_news(summary, before):
                yield summary
            before = summary


def _is_news(summary: Summary, before: Summary | None) -> bool:
    counts = summary.added, summary.replaced, summary.updated, summary.moved, summary.removed
    if before is None or any(counts) or summary.described:
        return True
    return (summary.failures, summary.warnings) != (before.failures, before.warnings)


def _changes(
    roots: Sequence[Path], data: Path | None, stop: threading.Event
) -> Generator[set[str], None, None]:
    """At every tick, the paths that have changed. The first comes once none can be missed."""
    own = data.resolve() if data else None

    def matters(change: watchfiles.Change, text: str) -> bool:
        path = Path(text)
        below = (path.relative_to(root).parts for root in roots if path.is_relative_to(root))
        visible = any(not any(map(is_hidden, parts)) for parts in below)
        return visible and not (own and path.is_relative_to(own))

    while not stop.is_set():
        # A folder that is replaced, as by mounting a disk, has to be watched afresh.
        disks = [_identity(root) for root in roots]
        present = [root for root, disk in zip(roots, disks, strict=True) if disk]
        events = watchfiles.watch(
            *present,
            watch_filter=matters,
            debounce=int(1000 * TICK),
            rust_timeout=int(1000 * TICK),
            yield_on_timeout=True,
            stop_event=stop,
            ignore_permission_denied=True,
        )
        try:
            with closing(events):
                for changes in events:
                    yield {path_text(path) for _, path in changes}
                    if disks != [_identity(root) for root in roots]:
                        break
        # A name that is not UTF-8, or more folders than the system can watch: any may have changed.
        except (RuntimeError, OSError, UnicodeError):
            stop.wait(QUIET)
        if not stop.is_set():
            yield {path_text(root) for root in roots}


def _identity(folder: Path) -> tuple[int, int] | None:
    try:
        status = folder.stat()
    except OSError:
        return None
    return status.st_dev, status.st_ino


class _Writing:
    """Tells which files may still be being written."""

    def __init__(self) -> None:
        self._changed: dict[str, float] = {}  # when, by this machine's clock
        self._whole: dict[str, File] = {}

    def note(self, paths: Iterable[str]) -> None:
        now = time.time()
        self._changed = {path: t for path, t in self._changed.items() if now - t < PATIENCE}
        self._whole = {path: f for path, f in self._whole.items() if path in self._changed}
        self._changed |= dict.fromkeys(paths, now)

    def is_unfinished(self, folder: Folder, file: File) -> bool:
        now = time.time()
        # A copy may be given its original's time, and another machine's clock may be ahead.
        age = min(abs(now - int(file.modified) / 1e9), now - self._changed.get(file.path, 0))
        if age < QUIET:
            return True
        if age < PATIENCE and self._whole.get(file.path) != file:
            try:
                decode_apart(folder.read(file), TRIAL_SIDE)
            except InvalidRequest:
                return True
            self._whole[file.path] = file
        return False


class _Finished(Folder):
    """A folder without its unfinished files, whose pictures stay as they are meanwhile."""

    def __init__(self, path: AnyPath, data: Path | None, writing: _Writing) -> None:
        super().__init__(path, data)
        self._writing = writing

    def walk(self) -> Iterator[File | Passed]:
        for found in super().walk():
            if isinstance(found, File) and self._writing.is_unfinished(self, found):
                found = Passed.skipped(found.id, found.path, UNFINISHED)
            yield found
