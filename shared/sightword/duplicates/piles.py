"""Rows dealt into piles in a temporary file, so that only one pile need be in memory."""

import tempfile
from collections.abc import Iterator
from typing import Self

import numpy as np

from sightword.index.table import offsets_of


class Piles:
    def __init__(self, dtype: np.dtype, count: int) -> None:
        self._dtype, self._count = dtype, count
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._deals: list[np.ndarray] = []  # for each, the rows at which its piles begin and end
        self.rows = 0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self._file.close()

    def add(self, rows: np.ndarray, piles: np.ndarray) -> None:
        """Put each row on the pile of its number."""
        order = np.argsort(piles.astype(np.uint16), kind="stable")
        self._file.seek(self.rows * self._dtype.itemsize)
        self._file.write(rows.take(order).data)
        self._deals.append(self.rows + offsets_of(np.bincount(piles, minlength=self._count)))
        self.rows += len(rows)

    def pieces(self, pile: int) -> Iterator[np.ndarray]:
        """A pile's rows, as they were added."""
        for deal in self._deals:
            start, end = (deal[pile : pile + 2] * self._dtype.itemsize).tolist()
            self._file.seek(start)
            yield np.frombuffer(self._file.read(end - start), self._dtype)

    def __iter__(self) -> Iterator[np.ndarray]:
        for pile in range(self._count):
            whole = bytearray().join(piece.data for piece in self.pieces(pile))
            yield np.frombuffer(whole, self._dtype)
