"""Which pictures have nearly equal binary codes, found by sorting (Charikar, 2002).

Codes are sorted by their bits taken in a random order, and each is compared with the next few.
Unlike buckets of a hash table, this costs the same however many pictures share a code.
"""

import numpy as np

from sightword.runtime.kernels import kernel, popcount, prefetch

WINDOW = 4  # codes that follow in the sorted order
MOST_MEETINGS = 256  # for an owner in one order; this bounds memory where copies abound
KEY_BITS = 32  # sorted on; the code's own number takes the rest of 64
AHEAD = 48  # codes are read in no order, so those to come are asked for early


def near_pairs(
    codes: np.ndarray, owners: np.ndarray, orders: int, radius: int, least: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of owners, of shape (n, 2), and how often their codes met within `radius` bits.

    `codes` are uint64. The more `orders` are tried, the fewer close codes fail to meet. An order
    counts only for pairs that met `least` times in it, so chance meetings do not pile up.
    """
    random = np.random.default_rng(0)
    bits_of_bytes = (np.arange(256, dtype=np.uint64)[:, None] >> np.arange(8, dtype=np.uint64)) & 1

    def meetings() -> np.ndarray:
        places = np.uint64(1) << random.permutation(64).astype(np.uint64)
        keys = _keys(codes, places.reshape(8, 8) @ bits_of_bytes.T)
        keys.sort()
        return _meetings(keys, codes, owners, radius, MOST_MEETINGS)

    met = [_repeated(meetings(), least) for _ in range(orders)]
    pairs, places = np.unique(np.concatenate([pairs for pairs, _ in met]), return_inverse=True)
    counts = np.bincount(places, np.concatenate([counts for _, counts in met])).astype(np.int64)
    return np.column_stack(np.divmod(pairs, 2**32)), counts


def _repeated(values: np.ndarray, least: int) -> tuple[np.ndarray, np.ndarray]:
    """Those that occur at least so often, and how often. Sorts in place, to spare memory."""
    values.sort()
    earlier = values[: max(0, len(values) - least + 1)]
    found, counts = np.unique(earlier[earlier == values[least - 1 :]], return_counts=True)
    return found, counts + least - 1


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
def _meetings(
    keys: np.ndarray, codes: np.ndarray, owners: np.ndarray, radius: int, most: int
) -> np.ndarray:
    """For close codes within the window, the lower owner times 2**32 plus the higher."""
    begun = np.zeros(owners.max() + 1 if len(owners) else 0, np.int32)
    pairs, count = np.empty(min(most * len(begun), WINDOW * len(codes)), np.int64), 0
    for i in range(len(codes)):
        prefetch(codes, np.uint32(keys[min(i + AHEAD, len(keys) - 1)]))
        for j in range(i + 1, min(i + 1 + WINDOW, len(codes))):
            first, second = np.uint32(keys[i]), np.uint32(keys[j])
            if popcount(codes[first] ^ codes[second]) <= radius:
                a, b = owners[first], owners[second]
                if a != b and begun[a] < most:
                    begun[a] += 1
                    pairs[count] = min(a, b) * 2**32 + max(a, b)
                    count += 1
    return pairs[:count]
