"""Looking after any number of collections at the cost of a few."""

import math
from collections.abc import Callable, Iterable

from sightword.storage.repository import grace

TURN_SECONDS = 2.0  # between two turns of a server's or a worker's upkeep
SHARE = 2  # collections in a turn, unless there are so many that erasure would be late


class Round:
    """Gives each of `everyone` a turn, at least once in `graces` grace periods."""

    def __init__(self, everyone: Callable[[], Iterable[str]], graces: float = 1) -> None:
        self._everyone, self._graces = everyone, graces
        self._left: list[str] = []
        self._share = SHARE

    def turn(self) -> list[str]:
        if not self._left:
            self._left = sorted(self._everyone())
            turns = self._graces * grace() / TURN_SECONDS
            self._share = max(SHARE, math.ceil(len(self._left) / turns))
        taken, self._left = self._left[: self._share], self._left[self._share :]
        return taken
