"""Which segments to merge next."""

from collections.abc import Sequence

from sightword.index.segment import MOST_ROWS

FAN_IN = 8


def next_merge(sizes: Sequence[int]) -> slice | None:
    """Neighbouring segments of about one size, if enough have gathered.

    Only neighbours merge, so pictures stay in the order of their arrival. No member may make up
    much of the result, so a picture is rewritten only a logarithmic number of times.
    """
    for start in range(len(sizes)):
        end, total = start, 0
        while end < len(sizes) and end - start < FAN_IN and total + sizes[end] <= MOST_ROWS:
            end, total = end + 1, total + sizes[end]
        largest = max(sizes[start:end], default=0)
        if end - start == FAN_IN:
            if 4 * largest <= total:
                return slice(start, end)
        elif end < len(sizes) and end - start > 1 and 2 * largest <= total:  # no more would fit
            return slice(start, end)
    return None
