"""Serving under a path, such as /photos, behind a proxy."""

import re
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.utils import redirect

PATTERN = r"(/[\w~-][\w.~-]*)*"


def under_prefix(app: WSGIApplication, setting: str) -> WSGIApplication:
    """The proxy may take the prefix off or leave it on. Without the setting, it names it itself."""

    def application(environ: WSGIEnvironment, start: StartResponse) -> Iterable[bytes]:
        # A forged header changes only the sender's own links, and only to paths on this server.
        prefix = setting or environ.get("HTTP_X_FORWARDED_PREFIX", "").rstrip("/")
        if prefix and re.fullmatch(PATTERN, prefix, re.ASCII):
            path = environ["PATH_INFO"]
            if path == prefix:  # the page's addresses are relative
                return redirect(f"{prefix}/")(environ, start)
            environ["SCRIPT_NAME"] = prefix
            if path.startswith(f"{prefix}/"):
                environ["PATH_INFO"] = path.removeprefix(prefix)
        return app(environ, start)

    return application
