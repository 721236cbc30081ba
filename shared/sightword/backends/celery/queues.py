"""The Celery app, with a queue for each service, and the sending of planned work to it."""

import json
import socket
import ssl

from celery import Celery
from redis import Redis

from sightword.backends.celery import leases
from sightword.steps import schedule
from sightword.steps.schedule import Step, Work
from sightword.storage.store import Store

# Work on every picture of a collection has services of its own, so no new add waits behind it.
SERVICES: dict[Step, str] = {
    "ingest": "ingestion",
    "backfill": "backfill",
    "embed": "embedder",
    "fetch": "trainer",
    "index": "indexer",
    "train": "trainer",
    "report": "trainer",
    "clean": "trainer",
}

# A Redis whose machine has vanished closes no connection; these notice that in about 11 s.
KEEPALIVE = {"TCP_KEEPIDLE": 5, "TCP_KEEPINTVL": 2, "TCP_KEEPCNT": 3}
SOCKET = {
    "socket_timeout": 5,
    "socket_connect_timeout": 2,
    "socket_keepalive": True,
    "socket_keepalive_options": {
        getattr(socket, option): n for option, n in KEEPALIVE.items() if hasattr(socket, option)
    },
}
# Celery's own default for a rediss:// address is to trust any certificate.
TLS = {"ssl_cert_reqs": ssl.CERT_REQUIRED, "ssl_check_hostname": True}


def queue_of(service: str) -> str:
    return f"sightword.{service}"


def task_of(step: Step) -> str:
    return f"sightword.{step}"


def name_of(work: Work) -> str:
    return "/".join(work)


class Queues:
    def __init__(self, url: str, store: Store) -> None:
        self._store = store
        self.redis = Redis.from_url(url, **SOCKET)
        self.app = Celery("sightword", set_as_current=False)
        self.app.conf.update(
            broker_url=url,
            broker_use_ssl=TLS if url.startswith("rediss:") else None,
            # The reconciler finds lost work sooner than redelivery would. And an acknowledgement
            # that failed in an outage would leave its worker waiting for it, idle, for ever.
            broker_transport_options=SOCKET | {"ack_emulation": False, "max_retries": 0},
            accept_content=["json"],
            task_ignore_result=True,
            task_publish_retry=False,  # the reconciler sends it again
            worker_prefetch_multiplier=1,
            worker_enable_remote_control=False,
        )

    def dispatch(self, collection_id: str) -> list[Work]:
        """Send each piece of planned work that is neither waiting nor running, and return it all.

        That one rule starts new work and recovers lost work, and it keeps each queue as long as
        the work that really waits. A race sends a task twice, which is safe.
        """
        sent = set(self.waiting(SERVICES["ingest"]))
        planned = {name_of(work): work for work in schedule.plan(self._store, collection_id, sent)}
        outstanding = [*planned.values(), *(w for w in sent if w.collection == collection_id)]
        if not planned:
            return outstanding
        # The queues first: work moves from there to a lease, and must not slip by unseen.
        services = {SERVICES[work.step] for work in planned.values()}
        taken = {name_of(work) for service in services for work in self.waiting(service)}
        taken |= leases.held(self.redis, list(planned))
        for name, work in planned.items():
            if name not in taken:
                arguments, queue = (work.collection, work.argument), queue_of(SERVICES[work.step])
                self.app.send_task(task_of(work.step), arguments, task_id=name, queue=queue)
        return outstanding

    def waiting(self, service: str) -> list[Work]:
        messages = self.redis.lrange(queue_of(service), 0, -1)
        names = (json.loads(message)["headers"]["id"] for message in messages)  # type: ignore[union-attr]
        return [Work(*name.split("/", 2)) for name in names]

    def close(self) -> None:
        self.app.close()
        self.redis.close()
