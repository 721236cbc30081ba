"""Bags of words: pictures as weighted word frequencies, compared through the inverted file.

Postings hold plain counts. Weights and norms are worked out for each snapshot from the pictures
alive in it, so they stay right as pictures come and go.
"""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from sightword.index.segment import Entry, Segment
from sightword.runtime.kernels import kernel


def bag_of(labels: np.ndarray) -> Entry:
    """The postings of a picture whose keypoints have these words."""
    words, counts = np.unique(labels, return_counts=True)
    return Entry(words.astype(np.int32), counts.astype(np.uint16))


class Frequencies:
    """Scores bags by their distance, in the L1 or L2 norm, once weighted and of unit length.

    A score is 1 - L1 / 2, which is the overlap, or 1 - L2 ** 2 / 2, which is the cosine.
    """

    def __init__(self, segments: Sequence[Segment], words: int, norm: Literal[1, 2]) -> None:
        self._segments, self._norm = segments, norm
        holders = np.zeros(words, np.int64)
        for segment in segments:
            _count_holders(segment.postings.starts, segment.postings.rows, segment.alive, holders)
        pictures = sum(np.count_nonzero(segment.alive) for segment in segments)
        # log(N / n), with the query among the N: otherwise a lone picture has no weight at all.
        self.weights = np.log((pictures + 1) / np.maximum(holders, 1)).astype(np.float32)
        self._scales = [
            _scales(*segment.postings, self.weights, len(segment), norm) for segment in segments
        ]

    def unit(self, bag: Entry) -> np.ndarray:
        """The value of each of the bag's words."""
        values = bag.payloads * self.weights[bag.words]
        length = np.sum(values**self._norm) ** (1 / self._norm)
        return (values / (length or 1)).astype(np.float32)

    def score(self, bag: Entry) -> list[np.ndarray]:
        values = self.unit(bag)
        return [
            _score(*segment.postings, self.weights, scales, bag.words, values, self._norm)
            for segment, scales in zip(self._segments, self._scales, strict=True)
        ]


@kernel
def _count_holders(
    starts: np.ndarray, rows: np.ndarray, alive: np.ndarray, holders: np.ndarray
) -> None:
    for word in range(len(starts) - 1):
        for at in range(starts[word], starts[word + 1]):
            holders[word] += alive[rows[at]]


@kernel
def _scales(
    starts: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    pictures: int,
    norm: int,
) -> np.ndarray:
    """What brings each row to unit length."""
    totals = np.zeros(pictures)
    for word in range(len(starts) - 1):
        for at in range(starts[word], starts[word + 1]):
            value = counts[at] * weights[word]
            totals[rows[at]] += value if norm == 1 else value * value
    scales = np.zeros(pictures, np.float32)
    for row in range(pictures):
        if totals[row] > 0:
            scales[row] = totals[row] ** (-1 / norm)
    return scales


@kernel
def _score(
    starts: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    weights: np.ndarray,
    scales: np.ndarray,
    words: np.ndarray,
    values: np.ndarray,
    norm: int,
) -> np.ndarray:
    scores = np.zeros(len(scales), np.float32)
    for i, word in enumerate(words):
        if word + 1 >= len(starts):
            continue
        for at in range(starts[word], starts[word + 1]):
            row = rows[at]
            stored = counts[at] * weights[word] * scales[row]
            scores[row] += min(values[i], stored) if norm == 1 else values[i] * stored
    return np.minimum(scores, np.float32(1))
