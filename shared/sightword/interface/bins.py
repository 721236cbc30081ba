"""Recycle bins, as desktops and file servers name them."""

import re

_NAME = r"[$@#.]recycle(\.bin|bin)?|recycle[rd]|\.trash(es|-\d+)?|trashbox|network trash folder"
_BIN = re.compile(rf"(^|[/\\])({_NAME}|\.local/share/trash)[/\\]", re.IGNORECASE)


def in_bin(path: str) -> bool:
    return _BIN.search(path) is not None


def is_bin(name: str) -> bool:
    return in_bin(f"{name}/")
