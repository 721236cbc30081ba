"""A cell: one view's features of one set, as bytes."""

import imagecodecs
import numpy as np

from sightword.features.extraction import Features
from sightword.storage import files

# Descriptors are most of a picture's size on disk. Rounded to this step, which moves one by 2.5%
# of its length, they compress to 57%. Coarser steps find hard views less often.
STEP = 4


def encode(features: Features) -> np.ndarray:
    arrays = dict(features)
    if "descriptors" in arrays:
        steps = np.minimum(arrays.pop("descriptors"), 255 - STEP) + STEP // 2
        packed = imagecodecs.zstd_encode((steps // STEP).tobytes(), level=1)
        arrays["descriptor_steps"] = np.frombuffer(packed, np.uint8)
    return np.frombuffer(b"".join(files.encode(None, arrays)), np.uint8)


def decode(cell: np.ndarray) -> Features:
    arrays = files.decode("a cell", cell.data, verified_bytes=0).arrays  # its pack has a checksum
    if "descriptor_steps" in arrays:
        packed = arrays.pop("descriptor_steps").tobytes()
        steps = np.frombuffer(imagecodecs.zstd_decode(packed), np.uint8)
        arrays["descriptors"] = steps.reshape(-1, 128) * np.uint8(STEP)
    return arrays
