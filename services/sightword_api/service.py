"""What one server process shares between its requests."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from typing import TYPE_CHECKING

from flask import current_app

from sightword.backends.rounds import TURN_SECONDS
from sightword.errors import Busy, Unavailable
from sightword.schema import checked_name
from sightword_api.searchers import Searchers
from sightword_api.settings import ServerSettings

if TYPE_CHECKING:
    from sightword.backends.library import Library
    from sightword.backends.local import LocalCollection

log = logging.getLogger(__name__)

# A thread that waits costs next to nothing, and is started only when needed.
THREADS = 256
# Uploads and waits may hold this many. The rest are kept for searches, pictures and probes.
SLOW_THREADS = 192
# An upload is in memory only while one of these threads stores it.
WRITERS = 4


class Service:
    def __init__(
        self, library: Library, settings: ServerSettings, stopping: Callable[[], bool]
    ) -> None:
        self.library = library
        self.settings = settings
        self.stopping = stopping
        self.ready = False
        self.searchers = Searchers(self.slow_thread)
        self.writers = ThreadPoolExecutor(WRITERS, "write")
        self._slow = threading.BoundedSemaphore(SLOW_THREADS)
        self._closed = threading.Event()
        threading.Thread(target=self._maintain, name="maintain", daemon=True).start()

    @contextmanager
    def slow_thread(self) -> Iterator[None]:
        """Hold one of the threads that may block for long. Raises `Busy` if none is free."""
        if not self._slow.acquire(blocking=False):
            raise Busy(f"{SLOW_THREADS} requests are already uploading or waiting; try again")
        try:
            yield
        finally:
            self._slow.release()

    def close(self) -> None:
        """End its threads. The library is for its opener to close."""
        self._closed.set()
        self.searchers.close()
        self.writers.shutdown(wait=False, cancel_futures=True)

    def _maintain(self) -> None:
        while not self._closed.is_set():
            try:
                if not self.ready:
                    self._warm_up()
                self.library.maintain()
            except Unavailable as error:
                log.warning("maintenance must wait: %s", error)
            except Exception:
                log.exception("maintenance failed")
            self._closed.wait(TURN_SECONDS)

    def _warm_up(self) -> None:
        for name in self.library.prominent() or ["default"]:
            try:
                self.library.collection(name).warm_up()
            except Unavailable:
                raise
            except Exception:  # one damaged collection must not keep the others from serving
                log.exception("collection %r cannot be searched", name)
        self.ready = True


def service() -> Service:
    return current_app.extensions["sightword"]


def collection(name: str) -> LocalCollection:
    return service().library.collection(checked_name(name))
