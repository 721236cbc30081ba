"""The pictures among which copies are sought, which may come from two collections."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from sightword.index.catalogue import Catalogue
from sightword.index.records import StoredRecord


@dataclass(frozen=True, eq=False)
class Holding:
    """A collection, and the way to its files."""

    catalogue: Catalogue
    preview: Callable[[StoredRecord], bytes]
    original: Callable[[StoredRecord], bytes]  # raises `NotFound`
    name: str | None = None  # only of one that is compared against


class Member(NamedTuple):
    holding: Holding
    position: int

    def record(self) -> StoredRecord:
        return self.holding.catalogue.record(self.position)

    def original(self) -> bytes:
        return self.holding.original(self.record())

    def cell(self, name: str) -> np.ndarray:
        return self.holding.catalogue.cell(name, self.position)
