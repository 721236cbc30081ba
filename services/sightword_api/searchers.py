"""The threads that search, shared so that long searches cannot starve quick ones."""

import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager

from sightword.runtime.threads import chosen_threads, cores
from sightword.schema import Hit, Query

# One for each core, within these: enough that some are free beside the long searches, and past
# the most they would add memory and no speed.
FEWEST, MOST = 4, 16


class Searchers(ThreadPoolExecutor):
    def __init__(self, waiting: Callable[[], AbstractContextManager[None]]) -> None:
        """`waiting` is held by a search while it queues for a closer look."""
        threads = chosen_threads() or min(max(cores(), FEWEST), MOST)
        super().__init__(threads, "search")
        self._closer_looks = threading.Semaphore(max(1, threads // 2))
        self._waiting = waiting

    def search(self, find: Callable[[Query], list[Hit]], query: Query) -> list[Hit]:
        """Only half of the threads may look closer. Once they are taken, a search gets its
        glance first, and queues for them only if that does not settle it."""
        if not self._closer_looks.acquire(blocking=False):
            hits = self.submit(find, query.model_copy(update={"quick": True})).result()
            if query.quick or not any(hit.provisional for hit in hits):
                return hits
            with self._waiting():
                self._closer_looks.acquire()
        try:
            return self.submit(find, query).result()
        finally:
            self._closer_looks.release()
