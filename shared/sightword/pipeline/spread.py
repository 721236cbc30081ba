"""How a step shares out its pieces: by plain `map` in a worker, over threads when embedded."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol, TypeVar

A = TypeVar("A")
B = TypeVar("B")


class Spread(Protocol):
    def __call__(self, function: Callable[[A], B], items: Iterable[A], /) -> Iterator[B]: ...
