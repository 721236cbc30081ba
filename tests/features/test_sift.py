import cv2
import numpy as np
import pytest
from scipy.ndimage import map_coordinates, maximum_filter

from sightword.features import scale_space, sift
from sightword.features.extraction import extract
from sightword.features.geometry import Geometry
from tests.samples import synthetic

GREY = cv2.cvtColor(synthetic(0, (161, 129)), cv2.COLOR_RGB2GRAY)
PATCH = np.random.default_rng(0).uniform(0, 255, (sift.GRID + 2,) * 2).astype(np.float32)


def gradients(patch):
    return patch[1:-1, 2:] - patch[1:-1, :-2], patch[2:, 1:-1] - patch[:-2, 1:-1]


def test_peaks_are_the_local_maxima_of_the_determinant():
    levels = scale_space.build(GREY).levels(0).astype(np.float64)
    middle = levels[:, 1:-1, 1:-1]
    xx = levels[:, 1:-1, 2:] + levels[:, 1:-1, :-2] - 2 * middle
    yy = levels[:, 2:, 1:-1] + levels[:, :-2, 1:-1] - 2 * middle
    xy = (levels[:, 2:, 2:] + levels[:, :-2, :-2] - levels[:, 2:, :-2] - levels[:, :-2, 2:]) / 4
    scales = scale_space.BASE_BLUR * 2 ** (np.arange(len(levels)) / scale_space.STEPS)
    response = abs(xx * yy - xy**2) * scales[:, None, None] ** 4
    peak = (response == maximum_filter(response, 3)) & (response > scale_space.LEAST_RESPONSE)
    expected = np.argwhere(peak[1:-1, 1:-1, 1:-1])[:, :0:-1] + 2

    found = np.concatenate(
        [scale_space._peaks(scale_space.build(GREY).levels(0), *b) for b in ((0, 50), (50, 9999))]
    )

    assert len(expected) > 100
    assert sorted(np.rint(found[:, :2]).astype(int).tolist()) == sorted(expected.tolist())


@pytest.mark.parametrize("sigma", [2.5, 4.0, 9.0])
def test_a_blob_is_found_at_its_place_and_scale(sigma):
    y, x = np.mgrid[:120, :160]
    blob = 200 * np.exp(-((x - 70.3) ** 2 + (y - 50.6) ** 2) / (2 * sigma**2))
    points, _ = sift.sift(blob.round().astype(np.uint8), 1)
    assert points[0, :2] == pytest.approx([70.3, 50.6], abs=0.05 * sigma)
    assert points[0, 2] == pytest.approx(sigma, rel=0.1)


def test_patches_are_sampled_bilinearly_and_repeat_the_edge():
    level, patch = GREY.astype(np.float32), np.empty_like(PATCH)
    sift._sample(level, 5.2, 120.7, 1.1, -0.4, 0.3, 0.9, patch)
    down, across = np.mgrid[: len(patch), : len(patch)] - (len(patch) - 1) / 2
    places = [120.7 + 0.3 * across + 0.9 * down, 5.2 + 1.1 * across - 0.4 * down]
    assert patch == pytest.approx(map_coordinates(level, places, order=1, mode="nearest"), abs=2)


def test_a_descriptor_is_the_root_of_pooled_gradients():
    dx, dy = (gradient.ravel() for gradient in gradients(PATCH))
    angles = np.arange(8) * np.pi / 4
    offsets = abs((np.arctan2(dy, dx) - angles[:, None] + np.pi) % (2 * np.pi) - np.pi)
    # By the law of sines, a vector's parts along the two directions that enclose it.
    parts = np.hypot(dx, dy) * np.sin(np.clip(np.pi / 4 - offsets, 0, None)) / np.sin(np.pi / 4)
    places = np.linspace(-0.75, 3.75, sift.GRID)
    along = np.maximum(0, 1 - abs(places - np.arange(4)[:, None])) * sift._window(sift.GRID, 1.0)
    sums = np.einsum("ai,bj,dij->abd", along, along, parts.reshape(8, 16, 16)).ravel()

    found = np.empty(128, np.uint8)
    sift._normalise(sift._pool(sift._split_gradients(PATCH)), found)

    assert found == pytest.approx(sift.LENGTH * np.sqrt(sums / sums.sum()), abs=0.51)


def test_the_stretch_is_the_inverse_root_of_the_second_moments():
    survey = np.ascontiguousarray(PATCH[:12, :12].cumsum(axis=1) / 9, np.float32)
    pair = np.stack(gradients(survey)).reshape(2, -1)
    moments = (pair * sift.SURVEY_WEIGHTS.ravel()) @ pair.T
    moments += np.eye(2) * np.trace(moments) / (sift.MOST_ELONGATION**2 - 1)
    values, vectors = np.linalg.eigh(moments / np.sqrt(np.linalg.det(moments)))
    expected = vectors / np.sqrt(values) @ vectors.T
    assert sift._isotropy(survey) == pytest.approx(expected.ravel()[[0, 1, 3]], abs=1e-3)


@pytest.mark.parametrize("angle", np.linspace(0.1, 6.2, 7))
def test_the_orientation_is_that_of_the_slope(angle):
    y, x = np.mgrid[:12, :12]
    first, second = sift._orientations((x * np.cos(angle) + y * np.sin(angle)).astype(np.float32))
    assert first % (2 * np.pi) == pytest.approx(angle, abs=0.03)
    assert np.isnan(second)


def test_mirroring_a_picture_permutes_its_descriptors_and_inverts_half_of_each_code():
    pixels = synthetic(0, (513, 385))[:, :512]
    direct, flipped = (
        extract(np.ascontiguousarray(p), (512, 385)) for p in (pixels, pixels[:, ::-1])
    )
    a, b = Geometry.of(direct), Geometry.of(flipped)
    gaps = abs((a.mirrored_places[:, None] - b.places).view(np.int16).astype(int)).sum(axis=2)
    twins, has_twin = gaps.argmin(axis=1), gaps.min(axis=1) < 30
    expected = direct["descriptors"][has_twin][:, sift.MIRRORED].astype(int)

    assert has_twin.sum() > 50
    assert abs(flipped["descriptors"][twins[has_twin]] - expected).mean() < 1
    differing = np.bitwise_count(a.codes[has_twin] ^ b.codes[twins[has_twin]]).mean(axis=0)
    assert differing == pytest.approx([0, 64], abs=1)


@pytest.mark.parametrize("shape", [(1, 1), (2, 640), (640, 1), (12, 12), (64, 64)])
def test_blank_and_tiny_pictures_have_features_of_the_usual_shapes(shape):
    blank = extract(np.zeros((*shape, 3), np.uint8), shape[::-1])
    usual = extract(synthetic(0), (160, 120))
    assert len(blank["points"]) == 0
    assert {k: (v.shape[1:], v.dtype) for k, v in blank.items()} == {
        k: (v.shape[1:], v.dtype) for k, v in usual.items()
    }
