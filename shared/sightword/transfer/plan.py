"""Decides what an add is to do. A picture is its content, so its record follows it about."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sightword.errors import Conflict, Damaged, InvalidRequest, NotFound
from sightword.pictures import sidecars
from sightword.schema import Edit, Info, Move, Outcome, Record, Sidecar, Source, Upload, checked
from sightword.transfer.guard import Guard
from sightword.transfer.lookalikes import Lookalikes
from sightword.transfer.matching import Matching
from sightword.transfer.naming import Naming
from sightword.transfer.summary import failure
from sightword.transfer.survey import Arrival, Survey, path_of, removed_earlier


class Addition(NamedTuple):
    """A file to send."""

    arrival: Arrival
    id: str
    held: Record | None  # the picture that will have its id by then
    replace: bool
    metadata: dict[str, Any] | None


class Superseded(NamedTuple):
    """An earlier version of a picture, of whose file the later one has everything."""

    id: str
    earlier: str  # SHA-256
    later: str


class Plan:
    """The writes to make, in the order of these lists."""

    def __init__(self, survey: Survey) -> None:
        self._survey, self._options, self._summary = survey, survey.options, survey.summary
        self._matching = Matching(survey)
        self._lookalikes = Lookalikes(survey, self._matching)
        self.bequests: list[Edit] = []
        self.vanishing: list[Move] = []
        self.adjustments: list[Move] = []  # which no summary counts
        self.moves: list[tuple[Move, Outcome | None]] = []  # None: its file is counted when sent
        self.additions: list[Addition] = []
        self.superseded: list[Superseded] = []

    def make(self) -> None:
        survey, matching, options = self._survey, self._matching, self._options
        survey.run()
        matching.run()
        if self._lookalikes.match():
            matching.follow_folders()
        matching.release_mere_copies()
        guard = Guard(survey, matching, self._lookalikes)
        left = guard.really_gone(matching.unclaimed())
        self.adjustments += guard.detachments
        if options.displaces:
            replaced, vanishing = self._overwrite(left)
        else:
            self._refuse_overwriting(left)
            replaced, vanishing = [], []
        self.bequests = self._lookalikes.bequests([*replaced, *vanishing])
        self.vanishing = [Move(id=r.id, sha256=r.sha256, action="vanish") for r in vanishing]
        self._rehome(left, {record.id for record in vanishing})

        for arrival in [a for a in survey.arrivals.values() if a.dismissed and not a.record]:
            survey.pass_over(arrival, removed_earlier(arrival.file))
        naming = Naming(survey, vanishing)
        naming.run(matching.homes)
        for arrival in survey.arrivals.values():
            id = naming.ids[arrival]
            if arrival.record:
                self._follow(arrival, arrival.record, id)
            else:
                replace = options.replace and arrival not in naming.seconds
                self._add(arrival, id, naming.holders.get(id), replace)

    def upload(self, addition: Addition) -> Upload:
        arrival, held = addition.arrival, addition.held
        # A mere copy must not take a picture from its own file.
        is_copy = held and held.source and not arrival.record and held.sha256 == arrival.sha256
        return Upload(
            data=arrival.read(),
            id=addition.id,
            name=arrival.file.name,
            metadata=addition.metadata,
            source=held.source if held and is_copy else self._source(arrival),
            replace=addition.replace,
            in_place=self._options.in_place,
            found=arrival.record is not None or arrival.file.path not in self._survey.named,
        )

    def _overwrite(self, left: Sequence[Record]) -> tuple[list[Record], list[Record]]:
        """Those that a new picture replaces under their id, and those that vanish."""
        replaced, vanishing = [], []
        for record in left:
            arrival = self._survey.arrivals.get(self._matching.homes[record.id])
            other_id = arrival and arrival.is_exported and arrival.file.id != record.id
            if arrival and not (arrival.record or arrival.dismissed or other_id):
                self._matching.claim(arrival, record)
                replaced.append(record)
            elif arrival or self._options.sync:
                vanishing.append(record)
        return replaced, vanishing

    def _refuse_overwriting(self, left: Sequence[Record]) -> None:
        survey, homes = self._survey, self._matching.homes
        edited = (a.record for a in survey.arrivals.values() if a.record and self._is_edited(a))
        staying = [*left, *edited]
        while staying:
            record = staying.pop()
            if (arrival := survey.arrivals.get(homes[record.id])) and not arrival.dismissed:
                # The picture that was to move here now stays too, in the way of yet another.
                if arrival.record and arrival.record is not record and arrival.record.id in homes:
                    staying.append(arrival.record)
                self._matching.release(arrival)
                survey.pass_over(arrival, conflict(arrival.file.name, record.id))

    def _is_edited(self, arrival: Arrival) -> bool:
        record = arrival.record
        at_home = record and self._matching.homes.get(record.id) == arrival.file.path
        return bool(record and at_home and record.sha256 != arrival.sha256)

    def _rehome(self, left: Sequence[Record], vanishing: set[str]) -> None:
        """Records of a moved folder go with it, so that a later sync can miss their files."""
        for record in left:
            home, source = self._matching.homes[record.id], record.source
            stays = record.id not in vanishing and record.id not in self._matching.claims
            if stays and source and source.path != home:
                source = source.model_copy(update={"path": home})
                move = Move(id=record.id, sha256=record.sha256, action="move", source=source)
                self.adjustments.append(move)

    def _follow(self, arrival: Arrival, record: Record, id: str) -> None:
        file, options, same = arrival.file, self._options, record.sha256 == arrival.sha256
        replace = not same or self._is_lost(arrival, record)
        # Only an upload can copy an original, or change where it is read from.
        to_copy = record.in_place and (not options.in_place or path_of(record) != file.path)
        if sent := replace or to_copy or bool(file.metadata):
            metadata = self._given(arrival, record) if same else self._inherited(arrival)
            self.additions.append(Addition(arrival, id, record, replace, metadata))
        if later := self._lookalikes.superseding.get((arrival, record.id)):
            self.superseded.append(Superseded(id, record.sha256, later))
        if sent:  # until the new picture is in, the file must go on looking changed
            sidecar = record.source and record.source.sidecar
            source = file.source.model_copy(update={"modified": "", "sidecar": sidecar})
        else:
            source = self._source(arrival)
        if not sent or record.missing or (id, file.path) != (record.id, path_of(record)):
            move = Move(id=record.id, sha256=record.sha256, action="move", to=id, source=source)
            self.moves.append((move, None if sent else _outcome_of(move, record)))

    def _add(self, arrival: Arrival, id: str, held: Record | None, replace: bool) -> None:
        if held and held.sha256 == arrival.sha256:
            replace = replace and self._is_lost(arrival, held)
            metadata = self._given(arrival, held)
        else:
            metadata = self._inherited(arrival)
        self.additions.append(Addition(arrival, id, held, replace, metadata))

    def _given(self, arrival: Arrival, held: Record) -> dict[str, Any] | None:
        """An export may be older than the collection, so a held picture keeps what it has."""
        listed = arrival.file.metadata
        if listed and self._options.replace:
            return held.metadata | listed
        return listed | held.metadata if listed else None

    def _inherited(self, arrival: Arrival) -> dict[str, Any] | None:
        """A copy has the metadata of its picture. None leaves it that of its id."""
        if arrival.file.metadata:
            return arrival.file.metadata
        if arrival.recalled:  # its removed picture may still be there, with metadata of its own
            return None
        if (original := self._lookalikes.copies.get(arrival)) and original is not arrival.record:
            return original.metadata
        twins = [] if arrival.is_exported else self._survey.twins.get(arrival.sha256 or "", [])
        if described := [twin.metadata for twin in twins if twin.metadata]:
            first, *others = described
            agreed = {k: v for k, v in first.items() if all((k, v) in m.items() for m in others)}
            if agreed:
                return agreed
        # It may have changed places with the picture whose id it takes.
        places = (self._survey.whereabouts(twin, arrival.file.path) for twin in twins)
        return {} if arrival.record and "changed" in places else None

    def _is_lost(self, arrival: Arrival, record: Record) -> bool:
        if self._options.replace and arrival.file.path in self._survey.named:
            try:
                self._survey.collection.read(record.id)
            except (NotFound, Damaged):
                return True
        return False

    def _source(self, arrival: Arrival) -> Source:
        source = arrival.file.source
        if arrival.file.sidecar:
            path, modified = arrival.file.sidecar
            try:
                beside = arrival.file._replace(path=path)
                info = arrival.file.info or sidecars.read(arrival.origin.read(beside), path)
                source.sidecar = checked(Sidecar, modified=modified, info=info)
            except InvalidRequest as error:
                self._summary.warnings.append(f"{arrival.file.name} has no sidecar's info: {error}")
                source.sidecar = Sidecar(modified=modified, info=Info())
        return source


def conflict(name: str, id: str) -> Outcome:
    message = f"{name} differs from the picture stored as {id}; ask to replace it"
    return failure(id, Conflict(message))


def _outcome_of(move: Move, record: Record) -> Outcome:
    assert move.to and move.source
    if record.missing or move.to != record.id:
        return Outcome(id=move.to, status="added" if record.missing else "moved")
    old, new = (s and s.sidecar and s.sidecar.info for s in (record.source, move.source))
    return Outcome(id=move.to, status="unchanged" if old == new else "updated")
