"""Finds out which picture each new or changed file is: by content first, and then by its pixels."""

import bisect
import posixpath
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from sightword.errors import Damaged, InvalidRequest, NotFound
from sightword.interface.inputs import Encoded, Example, Stored, read_file, text_path
from sightword.schema import Edit, Lookup, Query, Record
from sightword.schema.paths import is_under
from sightword.transfer.survey import Arrival, Survey, is_gone, path_of

DEPTHS = (16, 8, 4, 3, 2, 1, 0)  # of the ends of paths that are compared, to pair equal files
# By this much a file's size may differ from that of the picture which it is taken for elsewhere:
# room for a header with a thumbnail and a profile, and for saving again.
HEADER_BYTES = 128 * 1024
SIZE_SHARE = 0.05
CLOSE_LOOKS = 3  # at the pictures that one file may be
# New files that are searched for, in case they came from a folder that was not named. One hit is
# enough to find all the others from there.
SEARCHES = 16
EDITS_TRIED = 100  # of a folder's overwritten files, before it is taken for another disk


class Matching:
    """Sets the `record` of each arrival that is some picture's file."""

    def __init__(self, survey: Survey) -> None:
        self._survey, self._collection = survey, survey.collection
        self.claims: dict[str, Arrival] = {}  # by the record's id
        self.homes: dict[str, str] = {}  # by id: where an unseen record's file should be now
        self.copies: dict[Arrival, Record] = {}  # further files of a picture with a new header
        self.superseded: set[str] = set()  # ids of those whose new files hold all their pixels

    def run(self) -> None:
        survey = self._survey
        self.homes = {id: path_of(record) for id, record in survey.unseen.items()}
        alike = defaultdict(list)
        for arrival in survey.arrivals.values():
            if arrival.sha256:
                alike[arrival.sha256].append(arrival)
        for sha256, arrivals in alike.items():
            self._pair(arrivals, survey.twins[sha256])
        self._follow_folders()
        if self._match_by_pixels():
            self._follow_folders()

    def claim(self, arrival: Arrival, record: Record) -> None:
        arrival.record, self.claims[record.id] = record, arrival

    def release(self, arrival: Arrival) -> None:
        if arrival.record:
            del self.claims[arrival.record.id]
        arrival.record = None

    def unclaimed(self) -> list[Record]:
        """The unseen records that no file accounts for."""
        survey = self._survey
        return [
            record
            for id, record in survey.unseen.items()
            if id not in self.claims
            and not survey.is_vouched_for(self.homes[id])
            and not (
                (there := survey.arrivals.get(self.homes[id])) and there.sha256 == record.sha256
            )
        ]

    def has_edit(self, records: Iterable[Record]) -> bool:
        """Whether the file of any of them was overwritten by an edited version."""
        from sightword.transfer.likeness import is_edit_of

        pairs = ((r, self._survey.arrivals.get(self.homes[r.id])) for r in records)
        overwritten = ((r, arrival) for r, arrival in pairs if arrival and not arrival.record)
        return any(
            is_edit_of(self._collection, record, _content(arrival))
            for record, arrival in islice(overwritten, EDITS_TRIED)
        )

    def bequests(self, leaving: Sequence[Record]) -> list[Edit]:
        """A picture's metadata passes to the copies of it that stay, if they have none."""
        described = [record for record in leaving if record.metadata]
        edits = {}
        for record, heirs in zip(described, self._survey.each(self._heirs, described), strict=True):
            for heir in heirs:
                edits[heir.id] = Edit(id=heir.id, metadata=record.metadata, merge=True, expected={})
        return list(edits.values())

    def _heirs(self, record: Record) -> list[Record]:
        (known,) = self._collection.lookup([Lookup(id="-", sha256=record.sha256)])
        twins = [twin for twin in known.by_content if self._stays(twin)]
        return [heir for heir in twins or self._retagged(record) if not heir.metadata]

    def _stays(self, record: Record) -> bool:
        if arrival := self.claims.get(record.id):
            return arrival.sha256 == record.sha256
        return not record.missing and record.id not in self._survey.unseen

    def _retagged(self, record: Record) -> Iterable[Record]:
        """Copies with another header, which an earlier add took for new pictures."""
        from sightword.transfer.likeness import compare

        for copy in self._lookalikes(Stored(record.id)):
            if self._stays(copy) and not copy.metadata:
                with suppress(NotFound, Damaged):
                    if (
                        compare(self._collection, record, self._collection.read(copy.id))
                        != "different"
                    ):
                        yield copy

    def _lookalikes(self, example: Example) -> list[Record]:
        with suppress(InvalidRequest, NotFound, Damaged):
            hits = self._collection.find([example], Query(limit=CLOSE_LOOKS + 1, quick=True))
            return [self._collection.get(hit.id) for hit in hits if hit.verdict != "similar"]
        return []

    def _pair(self, arrivals: list[Arrival], records: list[Record]) -> None:
        """Files and records that all have one content."""
        records = sorted(records, key=lambda r: (bool(r.missing), r.detached, not r.metadata))
        by_path = {path_of(record): record for record in reversed(records)}
        by_id = {record.id: record for record in records}

        def is_free(record: Record, arrival: Arrival) -> bool:
            place = self._survey.whereabouts(record, arrival.file.path)
            return record.id not in self.claims and (bool(record.missing) or place == "gone")

        for arrival in arrivals:
            namesake, record = by_id.get(arrival.file.id), by_path.get(arrival.file.path)
            if arrival.is_exported and record is not namesake:
                record = namesake if namesake and is_free(namesake, arrival) else None
            elif record is None and namesake and not namesake.source:
                record = namesake
            if record and record.id not in self.claims:
                self.claim(arrival, record)

        if waiting := [a for a in arrivals if not a.record and not a.is_exported]:
            by_name = {_end(arrival.file.path.casefold(), 1): arrival for arrival in waiting}
            free = [
                record
                for record in records
                if is_free(record, by_name.get(_end(path_of(record).casefold(), 1), waiting[0]))
            ]
            self._pair_by_name(waiting, free)

    def _pair_by_name(self, arrivals: list[Arrival], records: list[Record]) -> None:
        for depth in DEPTHS:
            ends = defaultdict(list)
            for record in reversed(records):
                if record.id not in self.claims:
                    ends[_end(path_of(record), depth)].append(record)
            for arrival in arrivals if ends else ():
                if not arrival.record and (found := ends.get(_end(arrival.file.path, depth))):
                    self.claim(arrival, found.pop())

    def _follow_folders(self) -> None:
        """A folder that was renamed or moved still answers for the files that it has lost."""
        moves: Counter[tuple[str, str]] = Counter()
        for arrival in self.claims.values():
            assert arrival.record
            root, old = arrival.origin.root, path_of(arrival.record)
            inside = arrival.file.path.removeprefix(root)
            if inside and old.endswith(inside) and not arrival.record.missing:
                moves[old.removesuffix(inside), root] += 1
        for (former, root), count in moves.items():
            if not former or "://" in former or is_under(former, root) or not is_gone(former, root):
                continue
            # A few files may only have been copied, from a disk that is unplugged now.
            if 2 * count > self._collection.page(1, under=former).total:
                self._survey.recognised.add(root)
                for record in self._collection.records(under=former):
                    if not (record.id in self.claims or record.id in self.homes or record.detached):
                        self._survey.unseen[record.id] = record
                        self.homes[record.id] = root + path_of(record).removeprefix(former)

    def _match_by_pixels(self) -> bool:
        """Whether any file was matched."""
        survey = self._survey
        unknown = [
            arrival
            for arrival in survey.arrivals.values()
            if not (arrival.record or arrival.dismissed or arrival.is_exported)
            and not survey.twins.get(arrival.sha256 or "")
        ]
        if not unknown:
            return False
        by_content = set(self.claims)
        if left := self.unclaimed():
            self._match_in_place(unknown, left)
        unknown = [arrival for arrival in unknown if not arrival.record]
        missing = (record for record in self._collection.records(missing=True) if record.metadata)
        lost = {r.id: r for r in (*left, *self._strays(unknown, left), *missing)}
        unaccounted = [record for id, record in lost.items() if id not in by_content]
        if unaccounted and unknown:
            self._match_elsewhere(unknown, unaccounted)
        return len(self.claims) > len(by_content)

    def _strays(self, unknown: list[Arrival], left: list[Record]) -> Iterator[Record]:
        """Pictures of other folders, whose files may have come here with new headers."""
        if not (unknown and self._collection.page(1).total):
            return
        # A file that would take on another picture's metadata is always searched for.
        described = {self.homes[record.id] for record in left if record.metadata}
        sample = set(unknown[:: -(-len(unknown) // SEARCHES)])
        sought = [a for a in unknown if a in sample or a.file.path in described]
        found = self._survey.each(lambda a: self._lookalikes(Encoded(_content(a))), sought)
        folders = set()
        for arrival, records in zip(sought, found, strict=True):
            for record in records:
                if record.id not in self.homes and self._has_left(record, arrival.file.path):
                    yield record
                    inside = arrival.file.path.removeprefix(arrival.origin.root)
                    whole = inside and path_of(record).endswith(inside)
                    path = path_of(record)
                    folders.add(path.removesuffix(inside) if whole else posixpath.dirname(path))
        for folder in filter(None, folders):
            for record in self._collection.records(under=folder):
                if record.id not in self.homes and self._survey.whereabouts(record, "") == "gone":
                    yield record

    def _has_left(self, record: Record, copy: str) -> bool:
        from sightword.transfer.likeness import compare

        if (place := self._survey.whereabouts(record, copy)) == "changed":
            with suppress(InvalidRequest):
                data = read_file(text_path(path_of(record)))
                return compare(self._collection, record, data) == "different"
        return place == "gone"

    def _match_in_place(self, unknown: list[Arrival], left: list[Record]) -> None:
        from sightword.transfer.likeness import compare

        holders = {self.homes[record.id]: record for record in left}
        arrivals = [arrival for arrival in unknown if arrival.file.path in holders]

        def likeness(arrival: Arrival) -> str:
            return compare(self._collection, holders[arrival.file.path], _content(arrival))

        for arrival, found in zip(arrivals, self._survey.each(likeness, arrivals), strict=True):
            self._accept(arrival, holders[arrival.file.path], found)

    def _match_elsewhere(self, unknown: list[Arrival], lost: list[Record]) -> None:
        import numpy as np

        from sightword.transfer import likeness

        record_sizes = sorted(record.size for record in lost)
        arrivals = [arrival for arrival in unknown if _is_near(arrival.file.size, record_sizes)]
        file_sizes = sorted(arrival.file.size for arrival in arrivals)
        near = (record for record in lost if _is_near(record.size, file_sizes))
        shown = ((record, likeness.stored_thumbnail(self._collection, record)) for record in near)
        if not (known := [(record, small) for record, small in shown if small is not None]):
            return
        thumbnails = np.stack([small for _, small in known])

        def candidates(arrival: Arrival) -> list[Record]:
            if (small := likeness.thumbnail(_content(arrival))) is None:
                return []
            return [known[i][0] for i in likeness.nearest(thumbnails, small)]

        for arrival, records in zip(arrivals, self._survey.each(candidates, arrivals), strict=True):
            for record in sorted(records, key=lambda r: r.id in self.claims)[:CLOSE_LOOKS]:
                if not arrival.record:
                    found = likeness.compare(self._collection, record, _content(arrival))
                    self._accept(arrival, record, found)

    def _accept(self, arrival: Arrival, record: Record, likeness: str) -> None:
        if likeness == "different":
            return
        if record.id in self.claims:
            self.copies[arrival] = record
            return
        self.claim(arrival, record)
        if likeness == "superseded":
            self.superseded.add(record.id)


def _content(arrival: Arrival) -> bytes:
    """Nothing, if it cannot be read; adding it will say why."""
    with suppress(InvalidRequest):
        return arrival.read()
    return b""


def _end(path: str, depth: int) -> tuple[str, ...]:
    return tuple(path.split("/")[-depth:]) if depth else ()


def _is_near(size: int, sizes: list[int]) -> bool:
    reach = HEADER_BYTES + SIZE_SHARE * size
    return bisect.bisect_left(sizes, size - reach) < bisect.bisect_right(sizes, size + reach)
