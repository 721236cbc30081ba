import numpy as np
import pytest

from sightword.search import similar
from sightword.search.similar import rank
from tests.search.looks import blobs, rings


def ranked(looks, examples, limit=10_000):
    return rank([looks], [np.ones(len(looks), bool)], examples, limit)


def test_the_scan_agrees_with_numpy():
    looks, _ = blobs([50])
    allowed, query = np.arange(50) % 3 > 0, looks[:16].sum(axis=0, dtype=np.int16)
    assert np.array_equal(similar._dots(looks, allowed, query), looks[allowed].astype(int) @ query)


def test_the_example_comes_first_then_its_kind_then_everything_else():
    looks, labels = blobs([40] * 40)
    positions, scores = ranked(looks, looks[[100]])
    assert positions[0] == 100
    assert set(labels[positions[:40]]) == {labels[100]}
    assert sorted(positions) == list(range(len(looks)))
    assert scores[0] == pytest.approx(1, abs=0.01)
    assert (np.diff(scores) <= 0).all() and scores[0] <= 1 and scores[-1] >= 0


def test_a_chain_of_views_is_followed_past_nearer_strangers():
    looks, labels = rings()
    assert labels[np.argsort(-(looks.astype(int) @ looks[0]))[:60]].any()
    assert not labels[ranked(looks, looks[:1], 60)[0]].any()


def test_scores_owe_nothing_to_row_order_segments_or_limit():
    looks, _ = blobs([50] * 30)
    positions, scores = ranked(looks, looks[:1])
    order = np.random.default_rng(0).permutation(len(looks))
    parts = np.split(looks[order], [0, 7, 900])
    moved, again = rank(parts, [np.ones(len(part), bool) for part in parts], looks[:1], 1200)
    assert np.array_equal(order[moved], positions[:1200])
    assert np.array_equal(again, scores[:1200])


def test_a_filter_applies_before_ranking():
    looks, _ = blobs([100] * 20)
    last = ranked(looks, looks[:1])[0][-3:]
    assert set(rank([looks], [np.isin(np.arange(2000), last)], looks[:1], 10)[0]) == set(last)
    assert not len(rank([looks], [np.zeros(2000, bool)], looks[:1], 10)[0])
    assert not len(rank([], [], looks[:1], 10)[0])


def test_several_examples_bring_each_of_their_kinds():
    looks, labels = blobs([30] * 10)
    assert set(labels[ranked(looks, looks[[0, 150]], 60)[0]]) == {0, 5}


def test_more_copies_than_the_shortlist_holds_all_score_in_full():
    looks, _ = blobs([20] * 5)
    looks = np.vstack([looks, looks[:1].repeat(2 * similar.SHORTLIST, axis=0)])
    assert ranked(looks, looks[:1], 2 * similar.SHORTLIST)[1].min() > 0.99


def test_the_only_picture_scores_low_if_it_is_unlike_the_example():
    looks, _ = blobs([1, 1])
    assert ranked(looks[:1], looks[1:])[1][0] < 0.5
