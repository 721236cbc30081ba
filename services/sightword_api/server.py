"""Runs the application under gunicorn."""

from __future__ import annotations

import logging
import os
import shutil
import socket
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING, Any

from sightword.errors import InvalidRequest, Unavailable
from sightword.schema import checked
from sightword_api.access import holder_of  # also draws the links' secret, which workers must share
from sightword_api.callers import OWNER
from sightword_api.settings import ServerSettings

if sys.platform == "win32":
    raise InvalidRequest("the server needs gunicorn, which does not run on Windows: use WSL")

import resource

import gunicorn.http.message
from gunicorn.app.base import BaseApplication

from sightword_api.connections import THREADS, Worker, give_up_after

if TYPE_CHECKING:
    from flask import Flask

    from sightword.backends.library import Library

# The longest id takes 12 kB in an address, and gunicorn caps its own setting at 8 kB. Its
# only other choice is no limit. This name is private, so pyproject.toml bounds the version.
REQUEST_LINE_BYTES = gunicorn.http.message.MAX_REQUEST_LINE = 2**16
# Longer than the minute for which load balancers keep an idle connection.
KEEPALIVE_SECONDS = 75
# A client that vanishes halfway through a request would otherwise hold its thread for ever.
STALL_SECONDS = 60
# Shorter than the 30 s that Kubernetes gives a pod.
SHUTDOWN_SECONDS = 20
# For connections and mapped files. A shell starts with 1,024, or with 256 on macOS.
DESCRIPTORS = 8192


class Server(BaseApplication):
    """Binds at once, so that a busy port is a clear error. `run` ends by leaving the process."""

    def __init__(self, open_library: Callable[[], Library], settings: ServerSettings) -> None:
        _allow_more_descriptors()
        self.open_library = open_library
        self.settings = settings
        self.listener = _listen(settings.host, settings.port)
        host = f"[{settings.host}]" if ":" in settings.host else settings.host
        self.address = f"http://{host}:{self.listener.getsockname()[1]}"
        self.metrics = os.environ["PROMETHEUS_MULTIPROC_DIR"] = tempfile.mkdtemp("-sightword")
        self.worker: Any = None
        self.closing = ExitStack()
        super().__init__()

    def load_config(self) -> None:
        options = {
            "bind": f"fd://{self.listener.detach()}",
            "workers": self.settings.api_workers,
            "worker_class": Worker,
            "threads": THREADS,
            "worker_connections": 2 * THREADS,  # the difference may be kept alive
            "keepalive": KEEPALIVE_SECONDS,
            "graceful_timeout": SHUTDOWN_SECONDS,
            "timeout": 120,  # of silence from a whole worker, not for a request
            "limit_request_line": REQUEST_LINE_BYTES,
            "control_socket_disable": True,
            "loglevel": "warning",
            "post_fork": lambda _, worker: setattr(self, "worker", worker),
            "worker_exit": lambda _, worker: self.closing.close(),
            "on_exit": lambda _: shutil.rmtree(self.metrics, ignore_errors=True),
        }
        for option, value in options.items():
            self.cfg.set(option, value)

    def is_owner(self, authorization: str) -> bool:
        return holder_of(authorization, self.settings) is OWNER

    def load(self) -> Flask:
        # In the worker: native thread pools do not survive a fork, and prometheus_client reads
        # its folder's name on import.
        from sightword_api.app import create_app

        library = self.open_library()
        self.closing.callback(library.close)
        app = create_app(library, self.settings, lambda: not self.worker.alive)
        self.closing.callback(app.extensions["sightword"].close)
        return app


def _allow_more_descriptors() -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = DESCRIPTORS if hard == resource.RLIM_INFINITY else min(DESCRIPTORS, hard)
    if 0 < soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise Unavailable(
            f"cannot listen on port {port} of {host}: {error.strerror}; "
            "choose another with --port or SIGHTWORD_PORT"
        ) from None
    give_up_after(listener, STALL_SECONDS)  # connections inherit it
    return listener


def serve(data: Path, host: str | None = None, port: int | None = None) -> None:
    """Serve the collections in a data folder until interrupted, with no Redis or MinIO."""

    def open_library() -> Library:
        from sightword.backends import threads

        return threads.open_library(data)

    given = {key: value for key, value in [("host", host), ("port", port)] if value is not None}
    server = Server(open_library, checked(ServerSettings, **given))
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    print(f"Sightword is at {server.address} (Ctrl-C stops it)", flush=True)
    server.run()
