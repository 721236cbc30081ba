"""The feature sets: all that is extracted from pixels, each under a name and a version.

A new one is a module and a line in `SETS`. Collections that want it are then backfilled.
"""

from collections.abc import Callable, Mapping
from typing import NamedTuple

import numpy as np

from sightword.features import coloured_sift, extraction, meaning, statistics
from sightword.features.extraction import Features
from sightword.features.views import Size
from sightword.schema import Settings


class FeatureSet(NamedTuple):
    name: str
    # Raise it whenever the output changes. An older version's output must remain usable, as it
    # stands in while an original is out of reach; otherwise take a new name.
    version: int
    side: int  # the longest, at which pixels are decoded for it
    extract: Callable[[np.ndarray, Size], Features]  # from RGB pixels, and their full size
    wanted: Callable[[Settings], bool] = lambda settings: True
    # Arrays that segments hold as they are, each with its blank row. Such a set describes whole
    # pages only. One without columns feeds the method, and describes every view.
    columns: Mapping[str, np.ndarray] = {}
    background: bool = False  # too slow for a new picture to wait for

    @property
    def key(self) -> str:
        return f"{self.name}-{self.version}"


BASIC = FeatureSet("basic", 1, extraction.SIDE, extraction.extract)
SETS = [
    BASIC,
    FeatureSet("coloured-sift", 1, coloured_sift.SIDE, coloured_sift.extract, coloured_sift.wanted),
    FeatureSet("statistics", 1, statistics.SIDE, statistics.extract, statistics.wanted),
    FeatureSet(
        "meaning",
        meaning.VERSION,
        meaning.SIDE,
        meaning.extract,
        meaning.wanted,
        meaning.COLUMNS,
        background=True,
    ),
]


def needed(settings: Settings) -> list[FeatureSet]:
    return [one for one in SETS if one.wanted(settings)]


def keys(settings: Settings) -> list[str]:
    return [one.key for one in needed(settings)]


def of_method(settings: Settings) -> list[FeatureSet]:
    """Those besides `BASIC` that a query needs, for the method to score it."""
    return [one for one in needed(settings) if not one.columns and one is not BASIC]
