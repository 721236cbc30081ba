"""Verifying every stored file, and rebuilding the damaged ones."""

from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from sightword.errors import Damaged, NotFound
from sightword.index.records import StoredRecord
from sightword.runtime.threads import ParallelMap
from sightword.schema import Outcome, Report
from sightword.state import features, packs, results, vocabulary
from sightword.state.extraction import Effort
from sightword.state.features import by_pack
from sightword.state.originals import read_original
from sightword.state.snapshot import Snapshot, latest, segment_key
from sightword.state.vocabulary import Vocabulary, recipe_of
from sightword.steps import backfill, cleanup, pointers, train
from sightword.storage import files, log
from sightword.storage.manifest import Manifest, Part
from sightword.storage.repository import SPARE, Repository
from sightword.storage.store import Chunks, Missing


def check(repo: Repository, parallel: ParallelMap, report: Callable[[float], None]) -> Report:
    inspection = _Inspection(repo)
    inspection.repaired += pointers.mend(repo, thorough=True)
    inspection.spares()
    snapshot = Snapshot(repo, latest(repo).manifest)  # with nothing loaded before it was mended
    groups, done = (by_pack(records) for records in snapshot.register.records), 0
    inspection.writes(snapshot)
    for part in groups:
        for count in parallel(partial(inspection.pictures, snapshot), part):
            report(0.9 * (done := done + count) / snapshot.manifest.images)
    if snapshot.manifest.generation:
        inspection.index(snapshot, parallel)
    checked = len(inspection.checked)
    return Report(checked=checked, repaired=sorted(inspection.repaired), lost=inspection.lost)


def concluded(snapshot: Snapshot, report: Report, parallel: ParallelMap) -> Manifest:
    """The manifest after a check: readers reload, and what could not be done is tried again."""
    repo, state, repaired = snapshot.repo, snapshot.manifest, report.repaired or []
    parts, new_words = [], None
    if state.generation and vocabulary.key(repo, state.generation) in repaired:
        repo.forget()
        new_words = Vocabulary.load(repo, state.generation)
    for part in state.parts:
        key = segment_key(repo, snapshot.generation, part.name)
        if new_words and key not in repaired:  # written meanwhile, with the lost one's words
            repo.store.put({key: _encoded(snapshot, part, new_words, parallel)})
        if new_words or key in repaired:
            part = backfill.adopted(snapshot, part, snapshot.generation, part.name)
        parts.append(part.with_gaps(part.gaps.retried(part.live), state) if part.gaps else part)
    reported = {outcome.id for outcome in report.lost or []}
    lost = [number for number in state.lost if repo.job_id(number) not in reported]
    repairs = state.repairs + bool(repaired)
    return state.model_copy(
        update={"parts": parts, "lost": lost, "repairs": repairs, "trained_for": []}
    )


def _encoded(snapshot: Snapshot, part: Part, words: Vocabulary, parallel: ParallelMap) -> Chunks:
    return backfill.encode(
        snapshot.repo, snapshot.records(part), words, Effort.EVERY_VIEW, parallel
    )


class _Inspection:
    def __init__(self, repo: Repository) -> None:
        self.repo = repo
        self.checked: list[str] = []
        self.repaired: list[str] = []
        self.lost: list[Outcome] = []
        self._in_use = lru_cache(maxsize=1)(cleanup.in_use)

    def spares(self) -> None:
        """A file that is stored twice is mended from its other copy."""
        for spare in sorted(key for key in latest(self.repo).keys() if key.endswith(SPARE)):  # noqa: SIM118
            pair = [spare.removesuffix(SPARE), spare]
            harmed = [key for key in pair if not self._is_sound(key)]
            if not harmed or spare not in latest(self.repo).keys():  # noqa: SIM118
                continue
            if harmed == pair:
                raise Damaged(
                    f"both copies of {pair[0]} are missing or damaged; restore from a backup"
                )
            self._mend(harmed[0], [self.repo.store.get(pair[harmed[0] == pair[0]])])

    def writes(self, snapshot: Snapshot) -> None:
        """Those that were acknowledged, and can no longer take effect."""
        repo, state = self.repo, snapshot.manifest
        pending = log.entries_after(repo, state.applied)
        gone = [e for e in pending if not log.read_batch(repo, e)]
        gone = [e for e in gone if not results.exist(repo, e)]
        for number in sorted({*state.lost, *(logged.number for logged in gone)}):
            self._lose(job := repo.job_id(number), f"the write {job} was lost; send it again")

    def pictures(self, snapshot: Snapshot, group: Sequence[StoredRecord]) -> int:
        """The originals of one pack, and the pack."""
        repo, pack = self.repo, group[0].pack
        if not self._is_sound(key := packs.key(repo, pack)):
            if not self._is_needed(key):
                return len(group)
            self._salvage(key)
        beside = {file for file, _ in packs.Pack(repo, pack).cells.values()} - {key}
        for file in beside | set(packs.supplements(repo, pack)):
            if not self._is_sound(file):
                self._salvage(file)
        features.load(repo, group, recipe_of(snapshot.generation), Effort.EVERY_VIEW)
        for record in group:
            if record.missing and record.in_place:
                continue
            self.checked.append(record.id)
            try:
                read_original(repo, record, record.batch, record.slot)
            except NotFound as error:
                if not isinstance(error, Missing):
                    self._lose(record.id, str(error))
                elif self._is_needed(error.key):
                    self._lose(record.id, f"the original of {record.id} is missing from the store")
        return len(group)

    def index(self, snapshot: Snapshot, parallel: ParallelMap) -> None:
        repo, generation = self.repo, snapshot.generation
        key = vocabulary.key(repo, generation)
        segments = {segment_key(repo, generation, p.name): p for p in snapshot.manifest.parts}
        for coming in snapshot.keys() - {key, *segments, *self.checked}:
            rebuildable = not coming.endswith(SPARE) and coming + SPARE not in snapshot.keys()  # noqa: SIM118
            if rebuildable and repo.store.exists(coming) and not self._is_sound(coming):
                repo.store.delete([coming])  # training or backfill writes it again
                self.repaired.append(coming)
        sound = self._is_sound(key) or not self._is_needed(key)
        new_words = None if sound else train.fit_to(snapshot, generation, False, parallel)
        for segment, part in segments.items():
            if new_words or (not self._is_sound(segment) and self._is_needed(segment)):
                self._mend(
                    segment, _encoded(snapshot, part, new_words or snapshot.vocabulary, parallel)
                )
        if new_words:  # last, so that a check that is cut short starts over
            self._mend(key, new_words.encoded())

    def _is_sound(self, key: str) -> bool:
        self.checked.append(key)
        try:
            files.read(self.repo.store, key)  # not mapped: that could be a cached copy
        except (Missing, files.DamagedFile):
            return False
        return True

    def _is_needed(self, key: str) -> bool:
        """A file that clean-up has taken since this check began is no damage."""
        return key in self._in_use(latest(self.repo))

    def _salvage(self, key: str) -> None:
        """What is left of a pack may be all there is of an original that is out of reach."""
        abouts, cells = files.salvage(self.repo.store, key)
        self._mend(key, packs.encode(abouts or {}, cells))

    def _mend(self, key: str, content: Chunks) -> None:
        self.repo.store.put({key: content})
        self.repaired.append(key)

    def _lose(self, id: str, cause: str) -> None:
        self.lost.append(Outcome(id=id, status="failed", error=cause, code=Damaged.code))
