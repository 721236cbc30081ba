"""Folders whose files are not simply the user's pictures, told by their paths."""

import re

EXPORT_LISTING = "sightword-export.jsonl"  # makes its folder an export

_BIN = r"[$@#.]recycle(\.bin|bin)?|recycle[rd]|\.trash(es|-\d+)?|trashbox|network trash folder"
_BIN += r"|\.local/share/trash"
# Of Photos, iPhoto, Aperture, Lightroom and Capture One.
_LIBRARY = r"[^/\\]*\.((migrated)?(photos?|ap)library|apvault|lrlibrary|lrdata|cocatalog)"
_LIBRARY += r"|[^/\\]*\.lrcat-data|iphoto library"
_ORIGINALS = r"(?:[0-9a-f]{32}[/\\])?(originals|masters)"
_DATA = r"collections[/\\][0-9a-f]{32}[/\\](images|packs|supplements|segments|batches|log|manifest)"


def _folder(*names: str) -> re.Pattern[str]:
    steps = "".join(rf"({name})[/\\]" for name in names)
    return re.compile(rf"(^|[/\\]){steps}", re.IGNORECASE)


_IN_BIN, _IN_DATA = _folder(_BIN), _folder(_DATA)
_IN_LIBRARY, _IN_ORIGINALS = _folder(_LIBRARY), _folder(_LIBRARY, _ORIGINALS)


def in_bin(path: str) -> bool:
    return _IN_BIN.search(path) is not None


def is_bin(name: str) -> bool:
    return in_bin(f"{name}/")


def in_library(path: str) -> bool:
    """In the library of another program, which would break if a file were taken out."""
    return _IN_LIBRARY.search(path) is not None


def working_file(path: str) -> str | None:
    """In words, if it is a file that some program keeps for itself, and may delete."""
    if _IN_DATA.search(path):
        return "Sightword's own data"
    if in_library(path) and not _IN_ORIGINALS.search(path):
        return "another program's preview or data"
    return None
