"""The loops that visit a share of every picture, and so decide how far search scales."""

from collections.abc import Sequence

import numpy as np

from sightword.runtime.kernels import kernel, popcount, prefetch
from sightword.runtime.threads import ParallelMap, promptly

SAFE_ROWS = 2**16  # any uint16 is a valid index, so a damaged file cannot crash the process
PREFETCHED = 256  # postings of a list; past those the processor sees what is coming
LISTS_AHEAD = 6  # lists are short and far apart, so the next ones are fetched during this one
SHARED_ROWS = 20_000  # fewer are scanned in less time than it takes to hand segments out


def map_for(rows: int) -> ParallelMap:
    return promptly if rows >= SHARED_ROWS else map


@kernel
def signature_matches(
    words: np.ndarray,
    signatures: np.ndarray,
    selectivity: np.ndarray,
    starts: np.ndarray,
    rows: np.ndarray,
    payloads: np.ndarray,
) -> np.ndarray:
    """For each row, the sum over its shared words of the selectivity of the signatures' Hamming
    distance. Distances past the end of `selectivity` count for nothing."""
    scores, worth = np.zeros(SAFE_ROWS, np.float32), np.zeros(65, np.float32)
    for distance in range(len(selectivity)):
        worth[distance] = selectivity[distance]
    for i in range(len(words)):
        if i + 4 * LISTS_AHEAD < len(words):
            prefetch(starts, words[i + 4 * LISTS_AHEAD])
        if i + LISTS_AHEAD < len(words):
            coming = words[i + LISTS_AHEAD]
            first, last = starts[coming], min(starts[coming + 1], starts[coming] + PREFETCHED)
            for at in range(first, last, 8):  # a cache line at a time
                prefetch(payloads, at)
            for at in range(first, last, 32):
                prefetch(rows, at)
        start, end = starts[words[i]], starts[words[i] + 1]
        listed, owners, signature = payloads[start:end], rows[start:end], signatures[i]
        for j in range(len(listed)):  # adding zeros is quicker than branching around them
            scores[owners[j]] += worth[np.uint64(popcount(listed[j] ^ signature))]
    return scores


@kernel
def weighed_by_hash(
    scores: np.ndarray,
    hashes: np.ndarray,
    phash: np.ndarray,
    bits: np.ndarray,
    worth: np.ndarray,
) -> np.ndarray:
    """Each score, times the `worth` of how many of the chosen bits differ between its row's
    perceptual hash and the given one. Hashes are four uint64."""
    weighed = np.empty(len(scores), np.float32)
    for row in range(len(scores)):
        distance = 0
        for k in range(4):
            distance += popcount((hashes[row, k] ^ phash[k]) & bits[k])
        weighed[row] = scores[row] * worth[np.uint64(distance)]
    return weighed


def best(
    scores: Sequence[np.ndarray], permitted: Sequence[np.ndarray], digests: np.ndarray, count: int
) -> np.ndarray:
    """The positions of the `count` best permitted rows, in order. Content hashes break ties.

    Scores are float32 and not negative, so their bits sort as they do.
    """
    keys, positions = np.full(count, -1, np.int64), np.full(count, -1, np.int64)
    first = 0
    for part, mask in zip(scores, permitted, strict=True):
        _keep_best(part.view(np.int32), mask, first, digests, keys, positions)
        first += len(mask)
    return positions[np.argsort(-keys)[: np.count_nonzero(keys >= 0)]]


@kernel
def _keep_best(
    scores: np.ndarray,
    permitted: np.ndarray,
    first: int,
    digests: np.ndarray,
    keys: np.ndarray,
    positions: np.ndarray,
) -> None:
    """`keys` and `positions` are a heap with the worst of the best on top."""
    bar = keys[0] >> 32
    for row in range(len(permitted)):
        score = max(scores[row], 0)
        if score >= bar and permitted[row]:
            key = score << 32 | np.int64(digests[first + row] >> np.uint64(32))
            if key > keys[0]:
                _replace_top(keys, positions, int(key), first + row)
                bar = keys[0] >> 32


@kernel
def _replace_top(keys: np.ndarray, positions: np.ndarray, key: int, position: int) -> None:
    at, child = 0, 1
    while child < len(keys):
        if child + 1 < len(keys) and keys[child + 1] < keys[child]:
            child += 1
        if key <= keys[child]:
            break
        keys[at], positions[at] = keys[child], positions[child]
        at, child = child, 2 * child + 1
    keys[at], positions[at] = key, position
