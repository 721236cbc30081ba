"""What folders and buckets have in common: files that may be pictures, and those to skip."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, Protocol

from sightword.errors import SightwordError
from sightword.interface.disks import UNKNOWN, Disk, disk_of
from sightword.interface.special_folders import is_bin
from sightword.pictures import formats, sidecars
from sightword.schema import Info, Outcome, Source, checked
from sightword.transfer.summary import failure

# What file servers and other systems keep among the pictures.
HOUSEKEEPING = {"@eaDir", "#snapshot", "__MACOSX", "@Recently-Snapshot", "lost+found"}
HOUSEKEEPING |= {"System Volume Information", "Thumbs.db", "desktop.ini"}
VIDEO = {".3gp", ".avi", ".m2ts", ".m4v", ".mkv", ".mov", ".mp4", ".mpg", ".mts", ".webm", ".wmv"}


class File(NamedTuple):
    """A file to add. The fields are plain values, as there may be millions."""

    id: str
    name: str  # in messages
    path: str
    size: int
    modified: str
    changed: str | None = None
    disk: Disk = UNKNOWN
    depth: int = 1  # below the named folder
    inode: str | None = None
    folder_inode: str | None = None  # of the named folder
    metadata: dict[str, Any] | None = None  # only in an export, which then gives the id too
    sidecar: tuple[str, str] | None = None  # the path of its sidecar, and that one's `modified`
    info: Info | None = None  # only in an export: what its sidecar had said

    @property
    def source(self) -> Source:
        times = {"modified": self.modified, "changed": self.changed}
        place = {"machine": self.disk.machine, "disk": self.disk.name, "depth": self.depth}
        inodes = {"inode": self.inode, "folder_inode": self.folder_inode}
        return checked(Source, path=self.path, size=self.size, **times, **place, **inodes)

    def is_as(self, source: Source) -> bool:
        """Whether it has not been written to since then."""
        return self.path == source.path and source.is_untouched(
            self.size, self.modified, self.changed
        )

    def is_the_very(self, source: Source) -> bool:
        """Whether it is that file under any name, and no copy. Inodes alone are reused."""
        mine, its = (self.inode, self.modified), (source.inode, source.modified)
        return bool(self.inode) and mine == its and self.disk == disk_of(source)

    def has_sidecar_of(self, source: Source) -> bool:
        return (self.sidecar and self.sidecar[1]) == (source.sidecar and source.sidecar.modified)


class Passed(NamedTuple):
    """A file or a whole folder that is there, but is not added."""

    path: str
    outcome: Outcome

    @classmethod
    def skipped(cls, id: str, path: str, reason: str) -> "Passed":
        return cls(path, Outcome(id=id, status="skipped", error=reason))

    @classmethod
    def failed(cls, id: str, path: str, error: SightwordError) -> "Passed":
        return cls(path, failure(id, error))


class Origin(Protocol):
    """One of the paths that a user named."""

    root: str  # the source path of each file is this, or lies under it
    disk: Disk  # of a bucket; a local folder may span several
    empty_since: dict[str, float]  # each folder that the walk found empty, and its last change

    def walk(self) -> Iterator[File | Passed]: ...

    def read(self, file: File) -> bytes: ...


def is_hidden(name: str) -> bool:
    return name.startswith(".") or name in HOUSEKEEPING or is_bin(name)


def extension(name: str) -> str:
    return name[name.rfind(".") :].lower() if "." in name else ""


def reason_to_skip(name: str, head: Callable[[], bytes]) -> str | None:
    """A file that is named as a picture is tried, so that a broken one is reported. Any other is
    judged by its first bytes."""
    if (suffix := extension(name)) in formats.EXTENSIONS:
        return None
    if suffix in sidecars.SUFFIXES:
        return "sidecar"
    if formats.recognise(head()):
        return None
    return "video" if suffix in VIDEO else "not an image"
