"""The threads that search, shared so that long searches cannot starve quick ones."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager

from sightword.runtime.threads import chosen_threads, cores
from sightword.schema import Hit, Query

MOST = 16  # past so many, threads would add memory and no speed


class Searchers:
    def __init__(self, waiting: Callable[[], AbstractContextManager[None]]) -> None:
        """`waiting` is held by a search while it queues for a closer look."""
        threads = chosen_threads() or min(cores(), MOST)
        closer_looks = max(2, threads // 2)
        self._glances = ThreadPoolExecutor(threads, "glance")  # more would only take turns
        self._others = ThreadPoolExecutor(closer_looks + 2, "search")  # with room to compare
        self._closer_looks = threading.Semaphore(closer_looks)
        self._glancing: set[Future[list[Hit]]] = set()
        self._waiting, self.submit = waiting, self._others.submit

    def search(self, find: Callable[[Query], list[Hit]], query: Query) -> list[Hit]:
        """Under load a search gets its glance first, and queues for a closer look only if that
        does not settle it."""
        if self._glancing or not self._closer_looks.acquire(blocking=False):
            glance = self._glances.submit(find, query.model_copy(update={"quick": True}))
            self._glancing.add(glance)
            glance.add_done_callback(self._glancing.discard)
            hits = glance.result()
            if query.quick or not any(hit.provisional for hit in hits):
                return hits
            with self._waiting():
                self._closer_looks.acquire()
        try:
            return self.submit(find, query).result()
        finally:
            self._closer_looks.release()

    def close(self) -> None:
        for pool in (self._glances, self._others):
            pool.shutdown(wait=False, cancel_futures=True)
