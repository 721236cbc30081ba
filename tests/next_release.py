"""`python -m tests.next_release MODULE`: that service, in a release with one more feature set."""

import runpy
import sys

import numpy as np

from sightword.features import sets
from sightword.features.sets import FeatureSet


def brightness(pixels, size):
    brightness.calls += 1
    return {"brightness": np.array([[1 + pixels.mean()]], np.float32)}


brightness.calls = 0
BLANK = {"brightness": np.zeros((1, 1), np.float32)}
BRIGHTNESS = FeatureSet("brightness", 1, 32, brightness, columns=BLANK)


def brightnesses(snapshot):
    catalogue = snapshot.catalogue
    return {
        catalogue.record(at).id: float(catalogue.cell("brightness", at)[0, 0])
        for at in catalogue.positions().tolist()
    }


if __name__ == "__main__":
    sets.SETS.append(BRIGHTNESS)
    runpy.run_module(sys.argv.pop(), run_name="__main__")
