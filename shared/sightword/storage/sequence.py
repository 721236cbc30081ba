"""Numbered, permanent pointers: how writers agree on an order without clocks or locks."""

import functools
from typing import Any

from sightword.storage import files
from sightword.storage.store import Missing, Store

REMEMBERED_POINTERS = 4096


class Sequence:
    """Entries 1, 2, 3... with no gaps. None is ever deleted, so no number can be taken twice."""

    def __init__(self, store: Store, prefix: str) -> None:
        self._store, self._prefix = store, prefix
        self._seen = 0
        self.read = functools.lru_cache(REMEMBERED_POINTERS)(self._read)

    def key(self, number: int) -> str:
        return f"{self._prefix}/{number:012d}"

    def head(self) -> int:
        """The last number taken, or 0. It costs one request if nothing is new."""
        low, stride = self._seen, 1
        while self._store.exists(self.key(low + stride)):
            low, stride = low + stride, stride * 2
        while (stride := stride // 2) > 0:
            if self._store.exists(self.key(low + stride)):
                low += stride
        self.reaches(low)
        return low

    def up_to(self, number: int) -> int:
        """The head or that number, whichever is less. It costs no request if that was seen."""
        return number if number <= self._seen else min(number, self.head())

    def reaches(self, number: int) -> None:
        """That number is known to be taken, so it is not given out again if its entry is lost."""
        self._seen = max(self._seen, number)

    def stored(self) -> set[int]:
        """The numbers that have a file, whatever gaps lie between them."""
        names = (entry.key.rpartition("/")[2] for entry in self._store.list(f"{self._prefix}/"))
        return {int(name) for name in names if name.isdigit()}

    def claim(self, number: int, pointer: dict[str, Any]) -> bool:
        """Take the number after the head, unless another writer just has."""
        won = self._store.create(self.key(number), files.encode(pointer))
        self.reaches(number)
        return won

    def _read(self, number: int) -> dict[str, Any]:
        try:
            return files.read(self._store, self.key(number)).value
        except Missing as error:  # nothing ever deletes one
            raise files.DamagedFile(error.key, "is missing") from None
