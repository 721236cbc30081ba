"""`python -m sightword_api`: the query service of the stack, over MinIO and Redis."""

from __future__ import annotations

import logging
import sys
from typing import TYPE_CHECKING

from sightword.errors import InvalidRequest, SightwordError
from sightword.runtime import logs
from sightword_api.server import Server
from sightword_api.settings import ServerSettings

if TYPE_CHECKING:
    from sightword.backends.library import Library


def main() -> None:
    def open_library() -> Library:
        from sightword.backends import celery

        return celery.open_library()

    settings = ServerSettings.load()
    logs.configure("api", settings.log_level)
    if settings.api_key is None:
        raise InvalidRequest("the service stack needs an API key: set SIGHTWORD_API_KEY")
    server = Server(open_library, settings)
    gunicorn = logging.getLogger("gunicorn.error")
    server.cfg.set("on_starting", lambda _: setattr(gunicorn, "handlers", logging.root.handlers))
    logging.getLogger("sightword_api").info("listening at %s", server.address)
    server.run()


if __name__ == "__main__":
    try:
        main()
    except SightwordError as error:
        sys.exit(f"sightword_api: {error}")
