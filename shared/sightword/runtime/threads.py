"""How work is shared out: by plain `map`, over a worker's threads, or `promptly`."""

import math
import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache, partial
from pathlib import Path
from typing import Protocol, TypeVar

from sightword.errors import InvalidRequest

A = TypeVar("A")
B = TypeVar("B")


class ParallelMap(Protocol):
    def __call__(self, function: Callable[[A], B], items: Iterable[A], /) -> Iterator[B]: ...


def cores() -> int:
    """How many threads a pool that computes should have. Every such pool asks here."""
    if chosen := chosen_threads():
        return chosen
    usable = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return math.ceil(min(usable or 1, cpu_quota()))


def chosen_threads() -> int | None:
    if not (text := os.environ.get("SIGHTWORD_THREADS", "").strip()):
        return None
    if not text.isdecimal() or not int(text):
        raise InvalidRequest(f"SIGHTWORD_THREADS must be a whole number from 1 up, not {text!r}")
    return int(text)


@cache
def cpu_quota(root: Path = Path("/")) -> float:
    """In cores: the tightest limit of this process's control group and of those above it."""
    quotas, mount = [math.inf], root / "sys/fs/cgroup"
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controllers, path = line.split(":", 2)
            names = ["cpu.cfs_quota_us", "cpu.cfs_period_us"] if controllers else ["cpu.max"]
            group = Path(path.lstrip("/"))
            for folder in (mount / controllers / above for above in (group, *group.parents)):
                with suppress(OSError, ValueError):  # no limit is "max", or -1 in version 1
                    text = " ".join((folder / name).read_text() for name in names)
                    quota, period = map(int, text.split())
                    quotas += [quota / period] if quota > 0 else []
    return min(quotas)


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
    if (helpers := _helpers(os.getpid())) is None:
        return work
    future = helpers.submit(work)
    return lambda: work() if future.cancel() else future.result()


@cache
def _helpers(process: int) -> ThreadPoolExecutor | None:
    """One pool for each process, as threads do not survive a fork."""
    return ThreadPoolExecutor(cores() - 1, "helper") if cores() > 1 else None
