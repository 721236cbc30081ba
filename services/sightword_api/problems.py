"""Every failure becomes JSON that names its cause."""

import errno
import logging

from flask import Flask, Response, g, request
from werkzeug.exceptions import HTTPException, RequestEntityTooLarge

from sightword import errors, limits
from sightword_api import privacy
from sightword_api.messages import Problem

log = logging.getLogger(__name__)

RETRY_SECONDS = 1


def register(app: Flask) -> None:
    app.register_error_handler(errors.SightwordError, answer_to)
    app.register_error_handler(RequestEntityTooLarge, _too_large)
    app.register_error_handler(HTTPException, _http)
    app.register_error_handler(Exception, _unforeseen)


def _answer(status: int, code: str, message: str) -> Response:
    problem = Problem(error=message, code=code, query=g.get("query"))
    response = Response(problem.model_dump_json(), status, mimetype="application/json")
    if status in (429, 503):
        response.headers["Retry-After"] = str(RETRY_SECONDS)
    if status == 401:
        response.headers["WWW-Authenticate"] = "Bearer"
    return response


def answer_to(error: errors.SightwordError) -> Response:
    if request.endpoint == "probes.readyz":
        return _answer(error.status, error.code, str(error))
    if error.status >= 500:
        log.warning("%s %s: %s", request.method, request.url_rule, error)
    return _answer(error.status, error.code, privacy.message_of(error, privacy.is_owner()))


def _too_large(error: RequestEntityTooLarge) -> Response:
    if error.description != RequestEntityTooLarge.description:  # it names its limit
        return answer_to(errors.TooLarge(error.description))
    return answer_to(
        errors.TooLarge(
            f"this request is past a limit: it may take {request.max_content_length:,} bytes, "
            f"with {limits.BATCH_IMAGES} images and {request.max_form_memory_size:,} bytes in "
            "each text field"
        )
    )


def _http(error: HTTPException) -> Response:
    code = error.name.lower().replace(" ", "_")
    response = _answer(error.code or 500, code, f"{request.method} {request.path}: {error.name}")
    response.headers.extend(pair for pair in error.get_headers() if pair[0] != "Content-Type")
    return response


def _unforeseen(error: Exception) -> Response:
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
        return answer_to(errors.Unavailable("the server's disk is full"))
    log.error("%s %s failed", request.method, request.url_rule, exc_info=error)
    return _answer(500, "error", "the server failed; its log has the cause")
