"""Who may do what: keys, or, on a server with none, the browser's word on who is asking."""

import hmac
from collections.abc import Callable
from typing import Any
from urllib.parse import urlsplit

from flask import current_app, g, request
from pydantic import SecretStr

from sightword.errors import Forbidden, Unauthorised
from sightword_api import links
from sightword_api.callers import NOBODY, OWNER, READER, Caller, Right, may
from sightword_api.service import service
from sightword_api.settings import ServerSettings, is_loopback

View = Callable[..., Any]

_READ_ONLY = {
    Right.ORIGINALS: "download originals",
    Right.REPORTS: "start a report",
    Right.WRITE: "change anything",
}


def needs(right: Right) -> Callable[[View], View]:
    """State what a view demands. A view without this mark demands `WRITE`."""

    def mark(view: View) -> View:
        view.right = right  # type: ignore[attr-defined]
        return view

    return mark


def guard() -> None:
    """Runs before every request, and before its body is read."""
    view = current_app.view_functions.get(request.endpoint or "")
    needed = getattr(view, "right", Right.WRITE) if view else Right.LIST
    if service().settings.api_key is None:
        _check_host()
    if needed is Right.NONE or request.method == "OPTIONS":
        return
    g.caller = links.holder() or identified()
    if g.caller is NOBODY:
        if "Authorization" in request.headers:
            raise Unauthorised("this server does not know that API key")
        raise Unauthorised(
            "this server needs an API key: send `Authorization: Bearer KEY`, "
            "or set SIGHTWORD_API_KEY for the command"
        )
    demand(needed)


def demand(right: Right) -> None:
    if not may(right):
        raise Forbidden(
            f"this key is read-only: it can search and view, but not {_READ_ONLY[right]}"
        )


def identified() -> Caller:
    settings = service().settings
    if settings.api_key is None:
        _check_origin()
    # A browser never sends a key unasked, so other sites gain nothing by driving it.
    return holder_of(request.headers.get("Authorization", ""), settings)


def holder_of(authorization: str, settings: ServerSettings) -> Caller:
    scheme, _, token = authorization.partition(" ")

    def is_it(key: SecretStr | None) -> bool:
        if key is None or scheme.lower() != "bearer":
            return False
        return hmac.compare_digest(token.strip().encode(), key.get_secret_value().encode())

    if settings.api_key is None or is_it(settings.api_key):
        return OWNER
    return READER if is_it(settings.read_key) else NOBODY


def _check_host() -> None:
    """A site that points its own name at 127.0.0.1 passes for this origin, but not by name."""
    try:
        host = urlsplit(f"//{request.host}").hostname or ""
    except ValueError:
        host = ""
    if not is_loopback(host):
        raise Forbidden(
            f"without an API key this server answers only as localhost, not as {host!r}; "
            "set SIGHTWORD_API_KEY to serve under other names"
        )


def _check_origin() -> None:
    origin = request.headers.get("Origin")
    if origin is None:  # an `<img>` on another site sends none, but tells where it is
        allowed = request.headers.get("Sec-Fetch-Site", "none") in ("none", "same-origin")
    else:
        allowed = origin in (f"{request.scheme}://{request.host}", *service().settings.cors_origins)
    if not allowed:
        raise Forbidden(
            f"{origin or 'another site'} may not use this server; "
            "list its origin in SIGHTWORD_CORS_ORIGINS"
        )
