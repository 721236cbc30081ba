"""How work is shared out: by plain `map`, over a worker's threads, or `promptly`."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import cache, partial
from typing import Protocol, TypeVar

A = TypeVar("A")
B = TypeVar("B")


class ParallelMap(Protocol):
    def __call__(self, function: Callable[[A], B], items: Iterable[A], /) -> Iterator[B]: ...


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def promptly(function: Callable[[A], B], items: Iterable[A], /) -> Iterator[B]:
    """For a few short pieces that someone is waiting on.

    Helpers work from the last piece and the caller from the first, until they meet. So under
    load, when the helpers are busy, no search queues behind another.
    """
    first, *others = items
    offered = [ahead(partial(function, item)) for item in reversed(others)]
    yield function(first)
    for result in reversed(offered):
        yield result()


def ahead(work: Callable[[], B]) -> Callable[[], B]:
    """Offer work to the helpers. Whoever asks for its result does it, if none has begun."""
    future = _helpers(os.getpid()).submit(work)
    return lambda: work() if future.cancel() else future.result()


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """One pool for each process, as threads do not survive a fork."""
    return ThreadPoolExecutor(max(1, cores() - 1), "helper")
