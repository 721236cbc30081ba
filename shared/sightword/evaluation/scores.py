"""From the rankings of one labelled set's queries to its scores."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from sightword.evaluation import metrics
from sightword.schema import Schema


class Scores(Schema):
    """Means over queries. The query itself is left out of its ranking, except where noted."""

    queries: int
    top_1: float
    top_k: float  # a right answer is among the first k
    precision: float  # at k
    recall: float  # at k
    map: float
    classified: float  # the vote of the nearest pictures gives the query's group
    curve: list[float]  # interpolated precision at a recall of 0, 0.1, ... 1
    # For queries that are in the index, with the query counted:
    ns: float | None = None  # right answers in the first four
    bullseye: float | None = None  # recall at twice the group's size
    # For queries that are held out:
    top_3_share: float | None = None  # right answers in the first three, of those possible


class Scorer:
    """`groups` gives the group of each of the set's indexed pictures, by id."""

    def __init__(self, groups: Mapping[str, str], k: int, neighbours: int) -> None:
        self._groups, self._k, self._neighbours = groups, k, neighbours
        self._sizes = Counter(groups.values())
        self._scores: dict[str, list[Scores]] = defaultdict(list)

    def can_answer(self, id: str, group: str) -> bool:
        return self._sizes[group] > (self._groups.get(id) == group)

    def add(self, id: str, group: str, ranking: Sequence[str]) -> None:
        indexed, size = self._groups.get(id) == group, self._sizes[group]
        whole = np.array([[self._groups.get(hit) == group for hit in ranking]], bool)
        others = [self._groups.get(hit) for hit in ranking if hit != id]
        right, totals = np.array([[label == group for label in others]], bool), [size - indexed]
        self._scores[group].append(
            Scores(
                queries=1,
                top_1=metrics.top_k(right, 1).item(),
                top_k=metrics.top_k(right, self._k).item(),
                precision=metrics.precision_at(right, self._k).item(),
                recall=metrics.recall_at(right, totals, self._k).item(),
                map=metrics.average_precision(right, totals).item(),
                classified=metrics.vote(others[: self._neighbours]) == group,
                curve=metrics.precision_recall(right, totals)[0].tolist(),
                ns=metrics.right_in_top(whole, 4).item() if indexed else None,
                bullseye=metrics.recall_at(whole, [size], 2 * size).item() if indexed else None,
                top_3_share=None if indexed else metrics.recall_at(right, [min(size, 3)], 3).item(),
            )
        )

    def overall(self) -> Scores:
        return _mean([scores for group in self._scores.values() for scores in group])

    def by_group(self) -> dict[str, Scores]:
        return {group: _mean(scores) for group, scores in self._scores.items()}


def _mean(queries: list[Scores]) -> Scores:
    means: dict[str, object] = {"queries": len(queries)}
    for name in Scores.model_fields.keys() - means.keys():
        values = [value for scores in queries if (value := getattr(scores, name)) is not None]
        means[name] = np.mean(values, axis=0).tolist() if values else None
    return Scores.model_validate(means)
