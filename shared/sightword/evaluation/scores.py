"""From the rankings of one labelled set's queries to its scores."""

from collections import defaultdict
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple

import numpy as np

from sightword.evaluation import metrics
from sightword.schema import Hit, Schema


class Scores(Schema):
    """Means over queries. The query itself is left out of its ranking, except where noted."""

    queries: int
    top_1: float
    top_k: float  # a right answer is among the first k
    precision: float  # at k
    recall: float  # at k
    map: float
    classified: float | None  # the vote of the nearest pictures gives the query's group
    curve: list[float]  # interpolated precision at a recall of 0, 0.1, ... 1
    # For queries that are in the index, with the query counted:
    ns: float | None = None  # right answers in the first four
    bullseye: float | None = None  # recall at twice the group's size
    # For queries that are held out:
    top_3_share: float | None = None  # right answers in the first three, of those possible


class Question(NamedTuple):
    """A query, with its answers by id."""

    id: str  # empty unless it is in the index itself
    group: str  # empty in a set without groups
    right: Set[str]  # itself included
    ignored: Set[str] = frozenset()

    @property
    def answers(self) -> int:
        return len(self.right) - (self.id in self.right)


class Scorer:
    """`groups` gives the group of each of the set's indexed pictures, by id."""

    def __init__(self, groups: Mapping[str, str], k: int, neighbours: int) -> None:
        self._groups, self._k, self._neighbours = groups, k, neighbours
        self._scores: dict[str, list[Scores]] = defaultdict(list)
        self._answers = self._verified = 0
        self._has_wrong_match: list[bool] = []
        self._firsts: list[tuple[float | None, bool, bool]] = []  # confidence, right, answerable

    def add(self, question: Question, hits: Sequence[Hit]) -> None:
        hits = [hit for hit in hits if hit.id not in question.ignored]
        verified = {hit.id for hit in hits if hit.verdict != "similar"} - {question.id}
        self._answers += question.answers
        self._verified += len(verified & question.right)
        self._has_wrong_match.append(bool(verified - question.right))
        first = next((hit for hit in hits if hit.id != question.id), None)
        confidence, is_right = (
            (first.confidence, first.id in question.right) if first else (0, False)
        )
        self._firsts.append((confidence, is_right, question.answers > 0))
        if question.answers:
            self._scores[question.group].append(self._scored(question, [hit.id for hit in hits]))

    def overall(self) -> Scores:
        return _mean([scores for group in self._scores.values() for scores in group])

    def by_group(self) -> dict[str, Scores]:
        return {group: _mean(scores) for group, scores in self._scores.items() if group}

    def verdicts(self) -> dict[str, float]:
        """The share of all right answers that were verified, and of queries with a wrong match."""
        wrong = float(np.mean(self._has_wrong_match))
        return {"verified": self._verified / max(self._answers, 1), "wrong_match": wrong}

    def confidences(self) -> dict[str, float]:
        """How well the first hits' confidences hold, over all queries. Empty if they have none."""
        confidence, right, answerable = zip(*self._firsts, strict=True)
        if None in confidence:
            return {}
        return {
            "calibration_error": metrics.calibration_error(confidence, right),
            "recall_at_98": metrics.recall_at_precision(confidence, right, answerable, 0.98),
        }

    def _scored(self, question: Question, ranking: Sequence[str]) -> Scores:
        indexed, size = question.id in question.right, len(question.right)
        others = [id for id in ranking if id != question.id]
        whole, right = (
            np.array([[id in question.right for id in ids]], bool) for ids in (ranking, others)
        )
        totals, voters = (
            [question.answers],
            [self._groups.get(id) for id in others[: self._neighbours]],
        )
        return Scores(
            queries=1,
            top_1=metrics.top_k(right, 1).item(),
            top_k=metrics.top_k(right, self._k).item(),
            precision=metrics.precision_at(right, self._k).item(),
            recall=metrics.recall_at(right, totals, self._k).item(),
            map=metrics.average_precision(right, totals).item(),
            classified=metrics.vote(voters) == question.group if question.group else None,
            curve=metrics.precision_recall(right, totals)[0].tolist(),
            ns=metrics.right_in_top(whole, 4).item() if indexed else None,
            bullseye=metrics.recall_at(whole, [size], 2 * size).item() if indexed else None,
            top_3_share=None if indexed else metrics.recall_at(right, [min(size, 3)], 3).item(),
        )


def _mean(queries: list[Scores]) -> Scores:
    means: dict[str, object] = {"queries": len(queries)}
    for name in Scores.model_fields.keys() - means.keys():
        values = [value for scores in queries if (value := getattr(scores, name)) is not None]
        means[name] = np.mean(values, axis=0).tolist() if values else None
    return Scores.model_validate(means)
