"""Labelled sets, in two forms.

A `truth.csv` has `path`, `group` and `role`. Pictures of one group are right answers for each
other, and the role is `index`, `query` or `both`.

An `answers.csv` has `query`, `picture` and `label`, which is `right` or `ignore`. The folders
`index` and `queries` beside it hold the pictures, including those that no row names.
"""

import os
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from sightword.errors import InvalidRequest
from sightword.interface.inputs import text_path
from sightword.transfer.folder import Folder
from sightword.transfer.origin import File
from sightword.transfer.spreadsheet import Row, plain, read_sheet

ROLES = ("index", "query", "both")
LABELS = ("right", "ignore")


class Labelled(NamedTuple):
    path: Path
    group: str
    indexed: bool
    query: bool
    right: frozenset[Path] | None = None  # of a query that lists its answers, and so has no group
    ignored: frozenset[Path] = frozenset()  # left out of its ranking


def read_truth(file: str | os.PathLike[str]) -> list[Labelled]:
    """The set's pictures in the file's order. `file` may be the folder that holds the table."""
    if (file := Path(file)).is_dir():
        has_answers = (file / "answers.csv").exists() and not (file / "truth.csv").exists()
        file /= "answers.csv" if has_answers else "truth.csv"
    sheet = read_sheet(file, expected={"path", "picture"})
    headings = set(map(plain, sheet.headings))
    needed = (
        {"query", "picture"}
        if "picture" in headings and "path" not in headings
        else {"path", "group"}
    )
    if missing := needed - headings:
        raise InvalidRequest(f"{file} has no column headed {min(missing)!r}")
    if "picture" in needed:
        return _with_answers(sheet.rows, file)
    return [_labelled(row, file) for row in sheet.rows]


def held_out(pictures: list[Labelled]) -> list[Labelled]:
    """Dahl and Aanæs's protocol: each group's last picture is its query, and is not indexed."""
    if any(picture.right is not None for picture in pictures):
        raise InvalidRequest("a set with answers.csv has its own queries, so none can be held out")
    last = set({picture.group: n for n, picture in enumerate(pictures)}.values())
    return [p._replace(indexed=n not in last, query=n in last) for n, p in enumerate(pictures)]


def _labelled(row: Row, file: Path) -> Labelled:
    cells = _cells(row, file, {"path", "group"})
    role = _choice(row, file, "role", cells.get("role", "both"), ROLES)
    path = _path(file, cells["path"])
    return Labelled(path, cells["group"], indexed=role != "query", query=role != "index")


def _with_answers(rows: Iterable[Row], file: Path) -> list[Labelled]:
    indexed = dict.fromkeys(_pictures_in(file.parent / "index"))
    queries = dict.fromkeys(_pictures_in(file.parent / "queries"))
    answers: dict[tuple[Path, str], set[Path]] = defaultdict(set)
    for row in rows:
        cells = _cells(row, file, {"query", "picture"})
        query, picture = (_path(file, cells[name]).resolve() for name in ("query", "picture"))
        answers[query, _choice(row, file, "label", cells.get("label", "right"), LABELS)].add(
            picture
        )
        queries[query] = indexed[picture] = None
    return [Labelled(path, "", indexed=True, query=False) for path in indexed] + [
        Labelled(path, "", False, True, *(frozenset(answers[path, label]) for label in LABELS))
        for path in queries
    ]


def _pictures_in(folder: Path) -> list[Path]:
    entries = Folder(folder, None).walk() if folder.is_dir() else ()
    return [text_path(entry.path).resolve() for entry in entries if isinstance(entry, File)]


def _cells(row: Row, file: Path, needed: set[str]) -> dict[str, str]:
    cells = {plain(heading): value for heading, value in row.cells.items()}
    if missing := needed - set(cells):
        raise InvalidRequest(f"{file}, line {row.line}: the {min(missing)} is missing")
    return cells


def _choice(row: Row, file: Path, name: str, value: str, choices: tuple[str, ...]) -> str:
    if (value := value.lower()) not in choices:
        problem = f"the {name} is {value!r}, not one of {', '.join(choices)}"
        raise InvalidRequest(f"{file}, line {row.line}: {problem}")
    return value


def _path(file: Path, cell: str) -> Path:
    return file.parent / cell.replace("\\", "/")
