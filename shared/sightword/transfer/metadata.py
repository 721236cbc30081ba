"""Metadata in a CSV file: one column names the picture, and the others are keys."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from pathlib import Path
from typing import Any, NamedTuple

from sightword.errors import InvalidRequest
from sightword.index import dates
from sightword.index.fields import composed
from sightword.index.numerals import is_ambiguous, is_code, is_spoilt, number_in
from sightword.interface.inputs import path_text, to_path
from sightword.pictures.formats import EXTENSIONS
from sightword.schema import Edit, Record, checked
from sightword.transfer.origin import extension
from sightword.transfer.spreadsheet import Row, plain, read_sheet

FILE_HEADINGS = {"path", "file", "filename", "filepath", "image", "picture", "photo", "imageid"}
FILE_HEADINGS |= {"imagename", "imagefile", "imagepath", "sourcefile"}
NAMING_HEADINGS = FILE_HEADINGS | {"id", "name"}  # which may be a product's instead

SAMPLE_ROWS = 20  # in which to spot a column of file names that has some other heading
JSON_HEADING = re.compile(r"(?P<key>.*?) ?[(\uff08]JSON[)\uff09]", re.DOTALL)  # lists and the like


class Candidate(NamedTuple):
    """A picture that a row may name."""

    id: str
    path: str | None
    metadata: dict[str, Any]
    wanted: bool  # it lies in a folder that was given together with the CSV file, or none was


class Likeness(IntEnum):
    """How a cell names a picture, the surest way first."""

    ID = 0
    PATH = 1  # from the CSV file's own folder
    ENDING = 2  # the last parts of its id or path, in any letter case
    STEM = 3  # the same, without the extension


class Match(NamedTuple):
    rank: tuple[bool, Likeness]
    pictures: list[Candidate]


def rows_of(records: Iterable[Record]) -> Iterator[list[object]]:
    """Headings, then each picture's id and metadata, as `MetadataFile` reads them back."""
    pictures = [(record.id, record.metadata) for record in records]
    as_json: dict[str, bool] = {}
    for _, metadata in pictures:
        for key, value in metadata.items():
            is_plain = isinstance(value, str | int | float) and key.strip() not in ("", "id")
            as_json[key] = as_json.get(key) or not is_plain or bool(JSON_HEADING.fullmatch(key))

    def cell(key: str, value: Any) -> object:
        is_json = as_json[key] or isinstance(value, bool)
        return json.dumps(value, ensure_ascii=False) if is_json else value

    yield ["id", *(f"{key} (JSON)" if is_json else key for key, is_json in as_json.items())]
    for id, metadata in pictures:
        yield [id, *(cell(key, metadata[key]) if key in metadata else "" for key in as_json)]


class MetadataFile:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name = path_text(path)
        self._folder = Path(path_text(to_path(path).parent.resolve()))
        self._sheet = read_sheet(to_path(path), NAMING_HEADINGS)
        is_named = any(plain(heading) in NAMING_HEADINGS for heading in self._sheet.headings)
        if not is_named and any(map(_is_file_name, self._sheet.headings)):
            raise InvalidRequest(f'{self.name} has no headings; start it like "file,title,price"')
        if len(self._sheet.headings) < 2 or not self._sheet.rows:
            raise InvalidRequest(
                f"{self.name} holds no metadata: it needs a row of headings, such as "
                '"file,title,price", and then a row for each picture'
            )

    def edits(self, pictures: Iterable[Candidate]) -> tuple[list[Edit], list[str]]:
        """The edits that change something, and a message for each row that cannot be used."""
        matches = self._match(pictures)
        column = self._naming_column(matches)
        given: dict[str, dict[str, Any]] = {}
        edits, problems, spoilt = {}, [], dict[str, str]()
        for row in self._sheet.rows:
            try:
                picture = _only(row, column, matches[column].get(row.line))
                values = dict(
                    _entry(*cell, picture) for cell in row.cells.items() if cell[0] != column
                )
                for key in [k for k in values if is_spoilt(picture.metadata.get(k), values[k])]:
                    spoilt[key] = spoilt.get(key) or (
                        f'{self.name}, line {row.line}: "{key}" has {values[key]} for '
                        f"{picture.metadata[key]}, as a spreadsheet spoils a code, so such cells "
                        "are passed over; change them with `edit`"
                    )
                    del values[key]
                earlier = given.get(picture.id, {})
                if clash := [key for key in values if earlier.get(key, values[key]) != values[key]]:
                    raise InvalidRequest(f'an earlier row gives {picture.id} another "{clash[0]}"')
                values = earlier | values
                if picture.metadata | values != picture.metadata:
                    edits[picture.id] = checked(Edit, id=picture.id, metadata=values, merge=True)
                given[picture.id] = values
            except InvalidRequest as error:
                problems.append(f"{self.name}, line {row.line}: {error}")
        return list(edits.values()), [*problems, *spoilt.values(), *self._doubts()]

    def _naming_column(self, matches: dict[str, dict[int, Match]]) -> str:
        """Other columns may name pictures too, such as one that a product goes with."""
        ids = [h for h in matches if plain(h) == "id" and any(map(_is_id, matches[h].values()))]
        columns = ids or [h for h in matches if plain(h) in FILE_HEADINGS] or list(matches)
        column = max(columns, key=lambda heading: len(matches[heading]))
        if not matches[column]:
            first = self._sheet.rows[0]
            raise InvalidRequest(
                f"no row of {self.name} names a picture in the collection (line {first.line} has "
                f'{first.cells.get(column, "")!r} under "{column}"); give ids or file names'
            )
        for other in columns:
            for line, (_, pictures) in matches[other].items():
                named = matches[column].get(line)
                if len(pictures) == 1 and not (named and pictures[0] in named.pictures):
                    raise InvalidRequest(
                        f'{self.name}, line {line}: "{column}" and "{other}" both name pictures, '
                        'but not the same; head only the column of the described ones "file"'
                    )
        return column

    def _doubts(self) -> list[str]:
        """For each column, the first number or date that filters cannot read."""
        doubts = {
            key: f"{self.name}, line {row.line}: {doubt}"
            for row in reversed(self._sheet.rows)
            for key, cell in row.cells.items()
            if (doubt := _doubt(key, cell))
        }
        return list(doubts.values())

    def _likely_columns(self) -> list[str]:
        headings = self._sheet.headings
        sample = [cell for row in self._sheet.rows[:SAMPLE_ROWS] for cell in row.cells.items()]
        likely = [heading for heading in headings if plain(heading) in NAMING_HEADINGS]
        of_files = [key for key, cell in sample if _is_file_name(cell)]
        if of_files and FILE_HEADINGS.isdisjoint(map(plain, headings)):
            # Those files may only be mentioned, and any column of words name the described ones.
            of_files += [key for key, cell in sample if number_in(cell) is None]
        return [*likely, *of_files, headings[0]] if likely or of_files else [*headings]

    def _match(self, pictures: Iterable[Candidate]) -> dict[str, dict[int, Match]]:
        """For each column that may name pictures, those that each line names most surely."""
        matches: dict[str, dict[int, Match]] = {heading: {} for heading in self._likely_columns()}
        cells = defaultdict(list)
        for row in self._sheet.rows:
            for column in matches.keys() & row.cells.keys():
                for spelling in self._meanings(row.cells[column]):
                    cells[spelling].append((column, row.line))

        for picture in pictures:
            for likeness, name in _names(picture):
                rank = not picture.wanted, likeness
                for column, line in cells.get((min(likeness, Likeness.ENDING), name), ()):
                    best = matches[column].get(line)
                    if best is None or rank < best.rank:
                        matches[column][line] = Match(rank, [picture])
                    elif rank == best.rank and len(best.pictures) < 2:
                        best.pictures.append(picture)
        return matches

    def _meanings(self, cell: str) -> Iterator[tuple[Likeness, str]]:
        yield Likeness.ID, composed(cell)
        path = os.path.normpath(self._folder / cell.replace("\\", "/"))
        yield Likeness.PATH, composed(path)
        yield Likeness.ENDING, _loose(cell).removeprefix("./")


def _entry(heading: str, cell: str, picture: Candidate) -> tuple[str, Any]:
    """A key and its value. A cell that only spells what the picture has leaves that as it is."""
    if parts := JSON_HEADING.fullmatch(heading):
        try:
            return parts["key"], json.loads(cell)
        except (ValueError, RecursionError):
            raise InvalidRequest(f'the cell under "{heading}" is not JSON') from None
    held = picture.metadata.get(heading)
    if isinstance(held, str):
        is_same = held.strip().splitlines() == cell.splitlines() or dates.is_rewritten(held, cell)
    elif isinstance(held, bool):
        is_same = json.dumps(held) == cell.lower()
    else:
        is_same = held is not None and not is_code(cell) and held == number_in(cell)
    return heading, held if is_same else cell


def _doubt(key: str, cell: str) -> str | None:
    if is_ambiguous(cell):
        return (
            f'the comma in "{key}" ({cell}) could mark thousands or decimals, '
            "so a range filter skips such values; save them without it"
        )
    if len(dates.readings(cell)) > 1:
        return (
            f'the date in "{key}" ({cell}) could start with the day or the month, '
            "so a filter on dates skips such values; save them like 1999-12-31"
        )
    return None


def _names(picture: Candidate) -> set[tuple[Likeness, str]]:
    names = {(Likeness.ID, composed(picture.id)), (Likeness.PATH, composed(picture.path or ""))}
    if picture.wanted:  # a picture elsewhere that merely has the same name is not meant
        for parts in (_loose(name).split("/") for name in (picture.id, picture.path) if name):
            for ending in ("/".join(parts[start:]) for start in range(len(parts))):
                names.add((Likeness.ENDING, ending))
                names.add((Likeness.STEM, os.path.splitext(ending)[0]))  # noqa: PTH122
    return names


def _is_file_name(cell: str) -> bool:
    return extension(cell) in EXTENSIONS


def _loose(name: str) -> str:
    return composed(name).strip().casefold().replace("\\", "/")


def _is_id(match: Match) -> bool:
    return match.rank[1] == Likeness.ID


def _only(row: Row, column: str, match: Match | None) -> Candidate:
    if column not in row.cells:
        raise InvalidRequest(f'"{column}" is empty')
    if match is None:
        raise InvalidRequest(f"no picture is called {row.cells[column]}")
    if len(match.pictures) > 1:
        either = " or ".join(picture.id for picture in match.pictures)
        raise InvalidRequest(f"{row.cells[column]} could be {either}; give the whole id")
    return match.pictures[0]
