"""Which values hold a piece of text, by the Shift-Or algorithm (Baeza-Yates and Gonnet, 1992)."""

import numpy as np

from sightword.runtime.kernels import kernel, read_only

STRIDE = 4  # bytes read at a step, since each step must wait for the one before
LONGEST = 64 - STRIDE  # bytes of a needle that fit in the state, beside the matches of one step


def containing(
    needle: bytes, text: np.ndarray, lengths: np.ndarray, searched: np.ndarray
) -> np.ndarray:
    """Which of the `searched` values hold it. `text` is all values, of these `lengths`."""
    arrays = np.frombuffer(needle[:LONGEST], np.uint8), text, lengths, searched
    found = _shift_or(*map(read_only, arrays))
    if len(needle) > LONGEST:
        ends = np.cumsum(lengths)
        for value in np.flatnonzero(found):
            found[value] = needle in text[ends[value] - lengths[value] : ends[value]].tobytes()
    return found


@kernel
def _shift_or(
    needle: np.ndarray, text: np.ndarray, lengths: np.ndarray, searched: np.ndarray
) -> np.ndarray:
    """Bit `i` of the state is clear while the text ends in the needle's first `i + 1` bytes."""
    one, stride = np.uint64(1), np.uint64(STRIDE)
    unmatched = (one << np.uint64(len(needle))) - one
    masks = np.full(256, unmatched, np.uint64)
    for i in range(len(needle)):
        masks[needle[i]] &= ~(one << np.uint64(i))
    whole = ((one << stride) - one) << np.uint64(len(needle) - 1)
    found, end = np.zeros(len(lengths), np.bool_), np.uint64(0)
    for value in range(len(lengths)):
        place = end
        end += np.uint64(lengths[value])
        if searched[value]:
            state = seen = ~np.uint64(0)
            while place + stride <= end:
                step = np.uint64(0)
                for i in range(STRIDE):
                    step = (step << one) | masks[text[place + np.uint64(i)]]
                state = (state << stride) | step
                seen &= state
                place += stride
            while place < end:
                state = (state << one) | masks[text[place]]
                seen &= state
                place += one
            found[value] = seen & whole != whole
    return found
