"""Finds the pictures in a local folder."""

import os
import stat
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path

from sightword.errors import BadImage, InvalidRequest, NotFound
from sightword.interface.disks import UNKNOWN, Disk, Disks, inode_in, inode_of
from sightword.interface.inputs import path_text, read_file, stamp, text_path, to_path
from sightword.interface.special_folders import working_file
from sightword.pictures import formats, sidecars
from sightword.transfer import listing, spares_journal
from sightword.transfer.origin import File, Passed, is_hidden, reason_to_skip


class Folder:
    """A folder, or a single file. `data` is the data folder, which is never entered."""

    def __init__(self, path: str | os.PathLike[str], data: Path | None) -> None:
        self._typed = typed = to_path(path)
        self._shown_start = path_text(typed / "_")[:-1]
        self._is_folder = os.path.isdir(typed)  # noqa: PTH112 (never raises)
        real = Path(os.path.realpath(typed if self._is_folder else typed.parent))
        self._path = real if self._is_folder else real / typed.name
        self._name = path_text(self._path.name if typed.name in ("", "..") else typed.name)
        self._data = data.resolve() if data else None
        self.root = path_text(self._path)
        self.disk, self._inode = UNKNOWN, inode_of(real)
        self.empty_since: dict[str, float] = {}

    def read(self, file: File) -> bytes:
        return read_file(text_path(file.path))

    def walk(self) -> Iterator[File | Passed]:
        if not self._is_folder:
            beside, disk = sidecars.names_for(self._path.name), Disks().at(self._path.parent)
            yield self._entry(str(self._path), "", beside, disk)
            return
        exported = listing.read(self._path)
        for found in self._descend():
            if exported is None:
                yield found
            elif (inside := self._relative(found.path)) != listing.NAME:
                entry = exported.pop(inside, None)
                if entry and isinstance(found, File):
                    found = found._replace(id=entry.id, metadata=entry.metadata)
                    if entry.sidecar and not found.sidecar:
                        found = found._replace(sidecar=(listing.NAME, "listed"), info=entry.sidecar)
                yield found
        for inside, entry in (exported or {}).items():
            error = NotFound(f"{self._shown(inside)} is missing from the export")
            yield Passed.failed(entry.id, f"{self.root}/{inside}", error)

    def _descend(self) -> Iterator[File | Passed]:
        visited: set[str] = set()
        waiting, disks = [(self._path, "")], Disks()
        while waiting:
            folder, inside = waiting.pop()
            try:
                if reason := self._reason_to_stay_out(folder, visited):
                    yield Passed.skipped(self._id(inside), path_text(folder), reason)
                    continue
                with os.scandir(folder) as scan:
                    entries = sorted(scan, key=lambda entry: entry.name)
                if all(is_hidden(entry.name) for entry in entries):
                    self.empty_since[path_text(folder)] = folder.stat().st_ctime
            except OSError as error:
                yield self._unreadable(folder, inside, error)
                continue
            folders, disk, reason = [], disks.at(folder), working_file(f"{folder}/")
            beside = {e.name for e in entries if e.name.lower().endswith(sidecars.SUFFIXES)}
            for entry in entries:
                below = f"{inside}/{path_text(entry.name)}".lstrip("/")
                if is_hidden(entry.name):
                    yield Passed.skipped(self._id(below), path_text(entry.path), "hidden")
                elif _is_folder(entry):
                    folders.append((Path(entry.path), below))
                elif reason:
                    yield Passed.skipped(self._id(below), path_text(entry.path), reason)
                else:
                    yield self._entry(entry.path, below, beside, disk)
            waiting += reversed(folders)

    def _reason_to_stay_out(self, folder: Path, visited: set[str]) -> str | None:
        real = folder.resolve()
        if self._data and real == self._data != self._path:
            return "Sightword's own data"
        if real == self._data:
            raise InvalidRequest(f"{self._shown('')} is the data folder; name a folder of pictures")
        if folder != self._path and os.path.lexists(folder / spares_journal.NAME):
            return "spare copies, moved aside"
        # A link into this tree leads to pictures that get their ids where they really are, and
        # one above it leads round in a circle.
        known = real.is_relative_to(self._path) or self._path.is_relative_to(real)
        if (real != folder and known) or str(real) in visited:
            return "link to a folder already walked"
        visited.add(str(real))
        return None

    def _entry(self, path: str, inside: str, beside: Container[str], disk: Disk) -> File | Passed:
        """`beside` has the names that a sidecar in its folder may have."""
        id, where, named = self._id(inside), path_text(path), not inside
        try:
            status = os.stat(path)  # noqa: PTH116 (a Path for each file would double the time)
            if not stat.S_ISREG(status.st_mode):  # reading a pipe could wait for ever
                if named:
                    raise OSError(0, "it is neither a file nor a folder")
                return Passed.skipped(id, where, "not an image")
            name = inside.rpartition("/")[2]
            if not named and (reason := reason_to_skip(name, lambda: _head(path))):
                return Passed.skipped(id, where, reason)
        except OSError as error:
            if not named and os.path.islink(path) and not os.path.exists(path):  # noqa: PTH110, PTH114
                return Passed.skipped(id, where, "broken link")
            return self._unreadable(path, inside, error)
        sidecar, depth = _sidecar(Path(path), beside) if beside else None, inside.count("/") + 1
        facts = *stamp(status), disk, depth, inode_in(status), self._inode
        return File(id, self._shown(inside), where, *facts, sidecar=sidecar)

    def _unreadable(self, path: Path | str, inside: str, error: OSError) -> Passed:
        kind = NotFound if isinstance(error, FileNotFoundError) else BadImage
        cause = kind(f"{self._shown(inside)} cannot be read: {error.strerror}")
        return Passed.failed(self._id(inside), path_text(path), cause)

    def _id(self, inside: str) -> str:
        return f"{self._name}/{inside}".strip("/")

    def _shown(self, inside: str) -> str:
        return self._shown_start + inside if inside else path_text(self._typed)

    def _relative(self, path: str) -> str:
        return listing.key(Path(path).relative_to(self.root).as_posix())


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # a link to itself, which is reported when it is tried as a file
        return False


def _sidecar(picture: Path, beside: Container[str]) -> tuple[str, str] | None:
    for path in (picture.with_name(n) for n in sidecars.names_for(picture.name) if n in beside):
        with suppress(OSError):
            if stat.S_ISREG((status := path.stat()).st_mode):
                return path_text(path), f"{status.st_mtime_ns}-{status.st_size}"
    return None


def _head(path: str) -> bytes:
    with Path(path).open("rb", buffering=0) as file:
        return file.read(formats.HEAD)
