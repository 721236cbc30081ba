"""What has become of a picture's file. It is gone only if its disk was seen without it."""

import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from itertools import islice
from typing import Literal

from sightword.interface.disks import UNKNOWN, Disk, Disks, disk_of, inode_of
from sightword.interface.inputs import path_text, stamp, text_path
from sightword.schema import Record, Source
from sightword.schema.paths import is_under, lineage
from sightword.transfer import listing
from sightword.transfer.origin import Origin, is_hidden

# away: its whole folder is out of sight, so it may have been moved, or only unplugged.
Place = Literal["there", "changed", "gone", "away"]


def folder_of(source: Source) -> str:
    """The folder that was added."""
    return [*islice(lineage(source.path), (source.depth or 1) + 1)][-1]


class Whereabouts:
    def __init__(self, origins: Sequence[Origin]) -> None:
        self._origins, self._disks = origins, Disks()
        self._holds_files: dict[str, bool] = {}

    def disk_at(self, path: str) -> Disk:
        """Unknown for a bucket that was not named, which is not asked."""
        if "://" not in path:
            return self._disks.at(text_path(path).parent)
        return next((o.disk for o in self._origins if is_under(path, o.root)), UNKNOWN)

    def is_elsewhere(self, source: Source) -> bool:
        """Whether its path leads to another disk now, or is one of another machine."""
        return source.disk is not None and disk_of(source) != self.disk_at(source.path)

    def may_have_moved(self, source: Source, copy: str) -> bool:
        """From another disk to `copy`: by a new disk in its place, a new mount point or a link."""
        disk = self.disk_at(copy)
        if source.path == copy or "://" in source.path or disk.machine != source.machine:
            return source.path == copy
        is_linked = os.path.lexists(text_path(source.path))
        return is_gone(source.path, copy) and (disk.name == source.disk or is_linked)

    def of_absent(self, record: Record, walked: Sequence[str] = ()) -> Place:
        """For one whose file is not at its path, which may lie in one of the `walked` folders."""
        source = record.source
        assert source
        if self.mount_point(record):
            return "there"
        folder = folder_of(source)
        folders = [folder, *(one for one in walked if is_under(folder, one))]
        if "://" in folder or any(map(self._has_files, folders)):
            return "gone"
        is_emptied = source.folder_inode and source.folder_inode == inode_of(text_path(folder))
        return "gone" if is_emptied else "away"

    def of_unwalked(self, record: Record, copy: str) -> Place:
        """For one that the walk did not come by, now that `copy` has its content."""
        source = record.source
        assert source
        if "://" in source.path:
            return "there"
        if is_gone(source.path, copy):
            return self.of_absent(record)
        with suppress(OSError, ValueError):
            if not source.is_untouched(*stamp(text_path(source.path).stat())):
                return "changed"
        return "there"

    def mount_point(self, record: Record) -> str | None:
        """An empty folder over which its disk seems to have lain, whatever that was called."""
        for origin in self._origins:
            for path in lineage(record.source.path) if origin.empty_since and record.source else ():
                # Deleting the file would have changed its folder, so it was on a disk over it.
                added = datetime.fromisoformat(record.added).timestamp()
                if origin.empty_since.get(path, added) < added:
                    return path
        return None

    def _has_files(self, folder: str) -> bool:
        if folder not in self._holds_files:
            self._holds_files[folder] = False
            with suppress(OSError, ValueError), os.scandir(text_path(folder)) as entries:
                self._holds_files[folder] = not all(is_hidden(entry.name) for entry in entries)
        return self._holds_files[folder]


def is_gone(old: str, new: str) -> bool:
    """Whether nothing is at the old path, unless it is another way to spell the new one."""
    before, after = text_path(old), text_path(new)
    try:
        before.lstat()
        if listing.key(old).casefold() == listing.key(new).casefold():
            return before.samefile(after) and not before.is_symlink()
    except (FileNotFoundError, NotADirectoryError):
        return True
    except (OSError, ValueError):
        return False
    # Whoever moves a folder may leave a link to it behind.
    real = before.resolve() if before.is_dir() else before.parent.resolve() / before.name
    return path_text(real) == new
