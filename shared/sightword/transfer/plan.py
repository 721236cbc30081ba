"""Compares files with what a collection holds, without reading them, to find what is left to do."""

import hashlib
import json
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import islice
from tempfile import SpooledTemporaryFile
from typing import Any, TypeVar

from sightword.errors import Damaged, InvalidRequest, NotFound
from sightword.interface.primitives import Primitives
from sightword.pictures.formats import check_size
from sightword.schema import Known, Lookup, Outcome, Record, Upload, checked
from sightword.schema.paths import lineage
from sightword.transfer.origin import File, Origin, Passed
from sightword.transfer.summary import Summary, Watch, failure

LOOKUPS = 500  # asked at a time: few requests, yet progress keeps moving on a slow disk
IN_MEMORY = 2**24  # bytes of the list of files; a longer one waits on disk

T = TypeVar("T")


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def _sha256(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


class Plan:
    """The files to send and, when in step with folders, the pictures whose files have gone."""

    def __init__(
        self, collection: Primitives, origins: Sequence[Origin], *, replace: bool, sync: bool
    ) -> None:
        self._collection, self._origins = collection, origins
        self._replace, self._sync = replace, sync
        self._spool = SpooledTemporaryFile(IN_MEMORY, "w+", encoding="utf-8")  # noqa: SIM115
        self._remember = sync or len(origins) > 1  # one walk never meets a path or an id twice
        self._paths: set[str] = set()
        self._ids: set[str] = set()
        self._named = {origin.root for origin in origins}
        self.files = 0
        self.new_bytes = 0
        self.vanished: list[Record] = []
        self._moved: dict[int, list[Record]] = {}

    def close(self) -> None:
        self._spool.close()

    def make(self, summary: Summary, watch: Watch) -> None:
        mounted = set()
        for number, origin in enumerate(self._origins):
            for found in chunks(origin.walk(), LOOKUPS):
                if any(isinstance(file, File) for file in found):
                    mounted.add(origin.root)
                asked = list(self._questions(found, summary))
                answers = self._collection.lookup([lookup for _, lookup in asked]) if asked else []
                for (file, _), known in zip(asked, answers, strict=True):
                    self._decide(number, file, known, summary)
                summary.done += len(found)
                watch(summary)
            if self._sync and origin.root not in mounted:
                warning = f"{origin.root} is missing or holds no pictures, so nothing is removed"
                summary.warnings.append(warning)
        if self._sync and mounted:
            self._find_vanished(mounted, summary)

    def __iter__(self) -> Iterator[tuple[Origin, File]]:
        self._spool.seek(0)
        for line in self._spool:
            number, *fields = json.loads(line)
            yield self._origins[number], File(*fields)

    def upload(self, file: File, data: bytes, in_place: bool) -> Upload:
        # A file that was only touched is not stored and described again.
        touched = file.replace and file.held and file.held == _sha256(data)
        return Upload(
            data=data,
            id=file.id,
            name=file.name,
            metadata=self._metadata(file, data),
            source=file.source,
            replace=file.replace and not touched,
            in_place=in_place,
        )

    def _metadata(self, file: File, data: bytes) -> dict[str, Any] | None:
        """What the export gave the file, or what it had before it was moved or renamed."""
        if file.metadata or file.held or not (records := self._moved.get(len(data))):
            return file.metadata or None
        digest = _sha256(data)
        same = [record for record in records if record.sha256 == digest]
        name = file.id.rpartition("/")[2]
        same.sort(key=lambda record: record.id.rpartition("/")[2] != name)
        return same[0].metadata if same else None

    def _questions(
        self, found: list[File | Passed], summary: Summary
    ) -> Iterator[tuple[File, Lookup]]:
        for file in found:
            if file.path in self._paths:  # the user named both a folder and something in it
                continue
            if self._remember:
                self._paths.add(file.path)
            if isinstance(file, Passed):
                summary.count(file.outcome)
                continue
            try:
                source = {"path": file.path, "size": file.size, "modified": file.modified}
                lookup = checked(Lookup, id=file.id, source=source)
            except InvalidRequest as error:
                summary.count(failure(file.id, InvalidRequest(f"{file.name}: {error}")))
            else:
                yield file, lookup

    def _decide(self, origin: int, file: File, known: Known, summary: Summary) -> None:
        record = known.by_id
        if known.by_source and file.metadata is None:  # it keeps the id that it first got
            record = known.by_source
        id = record.id if record else file.id
        same_path = bool(record and record.source and record.source.path == file.path)
        # Of two files with one id, the second must not replace the first.
        first = id not in self._ids
        if self._remember:
            self._ids.add(id)

        held = record.sha256 if record else None
        if record and self._replace and first and file.path in self._named and self._is_lost(id):
            held = ""  # so that the file is stored afresh
        if record and held and record.source == file.source:
            summary.count(Outcome(id=id, status="unchanged"))
        elif known.dismissed and file.path not in self._named:
            summary.count(Outcome(id=id, status="skipped", error="removed earlier"))
        else:
            try:
                check_size(file.size, file.name)
            except InvalidRequest as error:
                return summary.count(failure(id, error))
            replace = (self._replace and first) or (self._sync and same_path)
            file = file._replace(id=id, replace=replace, held=held)
            self._spool.write(json.dumps([origin, *file]) + "\n")
            self.files += 1
            self.new_bytes += 0 if record and record.size == file.size else file.size
        return None

    def _is_lost(self, id: str) -> bool:
        try:
            self._collection.read(id)
        except (NotFound, Damaged):
            return True
        return False

    def _find_vanished(self, roots: set[str], summary: Summary) -> None:
        empty = {path: t for origin in self._origins for path, t in origin.empty_since.items()}
        unmounted: set[str] = set()
        for record in self._collection.records():
            places = set(lineage(record.source.path)) if record.source else set()
            # A folder that the walk could not enter, or passed over, vouches for all that is in it.
            if not places & roots or places & self._paths or record.id in self._ids:
                continue
            # Deleting the file would have changed its folder, so the file was on a disk over it.
            added = datetime.fromisoformat(record.added).timestamp()
            if bare := {path for path in places if empty.get(path, added) < added}:
                unmounted |= bare
                continue
            self.vanished.append(record)
            if record.metadata:
                self._moved.setdefault(record.size, []).append(record)
        summary.warnings += [
            f"{path} seems to be an unmounted disk, so its pictures are kept; "
            "if they are gone for good, delete that empty folder"
            for path in sorted(unmounted)
        ]
