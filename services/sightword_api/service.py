"""What one server process shares between its requests."""

from __future__ import annotations

import logging
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TYPE_CHECKING

from flask import current_app

from sightword.backends.rounds import TURN_SECONDS
from sightword.errors import Unavailable
from sightword.schema import checked_name
from sightword_api.callers import NAMED, OWNER, caller
from sightword_api.settings import ServerSettings
from sightword_api.shares import GUEST_LIMITS, OWNER_LIMITS, Share

if TYPE_CHECKING:
    from sightword.backends.library import Library
    from sightword.backends.local import LocalCollection

log = logging.getLogger(__name__)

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
        # Links are counted apart from their keys, since even the owner's may be passed on.
        self.shares = {
            one: Share(OWNER_LIMITS if one is OWNER else GUEST_LIMITS)
            for keyed in NAMED.values()
            for one in (keyed, keyed.through_link())
        }
        self.writers = ThreadPoolExecutor(WRITERS, "write")
        self._closed = threading.Event()
        threading.Thread(target=self._maintain, name="maintain", daemon=True).start()

    def close(self) -> None:
        """End its threads. The library is for its opener to close."""
        self._closed.set()
        for one in self.shares.values():
            one.searchers.close()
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
            if self._closed.is_set():
                return
            try:
                self.library.collection(name).warm_up()
            except Unavailable:
                raise
            except Exception:  # one damaged collection must not keep the others from serving
                log.exception("collection %r cannot be searched", name)
        self.ready = True


def service() -> Service:
    return current_app.extensions["sightword"]


def share() -> Share:
    return service().shares[caller()]


def collection(name: str) -> LocalCollection:
    return service().library.collection(checked_name(name))
