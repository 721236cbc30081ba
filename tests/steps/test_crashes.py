"""A crash between each pair of store writes, and processes that stall and wake up too late."""

import itertools
import shutil

import pytest

from sightword.errors import Unavailable
from sightword.steps import cleanup
from sightword.steps.schedule import Work, collection_ids
from sightword.storage.repository import repo_of
from tests.driving import SMALL, Crash, Driven
from tests.samples import jpeg

SECRET = {"note": "a secret to be erased"}


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    """Seven parts, one short of a merge. The first has p0, p1 and p2."""
    driven = Driven(tmp_path_factory.mktemp("start"))
    driven.add(0, 1, 2)
    driven.done(driven.add(0, metadata=SECRET))
    for seed in range(3, 9):
        driven.done(driven.add(seed, seed + 20))
    driven.done(driven.task("compact"))
    assert driven.collection.status().segments == 7
    return driven


@pytest.fixture
def driven(start, tmp_path):
    return Driven(shutil.copytree(start.store.root, tmp_path / "copy"))


def remove_and_compact(driven, acknowledge):
    acknowledge(driven.collection.submit_removals(["p0"]))
    driven.task("compact")


# What each does, and the ids that it adds and removes.
SCENARIOS = {
    "add, index and merge": (lambda d, ack: ack(d.add(10, 11)), {"p10", "p11"}, set()),
    "replace": (lambda d, ack: ack(d.add(10, id="p0", replace=True)), set(), set()),
    "retrain": (lambda d, ack: ack(d.task("train", settings={"words": 7})), set(), set()),
    "remove and clean up": (remove_and_compact, set(), {"p0"}),
}


@pytest.mark.parametrize("name", SCENARIOS)
def test_a_crash_at_any_write_loses_nothing_that_was_acknowledged(name, start, tmp_path):
    act, added, removed = SCENARIOS[name]
    before = set(start.ids())
    for writes in itertools.count():
        victim = Driven(shutil.copytree(start.store.root, tmp_path / str(writes)))
        victim.store.crash_after(writes)
        jobs, crashed = [], False
        try:
            act(victim, jobs.append)
            victim.drain()
        except Crash:
            crashed = True

        heir = Driven(victim.store.root)
        assert heir.finds(1) == {"p1"}, "searches work before any recovery"
        report = heir.done(heir.task("check")).report
        assert (report.repaired, report.lost) == ([], [])
        assert sorted(heir.ids()) == sorted((before | added) - removed if jobs else before)
        assert all(heir.collection.job(job.id).state == "done" for job in jobs)
        if name == "replace":
            assert heir.collection.read("p0") == jpeg(10 if jobs else 0, SMALL)
        if name == "retrain":
            assert (heir.collection.status().vocabulary.words == 7) == bool(jobs)
        if jobs and removed:
            heir.done(heir.task("compact"))
            assert not heir.holds(SECRET["note"].encode())
        heir.library.close()
        victim.library.close()
        if not crashed:
            break
    assert writes > 10


@pytest.mark.parametrize("paused_at", ["results/", "records/", "segments/", "states/", "manifest/"])
def test_an_indexer_that_wakes_after_clean_up_does_no_harm(driven, paused_at):
    sleeper, other = driven, Driven(driven.store.root)
    sleeper.add(10, metadata={"note": "came and went"})
    sleeper.drain("ingest")
    slept = []

    def meanwhile(key):
        if paused_at in key and not slept:
            slept.append(other.done(other.collection.submit_removals(["p10", "p1"])))
            other.done(other.task("compact"))

    sleeper.store.before_write = meanwhile
    sleeper.run(Work("index", collection_ids(sleeper.store)[0]))

    assert slept
    assert not {"p10", "p1"} & set(sleeper.ids())
    assert sleeper.finds(2) == {"p2"}
    other.done(other.task("compact"))
    assert not other.holds(b"came and went")


@pytest.mark.parametrize("paused_at", ["images/", "log/"])
def test_compact_spares_a_write_that_is_still_on_its_way(driven, paused_at):
    other = Driven(driven.store.root)

    def meanwhile(key):
        if paused_at in key:
            driven.store.before_write = lambda key: None
            other.done(other.task("compact"))

    driven.store.before_write = meanwhile
    assert [o.status for o in driven.done(driven.add(10, 11)).results] == ["added", "added"]
    assert driven.collection.read("p10") == jpeg(10, SMALL)


def test_a_writer_that_outsleeps_the_grace_period_is_not_acknowledged(driven, monkeypatch):
    other = Driven(driven.store.root)

    def meanwhile(key):
        if "log/" in key:
            monkeypatch.setenv("SIGHTWORD_GRACE_SECONDS", "0.000001")
            cleanup.sweep(repo_of(other.store, collection_ids(other.store)[0]))

    driven.store.before_write = meanwhile
    with pytest.raises(Unavailable, match="stalled"):
        driven.add(10)
    monkeypatch.undo()

    assert other.done(other.add(11)).results[0].status == "added", "the log moves on"
    assert "p10" not in other.ids()
