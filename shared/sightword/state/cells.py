"""A cell: one view's features of one set, as bytes.

Descriptors are most of a picture's size on disk. They are kept exactly all the same: in four bits
a value they save 38 kB, but hard views are found less often.
"""

import numpy as np

from sightword.features.extraction import Features
from sightword.storage import files


def encode(features: Features) -> np.ndarray:
    return np.frombuffer(b"".join(files.encode(None, features)), np.uint8)


def decode(cell: np.ndarray) -> Features:
    return files.decode("a cell", cell.data, verified_bytes=0).arrays  # its pack has a checksum
