"""Files as a recovery or a broken transfer leaves them: cut short, or with sectors blanked."""

import numpy as np

from sightword.pictures.readers.jpeg import END, START


def is_remnant(part: bytes, whole: bytes) -> bool:
    """Whether a JPEG file is another one's bytes, with some of them missing or zero.

    A decoder shows whatever follows the damage as grey, or shifted and in other colours.
    """
    part = part.rstrip(b"\0").removesuffix(END)
    if not part.startswith(START) or len(part) > len(whole):
        return False
    kept, once = np.frombuffer(part, np.uint8), np.frombuffer(whole, np.uint8, len(part))
    return not kept[kept != once].any() and part != whole.rstrip(b"\0").removesuffix(END)
