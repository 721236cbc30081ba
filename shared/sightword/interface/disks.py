"""Which machine and disk a path leads to. A name may be shared by two, but must never drift."""

import hashlib
import os
import socket
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import NamedTuple

import machineid

from sightword import limits
from sightword.schema import Source

BY_UUID = Path("/dev/disk/by-uuid")


class Disk(NamedTuple):
    """As in a `Source`. Earlier releases recorded neither."""

    machine: str | None
    name: str | None


UNKNOWN = Disk(None, None)


def disk_of(source: Source) -> Disk:
    return Disk(source.machine, source.disk)


def inode_in(status: os.stat_result) -> str | None:
    """Some network file systems give their files no numbers."""
    return f"{status.st_ino:x}" if status.st_ino else None


def inode_of(path: Path) -> str | None:
    with suppress(OSError, ValueError):
        return inode_in(path.stat())
    return None


def this_machine() -> str:
    chosen = os.environ.get("SIGHTWORD_MACHINE")
    # Cloned systems share an id, and a Mac takes its name from each network that it joins.
    host = "mac" if sys.platform == "darwin" else socket.gethostname()
    return (chosen or f"{host}-{_system_id()}")[-limits.LABEL_LENGTH :]


class Disks:
    """Remembers what it has seen, so make a new one when disks may have been changed."""

    def __init__(self) -> None:
        self._machine = this_machine()
        self._of_folder: dict[Path, Disk] = {}
        self._of_device: dict[int, Disk] = {}

    def at(self, folder: Path) -> Disk:
        """That of the folder or, if it is not there, of the nearest above it that is."""
        if folder not in self._of_folder:
            try:
                if (device := folder.stat().st_dev) not in self._of_device:
                    self._of_device[device] = Disk(self._machine, _name(folder, device))
                self._of_folder[folder] = self._of_device[device]
            except (OSError, ValueError):
                is_top = folder == folder.parent
                return Disk(self._machine, None) if is_top else self.at(folder.parent)
        return self._of_folder[folder]

    def leads_to(self, path: Path, source: Source) -> bool:
        """Whether the source's path, on this machine and now, leads to the source's disk."""
        is_local = "://" not in source.path
        return is_local and (source.disk is None or disk_of(source) == self.at(path.parent))


@cache
def _system_id() -> str:
    with suppress(machineid.MachineIdNotFound):
        return machineid.hashed_id("sightword")[:8]
    return "0"


def _name(folder: Path, device: int) -> str:
    """The file system's serial number or, where the system does not tell it, its mount point."""
    if sys.platform == "win32":
        return f"{device:x}"
    # Some give the device's number instead, which changes with the order of plugging in.
    if (serial := os.statvfs(folder).f_fsid) not in (0, device) and sys.platform == "linux":
        return f"{serial:x}"
    with suppress(OSError):
        for link in BY_UUID.iterdir():
            if link.stat().st_rdev == device:
                return link.name
    real = folder.resolve()
    mount_point = next(above for above in (real, *real.parents) if above.is_mount())
    return hashlib.sha256(os.fsencode(mount_point)).hexdigest()[:16]
