"""A whole and consistent copy of a store that is in use."""

import hashlib
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import NamedTuple

from sightword.errors import InvalidRequest, NotFound
from sightword.state import vocabulary
from sightword.state.snapshot import Snapshot, latest, segment_key
from sightword.steps import cleanup
from sightword.storage import files, log
from sightword.storage.files import DamagedFile
from sightword.storage.folder import PARTIAL
from sightword.storage.repository import every_repo, name_keys
from sightword.storage.store import Missing, Store

COPIERS = 4  # threads, which hide the stores' latency


class Backup(NamedTuple):
    collections: list[str]
    size: int  # in bytes, of what this run copied
    faults: list[str]  # what the copy lacks because the source has lost it, in words
    in_place: int  # pictures whose originals the source never held


def copy(source: Store, target: Store) -> Backup:
    """Copy each collection as of one moment, with the writes that searches show.

    The names go last, so a copy that was cut short opens as empty, and can be resumed.
    """
    if not (names := name_keys(source)):
        raise NotFound(f"{source.location} holds no collections")
    if name_keys(target):
        raise InvalidRequest(f"{target.location} holds collections already; copy to a new place")
    target.prepare()
    faults, in_place = [], 0
    with ThreadPoolExecutor(COPIERS) as pool:
        copier = _Copier(source, target, pool)
        for name, repo in every_repo(source, names):
            while (found := _copy_version(snapshot := latest(repo), copier)) is None:
                pass
            faults += [f"{name}: {fault}" for fault in found]
            in_place += sum(record.in_place for record in snapshot.register)
        copier.copy((entry.key for entry in source.list("models/")), verified=False)
        copier.copy(names)
    kept = {name for name, repo in every_repo(target) if not repo.is_dropped()}
    return Backup(sorted(kept), sum(copier.sizes), faults, in_place)


class _Copier:
    def __init__(self, source: Store, target: Store, pool: ThreadPoolExecutor) -> None:
        self._source, self._target, self._pool = source, target, pool
        self._there = {entry.key for entry in target.list("collections/")}
        self._sound: set[str] = set()
        self.damaged: set[str] = set()
        self.sizes: list[int] = []

    def copy(
        self,
        keys: Iterable[str],
        *,
        optional: bool = False,
        verified: bool = True,
        digests: Mapping[str, str] = {},
    ) -> None:
        """Originals are verified by their `digests`, and other files by their own checksums."""

        def is_sound(key: str, data: bytes) -> bool:
            if key in digests:
                return hashlib.sha256(data).hexdigest() == digests[key]
            with suppress(DamagedFile):
                return not verified or bool(files.decode(key, data))
            return False

        def one(key: str) -> None:
            if not (key in self._there and is_sound(key, self._target.get(key))):
                self._target.put({key: [data := self._source.get(key)]})
                self.sizes.append(len(data))
                if not is_sound(key, data):  # it is copied even so, as part of it may be of use
                    return self.damaged.add(key)
            return self._sound.add(key)

        def attempt(key: str) -> None:
            with suppress(*[Missing] * optional):
                one(key)

        list(self._pool.map(attempt, sorted(set(keys) - self._sound - self.damaged)))

    def lacks(self, key: str) -> bool:
        return key not in self._sound and key not in self.damaged


def _copy_version(snapshot: Snapshot, copier: _Copier) -> list[str] | None:
    """Its faults, or None if a later version took files from under it."""
    repo, state = snapshot.repo, snapshot.manifest

    def of_kinds(keys: set[str], *kinds: str) -> set[str]:
        return {key for key in keys if cleanup.kind_of(repo, key) in kinds}

    try:
        # First, as the next write replaces them.
        copier.copy(of_kinds(snapshot.keys(), "states", "changes", "ledgers"))
        needed = cleanup.in_use(snapshot)
        # What training or backfill has yet to write is not there.
        coming = of_kinds(needed, "segments", "vocabularies")
        if state.generation:
            coming -= {segment_key(repo, state.generation, part.name) for part in state.parts}
            coming -= {vocabulary.key(repo, state.generation)}
        copier.copy(needed - coming - of_kinds(needed, "images"))
    except Missing as error:
        if latest(repo).manifest.version > state.version:
            return None
        raise DamagedFile(error.key, "is missing") from None
    stored = {
        log.original_key(repo, record.batch, record.slot): (record.id, record.sha256)
        for record in snapshot.register
        if not record.in_place
    }
    copier.copy(stored, optional=True, digests={key: sha256 for key, (_, sha256) in stored.items()})
    lost = [key for key in stored if copier.lacks(key)]
    if lost and not cleanup.in_use(latest(repo)).issuperset(lost):
        return None
    owners = {record.pack for record in snapshot.register}
    owners |= {log.entry(repo, queued.number).batch for queued in state.tasks}
    kinds = ("packs", "supplements", "batches", "results")
    beside = {e.key for kind in kinds for e in repo.store.list(repo.key(kind, ""))}
    beside = {k for k in beside if cleanup.name_in(repo, k) in owners and not k.endswith(PARTIAL)}
    copier.copy(coming | beside, optional=True)
    copier.copy(repo.log.key(number) for number in range(1, state.applied + 1))
    copier.copy(repo.manifests.key(version) for version in range(1, state.version + 1))
    faults = [f"the original of {stored[key][0]} is missing from the store" for key in lost]
    for key in sorted(copier.damaged):
        if key in stored:
            faults.append(f"the original of {stored[key][0]} is damaged in the store")
        elif key.startswith(repo.prefix):
            faults.append(str(DamagedFile(key)))
    return faults
