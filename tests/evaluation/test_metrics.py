from functools import partial

import numpy as np
import pytest
from sklearn.metrics import average_precision_score, normalized_mutual_info_score

from sightword.evaluation import metrics
from sightword.evaluation.scores import Question, Scorer
from sightword.schema import Hit

RIGHT = np.array([[1, 0, 1, 0, 0], [0, 0, 0, 0, 1]], bool)


def test_counts_at_a_rank():
    assert metrics.right_in_top(RIGHT, 4).tolist() == [2, 0]
    assert metrics.top_k(RIGHT, 1).tolist() == [True, False]
    assert metrics.precision_at(RIGHT, 10).tolist() == [0.2, 0.1]
    assert metrics.recall_at(RIGHT, [4, 1], 3).tolist() == [0.5, 0]


def test_answers_that_are_not_ranked_count_against():
    assert metrics.average_precision(RIGHT, [4, 1]) == pytest.approx([(1 + 2 / 3) / 4, 1 / 5])
    curve = metrics.precision_recall(RIGHT, [4, 1])
    assert curve[0] == pytest.approx([1] * 3 + [2 / 3] * 3 + [0] * 5)
    assert curve[1] == pytest.approx([0.2] * 11)


def test_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    right = random.random((20, 50)) < 0.3
    expected = [average_precision_score(row, -np.arange(50)) for row in right]
    assert metrics.average_precision(right, right.sum(axis=1)) == pytest.approx(expected)
    labels = random.integers(0, 5, 200)
    for clusters in (labels, labels // 2, random.integers(0, 7, 200), labels * 0):
        expected = normalized_mutual_info_score(labels, clusters)
        assert metrics.nmi(labels.astype(str), clusters) == pytest.approx(expected)


def test_a_tied_vote_goes_to_the_nearer():
    assert [metrics.vote(labels) for labels in ("baab", "baa", "")] == ["b", "a", None]


def test_the_query_counts_only_for_ns_and_bullseye():
    scorer = Scorer({"a1": "a", "a2": "a", "a3": "a", "b1": "b"}, k=2, neighbours=1)
    hit = partial(Hit, score=0, verdict="similar", width=1, height=1, sha256="")
    ranking = [hit(id=id) for id in ("a1", "b1", "a2", "distractor", "a3")]
    scorer.add(Question("a1", "a", {"a1", "a2", "a3"}), ranking)
    scorer.add(Question("b1", "b", {"b1"}), ranking)  # nothing else of its group is indexed
    scorer.add(Question("", "b", {"b1"}), [hit(id="b1"), hit(id="a1")])
    a, b = scorer.by_group().values()
    assert (a.ns, a.bullseye, a.top_1, a.top_k, a.map, a.classified) == (2, 1, 0, 1, 0.5, 0)
    assert (b.ns, b.top_1, b.map, b.precision, b.top_3_share) == (None, 1, 1, 0.5, 1)
    overall = scorer.overall()
    assert (overall.queries, overall.map, overall.ns) == (2, 0.75, 2)
