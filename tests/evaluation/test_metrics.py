from functools import partial

import numpy as np
import pytest
from sklearn.metrics import (
    average_precision_score,
    normalized_mutual_info_score,
    precision_recall_curve,
)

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


def test_calibration_error_is_the_mean_gap_of_the_bins():
    error = metrics.calibration_error
    assert error([0.75] * 4, [1, 1, 1, 0]) == error([0, 1], [0, 1]) == error([], []) == 0
    assert error([0.99, 0.95, 0.6, 0.1], [1, 1, 0, 0]) == pytest.approx((0.06 + 0.6 + 0.1) / 4)
    # Gaps cancel within a bin, and only there. 1 is in the last bin, and an edge in the upper one.
    assert error([0.9, 1], [1, 0]) == pytest.approx(0.45)
    assert error([0.3, 0.39], [1, 0]) == pytest.approx(0.155)
    assert error([0.29, 0.3], [1, 0]) == pytest.approx(0.505)


def test_recall_is_taken_at_the_lowest_threshold_that_is_precise_enough():
    recall, falling = metrics.recall_at_precision, np.linspace(1, 0, 52)
    right = np.array([True, False] + [True] * 48 + [False, True])
    assert recall(falling, right, [True] * 52) == 49 / 52  # precision dips, and recovers to 49/50
    assert recall(falling, right, right) == 49 / 50
    assert recall(falling, right, right, 0.99) == 1 / 50
    assert recall([0.9, 0.8], [0, 1], [1, 1]) == recall([0.9], [0], [0]) == recall([], [], []) == 0
    for tied in ([1, 1, 0], [1, 0, 1]):
        assert recall([0.9, 0.5, 0.5], tied, [1, 1, 1]) == 1 / 3


def test_a_weight_counts_as_so_many_queries_and_recall_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    confidence, weights = random.random(300).round(2), random.integers(0, 4, 300)
    right = random.random(300) < confidence
    answerable = right | (random.random(300) < 0.5)
    repeated = [np.repeat(each, weights) for each in (confidence, right, answerable)]
    error = metrics.calibration_error(confidence, right, weights=weights / 7)
    assert error == pytest.approx(metrics.calibration_error(*repeated[:2]))
    precisions, recalls, _ = precision_recall_curve(repeated[1], repeated[0])
    for least in (0.6, 0.8, 0.98):
        expected = recalls[precisions >= least].max() * repeated[1].sum() / repeated[2].sum()
        found = metrics.recall_at_precision(
            confidence, right, answerable, least, weights=weights / 7
        )
        assert found == pytest.approx(expected)


def test_confidence_is_scored_on_first_hits_with_or_without_a_right_answer():
    def hits(**confidences):
        hit = partial(Hit, score=0, verdict="similar", width=1, height=1, sha256="")
        return [hit(id=id, confidence=confidence) for id, confidence in confidences.items()]

    scorer = Scorer({}, k=1, neighbours=1)
    scorer.add(Question("me", "", {"me", "a"}, {"ignored"}), hits(me=1, ignored=1, a=0.9, b=0.95))
    scorer.add(Question("", "", set()), hits(a=0.7))
    scorer.add(Question("", "", {"b"}), hits(b=0.6))
    scorer.add(Question("", "", {"b"}), [])
    expected = {"calibration_error": (0.1 + 0.7 + 0.4) / 4, "recall_at_98": 1 / 3}
    assert scorer.confidences() == pytest.approx(expected)
    scorer.add(Question("", "", {"b"}), hits(b=None))
    assert scorer.confidences() == {}
