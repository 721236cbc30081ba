"""The labelled sets in an open form, in which a third of the things are not stored.

Each query is asked twice: without the third that holds its own thing, and without another, which
counts double. The things are dealt into a half for fitting and a half for reporting.
"""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

from sightword.evaluation.truth import Labelled, read_truth
from tests.samples import DATA

FITTED, REPORTED = "fitted", "reported"
SEVERAL_THINGS = "shelves", "museum"  # in one query; each picture is then a thing of its own
LABELLED_SHELVES = 10  # the later queries show more boxes than are labelled


class Question(NamedTuple):
    kind: str
    half: str
    query: Path
    right: frozenset[Path]
    stored: frozenset[Path] = frozenset()  # all that it is sought among, if those are few
    ignored: frozenset[Path] = frozenset()
    left_out: int | None = None  # which third of an open set
    weight: float = 1


class OpenSet:
    def __init__(self, name: str, stored: list[Path], queries: list[Labelled]) -> None:
        self.name, self.stored, self._queries = name, stored, queries
        leaders = {path: path for path in stored}
        for query in () if name in SEVERAL_THINGS else queries:
            joined = {leaders[path] for path in query.right}
            leaders |= {path: min(joined) for path, leader in leaders.items() if leader in joined}
        asked = {leaders[path] for query in queries for path in query.right}
        order = sorted(set(leaders.values()), key=lambda path: (path not in asked, path))
        numbers = {leader: number for number, leader in enumerate(order)}
        self._things = {path: numbers[leader] for path, leader in leaders.items()}

    def third_of(self, path: Path) -> int:
        return self._things[path] % 3

    def half_of(self, path: Path) -> str:
        return (FITTED, REPORTED)[self._things[path] % 2]

    def questions(self) -> Iterator[Question]:
        for number, query in enumerate(self._queries):
            own = min(query.right, default=self.stored[number % len(self.stored)])
            for step, weight in ((0, 1), (1 + number % 2, 2)):
                third = (self.third_of(own) + step) % 3
                right = frozenset(path for path in query.right if self.third_of(path) != third)
                options = {"ignored": query.ignored, "left_out": third, "weight": weight}
                yield Question(self.name, self.half_of(own), query.path, right, **options)


@cache
def real_sets() -> list[OpenSet]:
    sets = []
    for name in ("buildings", "logos", "cartons", "shelves", "museum", "extremes"):
        pictures = read_truth(DATA / "hard" / name)
        queries = [p for p in pictures if p.query][
            : LABELLED_SHELVES if name == "shelves" else None
        ]
        sets.append(OpenSet(name, [p.path for p in pictures if p.indexed], queries))
    # By a picture's place in its group: whether it is stored, and whether it is a query.
    roles = {
        "covers": lambda p, n: (p.indexed, p.query),
        "scenes": lambda p, n: (n > 0, n == 0),
        "ukbench": lambda p, n: (n < 2, n == 3),
        "coil20": lambda p, n: (_pose(p) % 9 == 0, _pose(p) % 13 == 3 and _pose(p) % 9 > 0),
    }
    for name, role in roles.items():
        groups: dict[str, list[Labelled]] = {}
        for picture in read_truth(DATA / name):
            groups.setdefault(picture.group, []).append(picture)
        stored, queries = [], []
        for members in groups.values():
            stored += (own := [p.path for n, p in enumerate(members) if role(p, n)[0]])
            asked = (p for n, p in enumerate(members) if role(p, n)[1] and own)
            queries += [picture._replace(right=frozenset(own)) for picture in asked]
        sets.append(OpenSet(name, stored, queries))
    return sets


def _pose(picture: Labelled) -> int:
    """Of an object on a turntable, in steps of 5 degrees."""
    return int(picture.path.stem.rpartition("_")[2])
