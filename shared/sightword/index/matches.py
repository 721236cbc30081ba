"""Direct descriptor matching: a query's keypoints against those of every stored picture."""

import numpy as np

from sightword.index.table import Column
from sightword.runtime.kernels import kernel

RATIO = 0.8  # Lowe's: the nearest descriptor must be this much nearer than the next
BLOCK = 2048  # stored descriptors compared at once, which bounds the memory of a search


def count_matches(query: np.ndarray, stored: Column) -> tuple[np.ndarray, np.ndarray]:
    """For each stored picture, how many of its keypoints match, and a closeness in 0..1.

    A stored keypoint counts once, however many of the query's choose it. Closeness falls with
    the mean distance from the query's descriptors to their nearest.
    """
    matches, closeness = np.zeros(len(stored), np.int64), np.zeros(len(stored), np.float32)
    query = query.astype(np.float32)
    lengths = np.einsum("ij,ij->i", query, query)
    first = 0
    while first < len(stored) and len(query):
        start = stored.offsets[first]
        last = max(first + 1, int(np.searchsorted(stored.offsets, start + BLOCK, "right")) - 1)
        block = stored.values[start : stored.offsets[last]].astype(np.float32)
        matches[first:last], closeness[first:last] = _count(
            block @ query.T,
            np.einsum("ij,ij->i", block, block),
            lengths,
            stored.offsets[first : last + 1] - start,
        )
        first = last
    return matches, closeness


@kernel
def _count(
    products: np.ndarray, stored_lengths: np.ndarray, lengths: np.ndarray, offsets: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    matches, closeness = np.zeros(len(offsets) - 1, np.int64), np.zeros(len(offsets) - 1)
    taken = np.zeros(len(products), np.bool_)
    best, second = np.empty_like(lengths), np.empty_like(lengths)
    chosen = np.zeros(len(lengths), np.int32)
    for picture in range(len(matches)):
        if offsets[picture] == offsets[picture + 1]:
            continue
        # With no rival, a match must beat what the origin would score: an unrelated descriptor.
        best[:], second[:] = np.inf, lengths
        for j in range(offsets[picture], offsets[picture + 1]):
            row, length, index = products[j], stored_lengths[j], np.int32(j)
            for i in range(len(lengths)):
                distance = (lengths[i] - row[i]) + (length - row[i])
                closer = distance < best[i]
                rival = best[i] if closer else distance
                second[i] = rival if rival < second[i] else second[i]
                chosen[i] = index if closer else chosen[i]
                best[i] = distance if closer else best[i]
        for i in range(len(lengths)):
            if best[i] <= RATIO * RATIO * second[i] and not taken[chosen[i]]:
                taken[chosen[i]] = True
                matches[picture] += 1
        closeness[picture] = max(0.0, 1 - best.sum() / max(lengths.sum(), 1))
    return matches, closeness
