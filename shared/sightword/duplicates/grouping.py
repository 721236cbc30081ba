"""Groups of copies across a collection, in time that grows linearly with its size.

Sorting binary codes proposes pairs, the likeliest first. A pair is examined unless its pictures
are in one group already, or both have had their share of false proposals. Only then are the
originals read, a group at a time.
"""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

import cv2
import numpy as np

from sightword.duplicates.copies import Examiner
from sightword.duplicates.lsh import CODE, WINDOW, near_pairs
from sightword.duplicates.members import Holding, Member
from sightword.duplicates.ranking import ranked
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
CHUNK = 1024  # pictures whose codes are read at once

Pair = tuple[int, int]


class _Files:
    """The distinct files of some collections, numbered from the largest picture to the smallest."""

    def __init__(self, holdings: Sequence[Holding]) -> None:
        self._holdings = holdings
        live = [(holding.catalogue, holding.catalogue.positions()) for holding in holdings]
        digests = np.concatenate([catalogue.digests[positions] for catalogue, positions in live])
        sizes = np.concatenate([catalogue.gather("size", at) for catalogue, at in live])
        order = np.lexsort((digests, -sizes.prod(axis=1)))
        self._places = np.column_stack([
            np.repeat(range(len(live)), [len(positions) for _, positions in live]),
            np.concatenate([positions for _, positions in live]),
        ])[order]  # fmt: skip
        is_new = np.append(True, np.diff(digests[order]) != 0)
        self._starts = np.flatnonzero(np.append(is_new, True))
        self.counts = np.diff(self._starts)  # of the pictures that have each file
        self.holders = self._places[self._starts[:-1], 0]  # the first collection that has it

    def __len__(self) -> int:
        return len(self.counts)

    def first(self, file: int) -> Member:
        holding, position = self._places[self._starts[file]].tolist()
        return Member(self._holdings[holding], position)

    def members(self, file: int) -> list[Member]:
        places = self._places[self._starts[file] : self._starts[file + 1]].tolist()
        return [Member(self._holdings[holding], position) for holding, position in places]

    def as_stored(self) -> np.ndarray:
        """Their numbers, in the order that is quickest to read."""
        return np.lexsort(self._places[self._starts[:-1]].T[::-1])


def find_duplicates(
    own: Holding,
    against: Holding | None,
    report: Callable[[float], None],
    parallel: ParallelMap = map,
) -> list[list[Copy]]:
    """The groups, the largest first, each with its best copy first.

    With `against`, each group is one of its pictures, and then the copies of that in `own`.
    """
    files, examiner = _Files([own, against] if against else [own]), Examiner()
    pairs, votes = _proposals(files, lambda done: report(0.1 * done))
    wanted = (files.holders[pairs] == 0).any(axis=1)
    leaders = _join(
        len(files),
        pairs[wanted],
        votes[wanted],
        lambda pair: examiner.shared(*map(files.first, pair)),
        lambda done: report(0.2 + 0.3 * done),
        parallel,
    )

    def rank(group: list[int]) -> list[list[Copy]]:
        members = [member for file in group for member in files.members(file)]
        if against and len({member.holding for member in members}) == 1:
            return []
        return ranked(members, examiner, lambda: report(progress), against)

    joined = np.flatnonzero(np.bincount(leaders, files.counts)[leaders] > 1).tolist()
    likely = [[*group] for _, group in groupby(sorted(joined, key=leaders.item), leaders.item)]
    groups, progress = [], 0.5
    for start in range(0, len(likely), BLOCK):
        for found in parallel(rank, likely[start : start + BLOCK]):
            groups += found
            progress += 0.5 / len(likely)
    return sorted(groups, key=len, reverse=True)


def _proposals(files: _Files, report: Callable[[float], None]) -> tuple[np.ndarray, np.ndarray]:
    """Pairs of pictures that may be copies, and votes for them; a pair may be listed twice."""

    def chunks(codes_of: Callable[[Member], np.ndarray], done: float) -> Iterator[np.ndarray]:
        order = files.as_stored()
        for start in range(0, len(order), CHUNK):
            report(done + start / len(order) / 2)
            owners = order[start : start + CHUNK]
            codes = [codes_of(files.first(file)) for file in owners]
            columns = np.concatenate(codes), owners.repeat([*map(len, codes)])
            yield np.rec.fromarrays(columns, dtype=CODE)

    by_layout, meetings = near_pairs(chunks(_layout, 0), len(files), LAYOUT_ORDERS, RADIUS)
    by_keypoints, votes = near_pairs(
        chunks(_largest_keypoints, 0.5), len(files), KEYPOINT_ORDERS, RADIUS, least=2
    )
    # One meeting of layouts is enough by itself.
    return np.vstack([by_keypoints, by_layout]), np.append(votes, LEAST_VOTES * meetings)


def _largest_keypoints(member: Member) -> np.ndarray:
    largest = np.argsort(member.cell("places")[:, 2], kind="stable")[-KEYPOINTS:]
    return member.cell("codes")[largest, 0]  # the half that is blind to mirroring


def _layout(member: Member) -> np.ndarray:
    grey = member.cell("thumbnail")[0].sum(axis=2, dtype=np.float32)
    return np.packbits(cv2.dct(grey)[:8, :8] > 0).view(np.uint64)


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
    groups, examined, failures = _Groups(count), set[Pair](), np.zeros(count, np.int32)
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
                failures[[a, b]] += 1
                if shares:
                    small_parts.append((a, b) if shares[0] > shares[1] else (b, a))

    for finished in range(2):
        if finished:
            pairs, votes = _pooled(pairs, votes, groups.leaders())
            failures[:] = 0
        queue = _likeliest(pairs, votes)
        for start in range(0, len(queue), BLOCK):
            examined.clear()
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
