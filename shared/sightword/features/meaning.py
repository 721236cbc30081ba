"""The model's embeddings of a picture, as directions: each is scaled to fill int8.

siglip  int8 (1, 768): what the picture shows, in the space that it shares with words
dino    int8 (1, 384): how it looks. Never scanned, only read for a shortlist
"""

import numpy as np

from sightword.features import extraction
from sightword.features.extraction import Features
from sightword.features.views import Size
from sightword.meaning.towers import Towers
from sightword.schema import Settings

VERSION = 1  # of how towers are built and run; other weights need a set of another name
SIDE = extraction.SIDE  # so that a query is decoded once
COLUMNS = {"siglip": np.zeros((1, 768), np.int8), "dino": np.zeros((1, 384), np.int8)}


def wanted(settings: Settings) -> bool:
    return settings.meaning


def extract(pixels: np.ndarray, size: Size, towers: Towers | None = None) -> Features:
    assert towers, "the model belongs to a store: see `state.models.bound`"
    return {column: row(towers, pixels, column) for column in COLUMNS}


def row(towers: Towers, pixels: np.ndarray, column: str) -> np.ndarray:
    """It is never blank. The embedding of a narrower model is padded."""
    embedding, filled = towers.of_picture(pixels, column), COLUMNS[column].copy()
    filled[0, : len(embedding)] = np.rint(embedding * (127 / np.abs(embedding).max()))
    return filled
