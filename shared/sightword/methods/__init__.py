"""The retrieval methods, each a composition of a descriptor, a vocabulary and a scorer."""

import importlib
from typing import TYPE_CHECKING, cast

if TYPE_CHECKING:
    from sightword.methods.protocol import Method


def named(name: str) -> "Method":
    """Imported on demand, so that a search pays only for the method that it uses."""
    return cast("Method", importlib.import_module(f"{__name__}.{name.replace('-', '_')}"))
