"""All the pictures of a snapshot. A picture's position counts rows through the segments."""

from collections.abc import Sequence

import numpy as np

from sightword.index.records import Records
from sightword.index.register import Register
from sightword.index.segment import Segment


class Catalogue(Register):
    """The records with their segments."""

    def __init__(self, records: Sequence[Records], segments: Sequence[Segment]) -> None:
        super().__init__(records)
        self.segments = segments

    def cell(self, name: str, position: int) -> np.ndarray:
        part, row = self.locate(position)
        return self.segments[part].columns[name][row]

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
