"""What an idle stack costs does not depend on how many collections it has had."""

import time
from collections import Counter
from contextlib import closing
from unittest.mock import Mock

import pytest

from sightword.backends import library, rounds
from sightword.backends.celery import agenda, reconciler
from sightword.backends.celery.agenda import Agenda
from sightword.backends.celery.cache import CacheKeeper
from sightword.backends.celery.library import CeleryWorkers, StackLibrary
from sightword.backends.celery.queues import Queues
from sightword.backends.celery.reconciler import Reconciler
from sightword.schema import Upload
from sightword.steps import schedule
from sightword.storage.repository import OPEN_COLLECTIONS, Name, grace, repo_of
from tests.driving import NoWorkers
from tests.samples import jpeg


@pytest.fixture
def queues(redis_server, bucket):
    url = redis_server.url.replace("//", f"//:{redis_server.password}@")
    with closing(Queues(url, bucket)) as queues:
        queues.redis.flushall()
        yield queues


@pytest.fixture
def api(bucket):
    """Its messages are all lost."""
    with closing(StackLibrary(bucket, CeleryWorkers(Mock(), Agenda(bucket)))) as opened:
        yield opened


@pytest.fixture
def keeper(bucket, queues):
    (keeper := Reconciler(bucket, queues)).requeue()
    return keeper


def work_off(store, keeper):
    """As workers would, but told only by the reconciler."""
    for _ in range(20):
        keeper.requeue()
        if not Agenda(store).now():
            return
        for service in ("ingestion", "trainer", "backfill", "indexer"):
            for work in keeper._queues.waiting(service):
                schedule.run(store, work)
        keeper._queues.redis.flushall()
    raise AssertionError("the work never ends")


def add(api, name):
    return api.collection(name).submit_images([Upload(data=jpeg(1), id="a")])


def test_a_write_whose_message_is_lost_is_found_and_then_left_alone(bucket, api, keeper):
    jobs = [add(api, "a"), add(api, "a")]
    work_off(bucket, keeper)
    assert [api.collection("a").job(job.id).state for job in jobs] == ["done"] * 2


def test_a_note_that_comes_while_the_others_are_deleted_stays(bucket):
    (notes := Agenda(bucket)).add("id", "id")
    listed = notes.now()["id"]
    notes.add("id")
    notes.finish("id", listed)
    assert len(notes.now()["id"]) == 1


def test_idle_turns_cost_the_same_for_few_and_for_many(bucket, api, keeper, monkeypatch):
    def requests_with(names):
        for name in names:
            Name(bucket, name).pass_on(None)
        requests.clear()
        for turn in (keeper.requeue, keeper.revisit, api.maintain) * 3:
            turn()
        return requests.copy()

    add(api, "a")
    work_off(bucket, keeper)
    api.collection("a").search(jpeg(1))
    api.maintain()
    requests, request = Counter(), bucket._request
    monkeypatch.setattr(
        bucket, "_request", lambda *a, **k: requests.update(a[:1]) or request(*a, **k)
    )
    assert requests_with([]) == requests_with(map(str, range(100))) != Counter()


def test_clean_up_gets_its_looks_after_a_write_and_then_no_more(
    bucket, keeper, queues, monkeypatch
):
    Agenda(bucket).finish("id", [])
    monkeypatch.setattr(queues, "dispatch", dispatch := Mock(return_value=[]))

    def is_looked_at(graces):
        monkeypatch.setattr(agenda, "time", Mock(time=lambda: time.time() + graces * grace()))
        dispatch.reset_mock()
        keeper.revisit()
        return dispatch.called

    assert [is_looked_at(age) for age in (0.4, 0.7, 2, 2.4, 2.5)] == [0, 1, 1, 1, 0]


def test_the_patrol_finds_within_a_day_what_no_note_tells_of(bucket, keeper, monkeypatch):
    add(library.Library(bucket, NoWorkers()), "a")
    assert not Agenda(bucket).now()
    for turn in range(reconciler.PATROLS):
        monkeypatch.setattr(
            reconciler, "time", Mock(time=lambda n=turn: n * reconciler.PATROL_SECONDS)
        )
        keeper.patrol()
    assert list(Agenda(bucket).now()) == schedule.collection_ids(bucket)


def test_the_cache_loses_a_dropped_collection_that_nobody_asks_for(bucket, api, keeper):
    add(api, "a")
    work_off(bucket, keeper)
    api.collection("a").search(jpeg(1))
    (cache := CacheKeeper(bucket)).tidy()
    kept = {key: [bucket.get(key)] for key in bucket.cached("collections/")}
    api.collection("a").drop()
    bucket._cache.put(kept)  # as on another replica
    cache.tidy()
    assert kept and not bucket.cached("collections/")


def test_only_so_many_collections_stay_loaded(bucket, api, keeper, monkeypatch):
    monkeypatch.setattr(library, "OPEN_COLLECTIONS", 2)
    for name in "abcd":
        add(api, name)
    work_off(bucket, keeper)
    for name in "abcd":
        assert api.collection(name).search(jpeg(1))
    for number in range(10):
        api.collection(f"none-{number}")
    assert api.prominent() == ["c", "d", "none-8", "none-9"]

    (first := repo_of(bucket, "first")).memo["loaded"] = True
    for number in range(OPEN_COLLECTIONS):
        assert not repo_of(bucket, str(number)).memo
    assert repo_of(bucket, "first") is first and not first.memo


@pytest.mark.parametrize(("count", "share"), [(10, 2), (2000, 2), (18_000, 10)])
def test_a_round_grows_only_to_keep_erasure_on_time(count, share):
    everyone = [str(number) for number in range(count)]
    round = rounds.Round(lambda: everyone)
    turns = [round.turn() for _ in range(count // share)]
    assert sorted(id for turn in turns for id in turn) == sorted(everyone)
    assert len(turns) * rounds.TURN_SECONDS <= grace()
