"""The keys that a collection's filters can test."""

import difflib
from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from sightword.errors import InvalidRequest
from sightword.index import fields, filters, table
from sightword.index.filters import Clause, Filter, Holds, Within
from sightword.index.register import Register
from sightword.schema import Keys
from sightword.state.snapshot import Snapshot

KEYS = 200  # the commonest are offered
VALUES = 20  # of each
SUGGESTED = 5  # keys, in a message


class Fields(NamedTuple):
    """A line for each value of each live picture."""

    keys: np.ndarray
    terms: np.ndarray
    positions: np.ndarray  # of the picture
    places: np.ndarray  # among its `fields.values_of`


def in_use(snapshot: Snapshot | None) -> Keys:
    return Keys(keys=_commonest(snapshot.register, VALUES) if snapshot else {})


def checked_filter(
    snapshot: Snapshot | None, expressions: Sequence[str], text: str | None = None
) -> Filter | None:
    """The filter, unless it asks for what no picture of a collection with pictures could have."""
    wanted = filters.parse(expressions, text)
    if wanted and snapshot and _any(snapshot.register, None):
        for clause in wanted:
            _check(snapshot.register, clause)
    return wanted


def _check(register: Register, clause: Clause) -> None:
    if (key := clause.key) is None:
        return
    if not _any(register, (Clause(key, (Holds("field_keys", (fields.key_hash(key),)),)),)):
        raise InvalidRequest(f"no picture has the key {key[:200]!r}; {_hint(register, key)}")
    scales = tuple(test.key for test in clause.tests if isinstance(test, Within))
    is_range = len(scales) == len(clause.tests)
    if is_range and not _any(register, (Clause(key, (Holds("span_keys", scales),)),)):
        examples = "".join(f", such as {v[:80]!r}," for v in _commonest(register, 1).get(key, []))
        raise InvalidRequest(
            f"the values of {key!r}{examples} cannot be compared with the filter's: "
            "both must be numbers, or both dates in the form 1940-05-17"
        )


def _any(register: Register, wanted: Filter | None) -> bool:
    """Among the pictures that are present, or missing."""
    kinds = product((False, True), register.records)
    return any(part.permitted(wanted, missing).any() for missing, part in kinds)


def _hint(register: Register, key: str) -> str:
    known, typed = list(_commonest(register, 0)), key[:200].casefold()

    def likeness(name: str) -> float:  # "taken" is near to "info.taken"
        spellings = name[:200].casefold(), name[:200].casefold().rpartition(".")[2]
        return max(difflib.SequenceMatcher(None, typed, s).ratio() for s in spellings)

    nearest = sorted(known or ["id"], key=likeness, reverse=True)[:SUGGESTED]
    return f"the nearest in use: {', '.join(name[:200] for name in nearest)}"


def _commonest(register: Register, values: int) -> dict[str, list[str]]:
    """Keys and their values, the commonest first, each spelt as its first picture has it."""
    live = _live_fields(register)

    def spelt(line: int) -> tuple[str, str]:
        return fields.values_of(register.record(live.positions[line]).public())[live.places[line]]

    found: dict[str, list[str]] = {}
    for first in _by_count(live.keys)[:KEYS]:
        key, _ = spelt(first)
        found[key] = []
        if values and key != "id":
            lines = np.flatnonzero(live.keys == live.keys[first])
            found[key] = [spelt(line)[1] for line in lines[_by_count(live.terms[lines])[:values]]]
    return found


def _by_count(hashes: np.ndarray) -> np.ndarray:
    """Where each distinct one first occurs, the commonest first."""
    _, firsts, counts = np.unique(hashes, return_index=True, return_counts=True)
    return firsts[np.lexsort((firsts, -counts))]


def _live_fields(register: Register) -> Fields:
    pieces = [Fields(*np.empty((2, 0), np.uint64), *np.empty((2, 0), np.int64))]
    for first, part in zip(register.firsts, register.records, strict=False):
        positions, live, edited = first + np.arange(len(part)), part.permitted(None), [*part.edits]
        as_written = live.copy()
        as_written[edited] = False
        pieces.append(_fields_of(part.table, positions, as_written))
        if edited:
            edits = table.stack([fields.cells_of(edit.public()) for edit in part.edits.values()])
            pieces.append(_fields_of(edits, positions[edited], live[edited]))
    return Fields(*map(np.concatenate, zip(*pieces, strict=True)))


def _fields_of(records: table.Table, positions: np.ndarray, wanted: np.ndarray) -> Fields:
    keys, terms = records["field_keys"], records["field_terms"]
    rows = np.repeat(np.arange(len(keys)), np.diff(keys.offsets))
    lines = np.flatnonzero(wanted[rows])
    rows = rows[lines]
    return Fields(
        keys.values[lines], terms.values[lines], positions[rows], lines - keys.offsets[rows]
    )
