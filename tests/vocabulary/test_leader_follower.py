import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from sightword.vocabulary import leader_follower as module
from sightword.vocabulary.leader_follower import follow, leader_follower, leader_follower_of_size
from sightword.vocabulary.words import leader_words


def blobs(count=30, each=40, dimensions=6):
    random = np.random.default_rng(0)
    centres = random.uniform(-10, 10, (count, dimensions))
    points = centres.repeat(each, axis=0) + random.normal(0, 0.05, (count * each, dimensions))
    return centres, random.permutation(points).astype(np.float32)


def test_one_pass_matches_the_papers_rule():
    random = np.random.default_rng(0)
    points, weights = random.random((400, 3), np.float32), random.integers(1, 4, 400)
    members, expected = [], []
    for i, point in enumerate(points):
        means = [np.average(points[rows], 0, weights[rows]) for rows in members]
        distances = [np.linalg.norm(mean - point) for mean in means]
        if min(distances, default=9) > 0.3:
            members.append([])
            distances.append(0)
        expected.append(np.argmin(distances))
        members[expected[-1]].append(i)

    centres, sizes, labels = follow(points, weights, 0.3)
    assert labels.tolist() == expected
    assert sizes.tolist() == [weights[rows].sum() for rows in members]
    means = [np.average(points[rows], 0, weights[rows]) for rows in members]
    np.testing.assert_allclose(centres, means, atol=1e-5)


def test_natural_clusters_are_found_without_their_number():
    centres, points = blobs()
    found = leader_follower(points, 1.0)
    assert found.sizes.tolist() == [40] * 30
    assert cdist(centres, found.centres).min(axis=1).max() < 0.05


def test_clusters_cut_by_an_upper_level_merge_again():
    points = np.random.default_rng(0).random((5000, 2), np.float32)
    assert np.mean(pdist(leader_follower(points, 0.1).centres) < 0.07) == 0


def test_a_small_cluster_joins_its_nearest_and_moves_its_mean():
    points = np.array([[0.0]] * 9 + [[100.0]] * 5 + [[10.0]])
    found = leader_follower(points, 1.0)
    assert (found.centres.ravel().tolist(), found.sizes.tolist()) == ([1, 100], [10, 5])


def test_too_narrow_a_bandwidth_does_not_collapse_to_one_word():
    assert len(leader_follower(blobs()[1], 1e-6).centres) == 1200


@pytest.mark.parametrize("dimensions", [1, 6, 15])
@pytest.mark.parametrize("words", [1, 2, 50, 400, 2000, 3000])
def test_a_requested_size_is_reached_and_every_point_is_counted(dimensions, words):
    points = np.random.default_rng(words).normal(0, 7, (3000, dimensions)).astype(np.float32)
    found = leader_follower_of_size(points, words)
    assert len(found.centres) == words
    assert found.sizes.sum() == len(points)
    np.testing.assert_allclose(np.average(found.centres, 0, found.sizes), points.mean(0), atol=1e-3)


@pytest.mark.parametrize("words", [150, 200])  # no bandwidth gives more than about 145
def test_the_search_does_not_go_on_for_a_count_out_of_reach(words, monkeypatch):
    points, trials, descend = np.random.default_rng(0).normal(size=(6000, 15)), [], module._descend
    monkeypatch.setattr(module, "_descend", lambda *given: trials.append(1) or descend(*given))
    assert len(leader_follower_of_size(points, words).centres) == words
    assert len(trials) <= 8


@pytest.mark.parametrize("distinct", [1, 3])
def test_repeated_points_give_as_many_words_as_there_are_kinds(distinct):
    points = np.tile(np.eye(3, dtype=np.float32)[:distinct], (50, 1))
    assert len(leader_follower_of_size(points, 10).centres) == distinct


def test_many_dimensions_are_clustered_in_few_and_averaged_in_full():
    centres, points = blobs(dimensions=128)
    words, _ = leader_words(points, 30)
    assert words.shape == (30, 128)
    assert cdist(centres, words).min(axis=1).max() < 0.2
