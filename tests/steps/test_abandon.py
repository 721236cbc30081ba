"""Work that kills its worker, and work that a user cancels."""

from contextlib import suppress

import pytest

from sightword import limits
from sightword.errors import Busy, Conflict
from sightword.state import attempts, extraction
from sightword.steps import reports, train
from tests.driving import Crash, Driven


@pytest.fixture
def driven(tmp_path):
    driven = Driven(tmp_path)
    driven.done(driven.add(0, 1))
    return driven


class Workers:
    """One after another, until the work is done."""

    def __init__(self, root):
        self.root, self.deaths = root, 0

    def die(self, *arguments):
        self.deaths += 1
        self.current.store.crash_after(0)
        raise Crash

    def work(self):
        while self.deaths < 30:
            self.current = Driven(self.root)
            with suppress(Crash):
                return self.current.drain()
        raise AssertionError("the work never ends")


def fatal(monkeypatch, workers, is_fatal):
    describe = extraction.describe_apart

    def fragile(data, side, name):
        return workers.die() if is_fatal(name) else describe(data, side, name)

    monkeypatch.setattr(extraction, "describe_apart", fragile)


def test_a_fatal_batch_is_narrowed_to_its_pictures(driven, monkeypatch):
    fatal(monkeypatch, workers := Workers(driven.store.root), lambda name: name in ("p3", "p5"))
    job, behind = driven.add(2, 3, 4, 5, 6), driven.add(7)
    workers.work()
    results = driven.collection.job(job.id).results
    assert [outcome.id for outcome in results if outcome.status == "failed"] == ["p3", "p5"]
    assert "p3 ended its worker" in results[1].error
    assert driven.collection.job(behind.id).results[0].status == "added"
    assert not driven.files("attempts")


def test_deaths_by_chance_condemn_nothing(driven, monkeypatch):
    workers, victims = Workers(driven.store.root), ["p2", "p2", "p2", "p3", "p3", "p4"]
    fatal(monkeypatch, workers, lambda name: victims[workers.deaths :][:1] == [name])
    job = driven.add(2, 3, 4)
    workers.work()
    assert workers.deaths == len(victims)
    assert {outcome.status for outcome in driven.collection.job(job.id).results} == {"added"}


def test_restarts_are_not_counted(driven, monkeypatch):
    workers = Workers(driven.store.root)
    fatal(monkeypatch, workers, lambda name: workers.deaths < 12 and not attempts.withdraw())
    job = driven.add(2)
    workers.work()
    assert driven.collection.job(job.id).results[0].status == "added"


@pytest.mark.parametrize(
    ("kind", "module", "function"),
    [
        ("train", train, "fit_to"),
        ("train", extraction.Recipe, "cells"),
        ("clusters", reports, "_run"),
    ],
)
def test_a_hopeless_task_fails_with_its_cause(driven, monkeypatch, kind, module, function):
    workers = Workers(driven.store.root)
    job = driven.task(kind)
    if function == "cells":  # past the training, in its backfill
        driven.drain("index", "train")
    with monkeypatch.context() as patch:
        patch.setattr(module, function, workers.die)
        workers.work()
    assert workers.deaths < 12
    ended = driven.collection.job(job.id)
    assert function == "cells" or "ended its worker" in ended.error
    assert ended.state != "pending"
    assert driven.done(driven.add(2)).state == "done"


@pytest.mark.parametrize("after", [(), ("ingest",)])
def test_a_cancelled_write_changes_nothing(driven, after):
    job, behind = driven.add(2, 3, 4), driven.add(5)
    if after:
        driven.drain(*after)
    assert driven.collection.cancel(job.id).error == "it was cancelled"
    driven.done(behind)
    assert driven.ids() == ["p0", "p1", "p5"]
    with pytest.raises(Conflict):
        driven.collection.cancel(behind.id)


def test_a_cancellation_that_races_with_the_indexer_is_obeyed(driven):
    job, other = driven.add(2), Driven(driven.store.root)
    driven.drain("ingest")
    driven.store.before_write = lambda key: "results/" in key and other.collection.cancel(job.id)
    assert driven.done(job).state == "failed"
    assert driven.ids() == ["p0", "p1"]


@pytest.mark.parametrize("after", [("none",), ("index",), ("index", "train")])
def test_a_cancelled_retraining_leaves_the_settings(driven, after):
    job = driven.task("train", settings={"words": 5})
    driven.drain(*after)
    driven.collection.cancel(job.id)
    assert driven.done(job).state == "failed"
    status = driven.collection.status()
    assert (status.settings.words, status.training) == ("auto", None)


def test_equal_reports_share_a_job_and_the_rest_are_bounded(driven):
    first = driven.task("clusters")
    assert driven.task("clusters").id == first.id
    driven.add(2)
    assert driven.task("clusters").id != first.id
    for groups in range(1, limits.WAITING_REPORTS - 1):
        driven.task("clusters", groups=groups)
    with pytest.raises(Busy):
        driven.task("duplicates")
