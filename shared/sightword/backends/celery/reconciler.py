"""The rounds that every worker makes beside its work, so that nothing depends on a message."""

import threading
import time
import zlib
from collections.abc import Callable
from functools import partial

from sightword.backends.celery.agenda import Agenda, slot_seconds
from sightword.backends.celery.cache import CacheKeeper
from sightword.backends.celery.leases import PREFIX
from sightword.backends.celery.outages import Outages
from sightword.backends.celery.queues import Queues
from sightword.backends.rounds import TURN_SECONDS
from sightword.state.snapshot import latest
from sightword.storage.bucket import BucketStore
from sightword.storage.repository import every_repo, name_keys, repo_of

# For what no write announces: a picture that has been missing for too long, a dead writer's files.
PATROL_SECONDS = 600
PATROLS = 144  # each takes a share of the collections, so all are seen in a day


class Reconciler:
    def __init__(self, store: BucketStore, queues: Queues) -> None:
        self._store, self._queues, self._agenda = store, queues, Agenda(store)
        self._outages = Outages("requeue work")
        self._begun = False

    def start(self) -> None:
        """Each round has a thread, so that a long one does not delay the recovery of lost work."""
        for turn in (
            partial(self._for_all, self.requeue, TURN_SECONDS),
            partial(self._for_all, self.revisit, slot_seconds()),
            partial(self._for_all, self.patrol, PATROL_SECONDS),
            CacheKeeper(self._store).tidy,
        ):
            threading.Thread(target=self._repeat, args=[turn], daemon=True).start()

    def requeue(self) -> None:
        """Keep sending the work of the collections that were written to, until it has ended."""
        if not self._begun:
            self._agenda.begin()
            self._begun = True
        for id, notes in self._agenda.now().items():
            with self._outages.endured():  # a damaged collection holds up no other
                if self._queues.dispatch(id) or self._is_unfinished(id):
                    self._agenda.merge(id, notes)
                else:
                    self._agenda.finish(id, notes)

    def revisit(self) -> None:
        """Send the clean-up that falls due a while after a write."""
        ids, expired = self._agenda.later()
        for id in ids:
            self._look_at(id)
        self._agenda.forget(expired)

    def patrol(self) -> None:
        share = int(time.time() / PATROL_SECONDS) % PATROLS
        keys = [k for k in name_keys(self._store) if zlib.crc32(k.encode()) % PATROLS == share]
        for _, repo in every_repo(self._store, keys):
            self._look_at(repo.id)

    def _look_at(self, id: str) -> None:
        """Any work but a sweep counts as a write: it must end, and be cleaned up after."""
        with self._outages.endured():
            if any(work.step != "clean" for work in self._queues.dispatch(id)):
                self._agenda.add(id)

    def _is_unfinished(self, id: str) -> bool:
        """There may be nothing to send for the moment, between two steps or before a retry."""
        repo = repo_of(self._store, id)
        state = latest(repo).manifest
        busy = state.training or state.tasks or state.applied < repo.log.head()
        return bool(busy) and not state.dropped

    def _for_all(self, duty: Callable[[], None], seconds: float) -> None:
        """One worker in each period does the duty for all."""
        period = max(seconds, TURN_SECONDS)
        turn = f"{PREFIX}{duty.__name__}/{int(time.time() / period)}"
        if self._queues.redis.set(turn, 1, nx=True, ex=round(2 * period)):
            duty()

    def _repeat(self, turn: Callable[[], None]) -> None:
        while True:
            with self._outages.endured():
                turn()
            time.sleep(TURN_SECONDS)
