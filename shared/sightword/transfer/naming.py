"""Gives each file its id: its path from the named folder down, unless another picture has that."""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from sightword import limits
from sightword.schema import Lookup, Record
from sightword.schema.paths import is_under, marked, unmarked
from sightword.transfer.survey import Arrival, Survey, path_of


def follows_its_file(record: Record) -> bool:
    """An id that came from a file's name changes with that name. One that was chosen stays."""
    names = {id.rpartition("/")[2] for id in (record.id, unmarked(record.id))}
    return path_of(record).rpartition("/")[2] in names


class Naming:
    def __init__(self, survey: Survey, vanishing: Iterable[Record]) -> None:
        self._survey = survey
        self._vacated = {record.id for record in vanishing}
        self._given: dict[str, str] = {}  # the path that each id has gone to
        self.ids: dict[Arrival, str] = {}
        self.holders: dict[str, Record | None] = {}  # by id: the picture that has it, and stays
        self.seconds: set[Arrival] = set()  # an earlier file has their id

    def run(self, homes: Mapping[str, str]) -> None:
        """`homes` has the path of each unseen record, by its id."""
        survey, unnamed = self._survey, defaultdict(list)
        for arrival in survey.arrivals.values():
            if record := arrival.record:
                at_home = homes.get(record.id, path_of(record)) == arrival.file.path
                was_displaced = record.missing and record.id != unmarked(record.id)
                is_chosen = arrival.is_exported or not follows_its_file(record)
                if is_chosen or (at_home and not was_displaced):
                    self._give(arrival, record.id)
                else:
                    self._vacated.add(record.id)
        # A path keeps the id that it first got, whichever picture is there now.
        kept = {path: id for id, path in homes.items() if follows_its_file(survey.unseen[id])}
        for arrival in survey.arrivals.values():
            if arrival not in self.ids:
                id = None if arrival.is_exported else kept.get(arrival.file.path)
                if id and id in self._vacated and id == unmarked(id) and id not in self._given:
                    self._give(arrival, id)
                else:
                    unnamed[arrival.origin.root].append(arrival)
        self._look_up(arrival.file.id for arrivals in unnamed.values() for arrival in arrivals)
        for root, arrivals in unnamed.items():
            self._name(root, arrivals)

    def _name(self, root: str, arrivals: Sequence[Arrival]) -> None:
        flexible = []
        for arrival in arrivals:
            if self._is_fixed(arrival):
                self._give(arrival, arrival.file.id)
            else:
                flexible.append(arrival)
        prefix = self._prefix(root, flexible) if flexible else ""
        for arrival in flexible:
            id, file = prefix + arrival.file.id, arrival.file
            if self._owner(id) is not None or len(id) > limits.ID_LENGTH:
                version = f"{file.path}{file.size}{file.modified}{file.disk}".encode()
                id = marked(id, hashlib.sha256(version).hexdigest())
            self._give(arrival, id)

    def _is_fixed(self, arrival: Arrival) -> bool:
        """Whether it means its id: a clash is then a conflict, or a replacement."""
        holder = self.holders[arrival.file.id]
        is_named = arrival.file.path in self._survey.named
        is_uploaded = holder is not None and holder.source is None
        return not arrival.record and (is_named or arrival.is_exported or is_uploaded)

    def _prefix(self, root: str, arrivals: Sequence[Arrival]) -> str:
        """As many of the folders above as tell this one from the others of its name."""
        for prefix in self._prefixes(root):
            ids = [prefix + arrival.file.id for arrival in arrivals]
            self._look_up(ids)
            if all(is_under(self._owner(id) or root, root) for id in ids):
                return prefix
        return ""

    def _prefixes(self, root: str) -> Iterator[str]:
        *above, name = root.removeprefix("s3://").strip("/").split("/")
        prefixes = ["".join(f"{f}/" for f in above[n:]) for n in range(len(above), -1, -1)]
        if record := self._survey.newest.get(root):
            used = unmarked(record.id).removesuffix(name + path_of(record).removeprefix(root))
            if used in prefixes[1:]:
                namesakes = self._survey.collection.page(1, filter=f"id^={name}/").images
                if namesakes and not is_under(path_of(namesakes[0]), root):
                    yield used
        yield from prefixes

    def _look_up(self, ids: Iterable[str]) -> None:
        new = [id for id in set(ids) if id not in self.holders and len(id) <= limits.ID_LENGTH]
        for id, known in zip(new, self._survey.look_up(Lookup(id=id) for id in new), strict=True):
            holder = known.by_id
            stays = holder and holder.id == id and id not in self._vacated
            self.holders[id] = holder if stays else None

    def _owner(self, id: str) -> str | None:
        """The path of the file that has this id."""
        holder = self.holders.get(id)
        return self._given.get(id, path_of(holder) if holder else None)

    def _give(self, arrival: Arrival, id: str) -> None:
        if self._given.setdefault(id, arrival.file.path) != arrival.file.path:
            self.seconds.add(arrival)
        self.ids[arrival] = id
