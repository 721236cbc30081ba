"""Mending the log and the manifest's pointers, which `check` needs before it can be logged."""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from sightword.errors import Damaged, NotFound
from sightword.state.snapshot import latest, names
from sightword.storage import files, log, manifest
from sightword.storage.manifest import Manifest, version_in
from sightword.storage.repository import SPARE, Name, Repository, every_repo, read_or_spare
from sightword.storage.sequence import Sequence
from sightword.storage.store import Missing, Store

RECENT = 64  # pointers that are read, and not only listed, while the user's request waits


def find(store: Store, name: str) -> Repository:
    """The collection of that name, however damaged it is."""
    if repo := Name(store, name).latest():
        with suppress(Damaged):
            if repo.is_dropped():
                repo = None
    if repo:
        return repo
    stored = {entry.key.split("/")[1] for entry in store.list("collections/")}
    if nameless := stored - {repo.id for _, repo in every_repo(store)}:
        raise Damaged(
            f"no name leads to collections/{min(nameless)} in {store.location}; "
            "restore the folder names/ from a backup"
        )
    others = f"; it has {', '.join(known)}" if (known := names(store)) else ""
    raise NotFound(f'{store.location} has no collection "{name}"{others}')


def mend(repo: Repository, *, thorough: bool) -> list[str]:
    """Return the keys that were written anew."""
    repo.forget()
    mended = _mend_manifests(repo, thorough)
    repo.forget()
    return mended + _mend_log(repo, thorough)


def _mend_manifests(repo: Repository, thorough: bool) -> list[str]:
    stored = repo.manifests.stored()
    top = max(stored, default=0)
    drafts = {entry.key.removesuffix(SPARE) for entry in repo.store.list(repo.key("states", ""))}
    drafts = {key.rpartition("/")[2] for key in drafts if not key.endswith(".partial")}
    newest = max((version_in(name) or 0 for name in drafts), default=0)
    state, cause = None, f"the pointers after manifest {top} are missing"
    try:
        manifest.read(repo, top)
        is_latest = newest <= top + 1  # an indexer may be about to commit that one
    except (Missing, files.DamagedFile) as error:
        is_latest, cause = False, f"{error.key} is missing or damaged"
    if not is_latest:  # the pointer is lost, but the state that it led to may not be
        usable = {n: s for n in drafts if (s := _whole(repo, n)) and s.version >= top}
        if not usable:
            raise Damaged(f"{cause}, and no later state is whole; restore from a backup")
        state = max(usable, key=lambda name: (usable[name].version, usable[name].applied))
        top = usable[state].version

    def pointer(version: int) -> dict[str, Any]:
        moment = repo.manifests.read(version - 1)["time"] if version > 1 else 0
        found = {"state": state, "time": time.time()}
        return found if state and version == top else {"state": "lost", "time": moment}

    return _fill(repo, repo.manifests, stored, top, 0 if thorough else top - RECENT, pointer)


def _whole(repo: Repository, name: str) -> Manifest | None:
    with suppress(Missing, files.DamagedFile):
        state = Manifest.model_validate(read_or_spare(repo.store, repo.key("states", name)).value)
        keys = [repo.key(kind, name) for kind, name in state.stored_twice()]
        if all(repo.store.exists(key) or repo.store.exists(key + SPARE) for key in keys):
            return state
    return None


def _mend_log(repo: Repository, thorough: bool) -> list[str]:
    snapshot = latest(repo)
    state, stored = snapshot.manifest, repo.log.stored()
    tasks = {queued.number: queued.task.kind for queued in state.tasks}

    def pointer(number: int) -> dict[str, Any]:
        """It leads to no batch. So if it is yet to be applied, that write is reported lost."""
        total = log.total_at(repo, number - 1)
        if number == state.applied:  # the pictures to come must be numbered after those here
            total = max(
                [total, *(int(r.arrays["sequence"][-1]) for r in snapshot.register.records)]
            )
        return log.Logged(number, f"lost{number}", 0, tasks.get(number), total)._asdict()

    since = 0 if thorough else min([state.applied, *tasks]) - RECENT
    return _fill(repo, repo.log, stored, max([state.applied, *stored]), since, pointer)


def _fill(
    repo: Repository,
    sequence: Sequence,
    stored: set[int],
    top: int,
    since: int,
    pointer: Callable[[int], dict[str, Any]],
) -> list[str]:
    """Write each pointer up to `top` that is missing or, after `since`, damaged."""
    mended = []
    for number in range(1, top + 1):
        if number not in stored and sequence.claim(number, pointer(number)):
            mended.append(sequence.key(number))
        try:
            if number > since or number + 1 not in stored:
                sequence.read(number)
        except files.DamagedFile as error:
            repo.store.put({error.key: files.encode(pointer(number))})
            mended.append(error.key)
    return mended
