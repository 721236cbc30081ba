"""Answers go to standard output, and remarks to standard error. Users' text is never a command
to the terminal."""

import io
import json as jsonlib
import re
import sys
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any

import typer

# Control characters, line separators, and the marks that reverse the direction of text.
UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
NUMBER = re.compile(r"-|-?[\d,.]+( [kMG]?B)?")
COLOURS = {"duplicate": "green", "match": "green", "best": "green", "similar": "bright_black"}


def safe(text: object) -> str:
    return UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), str(text))


def line(text: str = "", *, bold: bool = False) -> None:
    typer.secho(safe(text), bold=bold or None)


def note(text: str) -> None:
    typer.echo(safe(text), err=True)


def error(text: str) -> None:
    typer.echo(f"{typer.style('error:', fg='red', bold=True)} {safe(text)}", err=True)


def json(value: Any) -> None:
    """One line, for plain values and models alike."""
    print(jsonlib.dumps(value, default=lambda model: model.model_dump(mode="json")), flush=True)


def table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Aligned columns. Nothing is cut or wrapped, so an id can be copied, or found with grep."""
    body = [[safe(cell) for cell in row] for row in rows]
    columns = [
        (
            max(map(_width, [heading, *(row[n] for row in body)])),
            all(NUMBER.fullmatch(row[n]) for row in body),
        )
        for n, heading in enumerate(headings)
    ]
    for number, row in enumerate([headings, *body]):
        cells = []
        for cell, (width, numeric) in zip(row, columns, strict=True):
            space = " " * (width - _width(cell))
            styled = cell and typer.style(cell, fg=COLOURS.get(cell), bold=number == 0 or None)
            cells.append(space + styled if numeric else styled + space)
        typer.echo("  ".join(cells).rstrip())


def fields(values: Iterable[tuple[str, object]]) -> None:
    """A name and a value on each line; a value of None is left out."""
    shown = [(name, value) for name, value in values if value is not None]
    width = max(len(name) for name, _ in shown)
    for name, value in shown:
        line(f"{name:<{width}}  {value}")


def csv(rows: Iterable[Sequence[object]]) -> None:
    from sightword.transfer.spreadsheet import write_sheet

    if sys.stdout.isatty():
        rows = ([safe(cell) if isinstance(cell, str) else cell for cell in row] for row in rows)
    elif isinstance(sys.stdout, io.TextIOWrapper):  # as `--metadata` reads it, whatever the locale
        sys.stdout.reconfigure(encoding="utf-8")
    write_sheet(sys.stdout, rows)


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size(count: float) -> str:
    for unit in ("B", "kB", "MB"):
        if count < 999.5:
            return f"{count:.0f} {unit}"
        count /= 1000
    return f"{count:,.1f} GB"


def metadata(values: dict[str, Any]) -> str:
    return " ".join(f"{k}={jsonlib.dumps(v, ensure_ascii=False)}" for k, v in values.items())


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    wide = sum(unicodedata.east_asian_width(letter) in "WF" for letter in text)
    return len(text) + wide - sum(bool(unicodedata.combining(letter)) for letter in text)
