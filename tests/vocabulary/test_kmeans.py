import numpy as np
import pytest
from scipy.spatial.distance import cdist

from sightword.methods import signatures
from sightword.vocabulary.kmeans import hierarchical_kmeans, kmeans, nearest
from sightword.vocabulary.pca import Pca
from sightword.vocabulary.tree import Tree

POINTS = np.random.default_rng(0).standard_normal((600, 64)).astype(np.float32)


def test_kmeans_ends_with_each_centre_at_the_mean_of_its_nearest_points():
    centres = kmeans(POINTS, 9, iterations=200, restarts=2)
    labels = cdist(POINTS, centres).argmin(axis=1)
    assert nearest(POINTS, centres).tolist() == labels.tolist()
    np.testing.assert_allclose(
        centres, [POINTS[labels == k].mean(axis=0) for k in range(9)], atol=1e-5
    )


@pytest.mark.parametrize(("words", "levels"), [(1, 2), (50, 2), (81, 4), (600, 2), (9999, 2)])
def test_the_hierarchy_has_as_many_leaves_as_were_asked_for(words, levels):
    assert len(hierarchical_kmeans(POINTS, words, levels)) == min(words, len(POINTS))


def test_a_tree_that_probes_every_branch_is_exact():
    tree = Tree.over(POINTS[:100])
    expected = cdist(POINTS, tree.centres).argsort(axis=1)[:, :3]
    assert tree.assign(POINTS, 3, probes=100).tolist() == expected.tolist()


def test_a_signature_is_the_signs_of_a_words_summed_residuals():
    centres, assigned = (
        POINTS[:20],
        cdist(POINTS, POINTS[:20]).argsort(axis=1)[:, 1:3].astype(np.int32),
    )
    words, found = signatures._aggregate(POINTS, assigned, assigned.argsort(axis=None), centres)
    sums = [(POINTS[(assigned == word).any(axis=1)] - centres[word]).sum(axis=0) for word in words]
    assert words.tolist() == np.unique(assigned).tolist()
    assert (
        found.tolist()
        == np.packbits(np.array(sums) > 0, axis=1, bitorder="little")
        .view(np.uint64)
        .ravel()
        .tolist()
    )


@pytest.mark.parametrize("count", [5, 600])
def test_pca_agrees_with_the_singular_value_decomposition(count):
    points = POINTS[:count]
    _, values, axes = np.linalg.svd(points - points.mean(axis=0), full_matrices=False)
    pca = Pca.fit(points, 8)
    np.testing.assert_allclose(abs(axes[:4] @ pca.components[:, :4]), np.eye(4), atol=1e-3)
    np.testing.assert_allclose(pca.variances[:4], values[:4] ** 2 / count, rtol=1e-3)
    assert pca.project(points).shape == (count, 8)
