"""The threads that search, shared so that long searches cannot starve quick ones."""

import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any, TypeVar

from sightword.runtime.threads import chosen_threads, cores
from sightword.schema import Hit, Query

T = TypeVar("T")

MOST = 16  # past so many, threads would add memory and no speed


class Searchers:
    def __init__(
        self, waiting: Callable[[], AbstractContextManager[None]], at_once: int = sys.maxsize
    ) -> None:
        """`waiting` is held by a search while it queues for a closer look."""
        threads = chosen_threads() or min(cores(), MOST)
        closer_looks = max(2, threads // 2)
        self._glances = ThreadPoolExecutor(threads, "glance")  # more would only take turns
        self._others = ThreadPoolExecutor(closer_looks + 2, "search")  # with room to compare
        self._closer_looks = threading.Semaphore(closer_looks)
        self._glancing: set[Future[list[Hit]]] = set()
        self._waiting, self._working = waiting, threading.Semaphore(at_once)

    def run(self, work: Callable[..., T], *arguments: Any) -> T:
        """For whatever decodes a picture."""
        return self._others.submit(self._do, work, *arguments).result()

    def search(self, find: Callable[[Query], list[Hit]], query: Query) -> list[Hit]:
        """Under load a search gets its glance first, and queues for a closer look only if that
        does not settle it."""
        if self._glancing or not self._closer_looks.acquire(blocking=False):
            quick = query.model_copy(update={"quick": True})
            glance = self._glances.submit(self._do, find, quick)
            self._glancing.add(glance)
            glance.add_done_callback(self._glancing.discard)
            hits = glance.result()
            # Only hits say whether a glance settled it, and `min_confidence` may have left none.
            is_unknown = not hits and bool(query.min_confidence)
            if query.quick or not (is_unknown or any(hit.provisional for hit in hits)):
                return hits
            with self._waiting():
                self._closer_looks.acquire()
        try:
            return self.run(find, query)
        finally:
            self._closer_looks.release()

    def close(self) -> None:
        for pool in (self._glances, self._others):
            pool.shutdown(wait=False, cancel_futures=True)

    def _do(self, work: Callable[..., T], *arguments: Any) -> T:
        with self._working:
            return work(*arguments)
