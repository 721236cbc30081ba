"""The model's embeddings of a picture, as directions: each is rotated, and scaled to fill int8.

siglip  int8 (1, 768): what the picture shows, in the space that it shares with words
dino    int8 (1, 384): how it looks. Never scanned, only read for a shortlist
"""

import cv2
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
    """It is never blank."""
    turned = _turned(towers.of_picture(pixels, column), column)
    return np.rint(turned * (127 / np.abs(turned).max())).astype(np.int8)


def direction(towers: Towers, text: str) -> np.ndarray:
    """Where the "siglip" rows of the pictures that a text describes point."""
    return _turned(towers.of_words(text), "siglip")[0]


def _turned(embedding: np.ndarray, column: str) -> np.ndarray:
    """Two of SigLIP's values dwarf the rest, and would use up the 8 bits. A cosine transform is a
    rotation that spreads them out. The embedding of a narrower model is padded."""
    return cv2.dct(np.pad(embedding, (0, COLUMNS[column].size - len(embedding)))[None])
