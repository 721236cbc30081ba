"""Short leases that say "a worker is at this". They save effort; nothing relies on them."""

import threading
from collections.abc import Sequence
from contextlib import suppress
from typing import cast

from redis import Redis, RedisError
from redis.exceptions import LockNotOwnedError

SECONDS = 8.0  # the work of a killed or frozen worker waits this long
RENEWALS = 4  # in each such time, so that a busy machine may miss a few
PREFIX = "sightword.lease/"


def held(redis: Redis, names: Sequence[str]) -> set[str]:
    holders = cast(list[bytes | None], redis.mget([PREFIX + name for name in names]))
    return {name for name, holder in zip(names, holders, strict=True) if holder}


class Lease:
    def __init__(self, redis: Redis, name: str, seconds: float = SECONDS) -> None:
        self._lock = redis.lock(PREFIX + name, seconds, blocking=False, thread_local=False)
        self._ended = threading.Event()
        self._renewer = threading.Thread(target=self._renew, args=[seconds], daemon=True)

    def take(self) -> bool:
        """Hold it until further notice. False if another worker does; True if Redis is away."""
        with suppress(RedisError):
            if not self._lock.acquire():
                return False
        self._renewer.start()
        return True

    def let_expire(self) -> None:
        self._ended.set()
        self._renewer.join()

    def release(self) -> None:
        self.let_expire()
        with suppress(RedisError):
            self._lock.release()

    def _renew(self, seconds: float) -> None:
        while not self._ended.wait(seconds / RENEWALS):
            with suppress(RedisError):
                if self._lock.local.token:
                    with suppress(LockNotOwnedError):
                        self._lock.reacquire()
                        continue
                self._lock.acquire()  # Redis was wiped or away, or this process was frozen
