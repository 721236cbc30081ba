"""Filters on metadata and ids, and the terms that a record stores so that they are quick."""

import hashlib
import json
import operator
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from sightword.errors import InvalidRequest
from sightword.index.numerals import number_in
from sightword.index.table import Column, Table

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
EXPRESSION = re.compile(r"(?P<key>.+?)(?P<sign>\^=|[<>]=?|=)(?P<value>.*)", re.DOTALL)


class Filter(NamedTuple):
    """A row must meet every bound, one term of each choice, and one of the prefixes if any."""

    choices: tuple[tuple[int, ...], ...]
    bounds: tuple[tuple[int, str, float], ...]
    prefixes: tuple[bytes, ...]


def hashed(*parts: object) -> int:
    text = json.dumps(parts).encode()
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little")


def parse(expressions: Sequence[str]) -> Filter | None:
    choices: dict[str, list[int]] = defaultdict(list)
    bounds, prefixes = [], []
    for expression in expressions:
        if not (parts := EXPRESSION.fullmatch(expression)):
            raise InvalidRequest(
                f"the filter {expression!r} should be KEY=VALUE, KEY<NUMBER (or <=, >, >=) "
                "or id^=PREFIX"
            )
        key, sign, value = parts["key"].strip(), parts["sign"], parts["value"]
        number = number_in(value)
        if sign == "^=":
            if key != "id":
                raise InvalidRequest(f"the filter {expression!r}: only id can be tested with ^=")
            prefixes.append(value.encode(errors="replace"))
        elif sign == "=":
            choices[key].append(hashed(key, value.strip()))
            if number is not None:
                choices[key].append(hashed(key, number))
        elif number is None:
            raise InvalidRequest(f"the filter {expression!r} compares with what is not a number")
        else:
            bounds.append((hashed(key), sign, float(number)))
    if not expressions:
        return None
    return Filter(tuple(map(tuple, choices.values())), tuple(bounds), tuple(prefixes))


def terms_of(id: str, metadata: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """A record's cells in the columns that `select` reads."""
    terms, keys, numbers = [], [], []
    for key, value in _leaves(metadata, ""):
        text = value.strip() if isinstance(value, str) else json.dumps(value)
        number = number_in(text)
        # Text is equal only to the same text ("007" is not "7"), yet may lie in a range.
        terms.append(hashed(key, text if isinstance(value, str) or number is None else number))
        if number is not None:
            keys.append(hashed(key))
            numbers.append(number)
    return {
        "id": np.frombuffer(id.encode(), np.uint8),
        "terms": np.array(terms, np.uint64),
        "number_keys": np.array(keys, np.uint64),
        "numbers": np.array(numbers, np.float64),
    }


def select(table: Table, wanted: Filter) -> np.ndarray:
    """Which rows the filter permits."""
    terms, keys, numbers = table["terms"], table["number_keys"], table["numbers"]
    permitted = np.ones(len(terms), bool)
    for choice in wanted.choices:
        permitted &= terms.rows_with(np.isin(terms.values, np.array(choice, np.uint64)))
    for key, sign, bound in wanted.bounds:
        within = (keys.values == np.uint64(key)) & COMPARISONS[sign](numbers.values, bound)
        permitted &= numbers.rows_with(within)
    if wanted.prefixes:
        permitted &= np.any([_starting(table["id"], prefix) for prefix in wanted.prefixes], axis=0)
    return permitted


def _starting(texts: Column, prefix: bytes) -> np.ndarray:
    rows = np.flatnonzero(np.diff(texts.offsets) >= len(prefix))
    for place, byte in enumerate(prefix):
        if len(rows):
            rows = rows[texts.values[texts.offsets[rows] + place] == byte]
    return np.bincount(rows, minlength=len(texts)).astype(bool)


def _leaves(value: Any, key: str) -> Iterator[tuple[str, Any]]:
    """Nested keys are joined by dots, and a list stands for each of its members."""
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _leaves(inner, f"{key}.{name.strip()}" if key else name.strip())
    elif isinstance(value, list):
        for member in value:
            yield from _leaves(member, key)
    else:
        yield key, value
