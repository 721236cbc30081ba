"""The web page, its example queries, and the API's documentation."""

from importlib.util import find_spec
from pathlib import Path

from flask import Blueprint, Response, jsonify, send_file, send_from_directory

from sightword.errors import NotFound
from sightword_api.access import needs
from sightword_api.callers import Right
from sightword_api.messages import Examples
from sightword_api.openapi import api, operation
from sightword_api.service import service

routes = Blueprint("page", __name__)

FOLDER = Path(__file__).parents[1] / "page"
_OWN_FILES = (
    "default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
# With Trusted Types and no policy, the browser itself refuses to turn a string into markup.
PAGE_POLICY = f"{_OWN_FILES}; img-src 'self' blob:; require-trusted-types-for 'script'"
DOCS_POLICY = f"{_OWN_FILES}; img-src 'self' blob: data:"


def _document(file: str, policy: str) -> Response:
    response = send_file(FOLDER / file)
    response.headers["Content-Security-Policy"] = policy
    return response


@routes.get("/")
@needs(Right.NONE)
def index() -> Response:
    return _document("index.html", PAGE_POLICY)


@routes.get("/page/<path:file>")
@needs(Right.NONE)
def page_file(file: str) -> Response:
    return send_from_directory(FOLDER, file)


@routes.get("/openapi.json")
@needs(Right.NONE)
def openapi() -> Response:
    return jsonify(api.spec)


@routes.get("/docs")
@needs(Right.NONE)
def docs() -> Response:
    return _document("docs/index.html", DOCS_POLICY)


@routes.get("/docs/<any('swagger_bundle.js', 'swagger_style.css'):file>")
@needs(Right.NONE)
def swagger_file(file: str) -> Response:
    # Found, not imported: importing `offapi` reads three viewers into memory.
    package = find_spec("offapi")
    assert package and package.origin
    return send_from_directory(Path(package.origin).parent, file)


def _examples() -> dict[str, Path]:
    folder = service().settings.examples
    files = sorted(folder.glob("[!.]*")) if folder else []
    return {file.name: file.absolute() for file in files if file.is_file()}


@routes.get("/v1/examples")
@operation("Server", Examples, Right.SEARCH)
def list_examples() -> Examples:
    """List the pictures that this server offers as example queries."""
    return Examples(examples=list(_examples()))


@routes.get("/v1/examples/<file>")
@operation("Server", None, Right.SEARCH)
def read_example(file: str) -> Response:
    """Download an example query."""
    if (path := _examples().get(file)) is None:
        raise NotFound(f"there is no example {file!r}")
    return send_file(path, mimetype="application/octet-stream")
