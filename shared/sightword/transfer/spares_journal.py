"""The record of moved files. Each line is on disk before its move, so any move can be undone."""

import errno
import filecmp
import json
import os
import shutil
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

NAME = "sightword-moves.jsonl"  # `add` stays out of a folder that has one


class Line(NamedTuple):
    collection: str
    id: str
    sha256: str
    source: str
    target: str  # below the folder, which can so be renamed
    size: int
    best: str  # the id of the copy that stays
    carried: dict[str, Any]  # the metadata that it gains


class Journal:
    def __init__(self, folder: Path) -> None:
        self.folder, self._path = folder, folder / NAME

    def lines(self) -> list[Line]:
        lines = []
        for text in self._path.read_bytes().splitlines() if self._path.exists() else []:
            with suppress(ValueError):  # cut short, so its move never began
                lines.append(Line(**json.loads(text)))
        return lines

    def append(self, lines: list[Line]) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        _write(self._path, "a", lines)

    def keep_only(self, lines: list[Line]) -> None:
        if lines:
            _write(_unfinished(self._path), "w", lines)
            _unfinished(self._path).replace(self._path)
        else:
            self._path.unlink()


def move(source: Path, target: Path) -> None:
    """Never onto another file. Cut short at any point, it leaves a whole file under one name."""
    target.parent.mkdir(parents=True, exist_ok=True)
    if os.path.lexists(target):
        raise FileExistsError(errno.EEXIST, "another file is there now")
    try:
        source.rename(target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        _copy_to_another_disk(source, target)
        source.unlink()


def move_back(moved: Path, home: Path) -> bool:
    """Whether there was anything to move. It also tidies up after a move that was cut short."""
    for path in (moved, home):
        _unfinished(path).unlink(missing_ok=True)
    if not os.path.lexists(moved):
        if not os.path.lexists(home):
            raise FileNotFoundError(errno.ENOENT, "it is no longer in the folder")
        return False
    if os.path.lexists(home) and _are_alike(moved, home):
        moved.unlink()
    else:
        move(moved, home)
    return True


def _copy_to_another_disk(source: Path, target: Path) -> None:
    (copy := _unfinished(target)).unlink(missing_ok=True)
    shutil.copy2(source, copy, follow_symlinks=False)
    if not copy.is_symlink():
        with copy.open("rb") as file:
            os.fsync(file.fileno())
    if not _are_alike(source, copy):
        raise OSError(errno.EIO, "its copy on the other disk differs from it")
    copy.rename(target)


def _are_alike(a: Path, b: Path) -> bool:
    """Two separate files with one content, or two links with one aim."""
    if a.is_symlink() or b.is_symlink():
        return a.is_symlink() and b.is_symlink() and a.readlink() == b.readlink()
    return not a.samefile(b) and filecmp.cmp(a, b, shallow=False)


def _unfinished(path: Path) -> Path:
    return path.with_name(f".{path.name[-50:]}.sightword-part")


def _write(path: Path, mode: str, lines: list[Line]) -> None:
    with path.open(mode, encoding="ascii") as file:
        # Each begins its own line, whatever an interrupted run left at the end.
        file.writelines(f"\n{json.dumps(line._asdict())}" for line in lines)
        file.flush()
        os.fsync(file.fileno())
