"""The round that every worker makes beside its work, so that nothing depends on a message."""

import time

from sightword.backends.celery.leases import PREFIX
from sightword.backends.celery.outages import Outages
from sightword.backends.celery.queues import Queues
from sightword.steps import schedule
from sightword.storage.store import Store

PERIOD_SECONDS = 2.0


class Reconciler:
    def __init__(self, store: Store, queues: Queues) -> None:
        self._store, self._queues = store, queues
        self._requeueing, self._evicting = Outages("requeue work"), Outages("tidy the cache")

    def run(self) -> None:
        while True:
            with self._requeueing.endured():
                self.requeue()
            with self._evicting.endured():
                schedule.evict(self._store)
            time.sleep(PERIOD_SECONDS)

    def requeue(self) -> None:
        """One worker in each period does this for all."""
        turn = round(PERIOD_SECONDS * 900)  # in milliseconds, and over before the next round
        if self._queues.redis.set(f"{PREFIX}reconcile", 1, nx=True, px=turn):
            for collection_id in schedule.collection_ids(self._store):
                with self._requeueing.endured():  # a damaged collection holds up no other
                    self._queues.dispatch(collection_id)
