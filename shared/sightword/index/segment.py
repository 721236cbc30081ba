"""INTERFACE ONLY: the implementation follows."""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from sightword.index.table import Column


@dataclass(frozen=True)
class Entry:
    """One picture, as a model encodes it: its postings, and any columns of its own."""

    words: np.ndarray = field(default_factory=lambda: np.empty(0, np.int32))  # distinct
    payloads: np.ndarray = field(default_factory=lambda: np.empty(0, np.uint64))  # one a word
    columns: dict[str, np.ndarray] = field(default_factory=dict)


class InvertedFile(NamedTuple):
    """The postings of word `w` are at `starts[w]:starts[w + 1]`; len(starts) is words + 1."""

    starts: np.ndarray  # uint32
    rows: np.ndarray  # uint16
    payloads: np.ndarray  # of the type that the model gave


class Segment:
    postings: InvertedFile
    columns: dict[str, Column]
    alive: np.ndarray  # bool for each row

    def __len__(self) -> int: ...
