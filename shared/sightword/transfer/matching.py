"""Finds out which picture each new or changed file is, by its content."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from sightword.interface.disks import disk_of
from sightword.schema import Record, Source
from sightword.schema.paths import is_under, lineage
from sightword.transfer.survey import Arrival, Survey, path_of
from sightword.transfer.whereabouts import folder_of, is_gone

LEFT = "gone", "away"  # the whereabouts of a file that may have been moved
DEPTHS = (16, 8, 4, 3, 2, 1, 0)  # of the ends of paths that are compared, to pair equal files


class Matching:
    """Sets the `record` of each arrival that is some picture's file."""

    def __init__(self, survey: Survey) -> None:
        self._survey, self._collection = survey, survey.collection
        self.claims: dict[str, Arrival] = {}  # by the record's id
        self.homes: dict[str, str] = {}  # by id: where an unseen record's file should be now

    def run(self) -> None:
        survey = self._survey
        self.homes |= {id: path_of(record) for id, record in survey.unseen.items()}
        alike = defaultdict(list)
        for arrival in survey.arrivals.values():
            if arrival.sha256:
                alike[arrival.sha256].append(arrival)
        for sha256, arrivals in alike.items():
            self._pair(arrivals, survey.twins[sha256])
        # A folder out of which a file was moved is no unplugged disk, though nothing is left in it.
        for source, path in self._moved():
            folders = survey.named.intersection(lineage(source.path)).difference(lineage(path))
            survey.recognised |= folders
            survey.empty -= folders
        self.follow_folders()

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

    def _moved(self) -> Iterator[tuple[Source, str]]:
        """The sources whose very files have been found, each with its path now."""
        for arrival in self.claims.values():
            record = arrival.record
            assert record
            is_tied = not (record.missing or record.detached)
            if is_tied and record.source and arrival.file.is_the_very(record.source):
                yield record.source, arrival.file.path

    def _pair(self, arrivals: list[Arrival], records: list[Record]) -> None:
        """Files and records that all have one content."""
        places = self._survey.places

        def doubts(record: Record) -> tuple[bool, ...]:
            is_elsewhere = record.source is not None and places.is_elsewhere(record.source)
            return bool(record.missing), is_elsewhere, record.detached, not record.metadata

        records = sorted(records, key=doubts)
        by_path = {path_of(record): record for record in reversed(records)}
        by_id = {record.id: record for record in records}

        def is_free(record: Record, arrival: Arrival) -> bool:
            place = self._survey.whereabouts(record, arrival.file.path)
            return record.id not in self.claims and (bool(record.missing) or place in LEFT)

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
            self._pair_by_name(waiting, free, any(not record.missing for record in records))

    def _pair_by_name(self, arrivals: list[Arrival], records: list[Record], shown: bool) -> None:
        for depth in DEPTHS:
            ends = defaultdict(list)
            for record in reversed(records):
                if record.id not in self.claims:
                    ends[_end(path_of(record), depth)].append(record)
            for arrival in arrivals if ends else ():
                found = ends.get(_end(arrival.file.path, depth))
                if found and not arrival.record:
                    # A removed copy must not come back as a missing one. But a file of that one's
                    # name, or the only file left of the picture, is a copy that the user kept.
                    is_removed = arrival.dismissed and found[-1].missing and shown and not depth
                    if not is_removed:
                        self.claim(arrival, found.pop())

    def release_mere_copies(self) -> None:
        """A file is taken for one that is out of sight only if that folder has surely moved, or
        most of it came along.

        A few files may have been copied from a disk that is unplugged now, or on another machine.
        """
        doubtful = defaultdict(list)
        for arrival in self.claims.values():
            record = arrival.record
            assert record
            is_away = self._survey.whereabouts(record, arrival.file.path) == "away"
            if record.source and is_away and not record.missing:
                doubtful[folder_of(record.source), disk_of(record.source)].append(arrival)
        for source, _ in self._moved() if doubtful else ():
            doubtful.pop((folder_of(source), disk_of(source)), None)
        for (folder, disk), arrivals in doubtful.items():
            sources = (record.source for record in self._collection.records(under=folder))
            if 2 * len(arrivals) <= sum(disk_of(source) == disk for source in sources if source):
                for arrival in arrivals:
                    self.release(arrival)

    def follow_folders(self) -> None:
        """A folder that was renamed or moved still answers for the files that it has lost."""
        moves: Counter[tuple[str, str]] = Counter()
        for arrival in self.claims.values():
            assert arrival.record
            root, old = arrival.origin.root, path_of(arrival.record)
            inside = arrival.file.path.removeprefix(root)
            if inside and old.endswith(inside) and not arrival.record.missing:
                moves[old.removesuffix(inside), root] += 1
        for (former, root), count in moves.items():
            is_new = root not in self._survey.newest and not is_under(former, root)
            if not (is_new and former and "://" not in former and is_gone(former, root)):
                continue
            # A few files may only have been copied, from a disk that is unplugged now.
            is_sure = any(is_under(source.path, former) for source, _ in self._moved())
            if is_sure or 2 * count > self._collection.page(1, under=former).total:
                self._survey.recognised.add(root)
                for record in self._collection.records(under=former):
                    is_known = record.id in self.claims or record.id in self.homes
                    if not is_known and self._survey.whereabouts(record, root) in LEFT:
                        self._survey.unseen[record.id] = record
                        self.homes[record.id] = root + path_of(record).removeprefix(former)


def _end(path: str, depth: int) -> tuple[str, ...]:
    return tuple(path.split("/")[-depth:]) if depth else ()
