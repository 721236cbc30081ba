"""Which segments to merge next."""

from collections.abc import Sequence

from sightword.index.segment import MOST_ROWS

FAN_IN = 8  # the fewest segments worth a merge
GAIN = 4  # how much larger than its largest member a merge must come out
CHEAP = 256  # rows; a merge this small costs less than keeping its members apart


def next_merge(sizes: Sequence[int]) -> slice | None:
    """The smallest run of neighbouring segments that is worth merging, if there is one.

    Only neighbours merge, so pictures stay in the order of their arrival. No member may make up
    much of the result, so a picture is rewritten only a logarithmic number of times.
    """
    runs: list[tuple[int, int, int]] = []  # size, start and end
    for start in range(len(sizes)):
        total = largest = 0
        for end in range(start, len(sizes)):
            if total + sizes[end] > MOST_ROWS:  # this run can grow no more, so less will do
                runs += [(total, start, end)] if 2 * largest <= total else []
                break
            total, largest = total + sizes[end], max(largest, sizes[end])
            if end + 1 - start >= FAN_IN and (GAIN * largest <= total or total <= CHEAP):
                runs.append((total, start, end + 1))
                break
    return slice(*min(runs)[1:]) if runs else None
