"""Columns in which each row holds an array, of any length."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

OFFSETS = ".offsets"


@dataclass(frozen=True)
class Column:
    """Row `i` is `values[offsets[i]:offsets[i + 1]]`.

    Where every row has length one, `values` is simply a matrix with a line for each row.
    """

    values: np.ndarray
    offsets: np.ndarray

    def __getitem__(self, row: int) -> np.ndarray:
        return self.values[self.offsets[row] : self.offsets[row + 1]]

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def rows_with(self, chosen: np.ndarray) -> np.ndarray:
        """Which rows hold any of the values that a mask over `values` picks."""
        if len(self.values) == len(self) and np.all(self.offsets[1:] > self.offsets[:-1]):
            return chosen
        found = np.zeros(len(self), bool)
        found[np.searchsorted(self.offsets, np.flatnonzero(chosen), side="right") - 1] = True
        return found


Table = dict[str, Column]


def offsets_of(lengths: Sequence[int] | np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(lengths)]).astype(np.int64)


def pieces(rows: Sequence[Mapping[str, np.ndarray]]) -> dict[str, list[np.ndarray]]:
    """One or more rows with the same keys, as pieces of the arrays to store."""
    cells = {name: [row[name] for row in rows] for name in rows[0]}
    return cells | {name + OFFSETS: [offsets_of([*map(len, cells[name])])] for name in cells}


def stack(rows: Sequence[Mapping[str, np.ndarray]]) -> Table:
    return from_arrays({name: np.concatenate(parts) for name, parts in pieces(rows).items()})


def joined(tables: Sequence[Table], kept: Sequence[np.ndarray]) -> dict[str, list[np.ndarray]]:
    """The kept rows of several tables, as pieces of the arrays to store. No values are copied."""
    runs = [np.flatnonzero(np.diff(mask, prepend=False, append=False)) for mask in kept]
    arrays = {}
    for name, known in {name: c for table in tables for name, c in table.items()}.items():
        # The rows of a table that lacks a column get empty cells.
        columns = [
            table.get(name) or Column(known.values[:0], np.zeros(len(mask) + 1, np.int64))
            for table, mask in zip(tables, kept, strict=True)
        ]
        arrays[name] = [columns[0].values[:0]] + [
            column.values[start:end]
            for column, edges in zip(columns, runs, strict=True)
            for start, end in column.offsets[edges].reshape(-1, 2)
        ]
        lengths = [np.diff(c.offsets)[mask] for c, mask in zip(columns, kept, strict=True)]
        arrays[name + OFFSETS] = [offsets_of(np.concatenate(lengths))]
    return arrays


def from_arrays(arrays: Mapping[str, np.ndarray]) -> Table:
    names = [name for name in arrays if name + OFFSETS in arrays]
    return {name: Column(arrays[name], arrays[name + OFFSETS]) for name in names}
