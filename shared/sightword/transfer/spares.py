"""Moves the files of spare copies aside and back, and keeps the collection in step."""

import itertools
import os
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Final

from sightword.errors import InvalidRequest, NotFound
from sightword.interface.inputs import path_text, text_path, to_path
from sightword.interface.primitives import Primitives
from sightword.schema import Copy, Edit, Lookup, Move, Record, Relocation
from sightword.state.standing import holds
from sightword.transfer.plan import chunks
from sightword.transfer.spares_journal import Journal, Line, move, move_back

AT_ONCE = 500  # pictures in one write, even with the most metadata
BACK_IN_STEP: Final = "restore", "move"  # restored alone, it is no longer tied to its file

AnyPath = str | os.PathLike[str]
Watch = Callable[[int, int], None]  # how many are done, of how many


class _Stays(Exception):
    """Why a spare copy is left where it is."""


def move_spares(
    collection: Primitives,
    groups: list[list[Copy]],
    folder: AnyPath,
    *,
    dry_run: bool = False,
    watch: Watch | None = None,
) -> list[Relocation]:
    """Move each spare copy's file into `folder`, with all its names. Its picture goes missing."""
    run = _Run(collection, Journal(to_path(folder).resolve()), dry_run)
    spares = [(best, copy) for best, *others in groups for copy in others if copy.spare]
    results = []
    for done, (best, copy) in enumerate(spares):
        if watch:
            watch(done, len(spares))
        try:
            results += run.set_aside(best, copy)
        except _Stays as reason:
            results.append(Relocation(id=copy.id, status="skipped", error=str(reason)))
        except OSError as error:
            results.append(_failure(copy.id, error))
    if not dry_run:
        run.bring_in_step()
    return results


def undo_move(collection: Primitives, folder: AnyPath) -> list[Relocation]:
    """Put back every file that was moved into `folder`, and restore its picture."""
    journal = Journal(to_path(folder).resolve())
    lines = journal.lines()
    own = [(n, line) for n, line in enumerate(lines) if line.collection == collection.name]
    if not own:
        problem = f"{path_text(folder)} has no record of moves from {collection.name!r}"
        raise NotFound(
            problem + (f"; its files came from {lines[0].collection!r}" if lines else "")
        )
    results, back = [], {}
    for number, line in reversed(own):
        moved, home = journal.folder / line.target, Path(line.source)
        try:
            if move_back(moved, home):
                results.append(_moved(line, moved, home))
            back[number] = line
        except OSError as error:
            results.append(_failure(line.id, error))
        with suppress(OSError):  # at the first that is not empty
            for parent in Path(line.target).parents[:-1]:
                with suppress(FileNotFoundError):
                    (journal.folder / parent).rmdir()
    for some in chunks(back.values(), AT_ONCE):
        # A picture that has been erased since comes back with the next `add`.
        restorations = [Move(id=e.id, action=action) for e in some for action in BACK_IN_STEP]
        collection.wait(collection.submit_moves(restorations))
        _take_back_metadata(collection, [line for line in some if line.carried])
    journal.keep_only([line for number, line in enumerate(lines) if number not in back])
    return results


class _Run:
    def __init__(self, collection: Primitives, journal: Journal, dry_run: bool) -> None:
        if journal.folder.exists() and not journal.folder.is_dir():
            raise InvalidRequest(f"{path_text(journal.folder)} is not a folder")
        self._collection, self._journal, self._dry_run = collection, journal, dry_run
        self._taken: set[Path] = set()
        self._metadata: dict[str, dict[str, object]] = {}  # of best copies, with what they gain

    def set_aside(self, best: Copy, copy: Copy) -> list[Relocation]:
        assert best.image and copy.image
        # Links go first, so that none is ever left dangling.
        records = _present(self._collection, [*copy.links, copy.id])
        if copy.id not in records or records[copy.id].sha256 != copy.image.sha256:
            raise _Stays("its picture has changed or gone since it was compared")
        kept = self._verified(best.image, f"the best copy, {best.id},")
        names = {id: self._verified(record, "it") for id, record in records.items()}
        if any(path.samefile(kept) for path in names.values()):
            raise _Stays("it is another name of the best copy")
        lines, targets = list(self._lines(best, copy, records, names)), dict[str, Line]()
        for line in lines:  # through a linked folder, two ids can have the very same name
            targets.setdefault(line.source, line)
        moves = [
            (line, Path(line.source), self._journal.folder / line.target)
            for line in targets.values()
        ]
        if not self._dry_run:
            self._journal.append(lines)
            for _, source, target in moves:
                move(source, target)
            if not kept.exists():  # as when one share is mounted twice
                for _, source, target in reversed(moves):
                    move(target, source)
                raise _Stays("it is another name of the best copy")
        return [_moved(*each) for each in moves]

    def bring_in_step(self) -> None:
        """For all the moves so far, those of an interrupted run too."""
        collection, journal = self._collection, self._journal
        gone = (
            line
            for line in journal.lines()
            if line.collection == collection.name
            and os.path.lexists(journal.folder / line.target)
            and not os.path.lexists(line.source)
        )
        for some in chunks(gone, AT_ONCE):
            present = _present(collection, [line.id for line in some])
            lines = [e for e in some if e.id in present and present[e.id].sha256 == e.sha256]
            if edits := [
                Edit(id=e.best, metadata=e.carried, merge=True) for e in lines if e.carried
            ]:
                collection.submit_edits(edits)
            if moves := [Move(id=e.id, action="vanish", sha256=e.sha256) for e in lines]:
                collection.wait(collection.submit_moves(moves))

    def _verified(self, record: Record, called: str) -> Path:
        """Its file, by the real name of its folder, once that has been read again."""
        if record.source is None or "://" in record.source.path:
            raise _Stays(f"{called} is not a local file")
        path = text_path(record.source.path)
        if not holds(path, record):
            raise _Stays(f"{called} has changed or vanished")
        if path.resolve().is_relative_to(self._journal.folder):
            raise _Stays(f"{called} is in the folder for spare copies")
        return path.parent.resolve() / path.name

    def _lines(
        self, best: Copy, copy: Copy, records: dict[str, Record], names: dict[str, Path]
    ) -> Iterator[Line]:
        assert best.image
        metadata = dict(self._metadata.get(best.id, best.image.metadata))
        targets: dict[Path, Path] = {}
        for id, record in records.items():
            # Another collection is never changed, and the missing picture keeps its metadata.
            own = {} if best.collection else record.metadata
            if clashes := [key for key, value in own.items() if metadata.get(key, value) != value]:
                raise _Stays(f"its metadata differs from the best copy's in {', '.join(clashes)}")
            carried = {key: value for key, value in own.items() if key not in metadata}
            metadata |= carried
            if names[id] not in targets:
                targets[names[id]] = self._free(_relative(record))
            yield Line(
                collection=self._collection.name,
                id=id,
                sha256=record.sha256,
                source=str(names[id]),
                target=str(targets[names[id]]),
                size=record.size if names[id] == names[copy.id] else 0,
                best=best.id,
                carried=carried,
            )
        self._metadata[best.id] = metadata

    def _free(self, wanted: Path) -> Path:
        numbered = (wanted.with_stem(f"{wanted.stem} ({n})") for n in itertools.count(2))
        free = next(
            path
            for path in itertools.chain([wanted], numbered)
            if path not in self._taken and not os.path.lexists(self._journal.folder / path)
        )
        self._taken.add(free)
        return free


def _relative(record: Record) -> Path:
    """As much of the file's path as its id repeats: all from the folder that was added."""
    assert record.source
    path = text_path(record.source.path)
    pairs = zip(reversed(path.parts[1:]), reversed(record.id.split("/")), strict=False)
    alike = (_composed(path_text(part)) == _composed(name) and name != ".." for part, name in pairs)
    depth = max(1, sum(itertools.takewhile(bool, alike)))
    return Path(*path.parts[-depth:])


def _composed(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _present(collection: Primitives, ids: list[str]) -> dict[str, Record]:
    known = collection.lookup([Lookup(id=id) for id in ids])
    return {record.id: record for found in known if (record := found.by_id) and not record.missing}


def _take_back_metadata(collection: Primitives, lines: list[Line]) -> None:
    """What was carried over, unless it has been changed since."""
    bests = _present(collection, [line.best for line in lines]) if lines else {}
    for line in lines:
        if best := bests.get(line.best):
            best.metadata = {
                k: v for k, v in best.metadata.items() if (k, v) not in line.carried.items()
            }
    if edits := [Edit(id=id, metadata=best.metadata) for id, best in bests.items()]:
        collection.wait(collection.submit_edits(edits))


def _moved(line: Line, source: Path, target: Path) -> Relocation:
    places = {"source": path_text(source), "target": path_text(target)}
    return Relocation(id=line.id, status="moved", size=line.size, **places)


def _failure(id: str, error: OSError) -> Relocation:
    return Relocation(id=id, status="failed", error=error.strerror or str(error))
