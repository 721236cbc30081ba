"""What a file has because of where it lies, which moving it would lose."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Collection
from contextlib import suppress
from functools import cache
from pathlib import Path

from sightword.interface.inputs import path_text
from sightword.interface.special_folders import EXPORT_LISTING, in_library
from sightword.pictures.sidecars import names_for

IN_LIBRARY = "is in another program's library"


class Surroundings:
    """Reads each folder once."""

    def __init__(self) -> None:
        self._by_stem = cache(_by_stem)
        self._has_listing = cache(lambda folder: os.path.lexists(folder / EXPORT_LISTING))

    def companions(self, path: Path) -> set[Path]:
        """The files beside it that share its name: sidecars, a live photo's video, its raw file."""
        by_stem = self._by_stem(path.parent)
        found = by_stem.get(_folded(path.stem), set()) - {path}
        # Takeout renumbers and cuts short the names of its sidecars.
        sidecars = (path.with_name(name) for name in names_for(path.name))
        return found | {one for one in sidecars if one in by_stem.get(_folded(one.stem), ())}

    def is_exported(self, path: Path) -> bool:
        return any(map(self._has_listing, path.parents))

    def tie(self, path: Path, best: Collection[Path] = ()) -> str | None:
        """In words, what keeps it where it is. `best` has the names of the best copy."""
        if in_library(str(path)) or in_library(os.path.realpath(path.parent) + os.sep):
            return IN_LIBRARY
        if self.is_exported(path):
            return "is part of an export"
        if companions := self.companions(path).difference(best):
            return f"has {path_text(min(companions).name)} beside it"
        return None


def _by_stem(folder: Path) -> dict[str, set[Path]]:
    """`a.jpg.xmp` is filed under `a` and `a.jpg`. So is `._a.jpg`, which has macOS's tags."""
    found = defaultdict(set)
    with suppress(OSError):
        for path in folder.iterdir():
            name = _folded(path.name).removeprefix("._")
            for stem in (name[:at] for at, letter in enumerate(name) if letter == "."):
                found[stem].add(path)
    return found


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
