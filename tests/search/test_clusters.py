import numpy as np
import pytest

from sightword.search import clusters
from tests.search.embeddings import blobs, rings


def cluster(embeddings, groups=None):
    return [rows.tolist() for rows in clusters.cluster(embeddings, groups, lambda done: None)]


@pytest.mark.parametrize("sizes", [[90, 60, 40, 20], [6, 5, 4], list(range(40, 20, -1))])
def test_groups_are_counted_and_the_largest_comes_first(sizes):
    embeddings, labels = blobs(sizes)
    assert [labels[rows].tolist() for rows in cluster(embeddings)] == [
        [label] * size for label, size in enumerate(sizes)
    ]


def test_a_chain_of_views_stays_together():
    embeddings, labels = rings()
    assert [len(set(labels[rows])) for rows in cluster(embeddings, 2)] == [1, 1]


@pytest.mark.parametrize("groups", [1, 2, 7, 59, 60, 500])
def test_the_number_asked_for_is_given_while_pictures_last(groups):
    found = cluster(blobs([20] * 3)[0], groups)
    assert len(found) == min(groups, 60)
    assert sorted(row for rows in found for row in rows) == list(range(60))


def test_the_most_typical_comes_first():
    embeddings, _ = blobs([30])
    centre, _ = blobs([1], spread=0)
    assert cluster(np.vstack([embeddings, centre]), 1)[0][0] == 30


def test_pictures_beyond_the_sample_join_their_kind_in_any_order(monkeypatch):
    monkeypatch.setattr(clusters, "SAMPLE", 100)
    monkeypatch.setattr(clusters, "BLOCK", 128)
    embeddings, labels = blobs([200] * 3)
    progress = []
    found = [rows.tolist() for rows in clusters.cluster(embeddings, None, progress.append)]
    assert [len(set(labels[rows])) for rows in found] == [1, 1, 1]
    assert progress == sorted(progress) and progress[-1] == 1
    order = np.random.default_rng(0).permutation(600)
    assert [order[rows].tolist() for rows in cluster(embeddings[order])] == found
    assert len(cluster(embeddings, 50)) == 50


def test_nothing_and_one_picture_many_times():
    embeddings, _ = blobs([1])
    assert cluster(embeddings[:0]) == []
    assert cluster(embeddings.repeat(3, axis=0), 2) == [[0, 1, 2]]
