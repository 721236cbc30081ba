import cv2
import numpy as np
import pytest

from sightword.compare import polygons
from sightword.features.sift import NEGATIVE, sift
from tests.samples import synthetic


def test_areas_and_insides_agree_with_opencv():
    random = np.random.default_rng(0)
    for _ in range(30):
        a, b = (polygons.hull(random.random((6, 2)) * 100) for _ in "ab")
        spots = random.random((40, 2)) * 100
        expected = [cv2.pointPolygonTest(np.float32(a), tuple(spot), False) > 0 for spot in spots]
        shared = cv2.intersectConvexConvex(np.float32(a), np.float32(b))[0]

        assert polygons.inside(spots, a).tolist() == expected
        assert polygons.shared_area(a, b) == pytest.approx(shared, abs=0.1)


def test_a_negatives_descriptors_are_a_reordering():
    grey = cv2.cvtColor(synthetic(0, (320, 240)), cv2.COLOR_RGB2GRAY)
    (_, plain), (_, negative) = sift(grey, 50), sift(~grey, 50)
    assert np.median(np.abs(plain[:, NEGATIVE].astype(int) - negative).max(axis=1)) <= 2
