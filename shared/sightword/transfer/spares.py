"""Moves the files of spare copies aside and back, and keeps the collection in step."""

import itertools
import os
import unicodedata
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Final

from sightword.errors import InvalidRequest, NotFound, Unavailable
from sightword.interface.disks import Disks
from sightword.interface.inputs import path_text, text_path, to_path
from sightword.interface.primitives import Primitives
from sightword.interface.special_folders import in_library
from sightword.schema import Copy, Edit, Lookup, Move, Record, Relocation
from sightword.state.standing import holds
from sightword.state.surroundings import Surroundings
from sightword.transfer.spares_journal import Journal, Line, move, move_back
from sightword.transfer.survey import chunks

AT_ONCE = 500  # pictures in one write, even with the most metadata
VERIFIED_AT_ONCE = 64  # spare copies, which then move soon after they were read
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
    results: list[Relocation] = []
    for number, some in enumerate(chunks(spares, VERIFIED_AT_ONCE)):
        if watch:
            watch(number * VERIFIED_AT_ONCE, len(spares))
        results += run.set_aside(some)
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
        if in_library(f"{journal.folder}/"):
            raise InvalidRequest(f"{path_text(journal.folder)} is in another program's library")
        self._collection, self._journal, self._dry_run = collection, journal, dry_run
        self._disks, self._around = Disks(), Surroundings()
        self._taken: set[Path] = set()
        self._metadata: dict[str, dict[str, object]] = {}  # of best copies, with what they gain

    def set_aside(self, spares: list[tuple[Copy, Copy]]) -> list[Relocation]:
        """The best copies get the metadata before any file moves, as a sync may follow a crash."""
        planned: dict[str, tuple[Path, list[Line]]] = {}
        results: dict[str, list[Relocation]] = {copy.id: [] for _, copy in spares}
        for best, copy in spares:
            with _reported(copy.id, results[copy.id]):
                planned[copy.id] = self._planned(best, copy)
        refused = self._record([line for _, lines in planned.values() for line in lines])
        for id, (kept, lines) in planned.items():
            with _reported(id, results[id]):
                if error := next((refused[e.id] for e in lines if e.id in refused), None):
                    raise _Stays(error)
                results[id] += self._move(kept, lines)
        return [result for some in results.values() for result in some]

    def _planned(self, best: Copy, copy: Copy) -> tuple[Path, list[Line]]:
        """The file that stays, and the moves to make."""
        assert best.image and copy.image
        # Links go first, so that none is ever left dangling.
        records = _present(self._collection, [*copy.links, copy.id])
        if copy.id not in records or records[copy.id].sha256 != copy.image.sha256:
            raise _Stays("its picture has changed or gone since it was compared")
        held = {best.id: best.image} if best.collection else _present(self._collection, [best.id])
        if (keeper := held.get(best.id)) is None or keeper.sha256 != best.image.sha256:
            raise _Stays(f"the best copy, {best.id}, has been removed or replaced")
        kept = self._verified(keeper, f"the best copy, {best.id},")
        names = {id: self._verified(record, "it") for id, record in records.items()}
        if any(path.samefile(kept) for path in names.values()):
            raise _Stays("it is another name of the best copy")
        for path in names.values():
            if tie := self._around.tie(path, [kept, *names.values()]):
                raise _Stays(f"it {tie}")
        self._metadata.setdefault(best.id, keeper.metadata)
        return kept, list(self._lines(best, copy, records, names))

    def _record(self, lines: list[Line]) -> dict[str, str]:
        """Write the journal, and carry the metadata over. Returns why any could not be, by id."""
        if self._dry_run or not lines:
            return {}
        self._journal.append(lines)
        if not (lines := [line for line in lines if line.carried]):
            return {}
        edits = [Edit(id=e.best, metadata=e.carried, merge=True, expected={}) for e in lines]
        if (job := self._collection.wait(self._collection.submit_edits(edits))).error:
            raise Unavailable(job.error)
        return {e.id: one.error for e, one in zip(lines, job.results, strict=True) if one.error}

    def _move(self, kept: Path, lines: list[Line]) -> list[Relocation]:
        targets: dict[str, Line] = {}
        for line in lines:  # through a linked folder, two ids can have the very same name
            targets.setdefault(line.source, line)
        moves = [(e, Path(e.source), self._journal.folder / e.target) for e in targets.values()]
        if not self._dry_run:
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
            if moves := [Move(id=e.id, action="vanish", sha256=e.sha256) for e in lines]:
                collection.wait(collection.submit_moves(moves))

    def _verified(self, record: Record, called: str) -> Path:
        """Its file, by the real name of its folder, once that has been read again."""
        source = record.source
        if not (source and self._disks.leads_to(path := text_path(source.path), source)):
            raise _Stays(f"{called} is not a local file, or its disk is not there")
        if not holds(path, record):
            raise _Stays(f"{called} has changed or vanished")
        if path.resolve().is_relative_to(self._journal.folder):
            raise _Stays(f"{called} is in the folder for spare copies")
        return path.parent.resolve() / path.name

    def _lines(
        self, best: Copy, copy: Copy, records: dict[str, Record], names: dict[str, Path]
    ) -> Iterator[Line]:
        metadata = dict(self._metadata[best.id])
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


@contextmanager
def _reported(id: str, results: list[Relocation]) -> Iterator[None]:
    try:
        yield
    except _Stays as reason:
        results.append(Relocation(id=id, status="skipped", error=str(reason)))
    except OSError as error:
        results.append(_failure(id, error))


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
