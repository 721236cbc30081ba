"""Labelled sets: a CSV of `path`, `group` and `role`.

Pictures of one group are right answers for each other. The role is `index`, `query` or `both`.
"""

import os
from pathlib import Path
from typing import NamedTuple

from sightword.errors import InvalidRequest
from sightword.transfer.spreadsheet import Row, plain, read_sheet

ROLES = ("index", "query", "both")


class Labelled(NamedTuple):
    path: Path
    group: str
    indexed: bool
    query: bool


def read_truth(file: str | os.PathLike[str]) -> list[Labelled]:
    """The set's pictures in the file's order. `file` may be the folder that holds `truth.csv`."""
    file = Path(file) / "truth.csv" if Path(file).is_dir() else Path(file)
    sheet = read_sheet(file, expected={"path"})
    if missing := {"path", "group"} - set(map(plain, sheet.headings)):
        raise InvalidRequest(f"{file} has no column headed {min(missing)!r}")
    return [_labelled(row, file) for row in sheet.rows]


def held_out(pictures: list[Labelled]) -> list[Labelled]:
    """Dahl and Aanæs's protocol: each group's last picture is its query, and is not indexed."""
    last = set({picture.group: n for n, picture in enumerate(pictures)}.values())
    return [p._replace(indexed=n not in last, query=n in last) for n, p in enumerate(pictures)]


def _labelled(row: Row, file: Path) -> Labelled:
    cells = {plain(heading): value for heading, value in row.cells.items()}
    where = f"{file}, line {row.line}"
    if missing := {"path", "group"} - set(cells):
        raise InvalidRequest(f"{where}: the {min(missing)} is missing")
    if (role := cells.get("role", "both").lower()) not in ROLES:
        raise InvalidRequest(f"{where}: the role is {role!r}, not one of {', '.join(ROLES)}")
    path = file.parent / cells["path"].replace("\\", "/")
    return Labelled(path, cells["group"], indexed=role != "query", query=role != "index")
