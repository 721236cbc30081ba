"""Answers with a job: at once, or when it has ended."""

import logging
import queue
import threading
from collections.abc import Iterator
from contextlib import ExitStack, suppress

from flask import Response, url_for

from sightword.errors import SightwordError, Unavailable, from_code
from sightword.schema import Job, Report
from sightword_api import links
from sightword_api.messages import Problem, Waiting
from sightword_api.service import collection, service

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
    response = Response(job.model_dump_json(), 200 if ended else 202, mimetype="application/json")
    response.location = url_for("jobs.get_job", name=name, id=job.id)
    return response


def followed(name: str, job: Job, options: Waiting) -> Job:
    def watch(_: Job) -> None:
        if service().stopping():
            raise _Abandoned

    if options.wait:
        with suppress(_Abandoned):
            job = collection(name).wait(job, watch, options.timeout)
    if options.links and job.report:
        job = job.model_copy(update={"report": _linked(name, job.report)})
    return job


def _linked(name: str, report: Report) -> Report:
    report = report.model_copy(deep=True)
    records = [copy.image for group in report.duplicates or [] for copy in group if copy.image]
    records += [record for cluster in report.clusters or [] for record in cluster.representatives]
    for record in records:
        record.links = links.to(name, record)
    return report


def settling(name: str) -> Response:
    """Stream the progress of `settle`. Polling could not say which writes it is waiting for."""
    pictures, stopping = collection(name), service().stopping
    news: queue.SimpleQueue[Job | Problem | None] = queue.SimpleQueue()
    abandoned = threading.Event()

    def watch(job: Job) -> None:
        if abandoned.is_set():
            raise _Abandoned
        news.put(job)

    def settle() -> None:
        try:
            pictures.settle(watch)
            news.put(Job(id="settled", state="done", progress=1))
        except SightwordError as error:
            news.put(Problem(error=str(error), code=error.code))
        except _Abandoned:
            pass
        finally:
            news.put(None)

    def lines() -> Iterator[str]:
        while not stopping():
            try:
                item = news.get(timeout=HEARTBEAT_SECONDS)
            except queue.Empty:
                yield "\n"
                continue
            if item is None:
                return
            yield item.model_dump_json() + "\n"

    held = ExitStack()
    held.enter_context(service().slow_thread())
    held.callback(abandoned.set)
    response = Response(lines(), mimetype="application/x-ndjson")
    response.headers["X-Accel-Buffering"] = "no"  # nginx would hold the lines back
    response.call_on_close(held.close)
    threading.Thread(target=settle, name="settle", daemon=True).start()
    return response
