"""A whole and consistent copy of a store that is in use."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from sightword.errors import InvalidRequest, NotFound
from sightword.state import vocabulary
from sightword.state.snapshot import Snapshot, latest, segment_key
from sightword.steps import cleanup
from sightword.storage import log
from sightword.storage.files import DamagedFile
from sightword.storage.repository import every_repo, name_keys
from sightword.storage.store import Missing, Store

COPIERS = 4  # threads, which hide the stores' latency


def copy(
    source: Store, target: Store, report: Callable[[int], None] = lambda size: None
) -> list[str]:
    """Copy each collection as of one moment, with the writes that searches show.

    Returns their names; `report` is told the size of each file.
    The names go last, so a copy that was cut short opens as empty, and can be resumed.
    """
    if not (names := name_keys(source)):
        raise NotFound(f"{source.location} holds no collections")
    if name_keys(target):
        raise InvalidRequest(f"{target.location} holds collections already; copy to a new place")
    target.prepare()
    copied = {entry.key for entry in target.list("collections/")}

    def one(key: str, optional: bool) -> None:
        if key not in copied:
            with suppress(*[Missing] * optional):
                target.put({key: [data := source.get(key)]})
                copied.add(key)
                report(len(data))

    with ThreadPoolExecutor(COPIERS) as pool:

        def some(keys: Iterable[str], optional: bool = False) -> None:
            list(pool.map(lambda key: one(key, optional), sorted(keys)))

        for _, repo in every_repo(source, names):
            while not _copy_version(latest(repo), some):
                pass
        some(entry.key for entry in source.list("models/"))
        some(names)
    return sorted({name for name, repo in every_repo(target) if not repo.is_dropped()})


def _copy_version(snapshot: Snapshot, copy: Callable[..., None]) -> bool:
    """False if a later version took files from under it."""
    repo, state = snapshot.repo, snapshot.manifest
    named = snapshot.keys()
    fleeting = {
        key for key in named if cleanup.kind_of(repo, key) in ("states", "changes", "ledgers")
    }
    try:
        copy(fleeting)  # first, as the next write replaces them
        needed = cleanup.in_use(snapshot)
        # What training or backfill has yet to write, and originals in place, are not there.
        optional = {
            key for key in needed if cleanup.kind_of(repo, key) in ("segments", "vocabularies")
        }
        optional |= {
            log.original_key(repo, r.batch, r.slot) for r in snapshot.register if r.in_place
        }
        if state.generation:
            optional -= {segment_key(repo, state.generation, part.name) for part in state.parts}
            optional -= {vocabulary.key(repo, state.generation)}
        copy(needed - optional)
    except Missing as error:
        if latest(repo).manifest.version > state.version:
            return False
        if cleanup.kind_of(repo, error.key) != "images":  # a lost original is for `check` to report
            raise DamagedFile(error.key, "is missing") from None
        copy(needed, optional=True)
    owners = {record.pack for record in snapshot.register}
    owners |= {log.entry(repo, queued.number).batch for queued in state.tasks}
    kinds = ("packs", "supplements", "batches", "results")
    beside = {e.key for kind in kinds for e in repo.store.list(repo.key(kind, ""))}
    copy(optional | {k for k in beside if cleanup.name_in(repo, k) in owners}, optional=True)
    copy(repo.log.key(number) for number in range(1, state.applied + 1))
    copy(repo.manifests.key(version) for version in range(1, state.version + 1))
    return True
