import cv2
import numpy as np
import pytest
from scipy import stats
from skimage import data
from skimage.feature import graycomatrix

from sightword.features import coloured_sift, statistics


def figure(corners):
    return cv2.fillPoly(np.zeros((200, 200), np.uint8), [np.array(corners)], 255)


ARROW = figure([(30, 40), (170, 60), (90, 90), (120, 170), (40, 120)])


@pytest.mark.parametrize(("offset", "turn"), [((0, 1), 0), ((1, 1), 1), ((1, 0), 2), ((1, -1), 3)])
def test_co_occurrences_are_scikit_images(offset, turn):
    grey = data.camera()[100:180, 200:300]
    expected = graycomatrix(grey // 16, [1], [turn * np.pi / 4], 16, symmetric=True, normed=True)
    np.testing.assert_allclose(statistics.co_occurrences(grey, *offset), expected[..., 0, 0])


def test_moments_of_value_are_the_usual_ones():
    pixels = data.coffee()[::4, ::4]
    value = pixels.max(axis=2).ravel() / 255
    expected = value.mean(), value.std(), np.cbrt(stats.moment(value, 3))
    np.testing.assert_allclose(statistics.colour_moments(pixels)[3::4], expected, atol=1e-3)


def test_reds_on_either_side_of_zero_hue_are_alike():
    reds = [np.full((4, 4, 3), red, np.uint8) for red in [(255, 5, 0), (255, 0, 5)]]
    np.testing.assert_allclose(*map(statistics.colour_moments, reds), atol=0.05)


@pytest.mark.parametrize(
    "changed",
    [np.rot90(ARROW), ARROW[:, ::-1], 255 - ARROW, ARROW.repeat(2, 0).repeat(2, 1)],
    ids=["turned", "mirrored", "inverted", "enlarged"],
)
def test_shape_ignores_pose_but_not_form(changed):
    def distance(other):
        other = np.ascontiguousarray(other)
        return np.linalg.norm(statistics.fourier_shape(ARROW) - statistics.fourier_shape(other))

    assert distance(changed) < distance(figure([(20, 20), (180, 20), (180, 90), (20, 90)])) / 4


@pytest.mark.parametrize("shape", [(1, 1), (1, 90), (90, 2), (64, 64)])
@pytest.mark.parametrize("greys", [1, 256])
def test_thin_and_blank_pictures_have_ordinary_features(shape, greys):
    pixels = np.random.default_rng(0).integers(0, greys, (*shape, 3), np.uint8)
    features = statistics.extract(pixels, pixels.shape[1::-1])
    assert {name: row.shape[1] for name, row in features.items()} == statistics.SIZES
    assert all(np.abs(row).max() <= 2 for row in features.values())
    rows = coloured_sift.extract(pixels, pixels.shape[1::-1])["coloured_sift"]
    assert (rows.shape[1], rows.dtype) == (131, np.uint8)


def test_patch_colours_are_equalised_means_that_ignore_a_tint():
    pixels = data.coffee()[:200, :300] // 2
    points = np.array([[50.0, 120.0], [299.4, 0.0]])
    colours = coloured_sift.patch_colours(pixels, points)
    patch = [cv2.equalizeHist(band)[115:125, 45:55].mean() for band in cv2.split(pixels)]
    np.testing.assert_allclose(colours[0], patch, atol=0.51)
    tinted = pixels * np.uint8([2, 1, 1]) + np.uint8([0, 0, 60])
    assert coloured_sift.patch_colours(tinted, points).tolist() == colours.tolist()
