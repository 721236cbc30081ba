"""Stored features must stay comparable with new ones, so output changes only with a set's version.

After raising a version, write its golden file with `python -m tests.features.test_sets`.
"""

from pathlib import Path

import numpy as np
import pytest

from sightword.features import sets
from tests.samples import photo

GOLDEN = Path(__file__).parents[1] / "stored" / "features"
SETS = [one for one in sets.SETS if one.name != "meaning"]  # whose weights are pinned


def features_of(one):
    pixels = np.ascontiguousarray(photo("astronaut.png")[40:160, 150:310])
    return one.extract(pixels, (160, 120))


@pytest.mark.parametrize("one", SETS, ids=lambda one: one.key)
def test_a_version_gives_what_it_always_gave(one):
    with np.load(GOLDEN / f"{one.key}.npz") as golden:
        found = features_of(one)
        assert set(found) == set(golden)
        for name, expected in golden.items():
            new, old = (a.reshape(len(a), -1).astype(float) for a in (found[name], expected))
            # Another processor rounds otherwise, which may reorder or swap a few keypoints.
            gaps = np.array([np.linalg.norm(new - row, axis=1).min() for row in old])
            assert np.mean(gaps <= 0.02 * np.linalg.norm(old, axis=1)) >= 0.95, name
            assert len(new) == pytest.approx(len(old), rel=0.05), name


if __name__ == "__main__":
    GOLDEN.mkdir(exist_ok=True)
    for one in SETS:
        if not (path := GOLDEN / f"{one.key}.npz").exists():
            np.savez_compressed(path, **features_of(one))
