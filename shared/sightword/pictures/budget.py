"""A bound on the memory that all decoding in flight takes."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager


class Budget:
    """Shares are granted in turn. One that exceeds the whole waits until it is alone."""

    def __init__(self, size: int) -> None:
        self._size = self._free = size
        self._turn, self._freed = threading.Lock(), threading.Condition()

    @contextmanager
    def share(self, size: int) -> Iterator[None]:
        size = min(size, self._size)
        with self._turn, self._freed:  # the turn keeps small shares from starving a large one
            self._freed.wait_for(lambda: self._free >= size)
            self._free -= size
        try:
            yield
        finally:
            with self._freed:
                self._free += size
                self._freed.notify_all()
