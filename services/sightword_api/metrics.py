"""Prometheus metrics. Under gunicorn they are kept in files, and add up over its workers."""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from typing import TYPE_CHECKING

from flask import Flask, Response, g, request
from prometheus_client import CollectorRegistry, Histogram, generate_latest
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.multiprocess import MultiProcessCollector
from prometheus_client.registry import Collector

from sightword.errors import SightwordError
from sightword.runtime import timing

if TYPE_CHECKING:
    from sightword.backends.library import Library

BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)

_this_process = CollectorRegistry()
_requests = Histogram(
    "sightword_http_request_seconds",
    "Time to answer a request.",
    ["route", "method", "status"],
    buckets=BUCKETS,
    registry=_this_process,
)
_stages = Histogram(
    "sightword_stage_seconds",
    "Time spent in each stage of the work.",
    ["stage"],
    buckets=BUCKETS,
    registry=_this_process,
)
timing.listeners.append(lambda stage, seconds: _stages.labels(stage).observe(seconds))


def register(app: Flask) -> None:
    @app.before_request
    def start() -> None:
        g.started = time.perf_counter()

    @app.after_request
    def observe(response: Response) -> Response:
        # Labels come from the routing table alone, so no client can add to them.
        route, method = (request.url_rule.rule, request.method) if request.url_rule else ("", "")
        _requests.labels(route, method, response.status_code).observe(
            time.perf_counter() - g.started
        )
        return response


class Counts(Collector):
    """Read from the store at each scrape, so that every replica reports the same."""

    def __init__(self, library: Library) -> None:
        self.library = library

    def collect(self) -> Iterator[Metric]:
        gauges = {
            field: GaugeMetricFamily(f"sightword_{name}", text, labels=["collection"])
            for field, name, text in [
                ("images", "images", "Searchable pictures."),
                ("pending", "backlog", "Acknowledged operations that searches do not show yet."),
                ("failed", "failed_images", "Pictures that could not be read."),
            ]
        }
        with suppress(SightwordError):  # the latencies matter most while the store is down
            for name in self.library.prominent():
                status = self.library.collection(name).status()
                for field, gauge in gauges.items():
                    gauge.add_metric([name], getattr(status, field))
        yield from gauges.values()


def exposition(library: Library) -> bytes:
    registry = CollectorRegistry()
    registry.register(Counts(library))
    if "PROMETHEUS_MULTIPROC_DIR" in os.environ:
        MultiProcessCollector(registry)
    else:
        registry.register(_this_process)
    return generate_latest(registry)
