import numpy as np
import pytest

from sightword.features.extraction import extract
from sightword.state import cells
from tests.samples import synthetic


@pytest.mark.parametrize("pixels", [synthetic(0), np.zeros((40, 40, 3), np.uint8)])
def test_a_cell_keeps_descriptors_to_the_nearest_level_and_all_else_exactly(pixels):
    features = extract(pixels, pixels.shape[1::-1])
    gaps = abs(features["descriptors"][..., None].astype(int) - cells.LEVELS)
    expected = features | {"descriptors": cells.LEVELS[gaps.argmin(axis=-1)]}
    np.testing.assert_equal(cells.decode(cells.encode(features)), expected)
