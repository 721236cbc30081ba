"""Filters on ids, metadata and info: from expressions to the rows that they permit."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from sightword import limits
from sightword.errors import InvalidRequest
from sightword.index import fields
from sightword.index.dates import is_finer_than_seconds, period_in
from sightword.index.numerals import is_ambiguous, number_in
from sightword.index.substrings import containing
from sightword.index.table import Table

EXPRESSION = re.compile(r"(?P<key>.+?)(?P<sign>[!~^]=|[<>]=?|=)(?P<value>.*)", re.DOTALL)


class Test(Protocol):
    def rows(self, table: Table) -> np.ndarray:
        """Which rows have a value that passes."""


class Clause(NamedTuple):
    """A row must pass one of the tests or, if negated, none."""

    key: str | None  # None: any
    tests: tuple[Test, ...]
    negated: bool = False


Filter = tuple[Clause, ...]  # a row must meet them all


@dataclass(frozen=True)
class Holds:
    column: str
    hashes: tuple[int, ...]

    def rows(self, table: Table) -> np.ndarray:
        column = table[self.column]
        return column.rows_with(np.isin(column.values, np.array(self.hashes, np.uint64)))


@dataclass(frozen=True)
class Within:
    """All of a span must be: "1940" is neither before nor after June 1940."""

    key: int
    least: float
    greatest: float

    def rows(self, table: Table) -> np.ndarray:
        keys, spans = table["span_keys"], table["spans"].values
        inside = (spans[:, 0] >= self.least) & (spans[:, 1] <= self.greatest)
        return keys.rows_with(inside & (keys.values == np.uint64(self.key)))


@dataclass(frozen=True)
class IdStarts:
    prefix: bytes

    def rows(self, table: Table) -> np.ndarray:
        ids = table["id"]
        rows = np.flatnonzero(np.diff(ids.offsets) >= len(self.prefix))
        for place, byte in enumerate(self.prefix):
            if len(rows):
                rows = rows[ids.values[ids.offsets[rows] + place] == byte]
        return np.bincount(rows, minlength=len(ids)).astype(bool)


@dataclass(frozen=True)
class Contains:
    key: int | None  # None: any
    text: bytes

    def rows(self, table: Table) -> np.ndarray:
        keys, text, lengths = (table[f"field_{name}"] for name in ("keys", "text", "lengths"))
        searched = np.ones(len(keys.values), bool)
        if self.key is not None:
            searched = keys.values == np.uint64(self.key)
        return keys.rows_with(containing(self.text, text.values, lengths.values, searched))


def parse(expressions: Sequence[str], text: str | None = None) -> Filter | None:
    """All must hold, but values that one key is to equal or start with are alternatives.

    Each word of `text` must occur in some value.
    """
    clauses = [Clause(None, (Contains(None, word),)) for word in _words(text or "")]
    alternatives: dict[tuple[str, str], list[str]] = defaultdict(list)
    for expression in expressions:
        try:
            key, sign, value = _parts(expression)
            if sign in ("=", "!=", "^="):
                alternatives[key, sign].append(value)
            elif sign == "~=":
                contains = Contains(fields.key_hash(key), fields.searchable(value))
                clauses.append(Clause(key, (contains,)))
            else:
                clauses.append(Clause(key, _ranges(key, sign, value.strip())))
        except InvalidRequest as error:
            raise InvalidRequest(f"the filter {expression[:200]!r} {error}") from None
    for (key, sign), values in alternatives.items():
        tests = _prefixes(values) if sign == "^=" else _equalities(key, values)
        clauses.append(Clause(key, tests, negated=sign == "!="))
    return tuple(clauses) or None


def select(table: Table, wanted: Filter) -> np.ndarray:
    """Which rows the filter permits."""
    permitted = np.ones(len(table["id"]), bool)
    for clause in wanted:
        if permitted.any():
            permitted &= np.any([t.rows(table) for t in clause.tests], axis=0) != clause.negated
    return permitted


def _parts(expression: str) -> tuple[str, str, str]:
    if not (parts := EXPRESSION.fullmatch(expression)) or not parts["key"].strip():
        raise InvalidRequest(
            "should be KEY=VALUE, KEY!=VALUE, KEY~=TEXT, KEY<NUMBER or KEY<DATE (or <=, >, >=), "
            "or id^=PREFIX"
        )
    key, sign, value = fields.composed(parts["key"].strip()), parts["sign"], parts["value"]
    if sign == "^=" and key != "id":
        raise InvalidRequest("has ^=, which only id can be tested with; ~= tests any key")
    # An unset shell variable must not choose every picture, perhaps for removal.
    if sign in ("!=", "~=") and not fields.searchable(value):
        raise InvalidRequest(f"has nothing after {sign}")
    if sign == "~=" and len(value) > limits.TEXT_LENGTH:
        raise InvalidRequest(f"looks for more than {limits.TEXT_LENGTH:,} characters")
    return key, sign, value


def _words(text: str) -> list[bytes]:
    words = list(dict.fromkeys(fields.searchable(text[: limits.TEXT_LENGTH]).split()))
    if len(text) > limits.TEXT_LENGTH or len(words) > limits.FILTERS:
        raise InvalidRequest(
            f"the text to look for is past the limit of {limits.FILTERS} words "
            f"or {limits.TEXT_LENGTH:,} characters"
        )
    return words


def _prefixes(values: list[str]) -> tuple[Test, ...]:
    return tuple(IdStarts(fields.composed(value).encode(errors="replace")) for value in values)


def _equalities(key: str, values: list[str]) -> tuple[Test, ...]:
    texts = [value.strip() for value in values]
    terms = [fields.term(key, text) for text in texts]
    if key == "id":
        return (Holds("field_terms", (*terms, *map(fields.id_term, values + texts))),)
    periods = (period_in(text) for text in texts if not is_finer_than_seconds(text))
    during = (Within(fields.key_hash(key, "date"), *period) for period in periods if period)
    return Holds("field_terms", tuple(terms)), *during


def _ranges(key: str, sign: str, text: str) -> tuple[Test, ...]:
    """A test for each scale on which the text has a place: 1940 is a number and a year."""
    spans: dict[fields.Scale, tuple[float, float]] = {}
    if (number := number_in(text)) is not None:
        spans["number"] = number, number
    if period := period_in(text):
        spans["date"] = period
    if is_ambiguous(text):
        raise InvalidRequest("has a comma that could mark thousands or decimals; leave it out")
    if not spans:
        raise InvalidRequest("should compare with a number, or a date such as 1940 or 1940-05-17")
    return tuple(Within(fields.key_hash(key, s), *_beyond(sign, *spans[s])) for s in spans)


def _beyond(sign: str, first: float, last: float) -> tuple[float, float]:
    return {
        "<": (-math.inf, math.nextafter(first, -math.inf)),
        "<=": (-math.inf, last),
        ">": (math.nextafter(last, math.inf), math.inf),
        ">=": (first, math.inf),
    }[sign]
