import numpy as np
import pytest

from sightword.features.views import tiles


@pytest.mark.parametrize("size", [(640, 480), (4032, 3024), (1920, 1080), (1080, 2400), (700, 90)])
def test_ordinary_pictures_have_no_tiles(size):
    assert tiles(size, "normal") == []


@pytest.mark.parametrize(
    ("size", "detail"),
    [((800, 12_000), "normal"), ((9000, 1500), "normal"), ((4480, 3360), "fine")],
)
def test_tiles_hold_most_of_any_small_detail(size, detail):
    boxes = np.array(tiles(size, detail))
    low, high = boxes[:, :2], boxes[:, :2] + boxes[:, 2:]
    assert low.min() == 0 and (high.max(axis=0) == size).all()

    side = boxes[:, 2:].min() / 3
    for corner in np.random.default_rng(0).random((200, 2)) * (np.array(size) - side):
        held = (np.minimum(high, corner + side) - np.maximum(low, corner)).clip(0).prod(axis=1)
        assert held.max() > 0.75 * side**2


@pytest.mark.parametrize("size", [(16_000, 16_000), (65_000, 3900), (1, 1_000_000), (600, 400)])
def test_the_number_of_tiles_is_bounded(size):
    assert len(tiles(size, "fine")) <= 256
