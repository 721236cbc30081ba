"""How work is shared out: by plain `map`, over a worker's threads, or `promptly`."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from typing import Protocol, TypeVar

A = TypeVar("A")
B = TypeVar("B")


class Spread(Protocol):
    def __call__(self, function: Callable[[A], B], items: Iterable[A], /) -> Iterator[B]: ...


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def promptly(function: Callable[[A], B], items: Iterable[A], /) -> Iterator[B]:
    """For a few short pieces that someone is waiting on.

    Helpers work from the last piece and the caller from the first, until they meet. So under
    load, when the helpers are busy, no search queues behind another.
    """
    first, *others = items
    offered = [_helpers(os.getpid()).submit(function, item) for item in reversed(others)]
    yield function(first)
    for item, future in zip(others, reversed(offered), strict=True):
        yield function(item) if future.cancel() else future.result()


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """One pool for each process, as threads do not survive a fork."""
    return ThreadPoolExecutor(max(1, cores() - 1), "helper")
