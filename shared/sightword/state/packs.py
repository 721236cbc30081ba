"""Packs: the features and previews of one batch in one file, since small objects are slow.

A pack holds a *cell* for each feature set of each view. Those computed later go into supplements.
"""

import uuid
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import Any

import numpy as np

from sightword.features.views import View
from sightword.index.records import StoredRecord
from sightword.storage import files
from sightword.storage.log import Logged
from sightword.storage.repository import Repository
from sightword.storage.store import Chunks, Missing

MOST_RANGED_READS = 8  # for more cells than this, reading the whole file is quicker
FORMAT_1_EXTRAS = ("coloured-sift-1", "statistics-1")  # lay beside their pack

# A picture's width, height, format, pages, their sizes and its info; or an error and its code.
About = dict[str, Any]
Cells = dict[str, np.ndarray]


def key(repo: Repository, pack: str) -> str:
    return repo.key("packs", pack)


def is_awaited(repo: Repository, logged: Logged) -> bool:
    """Whether a log entry has pictures that are yet to be ingested."""
    return logged.pictures > 0 and not repo.store.exists(key(repo, logged.batch))


def cell_name(slot: int, features: str, view: View) -> str:
    return f"{features} {slot} {','.join(map(str, (view.page, *view.box)))}"


def preview_name(slot: int) -> str:
    return f"preview {slot}"


def encode(abouts: Mapping[int, About], cells: Cells) -> Chunks:
    return files.encode(dict(abouts), cells)


def read_abouts(repo: Repository, pack: str) -> dict[int, About]:
    abouts = files.read_value(repo.store, key(repo, pack))
    return {int(slot): about for slot, about in abouts.items()}


def read_preview(repo: Repository, pack: str, slot: int) -> bytes:
    name = preview_name(slot)
    with suppress(KeyError):
        return files.read_arrays(repo.store, key(repo, pack), [name])[0].tobytes()
    if name not in (whole := Pack(repo, pack)).cells:  # lost with the pack that `check` rebuilt
        raise Missing(f"{name} of {key(repo, pack)}")
    return whole.read([name])[name].tobytes()


def preview_checksums(repo: Repository) -> Callable[[StoredRecord], int | None]:
    """A function that reads the header of each pack once."""

    @lru_cache(maxsize=256)
    def of_pack(pack: str) -> dict[str, int]:
        with suppress(Missing, files.DamagedFile):  # which must not hold up a removal
            return files.read_checksums(repo.store, key(repo, pack))
        return {}

    return lambda record: of_pack(record.pack).get(preview_name(record.slot))


class Pack:
    """What a pack and its supplements hold."""

    def __init__(self, repo: Repository, name: str) -> None:
        self._repo, self._name = repo, name
        self.abouts: dict[int, About] = {}
        self.cells: dict[str, tuple[str, str]] = {}  # each one's file, and its name there
        self._include(key(repo, name), "basic-1")
        if any(stored.startswith("features ") for _, stored in self.cells.values()):
            for extra in FORMAT_1_EXTRAS:
                with suppress(Missing, files.DamagedFile):
                    self._include(key(repo, f"{name}.{extra}"), extra)
        for supplement in supplements(repo, name):
            with suppress(Missing, files.DamagedFile):  # it is computed again
                self._include(supplement, "")

    def read(self, names: Iterable[str]) -> Cells:
        store, found = self._repo.store, Cells()
        by_file: dict[str, dict[str, str]] = defaultdict(dict)
        for name in names:
            by_file[self.cells[name][0]][self.cells[name][1]] = name
        for file, wanted in by_file.items():
            if len(wanted) > MOST_RANGED_READS:
                arrays = files.read(store, file).arrays
                found |= {name: arrays[stored] for stored, name in wanted.items()}
            else:
                found.update(
                    zip(wanted.values(), files.read_arrays(store, file, wanted), strict=True)
                )
        return found

    def supplement(self, abouts: Mapping[int, About], cells: Cells) -> None:
        where = self._repo.key("supplements", self._name, uuid.uuid4().hex)
        self._repo.store.put({where: encode(abouts, cells)})

    def copy_only(self, slots: Collection[int], name: str) -> None:
        """Write it all as one pack, without the other slots, so that clean-up can erase those."""
        abouts = {slot: about for slot, about in self.abouts.items() if slot in slots}
        cells = self.read(cell for cell in self.cells if int(cell.split()[1]) in slots)
        self._repo.store.put({key(self._repo, name): encode(abouts, cells)})

    def _include(self, file: str, format_1_features: str) -> None:
        abouts, names = files.read_header(self._repo.store, file)
        self.abouts |= {int(slot): about for slot, about in abouts.items() if about}
        for stored in names:
            name, (kind, slot, *_) = stored, stored.split()
            if kind == "features":
                about = self.abouts[int(slot)]
                view = View.whole(1, (about["width"], about["height"]))
                name = cell_name(int(slot), format_1_features, view)
            self.cells[name] = file, stored


def supplements(repo: Repository, pack: str) -> list[str]:
    found = (entry.key for entry in repo.store.list(repo.key("supplements", pack, "")))
    return [key for key in found if "." not in key.rpartition("/")[2]]  # not those being written
