"""Gives pictures the metadata in a CSV file: one column names the picture, the others are keys."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator
from enum import IntEnum
from typing import Any, NamedTuple

from sightword.errors import InvalidRequest
from sightword.index.numerals import is_ambiguous
from sightword.interface.inputs import path_text, to_path
from sightword.pictures.formats import EXTENSIONS
from sightword.schema import Edit, checked
from sightword.transfer.origin import extension
from sightword.transfer.spreadsheet import Row, plain, read_sheet

NAMING_HEADINGS = {"id", "path", "file", "filename", "filepath", "name", "image", "picture"}
NAMING_HEADINGS |= {"photo", "imageid", "imagename", "imagefile", "imagepath", "sourcefile"}

SAMPLE_ROWS = 20  # in which to spot a column of file names that has some other heading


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


class MetadataFile:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.name = path_text(path)
        self._folder = to_path(path).parent.resolve()
        self._sheet = read_sheet(to_path(path), NAMING_HEADINGS)
        if any(map(_is_file_name, self._sheet.headings)):
            raise InvalidRequest(f'{self.name} has no headings; start it like "file,title,price"')
        if len(self._sheet.headings) < 2 or not self._sheet.rows:
            raise InvalidRequest(
                f"{self.name} holds no metadata: it needs a row of headings, such as "
                '"file,title,price", and then a row for each picture'
            )

    def edits(self, pictures: Iterable[Candidate]) -> tuple[list[Edit], list[str]]:
        """The edits that change something, and a message for each row that cannot be used."""
        matches = self._match(pictures)
        column = max(matches, key=lambda heading: _merit(heading, matches[heading]))
        if not matches[column]:
            first = self._sheet.rows[0]
            raise InvalidRequest(
                f"no row of {self.name} names a picture in the collection (line {first.line} has "
                f'{first.cells.get(column, "")!r} under "{column}"); give ids or file names'
            )
        given: dict[str, dict[str, str]] = {}
        edits, problems = {}, []
        for row in self._sheet.rows:
            values = {key: value for key, value in row.cells.items() if key != column}
            try:
                picture = _only(row, column, matches[column].get(row.line))
                earlier = given.get(picture.id, {})
                if clash := [key for key in values if earlier.get(key, values[key]) != values[key]]:
                    raise InvalidRequest(f'an earlier row gives {picture.id} another "{clash[0]}"')
                values = earlier | values
                if any(picture.metadata.get(key) != value for key, value in values.items()):
                    edits[picture.id] = checked(Edit, id=picture.id, metadata=values, merge=True)
                given[picture.id] = values
            except InvalidRequest as error:
                problems.append(f"{self.name}, line {row.line}: {error}")
        return list(edits.values()), problems + self._doubts()

    def _doubts(self) -> list[str]:
        """For each column, the first number that filters cannot read."""
        doubts = {
            key: f'{self.name}, line {row.line}: the comma in "{key}" ({cell}) could mark '
            "thousands or decimals, so a range filter skips such values; save them without it"
            for row in reversed(self._sheet.rows)
            for key, cell in row.cells.items()
            if is_ambiguous(cell)
        }
        return list(doubts.values())

    def _match(self, pictures: Iterable[Candidate]) -> dict[str, dict[int, Match]]:
        """For each column that may name pictures, those that each line names most surely."""
        headings, sample = self._sheet.headings, self._sheet.rows[:SAMPLE_ROWS]
        likely = [
            *(heading for heading in headings if plain(heading) in NAMING_HEADINGS),
            *(key for row in sample for key, cell in row.cells.items() if _is_file_name(cell)),
        ]
        matches: dict[str, dict[int, Match]] = {
            heading: {} for heading in ([*likely, headings[0]] if likely else headings)
        }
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
        yield Likeness.ID, cell
        yield Likeness.PATH, path_text(os.path.normpath(self._folder / cell.replace("\\", "/")))
        yield Likeness.ENDING, _loose(cell).removeprefix("./")


def _names(picture: Candidate) -> set[tuple[Likeness, str]]:
    names = {(Likeness.ID, picture.id), (Likeness.PATH, picture.path or "")}
    if picture.wanted:  # a picture elsewhere that merely has the same name is not meant
        for parts in (_loose(name).split("/") for name in (picture.id, picture.path) if name):
            for ending in ("/".join(parts[start:]) for start in range(len(parts))):
                names.add((Likeness.ENDING, ending))
                names.add((Likeness.STEM, os.path.splitext(ending)[0]))  # noqa: PTH122
    return names


def _is_file_name(cell: str) -> bool:
    return extension(cell) in EXTENSIONS


def _loose(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/")


def _merit(heading: str, matches: dict[int, Match]) -> tuple[bool, int, int]:
    """Whole names count first, since a column of row numbers can pass for the stems of files."""
    whole = sum(match.rank[1] != Likeness.STEM for match in matches.values())
    return whole > 0 and plain(heading) in NAMING_HEADINGS, whole, len(matches)


def _only(row: Row, column: str, match: Match | None) -> Candidate:
    if column not in row.cells:
        raise InvalidRequest(f'"{column}" is empty')
    if match is None:
        raise InvalidRequest(f"no picture is called {row.cells[column]}")
    if len(match.pictures) > 1:
        either = " or ".join(picture.id for picture in match.pictures)
        raise InvalidRequest(f"{row.cells[column]} could be {either}; give the whole id")
    return match.pictures[0]
