"""A Celery worker that runs one service's steps.

A replica is one process, which runs one step at a time and spreads it over its threads. It never
forks, so native libraries are safe, and decoders already run in children of their own.
"""

import logging
import os
import sys
import threading
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from celery import signals
from celery.apps.worker import install_worker_term_handler
from celery.exceptions import CPendingDeprecationWarning
from celery.worker.consumer import Consumer
from celery.worker.state import maybe_shutdown

from sightword.backends.celery.leases import Lease
from sightword.backends.celery.library import open_store
from sightword.backends.celery.monitoring import Monitor
from sightword.backends.celery.outages import EXPECTED, Outages
from sightword.backends.celery.queues import SERVICES, Queues, name_of, queue_of, task_of
from sightword.backends.celery.reconciler import Reconciler
from sightword.errors import SightwordError, Unavailable
from sightword.runtime import logs
from sightword.runtime.settings import WorkerConfig
from sightword.runtime.threads import cores
from sightword.state import attempts
from sightword.steps import schedule
from sightword.steps.schedule import Step, Work
from sightword.storage.repository import repo_of

# After SIGTERM. Less than the 30 s that a container is given; a step may be cut short anywhere.
SHUTDOWN_SECONDS = 20
RECONNECT_SECONDS = 1

logger = logging.getLogger(__name__)


class Worker:
    def __init__(self, service: str, config: WorkerConfig) -> None:
        self.service, self.config = service, config
        self.store = open_store(config)
        self.queues = Queues(config.broker_url, self.store)
        self.monitor = Monitor(lambda: len(self.queues.waiting(service)))
        self._threads = ThreadPoolExecutor(cores(), service)
        self._outages = Outages("send the following work")

    def perform(self, step: Step, collection_id: str, argument: str) -> None:
        work = Work(step, collection_id, argument)
        lease = Lease(self.queues.redis, name_of(work))
        if not lease.take():
            return
        with logs.context(**self._described(work)):
            try:
                with self.monitor.working(step):
                    schedule.run(self.store, work, self._threads.map)
            except Exception as error:
                level = logging.WARNING if isinstance(error, Unavailable) else logging.ERROR
                trace = not isinstance(error, EXPECTED)
                logger.log(level, "%s failed, and will be retried: %s", step, error, exc_info=trace)
                # The lease's remaining time is the pause before an error that may well recur.
                (lease.release if isinstance(error, Unavailable) else lease.let_expire)()
                return
        # In this order: whoever saw the lease and sent nothing counts on this plan.
        lease.release()
        with self._outages.endured():
            self.queues.dispatch(collection_id)

    def run(self) -> int:
        self.monitor.serve(self.config.metrics_host, self.config.metrics_port)
        with Outages("prepare the store").endured():  # a write tries again, and refuses to go on
            self.store.prepare()
        app = self.queues.app
        for step in (step for step, service in SERVICES.items() if service == self.service):
            app.task(name=task_of(step), shared=False)(self._task(step))
        signals.worker_ready.connect(self._on_ready)
        signals.worker_shutting_down.connect(self._on_shutdown)
        Reconciler(self.store, self.queues).start()
        worker = app.Worker(
            queues=[queue_of(self.service)],
            pool_cls="solo",
            concurrency=1,
            consumer_cls=_PromptConsumer,
            without_gossip=True,
            without_mingle=True,
            without_heartbeat=True,
            redirect_stdouts=False,
            quiet=True,
        )
        worker.start()
        return worker.exitcode or 0

    def _task(self, step: Step) -> Callable[[str, str], None]:
        def task(collection_id: str, argument: str) -> None:
            self.perform(step, collection_id, argument)

        return task

    def _described(self, work: Work) -> dict[str, str]:
        fields = {"step": work.step, "collection_id": work.collection}
        if work.step in ("ingest", "report"):
            fields["job"] = repo_of(self.store, work.collection).job_id(int(work.argument))
        return fields

    def _on_ready(self, sender: Consumer, **event: object) -> None:
        install_worker_term_handler(sender, verbose=False)  # or it prints a line that is not JSON
        self.monitor.ready = True
        logger.info("taking work from %s", queue_of(self.service))

    def _on_shutdown(self, **event: object) -> None:
        self.monitor.ready = False
        deadline = threading.Timer(SHUTDOWN_SECONDS, _leave)
        deadline.daemon = True
        deadline.start()


def _leave() -> None:
    """In the middle of a step, which is not to blame for that."""
    attempts.withdraw()
    os._exit(0)


class _PromptConsumer(Consumer):
    """Celery's own waits ever longer for Redis, up to 32 s, and in the end gives up."""

    def ensure_connected(self, connection: Any) -> Any:
        outages = Outages("reach Redis")

        def report(error: Exception, interval: float) -> None:
            with outages.endured():
                raise error

        return connection.ensure_connection(
            report, interval_start=RECONNECT_SECONDS, interval_step=0, callback=maybe_shutdown
        )


def serve(service: str) -> None:
    """Run a worker until it is told to stop, and end the process."""
    try:
        config = WorkerConfig.load()
    except SightwordError as error:
        sys.exit(f"sightword_{service}: {error}")
    logs.configure(service, config.log_level)
    # Any listener here stops Celery from configuring the logs its own way.
    signals.setup_logging.connect(lambda **event: None, weak=False)
    logging.getLogger("celery").setLevel(logging.WARNING)  # it has two lines for each task
    warnings.simplefilter("ignore", CPendingDeprecationWarning)  # at each reconnection
    sys.exit(Worker(service, config).run())
