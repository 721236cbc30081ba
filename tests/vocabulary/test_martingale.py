import cv2
import numpy as np
import pytest
from skimage import data
from sklearn.cluster import DBSCAN

from benchmarks.dbscan_reference import reference_clusters
from sightword.features.sift import sift
from sightword.vocabulary import dbscan, martingale


def patterns(seed, spreads=(2, 5, 8), each=35, noise=60):
    """SIFT-like rows: a cluster for each spread, among scattered points."""
    random = np.random.default_rng(seed)
    clusters = [random.uniform(30, 200, 128) + random.normal(0, s, (each, 128)) for s in spreads]
    rows = np.vstack([*clusters, random.uniform(0, 255, (noise, 128))])
    return random.permutation(rows).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("min_points", [2, 5, 12])
def test_dbscan_labels_are_scikit_learns_down_to_shared_borders(seed, min_points):
    points = np.random.default_rng(seed).integers(0, 60, (250, 2))  # with ties and repeats
    neighbours = dbscan.neighbours_of(points, 9, min_points, 30)
    ordering = dbscan.ordering_of(neighbours, min_points)
    found = np.empty(len(neighbours.points), np.int64)
    for radius in (0.5, 2.5, 3.5, 4.5, 5, 6.5, 9):
        dbscan.label(neighbours, ordering, float(radius), found)
        labels = np.full(len(points), -1)
        clustered = found >= 0
        labels[neighbours.points[clustered]] = np.unique(found[clustered], return_inverse=True)[1]
        expected = DBSCAN(eps=radius, min_samples=min_points).fit_predict(points)
        assert labels.tolist() == expected.tolist()


@pytest.mark.parametrize("source", ["patterns", "brick"])
def test_realisations_find_the_same_clusters_as_scikit_learn(source):
    if source == "brick":
        points = sift(cv2.resize(data.brick(), (320, 320)), 300)[1]
    else:
        points = patterns(1, spreads=(2, 6, 9, 11, 12))
    radii, densities = martingale.draw_radii(realisations=5), range(5, 16, 5)
    counts = martingale.realise(points, radii, densities)
    assert counts.max() > 1
    for row, min_points in enumerate(densities):
        for trial, levels in enumerate(radii):
            expected = reference_clusters(points, levels, min_points)
            assert martingale.clusters(points, levels, min_points).tolist() == expected.tolist()
            assert counts[row, trial] == expected.max() + 1


def test_clusters_of_different_densities_win_the_vote():
    counts = martingale.realise(patterns(0), martingale.draw_radii())
    shares = martingale.distribution(counts[0])
    assert shares.sum() == pytest.approx(1)
    assert shares.argmax() == 3
    assert martingale.stable_count(patterns(0), martingale.draw_radii()) == 3


def test_the_count_that_holds_longest_beats_the_first_and_beats_zero():
    points = np.vstack([patterns(0, (2, 2), 12, 0), patterns(1, (2, 2, 2), 6, 30)])
    assert martingale.distribution(martingale.realise(points, martingale.draw_radii())[0])[5] > 0.5
    assert martingale.stable_count(points, martingale.draw_radii()) == 2


@pytest.mark.parametrize(
    ("points", "expected"),
    [(patterns(0, ()), 0), (np.empty((0, 128), np.uint8), 0), (np.ones((200, 128), np.uint8), 1)],
)
def test_noise_nothing_and_one_repeated_point(points, expected):
    assert martingale.stable_count(points, martingale.draw_radii()) == expected
