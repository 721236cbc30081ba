"""Each caller's share of a server process. None can use up another's."""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from sightword.errors import Busy
from sightword.runtime.threads import cores
from sightword_api.searchers import Searchers

ANY = sys.maxsize


class Limits(NamedTuple):
    requests: int  # under way, from their headers to the last byte of their answers
    slow: int  # of those, how many may upload, wait or queue for a closer look
    turns: int  # of those, how many may read records at once; the others queue
    decoding: int  # of those, how many may search, compare or draw at once; the others queue
    bytes: int  # of their bodies and answers, in memory or on temporary disk
    body_bytes: int  # of one request
    json_values: int  # of one request. Parsed and refused, each takes up to 400 bytes


OWNER_LIMITS = Limits(
    requests=ANY, slow=192, turns=ANY, decoding=ANY, bytes=ANY, body_bytes=ANY, json_values=2**19
)
# For what the public may hold.
GUEST_LIMITS = Limits(
    requests=128,
    slow=32,
    turns=4,
    decoding=max(3, cores()),  # fewer than there are decoders, which slow files could all occupy
    bytes=256 * 2**20,
    body_bytes=64 * 2**20,  # any phone's photo
    json_values=2**16,  # a full look-up
)


class Allowance:
    """Whoever finds some left may take any amount, so nothing is too large to ever have a turn."""

    def __init__(self, size: int, what: str) -> None:
        self._left, self._lock = size, threading.Lock()
        self._refusal = f"{size:,} {what}; try again"

    @contextmanager
    def taken(self, amount: int = 1) -> Iterator[None]:
        """Raises `Busy` if none is left."""
        with self._lock:
            if self._left <= 0:
                raise Busy(self._refusal)
            self._left -= amount
        try:
            yield
        finally:
            with self._lock:
                self._left += amount


class Share:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.requests = Allowance(limits.requests, "requests like this are already under way")
        self.slow = Allowance(limits.slow, "requests are already uploading or waiting")
        self.bytes = Allowance(limits.bytes, "bytes are already on their way")
        self.turns = threading.Semaphore(limits.turns)
        self.searchers = Searchers(self.slow.taken, limits.decoding)
