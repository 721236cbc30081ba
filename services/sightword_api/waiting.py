"""Answers with a job: at once, or when it has ended."""

import logging
import socket
import time
from collections.abc import Iterator
from contextlib import suppress

from flask import Response, request, url_for

from sightword.errors import SightwordError, Unavailable, from_code
from sightword.schema import Job, Report
from sightword_api import admission, links, privacy
from sightword_api.callers import Right, may
from sightword_api.messages import Problem, Waiting
from sightword_api.service import collection, service, share

log = logging.getLogger(__name__)

# A silent stream would be cut by proxies, and would not notice that its client has gone.
HEARTBEAT_SECONDS = 1.0


class _Abandoned(Exception):
    """Ends a wait from inside its watcher."""


def accepted(name: str, job: Job, options: Waiting, *, alone: bool = False) -> Response:
    """200 and the job if it has ended, else 202 and where to follow it.

    With `alone` the job is about one picture, whose failure is the request's.
    """
    log.info("accepted a job", extra={"job": job.id, "collection": name})
    with suppress(Unavailable):  # the write is stored: a 503 now would say that it is not
        job = followed(name, job, options)
    if alone and job.results and (outcome := job.results[0]).status == "failed":
        raise from_code(outcome.code, outcome.error or outcome.id)
    ended = options.wait and job.state != "pending"
    text = privacy.veil()(job).model_dump_json()
    response = Response(text, 200 if ended else 202, mimetype="application/json")
    response.location = url_for("jobs.get_job", name=name, id=job.id)
    return response


def followed(name: str, job: Job, options: Waiting) -> Job:
    def watch(_: Job) -> None:
        if service().stopping() or _client_has_gone():
            raise _Abandoned

    if options.wait:
        with suppress(_Abandoned):
            job = collection(name).wait(job, watch, options.timeout)
    if options.links and job.report and may(Right.REPORTS):
        job = job.model_copy(update={"report": _linked(name, job.report)})
    return job


def _client_has_gone() -> bool:
    """Its request has been read, so an open connection has nothing to read, or the next one."""
    connection: socket.socket | None = request.environ.get("gunicorn.socket")
    try:
        return bool(connection and not connection.recv(1, socket.MSG_PEEK | socket.MSG_DONTWAIT))
    except OSError as error:
        return isinstance(error, ConnectionError)


def _linked(name: str, report: Report) -> Report:
    report = report.model_copy(deep=True)
    for copy in (copy for group in report.duplicates or [] for copy in group):
        if copy.image:
            copy.image.links = links.to(copy.collection or name, copy.image)
    for record in (one for cluster in report.clusters or [] for one in cluster.representatives):
        record.links = links.to(name, record)
    return report


def settling(name: str) -> Response:
    """Stream the progress of `settle`. Polling could not say which writes it is waiting for."""
    pictures, stopping = collection(name), service().stopping
    veil, owner = privacy.veil(), privacy.is_owner()

    def lines() -> Iterator[str]:
        sent = time.monotonic()
        try:
            for job in pictures.settling():
                if stopping():
                    return
                if job or time.monotonic() - sent > HEARTBEAT_SECONDS:
                    sent = time.monotonic()
                    yield (veil(job).model_dump_json() if job else "") + "\n"
            last: Job | Problem = Job(id="settled", state="done", progress=1)
        except SightwordError as error:
            last = Problem(error=privacy.message_of(error, owner), code=error.code)
        yield last.model_dump_json() + "\n"

    admission.hold(share().slow.taken())
    response = Response(lines(), mimetype="application/x-ndjson")
    response.headers["X-Accel-Buffering"] = "no"  # nginx would hold the lines back
    return response
