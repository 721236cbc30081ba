"""Signed, expiring addresses of pictures, which an `<img>` can load without a key."""

import hashlib
import hmac
import json
import secrets
import time
from collections.abc import Iterable
from contextlib import suppress
from typing import get_args
from urllib.parse import quote, urlencode

from flask import current_app, request
from platformdirs import user_cache_path

from sightword.errors import Forbidden, Unavailable
from sightword.interface.primitives import Rendition
from sightword.schema import Hit, Links, Record
from sightword.storage.folder import FolderStore
from sightword_api.callers import NAMED, Caller, Right, caller, may
from sightword_api.settings import ServerSettings

# Links are the same throughout a period, so that browsers cache them, and outlive it by one more.
PERIOD = 6 * 3600
VERSION_LENGTH = 16  # hexadecimal digits of the content's hash

# For a server with no key that cannot keep a secret. Made before gunicorn forks its workers.
_THIS_RUN = secrets.token_bytes(32)


def signing_key(settings: ServerSettings) -> bytes:
    """The same on every replica, and new when either key changes, which revokes all links."""
    keys = [key.get_secret_value() for key in (settings.api_key, settings.read_key) if key]
    if not keys:
        return _kept_secret()
    # A slow hash: anyone who holds a link can test guesses at the API key against it.
    return hashlib.scrypt("\n".join(keys).encode(), salt=b"sightword links", n=2**14, r=8, p=1)


def _kept_secret() -> bytes:
    """In the user's cache, so that an open page outlives a restart, on read-only data too."""
    with suppress(OSError, Unavailable):
        folder = user_cache_path("sightword", appauthor=False)
        folder.mkdir(0o700, parents=True, exist_ok=True)
        (private := folder / ".secrets").mkdir(0o700, exist_ok=True)
        (store := FolderStore(private)).create("links", [_THIS_RUN])
        return store.get("links")
    return _THIS_RUN


def right_to(rendition: Rendition) -> Right:
    return Right.ORIGINALS if rendition == "original" else Right.PREVIEWS


def to(name: str, record: Record | Hit) -> Links:
    """Each link can do no more than its caller, whose name it carries."""
    expires = str((int(time.time()) // PERIOD + 2) * PERIOD)
    fields = {"id": record.id, "version": record.sha256[:VERSION_LENGTH], "expires": expires}
    fields["holder"] = caller().name
    folder = f"{request.script_root}/v1/collections/{quote(name)}/files"
    query = urlencode(fields)
    addresses = {
        rendition: f"{folder}/{rendition}?{query}&signature="
        + _signature(name, rendition, *fields.values())
        for rendition in get_args(Rendition)
        if may(right_to(rendition))
    }
    return Links(**addresses)


def attached(name: str, records: Iterable[Record]) -> list[Record]:
    return [record.model_copy(update={"links": to(name, record)}) for record in records]


def holder() -> Caller | None:
    """None unless this request follows a link. Raises `Forbidden` if that is forged or too old."""
    if request.endpoint != "images.read_file" or "signature" not in request.args:
        return None
    path = request.view_args or {}
    id, version, expires, name = (
        request.args.get(key, "") for key in ("id", "version", "expires", "holder")
    )
    expected = _signature(path["name"], path["rendition"], id, version, expires, name)
    if not hmac.compare_digest(request.args["signature"].encode(), expected.encode()):
        raise Forbidden("this link was not signed by this server, or its keys have changed")
    if int(expires) < time.time():
        raise Forbidden("this link has expired; fetch the picture's record for a new one")
    return NAMED[name].through_link()


def _signature(*fields: str) -> str:
    message = json.dumps(fields).encode()
    return hmac.digest(current_app.config["LINK_KEY"], message, "sha256")[:16].hex()
