import numpy as np
import pytest

from sightword.search import similar
from sightword.search.similar import rank
from tests.search.embeddings import blobs, rings


def ranked(embeddings, examples, limit=10_000):
    return rank([embeddings], [np.ones(len(embeddings), bool)], examples, limit)


def test_the_scan_agrees_with_numpy():
    embeddings, _ = blobs([50])
    allowed, query = np.arange(50) % 3 > 0, embeddings[:16].sum(axis=0, dtype=np.int16)
    assert np.array_equal(
        similar._dots(embeddings, allowed, query), embeddings[allowed].astype(int) @ query
    )


def test_the_example_comes_first_then_its_kind_then_everything_else():
    embeddings, labels = blobs([40] * 40)
    positions, scores = ranked(embeddings, embeddings[[100]])
    assert positions[0] == 100
    assert set(labels[positions[:40]]) == {labels[100]}
    assert sorted(positions) == list(range(len(embeddings)))
    assert scores[0] == pytest.approx(1, abs=0.01)
    assert (np.diff(scores) <= 0).all() and scores[0] <= 1 and scores[-1] >= 0


def test_a_chain_of_views_is_followed_past_nearer_strangers():
    embeddings, labels = rings()
    assert labels[np.argsort(-(embeddings.astype(int) @ embeddings[0]))[:60]].any()
    assert not labels[ranked(embeddings, embeddings[:1], 60)[0]].any()


def test_scores_owe_nothing_to_row_order_segments_or_limit():
    embeddings, _ = blobs([50] * 30)
    positions, scores = ranked(embeddings, embeddings[:1])
    order = np.random.default_rng(0).permutation(len(embeddings))
    parts = np.split(embeddings[order], [0, 7, 900])
    moved, again = rank(parts, [np.ones(len(part), bool) for part in parts], embeddings[:1], 1200)
    assert np.array_equal(order[moved], positions[:1200])
    assert np.array_equal(again, scores[:1200])


def test_a_filter_applies_before_ranking():
    embeddings, _ = blobs([100] * 20)
    last = ranked(embeddings, embeddings[:1])[0][-3:]
    assert set(rank([embeddings], [np.isin(np.arange(2000), last)], embeddings[:1], 10)[0]) == set(
        last
    )
    assert not len(rank([embeddings], [np.zeros(2000, bool)], embeddings[:1], 10)[0])
    assert not len(rank([], [], embeddings[:1], 10)[0])


def test_several_examples_bring_each_of_their_kinds():
    embeddings, labels = blobs([30] * 10)
    assert set(labels[ranked(embeddings, embeddings[[0, 150]], 60)[0]]) == {0, 5}


def test_more_copies_than_the_shortlist_holds_all_score_in_full():
    embeddings, _ = blobs([20] * 5)
    embeddings = np.vstack([embeddings, embeddings[:1].repeat(2 * similar.SHORTLIST, axis=0)])
    assert ranked(embeddings, embeddings[:1], 2 * similar.SHORTLIST)[1].min() > 0.99


def test_the_only_picture_scores_low_if_it_is_unlike_the_example():
    embeddings, _ = blobs([1, 1])
    assert ranked(embeddings[:1], embeddings[1:])[1][0] < 0.5
