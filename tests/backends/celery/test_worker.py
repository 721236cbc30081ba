"""Dispatch and recovery, one step at a time, on real Redis and MinIO."""

import json
from contextlib import closing
from unittest.mock import Mock

import pytest

from sightword.backends.celery import leases, monitoring
from sightword.backends.celery import worker as worker_module
from sightword.backends.celery.queues import name_of, queue_of
from sightword.backends.celery.reconciler import Reconciler
from sightword.backends.celery.worker import Worker
from sightword.backends.library import Library
from sightword.runtime.settings import WorkerConfig
from sightword.schema import Upload
from sightword.steps import schedule
from tests.samples import jpeg
from tools.processes import wait_until


@pytest.fixture
def worker(minio_server, redis_server, bucket, tmp_path):
    config = WorkerConfig(
        s3_url=minio_server.url,
        s3_bucket=bucket.bucket,
        s3_access_key=minio_server.access_key,
        s3_secret_key=minio_server.secret_key,
        redis_url=redis_server.url,
        redis_password=redis_server.password,
        cache=tmp_path,
    )
    worker = Worker("ingestion", config)
    with closing(worker.store), closing(worker.queues):
        worker.queues.redis.flushall()
        yield worker


@pytest.fixture
def work(worker):
    """An acknowledged upload, of which no worker has been told."""
    Library(worker.store, Mock()).collection("a").submit_images([Upload(data=jpeg(1))])
    (collection_id,) = schedule.collection_ids(worker.store)
    return schedule.Work("ingest", collection_id, "1")


def test_the_reconciler_finds_work_that_nobody_announced(worker, work):
    """As after an upgrade, or the restoring of a backup."""
    Reconciler(worker.store, worker.queues).requeue()
    (message,) = worker.queues.redis.lrange(queue_of("ingestion"), 0, -1)
    assert json.loads(message)["content-type"] == "application/json"
    assert worker.queues.waiting("ingestion") == [work]


def test_work_is_sent_again_only_if_it_is_neither_waiting_nor_running(worker, work):
    def waiting_after_dispatch():
        worker.queues.dispatch(work.collection)
        return worker.queues.waiting("ingestion")

    assert waiting_after_dispatch() == waiting_after_dispatch() == [work]
    worker.queues.redis.flushall()
    (lease := leases.Lease(worker.queues.redis, name_of(work))).take()
    assert waiting_after_dispatch() == []
    lease.release()
    assert waiting_after_dispatch() == [work]


def test_a_longer_queue_costs_the_store_no_more_requests(worker, work, monkeypatch):
    collection = Library(worker.store, Mock()).collection("a")
    monkeypatch.setattr(worker.store, "exists", exists := Mock(wraps=worker.store.exists))

    def requests_after(uploads):
        for seed in range(uploads):
            collection.submit_images([Upload(data=jpeg(seed))])
        worker.queues.dispatch(work.collection)
        exists.reset_mock()
        worker.queues.dispatch(work.collection)
        return exists.call_count

    assert requests_after(0) == requests_after(9)
    assert len(worker.queues.waiting("ingestion")) == 10


def test_a_finished_step_sends_the_next(worker, work):
    worker.perform(*work)
    assert worker.queues.waiting("indexer") == [("index", work.collection, "")]
    assert not leases.held(worker.queues.redis, [name_of(work)])


def test_a_step_that_fails_is_counted_and_rests_before_its_retry(worker, work, monkeypatch, caplog):
    monkeypatch.setattr(schedule, "run", Mock(side_effect=MemoryError))
    worker.perform(*work)
    worker.perform(*work)
    assert (
        b'sightword_step_failures_total{step="ingest"} 1.0' in worker.monitor.answer("/metrics")[1]
    )
    assert 0 < worker.queues.redis.ttl(leases.PREFIX + name_of(work)) <= leases.SECONDS
    assert "ingest failed, and will be retried" in caplog.text


def test_a_worker_that_is_stopped_in_a_step_leaves_no_death_behind(worker, work, monkeypatch):
    def marks():
        return list(worker.store.list(f"collections/{work.collection}/attempts/"))

    def stopped_meanwhile(*arguments):
        seen.append(len(marks()))
        worker._on_shutdown()
        wait_until(lambda: len(seen) == 2, "the worker to leave")

    seen = []
    monkeypatch.setattr(worker_module, "SHUTDOWN_SECONDS", 0)
    monkeypatch.setattr(worker_module, "os", Mock(_exit=lambda _: seen.append(len(marks()))))
    monkeypatch.setattr(schedule.ingest, "ingest", stopped_meanwhile)
    worker.perform(*work)
    assert seen == [1, 0]


def test_a_worker_is_unhealthy_only_when_it_idles_beside_waiting_work(worker, work, monkeypatch):
    clock = Mock(return_value=monitoring.time.monotonic())
    monkeypatch.setattr(monitoring, "time", Mock(monotonic=clock))

    def health_later():
        clock.return_value += monitoring.STUCK_SECONDS + 1
        return worker.monitor.answer("/healthz")[0]

    assert health_later() == 200
    worker.queues.dispatch(work.collection)
    with worker.monitor.working("ingest"):
        assert health_later() == 200
    assert health_later() == 503
