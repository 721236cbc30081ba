import time
import uuid

import pytest
from redis import Redis

from sightword.backends.celery.leases import PREFIX, Lease, held
from tools.processes import LOOPBACK, free_port, wait_until


@pytest.fixture
def redis(redis_server):
    with redis_server.client() as client:
        yield client


@pytest.fixture
def name():
    return uuid.uuid4().hex


def test_one_worker_holds_a_lease_until_it_releases_it(redis, name):
    first = Lease(redis, name)
    assert first.take()
    assert not Lease(redis, name).take()
    assert held(redis, [name, "other"]) == {name}
    first.release()
    assert held(redis, [name]) == set()


def test_a_lease_lasts_while_it_is_renewed_and_no_longer(redis, name):
    (lease := Lease(redis, name, seconds=1)).take()
    time.sleep(1.3)
    assert held(redis, [name])
    lease.let_expire()
    wait_until(lambda: not held(redis, [name]), "the lease to expire", 5)


def test_a_wiped_lease_is_taken_again(redis, name):
    (lease := Lease(redis, name, seconds=1)).take()
    redis.delete(PREFIX + name)
    wait_until(lambda: held(redis, [name]), "the lease to return", 5)
    lease.release()


def test_a_worker_that_lost_its_lease_leaves_the_next_holder_alone(redis, name):
    (lease := Lease(redis, name, seconds=0.2)).take()
    redis.set(PREFIX + name, "successor", ex=60)
    time.sleep(0.2)
    lease.release()
    assert redis.get(PREFIX + name) == b"successor"


def test_work_goes_ahead_without_redis(name):
    with Redis.from_url(f"redis://{LOOPBACK}:{free_port()}") as absent:
        lease = Lease(absent, name)
        assert lease.take()
        lease.release()
