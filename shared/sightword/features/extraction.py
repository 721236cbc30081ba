"""INTERFACE ONLY: the implementation follows.

Every picture has these features:
  size         int32 (1, 2): width and height at full size
  points       float32 (n, 4): x, y, scale (full-size pixels), angle (radians); n <= about 600
  descriptors  uint8 (n, 128): RootSIFT, of length 512
  colours      uint8 (n, 3): mean RGB around each point
  histogram    uint8 (1, bins): square-rooted colour histogram
  thumbnail    uint8 (1, 16, 16, 3): the whole picture squeezed
  appearance   (1, d): features.appearance.describe(pixels)
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Features = dict[str, np.ndarray]


class Extractor(NamedTuple):
    """Arrays computed from RGB pixels, whose longest side is at most `side`."""

    name: str  # part of the stored files' keys: change it whenever the output changes
    side: int
    extract: Callable[[np.ndarray], Features]
