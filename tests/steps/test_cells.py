import numpy as np
import pytest

from sightword.features.extraction import extract
from sightword.state import cells
from tests.samples import synthetic


@pytest.mark.parametrize("pixels", [synthetic(0), np.zeros((40, 40, 3), np.uint8)])
def test_a_cell_keeps_descriptors_to_half_a_step_and_all_else_exactly(pixels):
    features = extract(pixels, pixels.shape[1::-1])
    kept = cells.decode(cells.encode(features))
    before, after = (one.pop("descriptors").astype(int) for one in (features, kept))
    np.testing.assert_allclose(after, before, atol=cells.STEP / 2)
    np.testing.assert_equal(kept, features)
