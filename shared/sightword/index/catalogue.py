"""All the views of a snapshot. A view's position counts rows through the segments.

Each picture's first view comes first, at the picture's own position in the register. Further
views (tiles and pages) follow, in segments of their own.
"""

import bisect
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from sightword.features.views import View
from sightword.index.filters import Filter
from sightword.index.part_index import owners
from sightword.index.records import Records, StoredRecord
from sightword.index.register import Register
from sightword.index.segment import Segment
from sightword.index.table import offsets_of


class Catalogue:
    def __init__(
        self,
        records: Sequence[Records],
        segments: Sequence[Segment],
        further: Sequence[tuple[int, Segment]] = (),
    ) -> None:
        """`further` gives each segment of further views with the number of its part."""
        self.register, self._further = Register(records), further
        self.segments = [*segments, *(segment for _, segment in further)]
        self.firsts: list[int] = offsets_of([*map(len, self.segments)]).tolist()
        self.pictures = self.register.firsts[-1]  # positions from here on are further views

    @cached_property
    def owners(self) -> np.ndarray:
        """For each view, its picture's position."""
        further = (self.register.firsts[part] + owners(one) for part, one in self._further)
        return np.concatenate([np.arange(self.pictures), *further], dtype=np.int32)

    @cached_property
    def digests(self) -> np.ndarray:
        """For each view, the first 64 bits of its picture's SHA-256."""
        return self.register.digests[self.owners] if self._further else self.register.digests

    def record(self, position: int) -> StoredRecord:
        return self.register.record(position if position < self.pictures else self.owners[position])

    def view(self, position: int) -> View:
        if position < self.pictures:
            return View.whole(1, self.cell("size", position)[0].tolist())
        return View(*self.cell("view", position)[0].tolist())

    def positions(self) -> np.ndarray:
        """Of the pictures' first views, in the order of their content hashes."""
        return self.register.positions()

    def permitted(self, wanted: Filter | None = None) -> list[np.ndarray]:
        """For each segment, the views whose pictures are present and pass the filter."""
        masks = self.register.permitted(wanted)
        return [*masks, *(masks[part][owners(one)] for part, one in self._further)]

    def cell(self, name: str, position: int) -> np.ndarray:
        part = bisect.bisect(self.firsts, position) - 1
        return self.segments[part].columns[name][int(position) - self.firsts[part]]

    def matrices(self, name: str) -> list[np.ndarray]:
        """For each segment, a column that has one line for each row."""
        return [segment.columns[name].values for segment in self.segments]

    def gather(self, name: str, positions: np.ndarray) -> np.ndarray:
        """Such a column's lines at these positions."""
        matrices = self.matrices(name)
        parts = np.searchsorted(self.firsts, positions, side="right") - 1
        lines = np.empty((len(positions), *matrices[0].shape[1:]), matrices[0].dtype)
        for part in set(parts.tolist()):
            here = parts == part
            lines[here] = matrices[part][positions[here] - self.firsts[part]]
        return lines
