"""Which pictures have nearly equal binary codes, found by sorting (Charikar, 2002).

Codes are sorted by their bits taken in a random order, and each is compared with the next few.
Unlike buckets of a hash table, this costs the same however many pictures share a code. The codes
wait on disk, and are sorted a pile at a time, so memory does not grow with their number.
"""

from collections.abc import Iterable, Iterator

import numpy as np

from sightword.duplicates.piles import Piles
from sightword.runtime.kernels import kernel, popcount, prefetch

WINDOW = 4  # codes that follow in the sorted order
MOST_MEETINGS = 256  # for an owner in one order; this bounds the work where copies abound
MOST_PARTNERS = 16  # kept for an owner, among those with lower numbers
KEY_BITS = 32  # sorted on; the code's own number takes the rest of 64
PILE_BITS = 16  # of those, the first, which choose the pile
PILE = 2**19  # codes, which fit a processor's cache
OWNERS = 2**11  # whose meetings are counted at once
AHEAD = 48  # codes are read in no order, so those to come are asked for early

CODE = np.dtype([("code", np.uint64), ("owner", np.int32)])
VOTES = np.dtype([("pair", np.int64), ("count", np.int32)])  # the higher times 2**32 plus the lower


def near_pairs(
    chunks: Iterable[np.ndarray], owners: int, orders: int, radius: int, least: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of owners, of shape (n, 2), and how often their codes met within `radius` bits.

    `chunks` are arrays of `CODE`. The more `orders` are tried, the fewer close codes fail to meet.
    An order counts only for pairs that met `least` times in it, so chance meetings do not pile up.
    """
    random, ranges = np.random.default_rng(0), 1 + owners // OWNERS
    bits_of_bytes = (np.arange(256, dtype=np.uint64)[:, None] >> np.arange(8, dtype=np.uint64)) & 1
    with Piles(CODE, 1) as codes, Piles(VOTES, ranges) as votes:
        for chunk in chunks:
            codes.add(chunk, np.zeros(len(chunk), np.uint8))
        for _ in range(orders):
            places = np.uint64(1) << random.permutation(64).astype(np.uint64)
            shuffled = places.reshape(8, 8) @ bits_of_bytes.T
            with Piles(np.dtype(np.int64), ranges) as meetings:
                for pairs in _in_one_order(codes, owners, shuffled, radius):
                    meetings.add(pairs, (pairs >> 32) // OWNERS)
                for number, pairs in enumerate(meetings):
                    found = np.rec.fromarrays(_repeated(pairs, least), dtype=VOTES)
                    votes.add(found, np.full(len(found), number))
        pairs, counts = map(np.concatenate, zip(*map(_most_voted, votes), strict=True))
    return np.column_stack(np.divmod(pairs, 2**32)[::-1]), counts


def _in_one_order(
    codes: Piles, owners: int, shuffled: np.ndarray, radius: int
) -> Iterator[np.ndarray]:
    allowances, count = np.full(owners, MOST_MEETINGS, np.int32), 1 + codes.rows // PILE
    # Some first bits are far commoner than others, so they are dealt to the piles at random.
    deal = np.random.default_rng(0).integers(count, size=2**PILE_BITS, dtype=np.uint16)
    with Piles(CODE, count) as piles:
        for chunk in codes.pieces(0):
            keys = _keys(np.ascontiguousarray(chunk["code"]), shuffled)
            piles.add(chunk, deal[keys >> np.uint64(64 - PILE_BITS)])
        for pile in piles:
            values, whose = (np.ascontiguousarray(pile[name]) for name in ("code", "owner"))
            yield _meetings(np.sort(_keys(values, shuffled)), values, whose, radius, allowances)


def _most_voted(votes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each owner's best partners, with their votes added up."""
    pairs, places = np.unique(votes["pair"], return_inverse=True)
    counts, owners = np.bincount(places, votes["count"]).astype(np.int32), pairs >> 32
    ranks = np.arange(len(pairs)) - np.searchsorted(owners, owners)
    kept = np.sort(np.lexsort((-counts, owners))[ranks < MOST_PARTNERS])
    return pairs[kept], counts[kept]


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
    keys: np.ndarray, codes: np.ndarray, owners: np.ndarray, radius: int, allowances: np.ndarray
) -> np.ndarray:
    """For close codes within the window, the higher owner times 2**32 plus the lower."""
    pairs, count = np.empty(WINDOW * len(codes), np.int64), 0
    for i in range(len(codes)):
        prefetch(codes, np.uint32(keys[min(i + AHEAD, len(keys) - 1)]))
        for j in range(i + 1, min(i + 1 + WINDOW, len(codes))):
            first, second = np.uint32(keys[i]), np.uint32(keys[j])
            if popcount(codes[first] ^ codes[second]) <= radius:
                a, b = owners[first], owners[second]
                if a != b and allowances[a]:
                    allowances[a] -= 1
                    pairs[count] = max(a, b) * 2**32 + min(a, b)
                    count += 1
    return pairs[:count]
