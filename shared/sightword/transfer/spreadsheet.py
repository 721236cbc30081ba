"""CSV files as spreadsheets save them, and as spreadsheets can safely open them."""

import csv
import io
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple, TextIO

from sightword.errors import InvalidRequest
from sightword.interface.inputs import path_text

SEPARATORS = ",;\t|"
TITLE_ROWS = 20  # how far down the header is looked for
# Where a formula could start. A spreadsheet that expects semicolons splits a quoted cell too.
# An apostrophe goes there, even before others, so that reading can always take one away.
FORMULA_START = r"""(?:^|(?<=[;\t\r\n])){}(?=['" ]*[-=+@])|^{}(?='*[\t\r\n])"""
UNGUARDED, GUARD = (re.compile(FORMULA_START.format(mark, mark)) for mark in ("", "'"))


class Row(NamedTuple):
    line: int
    cells: dict[str, str]  # by heading, trimmed; empty cells are left out


class Sheet(NamedTuple):
    headings: list[str]
    rows: list[Row]


def plain(heading: str) -> str:
    """A heading without the case, spaces and dashes that people vary."""
    return re.sub(r"[\s_-]+", "", heading.casefold())


def read_sheet(path: Path, expected: Collection[str]) -> Sheet:
    """Read a table as text. Its header is the first row with one of the `expected` headings.

    Failing that, it is the first of the widest rows. Anything above the header is a title.
    """
    name = path_text(path)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InvalidRequest(f"{name} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InvalidRequest(f'{name} is not UTF-8 text; save it as "CSV UTF-8"') from None

    headers = [
        (any(plain(cell) in expected for cell in cells), filled, -line, separator)
        for separator in SEPARATORS
        for line, cells in _top(text, separator)
        if (filled := sum(map(bool, cells)))
    ]
    if not headers:
        raise InvalidRequest(f"{name} is empty")
    *_, minus_line, separator = max(headers, key=lambda h: (h[0] and h[1] > 1, h[0] or h[1], h[2]))
    try:
        _, header = next(lines := (r for r in _lines(text, separator) if r[0] >= -minus_line))
        headings = [heading for heading in header if heading]
        if twice := [heading for heading, count in Counter(headings).items() if count > 1]:
            raise csv.Error(f"line {-minus_line}: two columns are headed {twice[0]!r}")
        rows = [_row(line, cells, header) for line, cells in lines if cells != header]
    except csv.Error as error:
        raise InvalidRequest(f"{name}, {error}") from None
    return Sheet(headings, rows)


def write_sheet(file: TextIO, rows: Iterable[Sequence[object]]) -> None:
    """Write CSV in which no text can be taken for a formula. `read_sheet` gives the text back."""
    writer = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    for row in rows:
        writer.writerow(UNGUARDED.sub("'", cell) if isinstance(cell, str) else cell for cell in row)


def _top(text: str, separator: str) -> list[tuple[int, list[str]]]:
    """The first rows, up to any that this separator cannot split."""
    rows: list[tuple[int, list[str]]] = []
    try:
        rows.extend(islice(_lines(text, separator), TITLE_ROWS))
    except csv.Error:
        return rows
    return rows


def _lines(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with the line on which it starts."""
    ended = False

    def feed() -> Iterator[str]:
        nonlocal ended
        yield from io.StringIO(text)
        ended = True

    # Not `strict`, which also refuses a stray space after a closing quote.
    reader = csv.reader(feed(), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if ended:
                raise csv.Error("a quote is opened and never closed")
            if any(trimmed := [GUARD.sub("", cell).strip() for cell in cells]):
                yield line, trimmed
            line = reader.line_num + 1
    except csv.Error as error:
        raise csv.Error(f"line {line}: {error}") from None


def _row(line: int, cells: list[str], header: list[str]) -> Row:
    if extra := [cell for cell in cells[len(header) :] if cell]:
        raise csv.Error(
            f"line {line}: {extra[0]!r} lies past the last heading; "
            "put quotes around a value that contains the separator"
        )
    return Row(line, {k: v for k, v in zip(header, cells, strict=False) if k and v})
