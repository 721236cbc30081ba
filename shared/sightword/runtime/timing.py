"""How long each stage of the work takes, for whoever listens."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

listeners: list[Callable[[str, float], None]] = []


@contextmanager
def stage(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    seconds = time.perf_counter() - start
    for listener in listeners:
        listener(name, seconds)
