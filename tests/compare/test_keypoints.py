import cv2
import numpy as np
import pytest

from sightword.compare import ransac
from sightword.compare.keypoints import align_either_way
from sightword.compare.polygons import quadrilateral
from sightword.features.extraction import extract
from sightword.features.geometry import STEPS, Geometry
from tests.samples import synthetic

SIZE = (320, 240)


def geometry(pixels):
    return Geometry.of(extract(np.ascontiguousarray(pixels), pixels.shape[1::-1]))


def test_pairs_are_the_clear_nearest_codes_one_to_one():
    a, b = geometry(synthetic(0, SIZE)).codes, geometry(synthetic(0, SIZE)[20:, 30:]).codes
    for found, flip in zip(ransac.pair_up(a, b), (0, 2**64 - 1), strict=True):
        halves = np.bitwise_count(a[:, None] ^ np.array([0, flip], np.uint64) ^ b).astype(int)
        distances = np.where(halves[..., 0] <= ransac.MOST_EVEN_BITS, halves.sum(axis=2), 999)
        first, second = np.sort(distances, axis=1)[:, :2].T
        clear = (first <= ransac.MOST_BITS) & (first + ransac.CLEARANCE <= second)
        expected = {}
        for i in sorted(np.flatnonzero(clear), key=lambda i: first[i]):
            expected.setdefault(distances[i].argmin(), i)

        assert len(expected) > 20
        assert {j: i for i, j in found.tolist()} == expected
        assert (np.diff(first[found[:, 0]]) >= 0).all()


def test_the_fit_is_the_least_squares_homography():
    table = np.random.default_rng(0).random((30, 6))
    x, y, u, v, one, zero = *table.T[:4], np.ones(30), np.zeros(30)
    rows = np.r_[
        np.c_[x, y, one, zero, zero, zero, -u * x, -u * y],
        np.c_[zero, zero, zero, x, y, one, -v * x, -v * y],
    ]
    expected = np.linalg.lstsq(rows, np.r_[u, v])[0]
    assert ransac._fit(table, np.ones(30, bool), 0.0).ravel()[:8] == pytest.approx(expected)


def test_alignment_keeps_exactly_the_pairs_that_a_transform_explains():
    random = np.random.default_rng(0)
    a = np.c_[np.mgrid[1:11, 1:7].reshape(2, -1).T / 12, np.full(60, 0.01), random.random(60)]
    b = np.c_[0.9 - a[:, 1] / 2, 0.1 + a[:, 0] / 2, a[:, 2] / 2, (a[:, 3] + 0.25) % 1]
    b[::2] = random.random((30, 4))
    places = [(side * STEPS).astype(np.uint16) for side in (a, b)]

    homography, points = ransac.align(*places, np.c_[:60, :60])

    np.testing.assert_allclose(points, np.c_[a[1::2, :2], b[1::2, :2]], atol=1e-4)
    np.testing.assert_allclose(homography, [[0, -0.5, 0.9], [0.5, 0, 0.1], [0, 0, 1]], atol=1e-3)


@pytest.mark.parametrize("mirrored", [False, True])
def test_a_slanted_view_of_a_part_is_outlined(mirrored):
    corners = np.float32([[60, 30], [270, 60], [250, 200], [80, 220]])
    frame = np.float32([[0, 0], [300, 0], [300, 260], [0, 260]])
    view = cv2.warpPerspective(
        synthetic(1, SIZE), cv2.getPerspectiveTransform(corners, frame), (300, 260)
    )

    verified = align_either_way(
        geometry(view[:, :: -1 if mirrored else 1]), geometry(synthetic(1, SIZE))
    )

    assert verified.is_promising
    assert verified.mirrored == mirrored
    assert verified.is_whole
    np.testing.assert_allclose(quadrilateral(verified.overlap, (1, 1)) * max(SIZE), corners, atol=4)


@pytest.mark.parametrize("shared", ["logo", "caption", "frame"])
def test_a_shared_part_does_not_make_a_match(shared):
    mask = np.zeros((*SIZE[::-1], 1), bool)
    if shared == "frame":
        mask[:], mask[25:-25, 25:-25] = True, False
    else:
        mask[{"logo": np.s_[85:155, 120:205], "caption": np.s_[-28:]}[shared]] = True
    a, b = (geometry(np.where(mask, synthetic(9, SIZE), synthetic(seed, SIZE))) for seed in (2, 3))

    verified = align_either_way(a, b)

    assert verified.inliers >= 8
    assert not verified.is_promising
