"""Groups of copies across a collection, in time that grows linearly with its size.

Sorting binary codes proposes pairs, the likeliest first. A pair is examined unless its pictures
are in one group already, or both have had their share of false proposals.
"""

from collections import Counter
from collections.abc import Callable

import cv2
import numpy as np

from sightword.duplicates.copies import Examiner
from sightword.duplicates.lsh import WINDOW, near_pairs
from sightword.index.catalogue import Catalogue
from sightword.index.records import StoredRecord
from sightword.runtime.threads import ParallelMap
from sightword.schema import Copy

KEYPOINTS = 400  # a picture's largest, which survive shrinking; with fewer, small crops are missed
KEYPOINT_ORDERS, LAYOUT_ORDERS = 6, 12  # a picture has many keypoints, but one layout
RADIUS = 8  # bits of 64, between the codes of a copy
LEAST_VOTES = 4  # meetings of two pictures' codes; a copy usually has hundreds
MOST_FAILURES = 4  # for each picture: enough for the other shots of its scene
# What takes up less of a picture may be a logo, which must not tie together all that bear it.
SMALL_PART = 0.2
BLOCK = 512  # pairs taken at once; fixed, so that every machine finds the same groups

Pair = tuple[int, int]


def find_duplicates(
    catalogue: Catalogue,
    preview: Callable[[StoredRecord], bytes],
    report: Callable[[float], None],
    parallel: ParallelMap = map,
) -> list[list[Copy]]:
    """The groups, the largest first, each with its best copy first."""
    files: dict[str, list[int]] = {}
    quality = {}
    for position in catalogue.positions().tolist():
        record = catalogue.record(position)
        files.setdefault(record.sha256, []).append(position)
        quality[record.sha256] = record.width * record.height, record.size
    if not files:
        return []
    # From here on a picture is a distinct file, numbered from the best to the worst.
    twins = [files[digest] for digest in sorted(files, key=quality.__getitem__, reverse=True)]
    positions = [group[0] for group in twins]
    examiner = Examiner(catalogue, preview)
    leaders = _join(
        len(positions),
        *_proposals(catalogue, positions),
        lambda pair: examiner.shared(positions[pair[0]], positions[pair[1]]),
        lambda done: report(0.1 + 0.8 * done),
        parallel,
    )

    sizes = np.bincount(leaders, [len(group) for group in twins])
    groups: dict[int, list[Copy]] = {}
    for picture, best in enumerate(leaders.tolist()):
        if sizes[best] == 1:
            continue
        ids = [catalogue.record(position).id for position in twins[picture]]
        if picture == best:
            groups[best] = [Copy(id=id, kind="identical") for id in ids]
            groups[best][0].kind = "best"
        else:
            resized = examiner.is_resized(positions[best], positions[picture])
            groups[best] += [Copy(id=id, kind="resized" if resized else "edited") for id in ids]
        report(0.9 + 0.1 * picture / len(leaders))
    report(1.0)
    return sorted(groups.values(), key=len, reverse=True)


def _proposals(catalogue: Catalogue, positions: list[int]) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of pictures that may be copies, and votes for them; a pair may be listed twice."""
    codes, filled = np.empty(KEYPOINTS * len(positions), np.uint64), 0
    owners, layouts = np.empty(len(codes), np.int32), np.empty(len(positions), np.uint64)
    for picture, position in enumerate(positions):
        largest = np.argsort(catalogue.cell("places", position)[:, 2], kind="stable")[-KEYPOINTS:]
        rows = slice(filled, filled := filled + len(largest))
        codes[rows] = catalogue.cell("codes", position)[largest, 0]  # the half blind to mirroring
        owners[rows] = picture
        grey = catalogue.cell("thumbnail", position)[0].sum(axis=2, dtype=np.float32)
        layouts[picture] = np.packbits(cv2.dct(grey)[:8, :8] > 0).view(np.uint64)[0]
    by_keypoints, votes = near_pairs(
        codes[:filled], owners[:filled], KEYPOINT_ORDERS, RADIUS, least=2
    )
    pictures = np.arange(len(positions), dtype=np.int32)
    by_layout, meetings = near_pairs(layouts, pictures, LAYOUT_ORDERS, RADIUS)
    # One meeting of layouts is enough by itself.
    return np.vstack([by_keypoints, by_layout]), np.append(votes, LEAST_VOTES * meetings)


class _Groups:
    """Pictures joined by the copies found so far. A group's leader is its lowest number."""

    def __init__(self, count: int) -> None:
        self._parents = list(range(count))

    def leader(self, picture: int) -> int:
        parents = self._parents
        while parents[picture] != picture:
            parents[picture] = parents[parents[picture]]
            picture = parents[picture]
        return picture

    def leaders(self) -> np.ndarray:
        return np.array([self.leader(picture) for picture in range(len(self._parents))])

    def unite(self, a: int, b: int) -> None:
        low, high = sorted((self.leader(a), self.leader(b)))
        self._parents[high] = low


def _join(
    count: int,
    pairs: np.ndarray,
    votes: np.ndarray,
    shared: Callable[[Pair], tuple[float, float] | None],
    report: Callable[[float], None],
    parallel: ParallelMap,
) -> np.ndarray:
    """For each picture, the lowest number in its group."""
    groups, examined, failures = _Groups(count), set[Pair](), Counter[int]()
    small_parts = []

    def is_open(a: int, b: int) -> bool:
        apart = groups.leader(a) != groups.leader(b)
        return apart and (a, b) not in examined and min(failures[a], failures[b]) < MOST_FAILURES

    def examine(block: list[Pair]) -> None:
        while block := [pair for pair in block if is_open(*pair)]:
            # For each leader, the first pair that would depose it. None makes another needless.
            wave = [*{max(map(groups.leader, p)): p for p in reversed(block)}.values()][::-1]
            examined.update(wave)
            for (a, b), shares in zip(wave, parallel(shared, wave), strict=True):
                if shares and min(shares) >= SMALL_PART:
                    groups.unite(a, b)
                    continue
                failures.update((a, b))
                if shares:
                    small_parts.append((a, b) if shares[0] > shares[1] else (b, a))

    for finished in range(2):
        if finished:
            pairs, votes = _pooled(pairs, votes, groups.leaders())
            failures.clear()
        queue = _likeliest(pairs, votes)
        for start in range(0, len(queue), BLOCK):
            report((finished + start / len(queue)) / 2)
            examine([divmod(key, 2**32) for key in queue[start : start + BLOCK].tolist()])
    for part, whole in {groups.leader(p): whole for p, whole in reversed(small_parts)}.items():
        groups.unite(part, whole)
    return groups.leaders()


def _pooled(
    pairs: np.ndarray, votes: np.ndarray, leaders: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The votes for each large group's members, given to the one member that has the most.

    Among many copies, each meets mostly those most like it, and votes across the group spread
    thin. A second round with pooled votes joins the pieces that the first has left.
    """
    totals = np.bincount(pairs.ravel(), votes.repeat(2), len(leaders))
    ranked = np.lexsort((-totals, leaders))
    hubs = ranked[np.searchsorted(leaders[ranked], leaders)]
    large = (np.bincount(leaders)[leaders] > WINDOW)[pairs].any(axis=1)
    return hubs[pairs[large]], votes[large]


def _likeliest(pairs: np.ndarray, votes: np.ndarray) -> np.ndarray:
    """The pairs with enough votes in all, as the lower times 2**32 plus the higher; most first."""
    keys, places = np.unique(pairs.min(axis=1) * 2**32 + pairs.max(axis=1), return_inverse=True)
    totals = np.bincount(places, votes)
    return keys[np.argsort(-totals, kind="stable")[: np.count_nonzero(totals >= LEAST_VOTES)]]
