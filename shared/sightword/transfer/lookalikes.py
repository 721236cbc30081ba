"""Finds the pictures whose files have changed, yet still show them, as after a new header."""

import bisect
import hashlib
import posixpath
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice

import numpy as np

from sightword.errors import Damaged, InvalidRequest, NotFound
from sightword.interface.inputs import Encoded, Example, Stored, read_file, text_path
from sightword.schema import Edit, Lookup, Query, Record
from sightword.transfer import likeness
from sightword.transfer.likeness import SAME, Likeness, compare, is_edit_of
from sightword.transfer.matching import LEFT, Matching
from sightword.transfer.survey import Arrival, Survey, path_of

# By this much a file's size may differ from that of the picture which it is taken for elsewhere:
# room for a header with a thumbnail and a profile, and for saving again.
HEADER_BYTES = 128 * 1024
SIZE_SHARE = 0.05
CLOSE_LOOKS = 3  # at the pictures that one file may be
# New files that are searched for, in case they came from a folder that was not named. One hit is
# enough to find all the others from there.
SEARCHES = 16
EDITS_TRIED = 100  # of a folder's overwritten files, before it is taken for another disk


class Lookalikes:
    """Goes on from a `Matching` by content."""

    def __init__(self, survey: Survey, matching: Matching) -> None:
        self._survey, self._matching, self._collection = survey, matching, survey.collection
        self._homes, self._claims = matching.homes, matching.claims
        self.copies: dict[Arrival, Record] = {}  # files that start with a picture's metadata
        # The SHA-256 of each file that was proved to have all of a picture's, by that one's id.
        self.superseding: dict[tuple[Arrival, str], str] = {}

    def match(self) -> bool:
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
        by_content = set(self._claims)
        self._note_successors(unknown)
        if left := self._matching.unclaimed():
            self._match_in_place(unknown, left)
        unknown = [arrival for arrival in unknown if not arrival.record]
        missing = (r for r in self._collection.records(missing=True) if r.metadata)
        lost = {r.id: r for r in (*left, *self._strays(unknown, left), *missing)}
        unaccounted = [record for id, record in lost.items() if id not in by_content]
        if unaccounted and unknown:
            self._match_elsewhere(unknown, unaccounted)
        return len(self._claims) > len(by_content)

    def has_edit(self, records: Sequence[Record]) -> bool:
        """Whether any of them is there in an edited version."""
        if not {r.id for r in self.copies.values()}.isdisjoint(r.id for r in records):
            return True
        pairs = ((r, self._survey.arrivals.get(self._homes[r.id])) for r in records)
        overwritten = ((r, arrival) for r, arrival in pairs if arrival and not arrival.record)
        return any(
            is_edit_of(self._collection, record, _content(arrival))
            for record, arrival in islice(overwritten, EDITS_TRIED)
        )

    def bequests(self, leaving: Sequence[Record]) -> list[Edit]:
        """A picture's metadata passes to the copies of it that stay, if they have none."""
        described = [*{record.sha256: record for record in leaving if record.metadata}.values()]
        edits = {}
        for record, heirs in zip(described, self._survey.each(self._heirs, described), strict=True):
            for heir in heirs:
                edits[heir.id] = Edit(id=heir.id, metadata=record.metadata, merge=True, expected={})
        return [*edits.values(), *self._reversions(leaving)]

    def _reversions(self, leaving: Sequence[Record]) -> Iterator[Edit]:
        """An earlier header that is put back, as by undoing a rating, gets the latest metadata."""
        holders = {self._homes[record.id]: record for record in leaving if record.metadata}
        back = [a for a in self._claims.values() if a.record and a.record.missing]
        for arrival, record, found in self._judged(back, holders):
            if arrival.record and found in SAME and path_of(arrival.record) == path_of(record):
                yield Edit(id=arrival.record.id, metadata=record.metadata, merge=True)

    def _heirs(self, record: Record) -> list[Record]:
        (known,) = self._collection.lookup([Lookup(id="-", sha256=record.sha256)])
        twins = [twin for twin in known.by_content if self._stays(twin)]
        return [heir for heir in twins or self._retagged(record) if not heir.metadata]

    def _stays(self, record: Record) -> bool:
        if arrival := self._claims.get(record.id):
            return arrival.sha256 == record.sha256
        return not record.missing and record.id not in self._survey.unseen

    def _retagged(self, record: Record) -> Iterable[Record]:
        """Copies with another header, which an earlier add took for new pictures."""
        for copy in self._search(Stored(record.id)):
            if self._stays(copy) and not copy.metadata:
                with suppress(NotFound, Damaged):
                    data = self._collection.read(copy.id)
                    if compare(self._collection, record, data) != "different":
                        yield copy

    def _search(self, example: Example) -> list[Record]:
        with suppress(InvalidRequest, NotFound, Damaged):
            hits = self._collection.find([example], Query(limit=CLOSE_LOOKS + 1, quick=True))
            return [self._collection.get(hit.id) for hit in hits if hit.verdict != "similar"]
        return []

    def _strays(self, unknown: list[Arrival], left: list[Record]) -> Iterator[Record]:
        """Pictures of other folders, whose files may have come here with new headers."""
        if not (unknown and self._collection.page(1).total):
            return
        # A file that would take on another picture's metadata is always searched for.
        described = {self._homes[record.id] for record in left if record.metadata}
        sample = set(unknown[:: -(-len(unknown) // SEARCHES)])
        sought = [a for a in unknown if a in sample or a.file.path in described]
        found = self._survey.each(lambda a: self._search(Encoded(_content(a))), sought)
        folders = {}  # each with a file that came from it
        for arrival, records in zip(sought, found, strict=True):
            for record in records:
                if record.id not in self._homes and self._is_unseen(record, arrival.file.path):
                    yield record
                    inside = arrival.file.path.removeprefix(arrival.origin.root)
                    whole = inside and path_of(record).endswith(inside)
                    path = path_of(record)
                    folder = path.removesuffix(inside) if whole else posixpath.dirname(path)
                    folders[folder] = arrival.file.path
        for folder, copy in folders.items():
            for record in self._collection.records(under=folder) if folder else ():
                if record.id not in self._homes and self._survey.whereabouts(record, copy) in LEFT:
                    yield record

    def _is_unseen(self, record: Record, copy: str) -> bool:
        if (place := self._survey.whereabouts(record, copy)) == "changed":
            with suppress(InvalidRequest):
                data = read_file(text_path(path_of(record)))
                return compare(self._collection, record, data) == "different"
        return place in LEFT or bool(
            record.source and self._survey.places.is_elsewhere(record.source)
        )

    def _note_successors(self, unknown: list[Arrival]) -> None:
        """An editor may keep the old file under another name, as exiftool's `a.jpg_original`."""
        records = (arrival.record for arrival in self._claims.values())
        moved = {path_of(r): r for r in records if r and r.metadata and not r.missing}
        for arrival, record, found in self._judged(unknown, moved):
            if found != "different":
                self.copies[arrival] = record

    def _match_in_place(self, unknown: list[Arrival], left: list[Record]) -> None:
        holders = {self._homes[record.id]: record for record in left}
        for arrival, record, found in self._judged(unknown, holders):
            if found != "different":
                self._claim(arrival, record, found)

    def _judged(
        self, arrivals: Iterable[Arrival], by_path: Mapping[str, Record]
    ) -> Iterator[tuple[Arrival, Record, Likeness]]:
        """Each file beside the picture that had its path."""
        pairs = [(a, by_path[a.file.path]) for a in arrivals if a.file.path in by_path]
        return self._survey.each(lambda pair: (*pair, self._compare(*pair)), pairs)

    def _match_elsewhere(self, unknown: list[Arrival], lost: list[Record]) -> None:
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
            for record in sorted(records, key=lambda r: r.id in self._claims)[:CLOSE_LOOKS]:
                if (found := self._compare(arrival, record)) != "different":
                    self.copies.setdefault(arrival, record)
                # One that is merely alike may be the next shot from a tripod, so both stay.
                if found in SAME and self._may_replace(arrival, record):
                    self._claim(arrival, record, found)
                    break

    def _may_replace(self, arrival: Arrival, record: Record) -> bool:
        is_free = self._survey.options.displaces and not (
            record.id in self._claims or record.missing
        )
        return is_free and self._survey.whereabouts(record, arrival.file.path) != "there"

    def _compare(self, arrival: Arrival, record: Record) -> Likeness:
        found = compare(self._collection, record, data := _content(arrival))
        if found == "superseded":
            self.superseding[arrival, record.id] = hashlib.sha256(data).hexdigest()
        return found

    def _claim(self, arrival: Arrival, record: Record, found: Likeness) -> None:
        self._matching.claim(arrival, record)
        if found in SAME:
            self.copies[arrival] = record


def _content(arrival: Arrival) -> bytes:
    """Nothing, if it cannot be read; adding it will say why."""
    with suppress(InvalidRequest):
        return arrival.read()
    return b""


def _is_near(size: int, sizes: list[int]) -> bool:
    reach = HEADER_BYTES + SIZE_SHARE * size
    return bisect.bisect_left(sizes, size - reach) < bisect.bisect_right(sizes, size + reach)
