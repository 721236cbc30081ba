"""Groups of copies, set right for how their files stand now.

A report is made from what the collection holds, perhaps long ago and on another machine. Whoever
can see the files applies this to it, so that its advice is safe to follow.
"""

import hashlib
from collections.abc import Hashable
from contextlib import suppress
from enum import Enum
from pathlib import Path
from typing import NamedTuple

from sightword.interface.bins import in_bin
from sightword.interface.inputs import text_path
from sightword.schema import SAME_BYTES, Copy, Record, own_info


class State(Enum):
    """In the order of who may be best, with what to say of it."""

    PRESENT = "is there"
    NO_FILE = "has no file"
    LINK = "is a symbolic link"
    UNSEEN = "its file has vanished"
    IN_BIN = "is in a recycle bin"
    CHANGED = "its file has changed since it was added"


class Entry(NamedTuple):
    copy: Copy
    state: State
    file: Hashable  # equal for all the names of one file
    is_seen: bool = False


def as_files_stand(groups: list[list[Copy]], *, look: bool = True) -> list[list[Copy]]:
    """Every copy must have its `image`. Without `look`, only the files' names are known."""
    checked = (_checked([_entry(copy, look) for copy in group]) for group in groups)
    return sorted((group for group in checked if len(group) > 1), key=len, reverse=True)


def holds(path: Path, record: Record) -> bool:
    """Whether a file is still the one that was added, by reading it. Raises `OSError`."""
    if not path.is_file() or path.stat().st_size != record.size:
        return False
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest() == record.sha256


def with_new_best(group: list[Copy], best: Copy, old: Copy) -> list[Copy]:
    """The others were compared with the old one, which says little unless they are twins."""
    assert best.image
    others, are_twins = [copy for copy in group if copy is not best], best.kind == "identical"
    for copy in others:
        assert copy.image
        if copy.image.sha256 == best.image.sha256:
            copy.kind, copy.spare, copy.why, copy.differences = "identical", True, SAME_BYTES, []
        elif not are_twins:
            copy.kind = "edited" if "edited" in (copy.kind, best.kind) else "resized"
            copy.spare, copy.why, copy.differences = False, "may be better than this best copy", []
        if copy.spare and (said := own_info(copy.image.info, best.image.info)):
            copy.spare, copy.why = False, said
    best.why = old.why if are_twins else "the better one is gone or in doubt"
    best.kind, best.spare, best.differences = "best", False, []
    return [best, *others]


def _entry(copy: Copy, look: bool) -> Entry:
    assert copy.image
    record, source = copy.image, copy.image.source
    if source is None:
        return Entry(copy, State.NO_FILE, object())
    if look and "://" not in source.path:
        with suppress(OSError, ValueError):
            status = (path := text_path(source.path)).stat()
            untouched = (status.st_size, str(status.st_mtime_ns)) == (source.size, source.modified)
            if not untouched and not holds(path, record):
                return Entry(copy, State.CHANGED, object(), is_seen=True)
            state = State.LINK if path.is_symlink() else State.PRESENT
            if in_bin(source.path) or in_bin(str(path.resolve())):
                state = State.IN_BIN
            # Some network file systems give their files no numbers.
            file = status.st_dev, status.st_ino or path.resolve(), record.sha256
            return Entry(copy, state, file, is_seen=True)
    state = State.IN_BIN if in_bin(source.path) else State.UNSEEN
    return Entry(copy, state, (source.path, record.sha256))


def _checked(group: list[Entry]) -> list[Copy]:
    old, entries = group[0].copy, _one_for_each_file(group)
    doubtful = {State.IN_BIN, State.CHANGED}
    if any(entry.is_seen for entry in group):  # or else the files are only out of reach
        doubtful.add(State.UNSEEN)
    fit = [e for e in entries if e.copy.collection == old.collection and e.state not in doubtful]
    if not fit and not old.collection:
        return []
    twins = [entry for entry in fit if entry.copy.kind in ("best", "identical")]
    best = max(
        twins or fit[:1] or entries[:1],
        key=lambda entry: (entry.state is State.PRESENT, len(entry.copy.links)),
    )
    copies = [entry.copy for entry in entries]
    if best.copy is not old:
        copies = with_new_best(copies, best.copy, old)
    for copy, state, file, _ in entries:
        if state in doubtful:
            copy.spare, copy.why = copy.spare and state is State.IN_BIN, state.value
        if copy is not best.copy and file == best.file:
            copy.spare, copy.why = False, "the very same file"
        elif copy.spare and not fit:
            copy.spare, copy.why = False, "the other collection's file is gone or in doubt"
    return copies


def _one_for_each_file(group: list[Entry]) -> list[Entry]:
    names: dict[Hashable, list[Entry]] = {}
    for entry in group:
        names.setdefault((entry.copy.collection, entry.file), []).append(entry)
    entries = []
    for same in names.values():
        first, *others = sorted(same, key=lambda entry: list(State).index(entry.state))
        first.copy.links += [id for copy, *_ in others for id in (copy.id, *copy.links)]
        entries.append(first)
    return entries
