"""Verifying every stored file, and rebuilding the damaged ones."""

from collections.abc import Callable, Sequence

from sightword.errors import Damaged, NotFound
from sightword.index.records import StoredRecord
from sightword.runtime.threads import ParallelMap
from sightword.schema import Outcome, Report
from sightword.state import features, packs, vocabulary
from sightword.state.extraction import Effort
from sightword.state.features import by_pack
from sightword.state.originals import read_original
from sightword.state.snapshot import Snapshot, latest, segment_key
from sightword.state.vocabulary import recipe_of
from sightword.steps import backfill, train
from sightword.storage import files
from sightword.storage.repository import SPARE, Repository
from sightword.storage.store import Chunks, Missing


def check(repo: Repository, parallel: ParallelMap, report: Callable[[float], None]) -> Report:
    inspection = _Inspection(latest(repo))
    inspection.spares()
    snapshot = inspection.snapshot = Snapshot(repo, inspection.snapshot.manifest)
    done = 0
    for part in snapshot.manifest.parts:
        for count in parallel(inspection.pictures, by_pack(snapshot.records(part))):
            report(0.9 * (done := done + count) / snapshot.manifest.images)
    if snapshot.manifest.generation:
        inspection.index(parallel)
    checked = len(inspection.checked)
    return Report(checked=checked, repaired=sorted(inspection.repaired), lost=inspection.lost)


def catch_up(snapshot: Snapshot, repaired: Sequence[str], parallel: ParallelMap) -> None:
    """Parts written while the vocabulary was being rebuilt may have the lost one's words."""
    repo, generation = snapshot.repo, snapshot.manifest.generation
    if generation and vocabulary.key(repo, generation) in repaired:
        repo.forget()
        words = vocabulary.Vocabulary.load(repo, generation)
        for part in snapshot.manifest.parts:
            if (key := segment_key(repo, generation, part.name)) not in repaired:
                content = backfill.encode(
                    repo, snapshot.records(part), words, Effort.EVERY_VIEW, parallel
                )
                repo.store.put({key: content})


class _Inspection:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot, self.repo = snapshot, snapshot.repo
        self.checked: list[str] = []
        self.repaired: list[str] = []
        self.lost: list[Outcome] = []

    def spares(self) -> None:
        """A file that is stored twice is mended from its other copy."""
        for spare in sorted(key for key in self.snapshot.keys() if key.endswith(SPARE)):  # noqa: SIM118
            pair = [spare.removesuffix(SPARE), spare]
            sound = [key for key in pair if self._is_sound(key)]
            if not sound:
                raise Damaged(f"both copies of {pair[0]} are damaged; restore one from a backup")
            for key in set(pair) - set(sound):
                self._mend(key, [self.repo.store.get(sound[0])])

    def pictures(self, group: Sequence[StoredRecord]) -> int:
        """The originals of one pack, and the pack."""
        repo, pack = self.repo, group[0].pack
        for key in (packs.key(repo, pack), *packs.supplements(repo, pack)):
            if not self._is_sound(key):  # what is left may be all there is of an absent original
                abouts, cells = files.salvage(repo.store, key)
                self._mend(key, packs.encode(abouts or {}, cells))
        features.load(repo, group, recipe_of(self.snapshot.generation), Effort.EVERY_VIEW)
        for record in group:
            if record.missing and record.in_place:
                continue
            self.checked.append(record.id)
            try:
                read_original(repo, record, record.batch, record.slot)
            except NotFound as error:
                self._unless_overtaken(error)
                self.lost.append(
                    Outcome(id=record.id, status="failed", error=str(error), code=Damaged.code)
                )
        return len(group)

    def index(self, parallel: ParallelMap) -> None:
        snapshot, generation = self.snapshot, self.snapshot.generation
        key = vocabulary.key(self.repo, generation)
        sound = self._is_sound(key)
        words = (
            snapshot.vocabulary if sound else train.fit_to(snapshot, generation, False, parallel)
        )
        for part in snapshot.manifest.parts:
            segment = segment_key(self.repo, generation, part.name)
            if not self._is_sound(segment) or not sound:
                content = backfill.encode(
                    self.repo, snapshot.records(part), words, Effort.EVERY_VIEW, parallel
                )
                self._mend(segment, content)
        if not sound:  # last, so that a check that is cut short starts over
            self._mend(key, words.encoded())

    def _is_sound(self, key: str) -> bool:
        self.checked.append(key)
        try:
            files.read(self.repo.store, key)  # not mapped: that could be a cached copy
        except (Missing, files.DamagedFile) as error:
            self._unless_overtaken(error)
            return False
        return True

    def _unless_overtaken(self, error: Exception) -> None:
        """A file that clean-up took since this check began is not damage; start again."""
        if isinstance(error, Missing):
            state = self.repo.manifests.read(self.snapshot.manifest.version or 1)["state"]
            overtaken = self.repo.manifests.head() > self.snapshot.manifest.version
            if overtaken and not self.repo.store.exists(self.repo.key("states", state)):
                raise error

    def _mend(self, key: str, content: Chunks) -> None:
        self.repo.store.put({key: content})
        self.repaired.append(key)
