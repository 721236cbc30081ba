"""Who may do what: keys, or, on a server with none, the browser's word on who is asking."""

import hmac
from collections.abc import Callable
from enum import IntEnum
from typing import Any
from urllib.parse import urlsplit

from flask import current_app, g, request
from pydantic import SecretStr

from sightword.errors import Forbidden, Unauthorised
from sightword_api import links
from sightword_api.service import service
from sightword_api.settings import is_loopback

View = Callable[..., Any]


class Access(IntEnum):
    NONE = 0
    READ = 1
    WRITE = 2


def needs(access: Access) -> Callable[[View], View]:
    """Lower what a view demands. A view without this mark demands `WRITE`."""

    def mark(view: View) -> View:
        view.access = access  # type: ignore[attr-defined]
        return view

    return mark


def guard() -> None:
    """Runs before every request, and before its body is read."""
    view = current_app.view_functions.get(request.endpoint or "")
    needed = getattr(view, "access", Access.WRITE) if view else Access.READ
    if service().settings.api_key is None:
        _check_host()
    if needed is Access.NONE or request.method == "OPTIONS" or links.request_is_signed():
        return
    g.access = held = granted()
    if held is Access.NONE:
        if "Authorization" in request.headers:
            raise Unauthorised("this server does not know that API key")
        raise Unauthorised(
            "this server needs an API key: send `Authorization: Bearer KEY`, "
            "or set SIGHTWORD_API_KEY for the command"
        )
    if held < needed:
        raise Forbidden("this key is read-only: it can search and view, but not change anything")


def granted() -> Access:
    settings = service().settings
    if settings.api_key is None:
        _check_origin()
        return Access.WRITE
    # A browser never sends a key unasked, so other sites gain nothing by driving it.
    if _presented(settings.api_key):
        return Access.WRITE
    return Access.READ if _presented(settings.read_key) else Access.NONE


def _presented(key: SecretStr | None) -> bool:
    scheme, _, token = request.headers.get("Authorization", "").partition(" ")
    if key is None or scheme.lower() != "bearer":
        return False
    return hmac.compare_digest(token.strip().encode(), key.get_secret_value().encode())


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
