"""Walks what a user named, and sorts the files that are as they were from those that need a look.

Only a file whose size is that of some picture is read here, so a first add reads each file once.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, TypeVar

from sightword import limits
from sightword.errors import InvalidRequest, NotFound
from sightword.interface.disks import disk_of, this_machine
from sightword.interface.primitives import Primitives
from sightword.pictures.formats import check_size
from sightword.schema import REMOVED_EARLIER, Known, Lookup, Outcome, Record, checked
from sightword.schema.paths import is_under, lineage
from sightword.transfer.origin import File, Origin, Passed
from sightword.transfer.summary import Summary, Watch, failure
from sightword.transfer.whereabouts import Place, Whereabouts

LOOKUPS = 500  # asked at a time: few requests, yet progress keeps moving on a slow disk
READERS = 4  # threads, which hide the latency of a bucket or a network disk

T = TypeVar("T")
U = TypeVar("U")


def chunks(items: Iterable[T], size: int) -> Iterator[list[T]]:
    iterator = iter(items)
    while chunk := list(islice(iterator, size)):
        yield chunk


def path_of(record: Record) -> str:
    return record.source.path if record.source else ""


class Options(NamedTuple):
    """See `add_paths`."""

    replace: bool = False
    in_place: bool = False
    sync: bool = False
    force: bool = False
    beside: bool = False

    @property
    def displaces(self) -> bool:
        return self.replace or self.sync


@dataclass(slots=True, eq=False)
class Arrival:
    """A file that is new or changed, and what is known of it."""

    origin: Origin
    file: File
    sha256: str | None = None  # None: it was not read, as no picture has its size
    dismissed: bool = False  # its content is that of a removed picture, so it stays out
    recalled: bool = False  # the same, but the user has named it
    record: Record | None = None  # the picture that it is, or is to replace

    def read(self) -> bytes:
        return self.origin.read(self.file)

    @property
    def is_exported(self) -> bool:
        return self.file.metadata is not None


class Survey:
    def __init__(
        self,
        collection: Primitives,
        origins: Sequence[Origin],
        options: Options,
        summary: Summary,
        watch: Watch,
    ) -> None:
        self.collection, self.options, self.summary = collection, options, summary
        self._origins, self._watch, self.places = origins, watch, Whereabouts(origins)
        self._files: dict[str, File] = {}
        self._passed: set[str] = set()  # files and folders that are there, and vouch for their own
        self.named = {origin.root for origin in origins}
        self.folders: list[str] = []  # the outermost of those
        self.arrivals: dict[str, Arrival] = {}  # by path
        self.unseen: dict[str, Record] = {}  # by id: their files were not found as they had been
        self.elsewhere: dict[str, str] = {}  # by id, the folders of those from other disks
        self.twins: dict[str, list[Record]] = {}  # of the arrivals, by SHA-256
        self.newest: dict[str, Record] = {}  # of each folder
        self.recognised: set[str] = set()  # folders in which a picture was found as it had been
        self.empty: set[str] = set()  # named folders without a picture

    def run(self) -> None:
        walked = [(origin, self._walk(origin)) for origin in self._origins]
        folders = {f for f in self.named - self._files.keys() if len(f) <= limits.SOURCE_LENGTH}
        self.folders = sorted(f for f in folders if folders.isdisjoint([*lineage(f)][1:]))
        unchanged = self._compare()
        self.summary.unchanged += len(unchanged)
        self.unseen = {id: r for id, r in self.unseen.items() if path_of(r) not in unchanged}
        self.arrivals = {
            file.path: Arrival(origin, file)
            for origin, files in walked
            for file in files
            if file.path not in unchanged
        }
        self._identify(self._screen())

    def look_up(self, lookups: Iterable[Lookup]) -> Iterator[Known]:
        for chunk in chunks(lookups, LOOKUPS):
            yield from self.collection.lookup(chunk)

    def each(self, function: Callable[[T], U], items: Sequence[T]) -> Iterator[U]:
        """For slow work, on threads and with progress."""
        self.summary.stage, self.summary.done, self.summary.total = "comparing", 0, len(items)
        with ThreadPoolExecutor(READERS) as readers:
            for chunk in chunks(items, 4 * READERS):
                yield from readers.map(function, chunk)
                self.summary.done += len(chunk)
                self._watch(self.summary)

    def pass_over(self, arrival: Arrival, outcome: Outcome) -> None:
        self.summary.count(outcome)
        self._passed.add(self.arrivals.pop(arrival.file.path).file.path)

    def is_vouched_for(self, path: str) -> bool:
        """Whether the walk passed over it, or over a folder that it lies in."""
        return not self._passed.isdisjoint(lineage(path))

    def whereabouts(self, record: Record, copy: str) -> Place:
        """What has become of a record's own file, now that `copy` has its content."""
        if (source := record.source) is None:
            return "there"
        if record.id not in self.unseen:
            if self.places.is_elsewhere(source):
                return "away" if self.places.may_have_moved(source, copy) else "there"
            if record.detached:
                return "there"
        if arrival := self.arrivals.get(source.path):
            return "there" if arrival.sha256 == record.sha256 else "gone"
        if source.path in self._files:
            return "there"
        if self.named.isdisjoint(lineage(source.path)) or self.is_vouched_for(source.path):
            return self.places.of_unwalked(record, copy)
        return self.places.of_absent(record, self.folders)

    def _walk(self, origin: Origin) -> list[File]:
        files, any_file = [], False
        for chunk in chunks(origin.walk(), LOOKUPS):
            for found in chunk:
                any_file = any_file or isinstance(found, File)
                if found.path in self._files or found.path in self._passed:
                    continue  # the user named both a folder and something in it
                if isinstance(found, File):
                    self._files[found.path] = found
                    files.append(found)
                elif not self._is_given_up(origin, found):
                    self._passed.add(found.path)
                    self.summary.count(found.outcome)
            self.summary.done += len(chunk)
            self._watch(self.summary)
        if not any_file:
            self.empty.add(origin.root)
        return files

    def _is_given_up(self, origin: Origin, passed: Passed) -> bool:
        """A forced sync of a folder that no longer exists lets its pictures go."""
        absent = passed.path == origin.root and passed.outcome.code == NotFound.code
        return (
            self.options.force and absent and self.collection.page(1, under=passed.path).total > 0
        )

    def _compare(self) -> set[str]:
        """The paths of the files that are as their records have them."""
        unchanged = set()
        for folder, record in self._records():
            assert record.source
            file = self._files.get(record.source.path)
            if file and self._is_unchanged(file, record):
                unchanged.add(file.path)
                self.recognised.add(folder)
            elif self.options.force and record.source.machine in (None, this_machine()):
                self.unseen[record.id] = record
            elif self.places.is_elsewhere(record.source):
                self.elsewhere[record.id] = folder
            elif not record.detached:
                self.unseen[record.id] = record
            self.newest[folder] = record
        return unchanged

    def _records(self) -> Iterator[tuple[str, Record]]:
        for folder in self.folders:
            for record in self.collection.records(under=folder):
                yield folder, record
            self._watch(self.summary)
        files = (self._files[path] for path in self.named if path in self._files)
        lone = [file for file in files if not any(is_under(file.path, f) for f in self.folders)]
        # Any id will do, and the file's own may be too long.
        for known in self.look_up(Lookup(id="-", source=file.source) for file in lone):
            if known.by_source:
                yield "", known.by_source

    def _is_unchanged(self, file: File, record: Record) -> bool:
        assert record.source
        return (
            file.is_as(record.source)
            and file.disk == disk_of(record.source)
            and file.has_sidecar_of(record.source)
            and not (record.detached or self._must_read(file))
            and (self.options.in_place or not record.in_place)
            and (file.metadata is None or file.id == record.id)
        )

    def _must_read(self, file: File) -> bool:
        return self.options.replace and file.path in self.named

    def _screen(self) -> list[Arrival]:
        """Pass over those that cannot be added, and return those whose content may be known."""
        held, familiar = {path_of(record): record for record in self.unseen.values()}, []
        for chunk in chunks([*self.arrivals.values()], LOOKUPS):
            asked = {arrival: lookup for arrival in chunk if (lookup := self._question(arrival))}
            for arrival, known in zip(asked, self.look_up(asked.values()), strict=True):
                file, record = arrival.file, held.get(arrival.file.path)
                if record and record.source and file.is_as(record.source):
                    arrival.sha256 = None if self._must_read(file) else record.sha256
                if known.dismissed and not record and file.path not in self.named:
                    self.pass_over(arrival, removed_earlier(file))
                    self.recognised.add(arrival.origin.root)
                elif known.familiar_size or arrival.sha256:
                    familiar.append(arrival)
            self._watch(self.summary)
        return familiar

    def _question(self, arrival: Arrival) -> Lookup | None:
        file = arrival.file
        try:
            check_size(file.size, file.name)
            try:
                return checked(Lookup, id=file.id, source=file.source)
            except InvalidRequest as error:
                raise InvalidRequest(f"{file.name}: {error}") from None
        except InvalidRequest as error:
            self.pass_over(arrival, failure(file.id, error))
            return None

    def _identify(self, familiar: list[Arrival]) -> None:
        def digest(arrival: Arrival) -> str | Outcome:
            try:
                return arrival.sha256 or hashlib.sha256(arrival.read()).hexdigest()
            except InvalidRequest as error:
                return failure(arrival.file.id, error)

        alike = defaultdict(list)
        for arrival, sha256 in zip(familiar, self.each(digest, familiar), strict=True):
            if isinstance(sha256, Outcome):
                self.pass_over(arrival, sha256)
            else:
                arrival.sha256 = sha256
                alike[sha256].append(arrival)
        answers = self.look_up(Lookup(id="-", sha256=sha256) for sha256 in alike)
        for (sha256, arrivals), known in zip(alike.items(), answers, strict=True):
            self.twins[sha256] = [self.unseen.get(r.id, r) for r in known.by_content]
            for arrival in arrivals:
                arrival.recalled = known.dismissed and arrival.file.path in self.named
                arrival.dismissed = known.dismissed and not arrival.recalled


def removed_earlier(file: File) -> Outcome:
    return Outcome(id=file.id, status="skipped", error=REMOVED_EARLIER)
