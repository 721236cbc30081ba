"""A worker's metrics and probes, over HTTP."""

import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import prometheus_client as prometheus
from redis import RedisError

from sightword.runtime import timing

# Work waits and this worker takes none, for this long: its consumer is stuck, so restart it.
STUCK_SECONDS = 60
BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800)


class Monitor:
    def __init__(self, waiting: Callable[[], int]) -> None:
        self._waiting = waiting
        self._busy, self._excused = False, time.monotonic()
        self.ready = False
        self._registry = registry = prometheus.CollectorRegistry()
        prometheus.ProcessCollector(registry=registry)
        self._queue = prometheus.Gauge(
            "sightword_queue_length", "Tasks that wait for this service", registry=registry
        )
        self._failures = prometheus.Counter(
            "sightword_step_failures", "Steps that raised an error", ["step"], registry=registry
        )
        self._stages = prometheus.Histogram(
            "sightword_stage_seconds",
            "Time by stage",
            ["stage"],
            buckets=BUCKETS,
            registry=registry,
        )

    @contextmanager
    def working(self, step: str) -> Iterator[None]:
        self._busy = True
        try:
            with self._failures.labels(step).count_exceptions():
                yield
        finally:
            self._busy, self._excused = False, time.monotonic()

    def healthy(self) -> bool:
        """An outage of Redis or the store is no reason to restart a worker."""
        if self._busy or not self._measure_queue():
            self._excused = time.monotonic()
        return time.monotonic() - self._excused < STUCK_SECONDS

    def answer(self, path: str) -> tuple[int, bytes]:
        if path == "/metrics":
            self._measure_queue()
            return 200, prometheus.generate_latest(self._registry)
        if path not in ("/healthz", "/readyz"):
            return 404, b"not found\n"
        well = self.healthy() if path == "/healthz" else self.ready
        return (200, b"ok\n") if well else (503, b"not taking work\n")

    def serve(self, host: str, port: int) -> None:
        answer = self.answer

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                status, body = answer(self.path)
                with suppress(ConnectionError):  # the prober has given up
                    self.send_response(status)
                    self.send_header("Content-Type", "text/plain; version=0.0.4; charset=utf-8")
                    self.end_headers()
                    self.wfile.write(body)

            def log_message(self, *line: object) -> None:
                """Probes would drown the log."""

        timing.listeners.append(lambda name, seconds: self._stages.labels(name).observe(seconds))
        server = ThreadingHTTPServer((host, port), Handler)
        threading.Thread(target=server.serve_forever, name="monitor", daemon=True).start()

    def _measure_queue(self) -> int:
        with suppress(RedisError):
            self._queue.set(length := self._waiting())
            return length
        return 0
