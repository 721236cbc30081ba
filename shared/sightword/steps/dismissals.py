"""How a removed picture's file is known again, by hashes that reveal neither path nor content."""

from collections.abc import Callable

import numpy as np

from sightword.index.fields import hashed
from sightword.index.records import StoredRecord
from sightword.schema import Source

# A checksum of a picture's preview, which no edit of the file's header changes.
Pixels = Callable[[StoredRecord], int | None]


class Dismissals:
    def __init__(self, known: np.ndarray, pixels: Pixels = lambda record: None) -> None:
        self._known, self._pixels = known, pixels
        self._changed: dict[int, bool] = {}

    def has_file(self, source: Source) -> bool:
        return self._has(_file(source))

    def has_size(self, size: int) -> bool:
        """Spares an add from reading every new file to learn its content."""
        return self._has(hashed("size", size))

    def has_content(self, sha256: str) -> bool:
        return self._has(hashed("content", sha256))

    def has_pixels(self, record: StoredRecord) -> bool:
        """Only at the same path: elsewhere, it may be the original of a removed copy."""
        return any(map(self._has, self._in_place(record)))

    def has_picture(self, record: StoredRecord) -> bool:
        """Whether it is missing because a user removed it. Format 2 did not record that."""
        return record.dismissed or bool(
            record.missing and record.source and self.has_file(record.source)
        )

    def add(self, record: StoredRecord) -> None:
        # These two are never undone, as other pictures may have the same.
        self._changed[hashed("size", record.size)] = True
        if record.source and not record.missing:
            self._changed[hashed("path", record.source.path)] = True
        self._changed |= dict.fromkeys(self._of(record), True)

    def discard(self, record: StoredRecord) -> None:
        if len(self._known) or self._changed:
            self._changed |= dict.fromkeys(self._of(record), False)

    def discard_content(self, sha256: str) -> None:
        self._changed[hashed("content", sha256)] = False

    def array(self) -> np.ndarray:
        """All the hashes, sorted."""
        on, off = (
            np.array([hash for hash, state in self._changed.items() if state is wanted], np.uint64)
            for wanted in (True, False)
        )
        return np.union1d(self._known[~np.isin(self._known, off)], on)

    def _of(self, record: StoredRecord) -> list[int]:
        file = [_file(record.source)] if record.source else []
        return [hashed("content", record.sha256), *file, *self._in_place(record)]

    def _in_place(self, record: StoredRecord) -> list[int]:
        path = record.source and record.source.path
        if not (path and self._has(hashed("path", path))) or not (pixels := self._pixels(record)):
            return []
        return [hashed(path, record.format, record.width, record.height, record.pages, pixels)]

    def _has(self, hash: int) -> bool:
        place = self._known.searchsorted(np.uint64(hash))
        return self._changed.get(hash, self._known[place : place + 1].tolist() == [hash])


def _file(source: Source) -> int:
    return hashed(source.path, source.size, source.modified)
