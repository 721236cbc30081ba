"""A cell: one view's features of one set, as bytes."""

import numpy as np

from sightword.features.extraction import Features
from sightword.storage import files

# Descriptors are most of what a picture takes on disk, so each value is kept as the nearest of
# these (Lloyd and Max's, on free photos). That moves a descriptor by 6% of its length.
LEVELS = np.array([2, 13, 22, 32, 42, 52, 61, 71, 80, 90, 100, 110, 121, 133, 149, 171], np.uint8)
_NEAREST = abs(np.arange(256)[:, None] - LEVELS).argmin(axis=1).astype(np.uint8)
_PAIRS = np.stack([LEVELS.repeat(16), np.tile(LEVELS, 16)], axis=1).view(np.uint16).ravel()


def encode(features: Features) -> np.ndarray:
    arrays = dict(features)
    if "descriptors" in arrays:
        codes = _NEAREST.take(arrays.pop("descriptors"))
        arrays["half_bytes"] = codes[:, ::2] << 4 | codes[:, 1::2]
    return np.frombuffer(b"".join(files.encode(None, arrays)), np.uint8)


def decode(cell: np.ndarray) -> Features:
    arrays = files.decode("a cell", cell.data, verified_bytes=0).arrays  # its pack has a checksum
    if "half_bytes" in arrays:
        arrays["descriptors"] = _PAIRS.take(arrays.pop("half_bytes")).view(np.uint8)
    return arrays
