"""A record's id, metadata and info as keys with values, in the columns that filters read."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any, Literal

import numpy as np

from sightword.index.dates import period_in
from sightword.index.numerals import is_code, number_in
from sightword.schema import Record

ACCENTS = re.compile("[\u0300-\u036f]")
PLAIN_PUNCTUATION = str.maketrans("\u2018\u2019\u201c\u201d\u2010\u2013\u2014", "''\"\"---")

Scale = Literal["number", "date"]


def hashed(*parts: object) -> int:
    text = json.dumps(parts).encode()
    return int.from_bytes(hashlib.blake2b(text, digest_size=8).digest(), "little")


@lru_cache(maxsize=4096)
def key_hash(key: str, scale: Scale | None = None) -> int:
    return hashed(key, scale)


def composed(text: str) -> str:
    """As it is typed. macOS stores "é" as two characters."""
    return unicodedata.normalize("NFC", text)


def term(key: str, text: str) -> int:
    """The same for "7" and "7.00", and for "north" and "North", but not for "7" and "007"."""
    number = None if is_code(text) else number_in(text)
    return hashed(key, _folded(text) if number is None else number)


def id_term(id: str) -> int:
    """Ids that differ in case belong to different pictures."""
    return hashed(composed(id))


def searchable(text: str) -> bytes:
    """Without accents either."""
    return _folded(ACCENTS.sub("", unicodedata.normalize("NFKD", text))).encode(errors="replace")


def values_of(record: Record) -> list[tuple[str, str]]:
    """Each key with each of its values. The id comes first."""
    info = {f"info.{name}": value for name, value in record.info if value}
    return [("id", record.id), *_leaves(record.metadata, ""), *_leaves(info, "")]


def cells_of(record: Record) -> dict[str, np.ndarray]:
    """The `field_` columns have an entry for each value, and `field_text` their texts in turn.

    A value that is a number, or a date, also has a span: the least and the greatest that it can be.
    """
    values = values_of(record)
    texts = [searchable(text) for _, text in values]
    spans: list[tuple[int, tuple[float, float]]] = []
    for key, text in values:
        if (number := number_in(text)) is not None:
            spans.append((key_hash(key, "number"), (number, number)))
        if period := period_in(text):
            spans.append((key_hash(key, "date"), period))
    terms = [id_term(record.id), *(term(key, text) for key, text in values[1:])]
    taken, _ = period_in(record.info.taken or "") or (0, 0)
    return {
        "id": np.frombuffer(composed(record.id).encode(), np.uint8),
        "taken": np.array([taken], np.int64),
        "field_keys": np.array([key_hash(key) for key, _ in values], np.uint64),
        "field_terms": np.array(terms, np.uint64),
        "field_lengths": np.array([len(text) for text in texts], np.int32),
        "field_text": np.frombuffer(b"".join(texts), np.uint8),
        "span_keys": np.array([key for key, _ in spans], np.uint64),
        "spans": np.array([span for _, span in spans], np.float64).reshape(-1, 2),
    }


def _folded(text: str) -> str:
    """Without the differences that typing makes: case, spacing, and the shapes of punctuation."""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).translate(PLAIN_PUNCTUATION)
    return " ".join(text.casefold().split())


def _leaves(value: Any, key: str) -> Iterator[tuple[str, str]]:
    """Nested keys are joined by dots, and a list stands for each of its members."""
    if isinstance(value, Mapping):
        for name, inner in value.items():
            yield from _leaves(inner, f"{key}.{name.strip()}" if key else name.strip())
    elif isinstance(value, list):
        for member in value:
            yield from _leaves(member, key)
    else:
        yield composed(key), value.strip() if isinstance(value, str) else json.dumps(value)
