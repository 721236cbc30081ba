import numpy as np
import pytest
from scipy.spatial.distance import cdist

from sightword.vocabulary.kd_tree import KdTree


@pytest.mark.parametrize("dimensions", [1, 6, 15])
@pytest.mark.parametrize("count", [1, 2, 64, 65, 129, 3000])
def test_assignment_is_exact(count, dimensions):
    random = np.random.default_rng(count)
    centres, points = random.normal(size=(count, dimensions)), random.normal(size=(300, dimensions))
    distances = cdist(points, centres)
    found = KdTree.build(centres).nearest(points)
    np.testing.assert_allclose(distances[np.arange(300), found], distances.min(axis=1), atol=1e-6)


def test_no_points():
    assert KdTree.build(np.zeros((5, 3))).nearest(np.zeros((0, 3))).shape == (0,)
