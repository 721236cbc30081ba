"""A part's segments: one of its pictures' first views, then any of their further views."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from sightword.index import segment
from sightword.index.segment import Entry, Segment

Pieces = dict[str, list[np.ndarray]]


class PartIndex(NamedTuple):
    first: Segment  # with a row for each record
    further: list[Segment]  # whose column "owner" has each view's row in `first`

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], alive: np.ndarray) -> Self:
        further: list[Segment] = []
        while f"{(n := len(further) + 1)}/owner" in arrays:
            own = {k.partition("/")[2]: v for k, v in arrays.items() if k.startswith(f"{n}/")}
            further.append(Segment.from_arrays(own, alive[own["owner"]]))
        first = {name: array for name, array in arrays.items() if "/" not in name}
        return cls(Segment.from_arrays(first, alive), further)


def owners(further: Segment) -> np.ndarray:
    return further.columns["owner"].values


def pieces(pictures: Sequence[Sequence[Entry]], words: int) -> Pieces:
    """The arrays to store, from the entries of each picture's views."""
    further = [
        replace(entry, columns=entry.columns | {"owner": np.array([row], np.int32)})
        for row, views in enumerate(pictures)
        for entry in views[1:]
    ]
    most = segment.MOST_ROWS
    runs = [further[start : start + most] for start in range(0, len(further), most)]
    return _numbered([Segment.pieces(run, words) for run in [[v[0] for v in pictures], *runs]])


def merged(parts: Sequence[PartIndex]) -> Pieces:
    """The arrays of one index that has the live pictures of them all, in order."""
    runs: list[list[Segment]] = []
    first_row, room = 0, 0
    for part in parts:
        new_rows = (first_row + np.cumsum(part.first.alive) - 1).astype(np.int32)
        first_row += int(part.first.alive.sum())
        for one in part.further:
            if (views := int(one.alive.sum())) > room:
                runs, room = [*runs, []], segment.MOST_ROWS
            if views:
                owner = replace(one.columns["owner"], values=new_rows[owners(one)])
                runs[-1].append(replace(one, columns=one.columns | {"owner": owner}))
                room -= views
    return _numbered([segment.merged(run) for run in [[part.first for part in parts], *runs]])


def further_views(arrays: Pieces) -> int:
    return sum(len(p) for name, some in arrays.items() if name.endswith("/owner") for p in some)


def _numbered(segments: Sequence[Pieces]) -> Pieces:
    further = {f"{n}/{k}": v for n, one in enumerate(segments) if n for k, v in one.items()}
    return segments[0] | further
