"""Which pictures have nearly equal binary codes, found by sorting (Charikar, 2002).

Codes are sorted by their bits taken in a random order, and each is compared with the next few.
Unlike buckets of a hash table, this costs the same however many pictures share a code.
"""

import numpy as np

from sightword.compiled import kernel, popcount

WINDOW = 4  # codes that follow in the sorted order
KEY_BITS = 32  # sorted on; the code's own number takes the rest of 64


def collide(
    codes: np.ndarray, owners: np.ndarray, orders: int, radius: int
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of owners, of shape (n, 2), and how often their codes met within `radius` bits.

    `codes` are uint64. The more `orders` are tried, the fewer close codes fail to meet.
    """
    random = np.random.default_rng(0)
    bits_of_bytes = (np.arange(256, dtype=np.uint64)[:, None] >> np.arange(8, dtype=np.uint64)) & 1
    met, counts = [], []
    for _ in range(orders):
        places = np.uint64(1) << random.permutation(64).astype(np.uint64)
        keys = _keys(codes, places.reshape(8, 8) @ bits_of_bytes.T)
        keys.sort()
        order = keys.astype(np.uint32)
        pairs, times = np.unique(_meetings(codes[order], owners[order], radius), return_counts=True)
        met.append(pairs)
        counts.append(times)
    pairs, places = np.unique(np.concatenate(met), return_inverse=True)
    return np.column_stack(np.divmod(pairs, 2**32)), np.bincount(places, np.concatenate(counts))


@kernel
def _keys(codes: np.ndarray, shuffled: np.ndarray) -> np.ndarray:
    """Each code's leading shuffled bits, then its number. `shuffled[i, b]` is for `b` as byte i."""
    keys = np.empty(len(codes), np.uint64)
    spare = np.uint64(64 - KEY_BITS)
    for i, code in enumerate(codes):
        key = np.uint64(0)
        for byte in range(8):
            key |= shuffled[byte, (code >> np.uint64(8 * byte)) & np.uint64(255)]
        keys[i] = (key >> spare << spare) | np.uint64(i)
    return keys


@kernel
def _meetings(codes: np.ndarray, owners: np.ndarray, radius: int) -> np.ndarray:
    """For close codes within the window, the lower owner times 2**32 plus the higher."""
    pairs = []
    for i in range(len(codes)):
        for j in range(i + 1, min(i + 1 + WINDOW, len(codes))):
            if popcount(codes[i] ^ codes[j]) <= radius and owners[i] != owners[j]:
                pairs.append(min(owners[i], owners[j]) * 2**32 + max(owners[i], owners[j]))
    return np.array(pairs, np.int64)
