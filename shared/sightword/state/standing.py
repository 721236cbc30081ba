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

from sightword.interface.disks import Disks, disk_of
from sightword.interface.inputs import stamp, text_path
from sightword.interface.special_folders import in_bin, in_library, working_file
from sightword.schema import SAME_BYTES, Copy, Record, own_info
from sightword.schema.paths import is_named_as_copy
from sightword.state.surroundings import IN_LIBRARY, Surroundings


class State(Enum):
    """In the order of who may be best, with what to say of it."""

    PRESENT = "is there"
    NO_FILE = "has no file"
    LINK = "is a symbolic link"
    UNSEEN = "its file is gone or out of reach"
    WORKING = "is a file that a program keeps for itself"
    IN_BIN = "is in a recycle bin"
    CHANGED = "its file has changed since it was added"


class Entry(NamedTuple):
    copy: Copy
    state: State
    file: Hashable  # equal for all the names of one file
    paths: tuple[Path, ...] = ()  # of those names, if it was seen


def as_files_stand(groups: list[list[Copy]], *, look: bool = True) -> list[list[Copy]]:
    """Every copy must have its `image`. Without `look`, only the files' names are known."""
    disks, around = Disks() if look else None, Surroundings()
    checked = (_checked([_entry(copy, disks) for copy in group], around) for group in groups)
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


def _entry(copy: Copy, disks: Disks | None) -> Entry:
    assert copy.image
    record, source = copy.image, copy.image.source
    if source is None:
        return Entry(copy, State.NO_FILE, object())
    if disks and disks.leads_to(path := text_path(source.path), source):
        with suppress(OSError, ValueError):
            status = path.stat()
            if not source.is_untouched(*stamp(status)) and not holds(path, record):
                return Entry(copy, State.CHANGED, object(), (path,))
            real = path.resolve()
            state = _by_path(source.path) or _by_path(str(real))
            state = state or (State.LINK if path.is_symlink() else State.PRESENT)
            # Some network file systems give their files no numbers.
            file = status.st_dev, status.st_ino or real, record.sha256
            return Entry(copy, state, file, (path,))
    state = _by_path(source.path) or State.UNSEEN
    return Entry(copy, state, (disk_of(source), source.path, record.sha256))


def _by_path(path: str) -> State | None:
    return State.IN_BIN if in_bin(path) else State.WORKING if working_file(path) else None


def _tie(entry: Entry, best: Entry, around: Surroundings) -> str | None:
    """What its file has by where it lies. Of one that is not seen, the record tells a little."""
    if entry.paths:
        ties = (around.tie(path, best.paths + entry.paths) for path in entry.paths)
        return next(filter(None, ties), None)
    source = entry.copy.image and entry.copy.image.source
    if source and in_library(source.path):
        return IN_LIBRARY
    return "has a sidecar" if source and source.sidecar else None


def _fitness(entry: Entry, around: Surroundings) -> tuple[object, ...]:
    """Of identical files, the one that holds the most is best, and then by its name."""
    copy, paths = entry.copy, entry.paths
    source = copy.image and copy.image.source
    return (
        entry.state is State.PRESENT,
        not any(map(around.is_exported, paths)),
        _tie(entry, entry, around) == IN_LIBRARY,
        sum(len(around.companions(path)) for path in paths) or bool(source and source.sidecar),
        len(copy.links),
        not is_named_as_copy(source.path if source else copy.id),
    )


def _checked(group: list[Entry], around: Surroundings) -> list[Copy]:
    old, entries = group[0].copy, _one_for_each_file(group)
    doubtful = {State.IN_BIN, State.WORKING, State.CHANGED}
    if any(entry.paths for entry in group):  # or else the files are only out of reach
        doubtful.add(State.UNSEEN)
    fit = [e for e in entries if e.copy.collection == old.collection and e.state not in doubtful]
    if not fit and not old.collection:
        return []
    twins = [entry for entry in fit if entry.copy.kind in ("best", "identical")]
    best = max(twins or fit[:1] or entries[:1], key=lambda entry: _fitness(entry, around))
    copies = [entry.copy for entry in entries]
    if best.copy is not old:
        copies = with_new_best(copies, best.copy, old)
    for entry in entries:
        copy, state, file, _ = entry
        if state in doubtful:
            copy.spare, copy.why = copy.spare and state is State.IN_BIN, state.value
        if copy is not best.copy and file == best.file:
            copy.spare, copy.why = False, "the very same file"
        elif copy.spare and not fit:
            copy.spare, copy.why = False, "the other collection's file is gone or in doubt"
        elif copy.spare and (tie := _tie(entry, best, around)):
            copy.spare, copy.why = False, tie
    return copies


def _one_for_each_file(group: list[Entry]) -> list[Entry]:
    names: dict[Hashable, list[Entry]] = {}
    for entry in group:
        names.setdefault((entry.copy.collection, entry.file), []).append(entry)
    entries = []
    for same in names.values():
        first, *others = sorted(same, key=lambda entry: list(State).index(entry.state))
        first.copy.links += [id for copy, *_ in others for id in (copy.id, *copy.links)]
        entries.append(first._replace(paths=tuple(path for e in same for path in e.paths)))
    return entries
