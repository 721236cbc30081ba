"""Sightword: search your pictures by image.

>>> photos = sightword.open("data-folder-or-http-url")
>>> photos.add("a.jpg", id="a", metadata={"shop": "x"})
>>> photos.search("phone-photo.jpg", limit=5)
"""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING

from sightword.errors import SightwordError

if TYPE_CHECKING:
    from sightword.collection import Collection

__all__ = ["SightwordError", "default_folder", "open"]


def default_folder() -> Path:
    """Where collections live when no location is given: the platform's user data folder."""
    from platformdirs import user_data_path

    return user_data_path("sightword", appauthor=False)


def open(
    location: str | os.PathLike[str] | None = None,
    collection: str = "default",
    *,
    api_key: str | None = None,
) -> Collection:
    """Open a collection in a data folder, or on a server if `location` is an HTTP URL.

    The collection is created by its first write. `api_key` defaults to `SIGHTWORD_API_KEY`.
    """
    # Imported late, so that a remote client never loads the engine, and `--help` loads neither.
    if isinstance(location, str) and location.lower().startswith(("http://", "https://")):
        from sightword.backends.remote import RemoteCollection

        key = api_key or os.environ.get("SIGHTWORD_API_KEY")
        return RemoteCollection(location, collection, api_key=key)

    from sightword.backends.threads import open_folder

    return open_folder(Path(location).expanduser() if location else default_folder(), collection)
