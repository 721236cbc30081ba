"""Finds out which picture each new or changed file is, by its content."""

from collections import Counter, defaultdict

from sightword.schema import Record
from sightword.schema.paths import is_under
from sightword.transfer.survey import Arrival, Survey, is_gone, path_of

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
                found = ends.get(_end(arrival.file.path, depth))
                # A removed picture must not come back as its missing copy.
                if found and not (arrival.record or (arrival.dismissed and found[-1].missing)):
                    self.claim(arrival, found.pop())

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
            if 2 * count > self._collection.page(1, under=former).total:
                self._survey.recognised.add(root)
                for record in self._collection.records(under=former):
                    if not (record.id in self.claims or record.id in self.homes or record.detached):
                        self._survey.unseen[record.id] = record
                        self.homes[record.id] = root + path_of(record).removeprefix(former)


def _end(path: str, depth: int) -> tuple[str, ...]:
    return tuple(path.split("/")[-depth:]) if depth else ()
