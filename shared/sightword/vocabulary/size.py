"""How many words a vocabulary gets, and why."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

import numpy as np

from sightword.errors import InvalidRequest
from sightword.vocabulary.martingale import draw_radii, stable_count

PAPER_PICTURES = 200  # the sample that the Martingale's authors scale up from
QUICK_PICTURES = 32  # few enough that an `add` which retrains does not feel it


class Size(NamedTuple):
    words: int
    estimate: int
    reason: str
    arrays: dict[str, np.ndarray]  # store these with the vocabulary, to come back as `previous`


def choose_size(
    wanted: int | Literal["auto"],
    descriptors: Sequence[np.ndarray],
    digests: np.ndarray,
    population: int,
    previous: Mapping[str, np.ndarray],
    *,
    floor: int,
    ceiling: int,
    strict: bool,
    kind: str = "descriptors",
    pictures: int = QUICK_PICTURES,
) -> Size:
    """Turn a requested size into one that the sample can fill; it is at least 1.

    `descriptors` holds (n, 128) SIFT of length 512 for each picture of a random sample, which
    stands for `population` distinct pictures. The estimate reads the first `pictures`,
    and reuses the counts in `previous` that were made from the same `kind` of descriptor.
    `floor` and `ceiling` bind "auto" alone. A size that the sample cannot fill is lowered, or
    refused if `strict`.
    """
    available = sum(len(rows) for rows in descriptors)
    if strict and wanted != "auto" and wanted > available:
        raise InvalidRequest(_too_many(wanted, available, len(descriptors), population))

    counts, arrays = _counts(descriptors, digests, previous, kind, pictures)
    estimate = round(population * counts.mean()) if len(counts) else 0
    if wanted != "auto":
        words, reason = wanted, "as requested"
    elif estimate > ceiling or floor > ceiling:
        words, reason = ceiling, "the most that this index needs"
    elif estimate < floor:
        words, reason = floor, "the estimate is below the least that this index needs"
    else:
        words, reason = estimate, f"the estimate, from {len(counts):,} of {population:,} pictures"
    if words > available:
        words, reason = available, f"{available:,} descriptors are too few for {words:,} words"
    return Size(max(words, 1), estimate, reason, arrays)


def _counts(
    descriptors: Sequence[np.ndarray],
    digests: np.ndarray,
    previous: Mapping[str, np.ndarray],
    kind: str,
    pictures: int,
) -> tuple[np.ndarray, dict[str, np.ndarray]]:
    """The clusters in each of the first distinct pictures, measured only if not yet known."""
    digests_key, counts_key = f"martingale_{kind}_digests", f"martingale_{kind}_counts"
    known = {}
    if digests_key in previous:
        known = dict(zip(previous[digests_key].tolist(), previous[counts_key], strict=True))
    radii = draw_radii()
    found: dict[int, int] = {}
    for digest, rows in zip(digests.tolist(), descriptors, strict=True):
        if digest not in found and len(found) < pictures:
            found[digest] = known[digest] if digest in known else stable_count(rows, radii)
    counts = np.array(list(found.values()), np.int32)
    return counts, {digests_key: np.array(list(found), np.uint64), counts_key: counts}


def _too_many(wanted: int, available: int, sampled: int, population: int) -> str:
    holder = "the collection has"
    if sampled < population:
        holder = f"training reads a sample of {sampled:,} pictures, which has"
    return (
        f"cannot make {wanted:,} words: {holder} only {available:,} descriptors; "
        "ask for fewer words, or for auto"
    )
