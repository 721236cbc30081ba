"""The Flask application."""

from __future__ import annotations

import re
from collections.abc import Callable
from typing import TYPE_CHECKING

from flask import Flask, Response
from flask_cors import CORS
from werkzeug.routing import BaseConverter

from sightword import limits
from sightword_api import access, admission, bodies, links, metrics, problems
from sightword_api.prefix import under_prefix
from sightword_api.routes import archive, collections, images, jobs, page, probes, search
from sightword_api.service import Service
from sightword_api.settings import ServerSettings

if TYPE_CHECKING:
    from sightword.backends.library import Library

# What every answer gets unless its route says otherwise: it cannot run, be framed or be kept.
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; frame-ancestors 'none'; sandbox",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}
FIELDS_PER_IMAGE = 6
# Room for the largest metadata with every character escaped.
FIELD_BYTES = 8 * limits.METADATA_BYTES


class AnyText(BaseConverter):
    """Unlike Werkzeug's `path`, takes leading slashes and line breaks."""

    regex = r"[\s\S]+"
    part_isolating = False


def create_app(
    library: Library, settings: ServerSettings, stopping: Callable[[], bool] = lambda: False
) -> Flask:
    """The API and the page over `library`. Once `stopping()` is true, waits end early."""
    app = Flask(__name__, static_folder=None)
    app.request_class = bodies.Request
    app.config.update(
        LINK_KEY=links.signing_key(settings),
        MAX_CONTENT_LENGTH=limits.BATCH_BYTES + bodies.TEXT_BYTES,
        MAX_FORM_MEMORY_SIZE=FIELD_BYTES,
        MAX_FORM_PARTS=FIELDS_PER_IMAGE * limits.BATCH_IMAGES,
    )
    app.url_map.merge_slashes = False
    app.url_map.converters["path"] = AnyText

    metrics.register(app)
    problems.register(app)
    app.before_request(access.guard)
    app.after_request(_with_headers)
    if settings.cors_origins:
        CORS(
            app,
            origins=[re.compile(rf"{re.escape(origin)}\Z") for origin in settings.cors_origins],
            expose_headers=["Retry-After", "Location", *search.SIZE_HEADERS],
            always_send=False,
            max_age=3600,
        )
    admission.register(app)  # last, so that an answer that it turns away gets the headers too
    for module in (search, images, archive, jobs, collections, probes, page):
        app.register_blueprint(module.routes)
    app.wsgi_app = under_prefix(app.wsgi_app, settings.path_prefix)  # type: ignore[method-assign,assignment]
    # Last, as it starts a thread: Python 3.11 can fail when two parse code, as routes do, at once.
    app.extensions["sightword"] = Service(library, settings, stopping)
    return app


def _with_headers(response: Response) -> Response:
    for header, value in HEADERS.items():
        response.headers.setdefault(header, value)
    return response
