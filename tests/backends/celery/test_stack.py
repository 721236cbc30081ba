"""The services as separate processes, with two replicas each of ingestion, indexer and API."""

import itertools
import json
import os
import re
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress

import pytest
import urllib3

import sightword
from sightword.backends.celery import backup, leases
from sightword.backends.celery.agenda import Agenda
from sightword.backends.library import Library
from sightword.errors import InvalidRequest, Unavailable
from sightword.schema import Upload
from tests.driving import NoWorkers
from tests.models import write_tiny
from tests.samples import encoded, jpeg, synthetic
from tests.servers import bucket_store, fetched
from tools.chaos.run import Chaos, chaotic_stack
from tools.processes import wait_until
from tools.up import SECRETS

PICTURES = 12


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    for package in ("redis-server", "minio-server"):
        fetched(package)
    variables = {"SIGHTWORD_GRACE_SECONDS": "8", "SIGHTWORD_THREADS": "1"}
    models = write_tiny(tmp_path_factory.mktemp("models"))
    variables |= {"COMPOSE_PROFILES": "meaning", "SIGHTWORD_MODELS": str(models)}
    with chaotic_stack(tmp_path_factory.mktemp("stack"), variables) as running:
        yield running


@pytest.fixture(scope="module")
def replicas(stack):
    """One collection, through each API replica."""
    with stack.open("photos", 0) as first, stack.open("photos", 1) as second:
        both = [first, second]
        jobs = [both[n % 2].submit_images([upload(n)]) for n in range(PICTURES)]
        assert [first.wait(job, timeout=180).state for job in jobs] == ["done"] * PICTURES
        first.settle()
        yield both


def upload(seed, size=(160, 120)):
    return Upload(data=jpeg(seed, size), id=f"{seed}.jpg")


def best(replica, seed):
    return replica.search(encoded(synthetic(seed)[10:110, 20:150]), limit=1)[0].id


def log_lines(replica):
    return [json.loads(line) for line in replica.log.read_text().splitlines()]


def stages(stack, service):
    texts = (urllib3.request("GET", f"{r.url}/metrics").data for r in stack.replicas[service])
    return set(re.findall(r'stage="(\w+)"', b"".join(texts).decode()))


@contextmanager
def away(server, how):
    server.pause() if how == "paused" else server.kill()
    try:
        yield
    finally:
        server.resume() if how == "paused" else server.start()
        server.wait_ready()


def test_every_replica_finds_every_picture(replicas):
    for replica in replicas:
        assert [best(replica, n) for n in range(PICTURES)] == [f"{n}.jpg" for n in range(PICTURES)]
        assert replica.read("3.jpg") == jpeg(3)


def test_a_write_that_is_done_shows_on_the_other_replica(replicas):
    first, second = replicas
    first.add(jpeg(100), "new")
    assert best(second, 100) == "new"
    second.remove("new")
    assert best(first, 100) != "new"


def test_one_bad_image_fails_alone(replicas):
    first, _ = replicas
    job = first.wait(first.submit_images([Upload(data=jpeg(101)[:900], id="cut"), upload(102)]))
    assert [outcome.status for outcome in job.results] == ["failed", "added"]
    assert "cut" in job.results[0].error


def test_re_indexing_has_a_service_of_its_own(stack, replicas):
    first, second = replicas
    assert first.train(words=64).vocabulary.words == 64
    assert best(second, 5) == "5.jpg"
    assert "ingest" not in stages(stack, "backfill")
    assert "backfill" in stages(stack, "backfill")
    assert "backfill" not in stages(stack, "ingestion")


def test_the_trainer_alone_has_the_model_and_the_embedder_alone_runs_it(stack):
    with stack.open("words") as words:
        words.add(jpeg(1), "a")
        words.train(meaning=True)
        words.add(jpeg(2), "b")
        words.settle()
        assert {hit.id for hit in words.search(text="a red bus")} == {"a", "b"}
    assert [
        name for name in stack.replicas if name != "api" and "embed" in stages(stack, name)
    ] == ["embedder"]
    assert [r.name for r in stack.services if r.environment.get("SIGHTWORD_MODELS")] == [
        "trainer-1"
    ]


def test_logs_are_json_and_carry_the_job_across_services(stack, replicas):
    first, _ = replicas
    job = first.wait(first.submit_images([upload(103)]))
    lines = [line for replica in stack.services for line in log_lines(replica)]
    services = {line["service"] for line in lines if line.get("job") == job.id}
    assert services == {"api", "ingestion", "indexer"}
    assert not any(secret in str(lines) for secret in map(stack.variables.get, SECRETS))


def test_the_stack_needs_its_key(stack):
    assert urllib3.request("GET", f"{stack.url}/v1/collections/photos").status == 401


@pytest.mark.parametrize("how", ["killed", "paused"])
def test_without_minio_searches_answer_and_writes_get_503(stack, replicas, how):
    for replica in replicas:
        best(replica, 1)
    with away(stack.minio, how):
        assert [best(replica, 2) for replica in replicas] == ["2.jpg"] * 2
        assert all(api.ready() for api in stack.replicas["api"])
        answer = urllib3.request(
            "POST",
            f"{stack.url}/v1/collections/photos/images",
            fields={"image": ("a.jpg", jpeg(104))},
            headers={"Authorization": f"Bearer {stack.key}"},
            retries=False,
            timeout=60,
        )
        assert (answer.status, answer.json()["code"]) == (503, Unavailable.code)

    def is_back(replica):
        with suppress(Unavailable):
            return replica.status()

    wait_until(lambda: all(map(is_back, replicas)), "the replicas to reach the store again")


def test_without_redis_writes_are_kept_and_workers_outlive_a_restart_during_a_task(stack, replicas):
    first, second = replicas
    workers = [replica.family()[0].pid for replica in stack.services]
    slow = [Upload(data=jpeg(n, (640, 480)), id=f"slow-{n}") for n in range(200, 224)]
    running = first.submit_images(slow)
    with stack.redis.client() as redis:
        wait_until(lambda: redis.keys(f"{leases.PREFIX}ingest/*"), "the task to start")
    with away(stack.redis, "killed"):
        queued = first.submit_images([upload(105)])
        assert [best(replica, 2) for replica in replicas] == ["2.jpg"] * 2
        wait_until(
            lambda: first.job(running.id).stage != "reading pictures", "the task to end", 120
        )
    assert second.wait(queued, timeout=120).state == "done"
    assert best(second, 105) == "105.jpg"
    assert [replica.family()[0].pid for replica in stack.services] == workers
    with stack.redis.client() as redis:
        listening = len(stack.services) - len(replicas)
        wait_until(lambda: redis.info()["blocked_clients"] == listening, "every worker to listen")


def test_a_backup_of_the_live_bucket_restores_into_an_empty_one(
    stack, replicas, tmp_path, monkeypatch
):
    first, _ = replicas
    for name, value in stack.replicas["indexer"][0].environment.items():
        if name.startswith("SIGHTWORD_"):
            monkeypatch.setenv(name, value)
    before = {record.id for record in first.records()}
    with ThreadPoolExecutor(1) as pool:
        saving = pool.submit(backup.transfer, "save", tmp_path / "backup")
        for seed in itertools.takewhile(lambda _: not saving.done(), range(300, 304)):
            first.add(jpeg(seed), "changing", replace=True)
    assert "photos" in saving.result().collections
    with pytest.raises(InvalidRequest, match="holds collections already"):
        backup.transfer("restore", tmp_path / "backup")

    monkeypatch.setenv("SIGHTWORD_S3_BUCKET", "restored")
    restored = backup.transfer("restore", tmp_path / "backup")
    assert (restored.collections, restored.faults) == (saving.result().collections, [])
    with closing(bucket_store(stack.minio, tmp_path / "cache", "restored")) as bucket:
        assert len(Agenda(bucket).now()) == len(saving.result().collections)
        restored = Library(bucket, NoWorkers()).collection("photos")
        assert {record.id for record in restored.records()} - {"changing"} == before
        assert (best(restored, 3), restored.read("3.jpg")) == ("3.jpg", jpeg(3))
    with sightword.open(tmp_path / "backup", "photos") as copy:
        assert not ((report := copy.check()).lost or report.repaired)


def test_a_short_chaos_run(stack):
    """Its last fault is a picture that kills each worker that takes it."""
    findings = Chaos(stack, seed=1, longest_pause=3).run(operations=280, faults=9)
    assert findings.violations == []
    assert findings.operations.total() >= 280
    assert findings.gone > 0
    assert findings.operations["fatal pictures"] == 1


def test_every_process_shuts_down_cleanly(stack):
    """The last test of this stack."""
    family = [member for process in stack for member in process.family()]
    assert set(stack.stop().values()) == {os.EX_OK}
    assert not [member for member in family if member.is_running() and member.status() != "zombie"]
    assert all(log_lines(replica) for replica in stack.services)
