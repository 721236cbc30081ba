"""The Store in a local folder."""

import errno
import os
import shutil
import sys
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from sightword.errors import Unavailable
from sightword.storage.store import Chunks, Entry, Full, Missing, probe

# Files are written under this suffix and then linked or renamed, so none is ever seen half done.
# Those that a crash leaves behind are listed like any other, and clean-up deletes them.
PARTIAL = ".partial"
RESERVE = "reserve"
RESERVE_BYTES = 4 * 2**20  # many times what logging and applying a removal takes


class FolderStore:
    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root).absolute()
        self.location = str(self.root)
        self._prepared = False

    def prepare(self) -> None:
        if not self._prepared:
            probe(self)
            self._prepared = True

    def hold_reserve(self) -> None:
        """Before adding: set room aside, so that a full disk can still take removals."""
        if not self.exists(RESERVE):
            self.put({RESERVE: [os.urandom(RESERVE_BYTES)]})  # which no file system can compress

    def spend_reserve(self) -> None:
        self.delete([RESERVE])

    def is_full(self) -> bool:
        return self.root.is_dir() and shutil.disk_usage(self.root).free < RESERVE_BYTES / 16

    def get(self, key: str, start: int = 0, length: int | None = None) -> bytes:
        with self._explained():
            try:
                with (self.root / key).open("rb") as file:
                    file.seek(start)
                    return file.read(length)
            except FileNotFoundError:
                raise Missing(key) from None

    def put(self, files: Mapping[str, Chunks]) -> None:
        with self._explained():
            for key, content in files.items():
                self._write(self.root / key, content, os.replace)
            for folder in {(self.root / key).parent for key in files}:
                _sync(folder)

    def create(self, key: str, content: Chunks) -> bool:
        path = self.root / key
        with self._explained():
            created = self._write(path, content, os.link)
            _sync(path.parent)
            return created

    def exists(self, key: str) -> bool:
        with self._explained():
            try:
                os.stat(f"{self.location}/{key}")  # noqa: PTH116 - on every search, and Path is slow
            except FileNotFoundError:
                return False
            return True

    def list(self, prefix: str) -> Iterator[Entry]:
        with self._explained():
            try:
                entries = [*os.scandir(self.root / prefix)]
            except FileNotFoundError:
                return
            for entry in entries:
                if entry.is_dir():
                    yield from self.list(f"{prefix}{entry.name}/")
                    continue
                with suppress(FileNotFoundError):
                    status = entry.stat()
                    yield Entry(prefix + entry.name, status.st_size, status.st_mtime)

    def delete(self, keys: Iterable[str]) -> None:
        paths = [self.root / key for key in keys]
        with self._explained():
            for path in paths:
                path.unlink(missing_ok=True)
            for folder in {path.parent for path in paths} - {self.root}:
                with suppress(OSError):  # it is not empty
                    folder.rmdir()

    def local(self, key: str) -> Path:
        if not self.exists(key):
            raise Missing(key)
        return self.root / key

    def evict(self, prefix: str, keep: Iterable[str] = ()) -> None:
        """A folder needs no cache."""

    def _write(self, path: Path, content: Chunks, publish: Callable[[Path, Path], None]) -> bool:
        partial = path.with_name(f"{path.name}.{uuid.uuid4().hex[:8]}{PARTIAL}")
        while True:
            try:
                with partial.open("xb") as file:
                    file.writelines(content)
                    file.flush()
                    _flush(file.fileno())
                publish(partial, path)
                return True
            except FileExistsError:
                return False
            except FileNotFoundError:  # the folder is new, or clean-up has just removed it
                _make_folder(path.parent)
            finally:
                partial.unlink(missing_ok=True)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                message = f"the disk that holds {self.root} is full; free some space and try again"
                raise Full(message) from error
            if error.errno in (errno.EPERM, errno.ENOTSUP) and error.filename2:
                message = (
                    f"the file system of {self.root} has no hard links, which safe writes need"
                )
            else:
                message = f"cannot use the data folder {self.root}: {error.strerror}"
            raise Unavailable(message) from error


def _make_folder(folder: Path) -> None:
    if not folder.parent.is_dir():
        _make_folder(folder.parent)
    with suppress(FileNotFoundError):  # the caller tries again
        folder.mkdir(mode=0o700, exist_ok=True)  # people's pictures are private
    _sync(folder.parent)


def _sync(folder: Path) -> None:
    """Make the folder's list of names durable. Windows neither needs nor allows this."""
    if os.name == "posix":
        with suppress(FileNotFoundError):
            descriptor = os.open(folder, os.O_RDONLY)
            try:
                _flush(descriptor)
            finally:
                os.close(descriptor)


def _flush(descriptor: int) -> None:
    """On macOS, fsync leaves the data in the drive's own cache."""
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # which a network file system answers
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
            return
    os.fsync(descriptor)
