"""A segment: the postings and columns of a run of pictures, under one vocabulary."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from sightword.index import table
from sightword.index.table import Table, offsets_of
from sightword.runtime.kernels import kernel, read_only

# Rows fit 16 bits, a segment's scores stay in the cache, and a merge stays well under 1 GB.
MOST_ROWS = 2**15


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


@dataclass(frozen=True)
class Segment:
    postings: InvertedFile
    columns: Table
    alive: np.ndarray  # for each row; removed ones stay until the segment is rewritten

    def __len__(self) -> int:
        return len(self.alive)

    @staticmethod
    def pieces(entries: Sequence[Entry], words: int) -> dict[str, list[np.ndarray]]:
        """The arrays to store for these rows. The columns' values are not copied."""
        all_words = np.concatenate([entry.words for entry in entries])
        starts = offsets_of(np.bincount(all_words, minlength=words))
        rows = np.empty(len(all_words), np.uint16)
        payloads = np.empty(len(all_words), entries[0].payloads.dtype)
        lengths = np.array([len(entry.words) for entry in entries])
        given = np.concatenate([entry.payloads for entry in entries])
        _scatter(all_words, given, lengths, starts[:-1].copy(), rows, payloads)
        postings = InvertedFile(starts.astype(np.uint32), rows, payloads)
        return _as_pieces(postings) | table.pieces([entry.columns for entry in entries])

    @classmethod
    def build(cls, entries: Sequence[Entry], words: int) -> Self:
        """A segment in memory."""
        return cls.from_arrays(in_memory(cls.pieces(entries, words)), np.ones(len(entries), bool))

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, np.ndarray], alive: np.ndarray) -> Self:
        postings = InvertedFile(*(arrays[name] for name in InvertedFile._fields))
        return cls(postings, table.from_arrays(arrays), alive)


def in_memory(pieces: Mapping[str, Sequence[np.ndarray]]) -> dict[str, np.ndarray]:
    return {name: read_only(np.concatenate(parts)) for name, parts in pieces.items()}


def merged(segments: Sequence[Segment]) -> dict[str, list[np.ndarray]]:
    """The arrays of one segment that has the live rows of them all, in order."""
    counts = np.zeros(len(segments[0].postings.starts) - 1, np.int64)
    for segment in segments:
        _count_live(segment.postings.starts, segment.postings.rows, segment.alive, counts)
    starts = offsets_of(counts)
    rows = np.empty(starts[-1], np.uint16)
    payloads = np.empty(starts[-1], segments[0].postings.payloads.dtype)
    ends, first_row = starts[:-1].copy(), 0
    for segment in segments:
        new_rows = np.where(segment.alive, first_row + np.cumsum(segment.alive) - 1, -1)
        _append_live(*segment.postings, new_rows, ends, rows, payloads)
        first_row += int(segment.alive.sum())
    postings = InvertedFile(starts.astype(np.uint32), rows, payloads)
    columns = table.joined([s.columns for s in segments], [s.alive for s in segments])
    return _as_pieces(postings) | columns


def _as_pieces(postings: InvertedFile) -> dict[str, list[np.ndarray]]:
    return {name: [array] for name, array in postings._asdict().items()}


@kernel
def _scatter(
    words: np.ndarray,
    given: np.ndarray,
    lengths: np.ndarray,
    ends: np.ndarray,
    rows: np.ndarray,
    payloads: np.ndarray,
) -> None:
    i = 0
    for row, length in enumerate(lengths):
        for _ in range(length):
            rows[ends[words[i]]], payloads[ends[words[i]]] = row, given[i]
            ends[words[i]] += 1
            i += 1


@kernel
def _count_live(
    starts: np.ndarray, rows: np.ndarray, alive: np.ndarray, counts: np.ndarray
) -> None:
    for word in range(len(counts)):
        for i in range(starts[word], starts[word + 1]):
            counts[word] += alive[rows[i]]


@kernel
def _append_live(
    starts: np.ndarray,
    rows: np.ndarray,
    payloads: np.ndarray,
    new_rows: np.ndarray,
    ends: np.ndarray,
    merged_rows: np.ndarray,
    merged_payloads: np.ndarray,
) -> None:
    for word in range(len(ends)):
        end = ends[word]
        for i in range(starts[word], starts[word + 1]):
            if new_rows[rows[i]] >= 0:
                merged_rows[end], merged_payloads[end] = new_rows[rows[i]], payloads[i]
                end += 1
        ends[word] = end
