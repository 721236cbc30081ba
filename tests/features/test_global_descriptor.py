import cv2
import numpy as np
import pytest
from skimage import data

from sightword.features.global_descriptor import describe


def distance(a, b):
    return np.linalg.norm(describe(np.ascontiguousarray(a)).astype(int) - describe(b))


@pytest.mark.parametrize("shape", [(1, 1), (1, 640), (640, 1), (2, 2), (7, 300), (640, 640)])
def test_any_picture_gives_a_row_of_one_size(shape):
    noise = np.random.default_rng(0).integers(0, 256, (*shape, 3), np.uint8)
    speckle = (noise[..., :1] > 127).astype(np.uint8).repeat(3, axis=2) * 255
    for pixels in (noise, speckle, noise * 0, noise | 255):
        row = describe(pixels)
        assert row.shape == describe(data.chelsea()).shape and row.dtype == np.uint8
        assert row.any()


def test_mirroring_and_resizing_change_little():
    cat = data.chelsea()
    other = distance(cat, data.coffee())
    assert distance(cat[:, ::-1], cat) < other / 20
    assert distance(cv2.resize(cat, (225, 150), interpolation=cv2.INTER_AREA), cat) < other / 4


def test_grey_textures_are_told_apart():
    textures = [np.dstack([grey] * 3) for grey in (data.brick(), data.grass(), data.gravel())]
    for own, texture in enumerate(textures):
        distances = [distance(texture[:256, :256], t[256:, 256:].copy()) for t in textures]
        assert np.argmin(distances) == own


def test_a_silhouette_is_described_by_its_shape():
    horse = np.dstack([data.horse().astype(np.uint8) * 255] * 3)
    disc = cv2.circle(np.full_like(horse, 255), (200, 160), 118, (0, 0, 0), -1)
    assert distance(np.rot90(255 - horse), horse) < distance(disc, horse) / 4
