"""Which model made a store's embeddings, and where its towers are kept.

A bucket holds the towers itself, so that only the process that first fetches them needs the
internet. Folders share one copy, in the user's cache.
"""

import functools
import os
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path

from sightword.errors import SightwordError, Unavailable
from sightword.features import meaning
from sightword.features.extraction import Features
from sightword.meaning import fetch
from sightword.meaning.towers import Arrays, Towers, check_extra
from sightword.storage import files
from sightword.storage.folder import FolderStore
from sightword.storage.repository import SPARE, read_or_spare
from sightword.storage.store import Missing, Store

PREFIX = f"models/meaning-{meaning.VERSION}/"
RECORD = PREFIX + "name"
TOWERS = ("pictures", "words")
FETCHING = 0.8  # of the progress; the rest is building


def name_of(store: Store) -> str | None:
    """None until a model has been shared. After that it never changes."""
    try:
        return _recorded(store)
    except Missing:
        return None


def is_shared(store: Store) -> bool:
    name = name_of(store)
    return name is not None and _is_built(_shelf(store), name)


def share(store: Store, report: Callable[[float], None]) -> None:
    """Make the model usable by every process on this store. A failure changes nothing."""
    check_extra()
    if is_shared(store):
        return
    name, shelf = fetch.model_name(), _shelf(store)
    if name_of(store) in (None, name):
        if not _is_built(shelf, name):
            _build(shelf, name, report)
        if store.create(RECORD, files.encode(name)):
            store.put({RECORD + SPARE: files.encode(name)})
    if _recorded(store) != name:
        raise SightwordError(
            f"the embeddings in {store.location} are by the model {_recorded(store)}, and cannot "
            f"be mixed with those of {name}; set or unset {fetch.FOLDER} as it was at first"
        )


def use(store: Store) -> Towers:
    """The store's model. Nothing of it is loaded until it is first run."""
    if (name := name_of(store)) is None:
        raise _absent()
    return _towers(_shelf(store), name)


def bound(store: Store, extract: Callable[..., Features]) -> Callable[..., Features]:
    """A feature set's function, with the store's own model if it needs one."""
    return functools.partial(extract, towers=use(store)) if extract is meaning.extract else extract


def _build(shelf: Store, name: str, report: Callable[[float], None]) -> None:
    from sightword.meaning import build

    paths = fetch.fetch(lambda fraction: report(FETCHING * fraction))
    recipes = (build.for_pictures, paths["dino"]), (build.for_words, paths["tokenizer"])
    for done, (tower, (make, second)) in enumerate(zip(TOWERS, recipes, strict=True), 1):
        shelf.put({_key(name, tower): files.encode(None, make(paths["siglip"], second))})
        report(FETCHING + (1 - FETCHING) * done / len(TOWERS))


@functools.lru_cache(maxsize=256)
def _recorded(store: Store) -> str:
    return read_or_spare(store, RECORD).value


def _key(name: str, tower: str) -> str:
    return f"{PREFIX}{name}/{tower}"


def _is_built(shelf: Store, name: str) -> bool:
    return all(shelf.exists(_key(name, tower)) for tower in TOWERS)


def _shelf(store: Store) -> Store:
    if not isinstance(store, FolderStore):
        return store
    return _cache(
        os.environ.get("SIGHTWORD_CACHE") or user_cache_path("sightword", appauthor=False)
    )


@functools.cache
def _cache(folder: str | Path) -> Store:
    return FolderStore(folder)


@functools.lru_cache(maxsize=2)
def _towers(shelf: Store, name: str) -> Towers:
    return Towers(name, lambda tower: _read(shelf, _key(name, tower)))


def _read(shelf: Store, key: str) -> Arrays:
    # Damage may lie in this machine's copy alone. If not, deleting the file has it built again.
    for discard in (lambda: shelf.evict(PREFIX), lambda: shelf.delete([key])):
        try:
            return files.mapped(shelf, key, verify=True).arrays
        except files.DamagedFile:
            discard()
        except Missing:
            break
    raise _absent()


def _absent() -> Unavailable:
    return Unavailable("the model is missing or damaged; run `sightword train --meaning` to get it")
