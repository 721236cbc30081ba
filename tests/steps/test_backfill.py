"""Feature sets and views: added to a live collection, and carried through all that follows."""

import itertools
import shutil

import numpy as np
import pytest

import sightword
from sightword.features import sets, views
from sightword.index import filters, segment
from tests.driving import SMALL, Crash, Driven, assert_as_if_rebuilt
from tests.next_release import BLANK, BRIGHTNESS, brightness, brightnesses
from tests.samples import jpeg


@pytest.fixture
def introduce(monkeypatch):
    """Stands for a new release, whose table of feature sets has one more line."""
    brightness.calls, released = 0, sets.SETS
    return lambda **changes: monkeypatch.setattr(
        sets, "SETS", [*released, BRIGHTNESS._replace(**changes)]
    )


@pytest.fixture
def driven(tmp_path):
    driven = Driven(tmp_path / "data")
    driven.done(driven.add(0, 1, 2, 3))
    return driven


def column(driven):
    return brightnesses(driven.snapshot())


@pytest.mark.parametrize("background", [False, True])
def test_a_new_set_is_computed_once_and_outlasts_merges_removals_and_compaction(
    driven, introduce, background
):
    introduce(background=background)
    driven.drain()
    before = column(driven)
    assert len(set(before.values())) == 4

    for seed in range(4, 11):
        driven.done(driven.add(seed))
    assert driven.collection.status().segments == 1
    driven.collection.submit_removals(["p1", "p5"])
    driven.done(driven.task("compact"))
    assert_as_if_rebuilt(driven)

    after = column(driven)
    assert len(after) == 9 and min(after.values()) > 0
    assert all(after[id] == before[id] for id in ("p0", "p2", "p3"))
    assert brightness.calls == 11


def test_a_new_set_is_backfilled_on_threads(driven, introduce):
    introduce(background=True)
    with sightword.open(driven.store.root) as collection:
        collection.add(jpeg(4, SMALL), id="p4")
        collection.settle()
    assert len(set(column(driven).values()) - {0}) == 5


@pytest.mark.parametrize("background", [False, True])
def test_backfill_survives_a_crash_at_any_write(driven, introduce, tmp_path, background):
    introduce(background=background)
    for writes in itertools.count():
        victim = Driven(shutil.copytree(driven.store.root, tmp_path / str(writes)))
        victim.store.crash_after(writes)
        try:
            victim.drain()
            break
        except Crash:
            heir = Driven(victim.store.root)
        assert heir.finds(1) == {"p1"}
        heir.drain()
        assert len(set(column(heir).values()) - {0}) == 4
    assert writes > 8


@pytest.mark.parametrize("background", [False, True])
def test_adds_do_not_wait_for_backfill(driven, introduce, background):
    introduce(background=background)
    driven.drain("index", "train", *["backfill"] * background)
    job = driven.add(4, 5, 6)
    driven.drain("ingest", "index")
    assert driven.collection.job(job.id).state == "done"
    assert driven.finds(5) == {"p5"}
    assert brightness.calls == 0

    driven.drain()
    assert len(set(column(driven).values()) - {0}) == 7


def test_a_picture_out_of_reach_keeps_its_old_features_and_is_caught_up(tmp_path, introduce):
    (disk := tmp_path / "disk").mkdir()
    (disk / "a.jpg").write_bytes(jpeg(0, SMALL))
    introduce()
    with sightword.open(tmp_path / "data") as collection:
        collection.add_paths(disk, in_place=True)
    driven = Driven(tmp_path / "data")
    (old,) = column(driven).values()

    disk.rename(tmp_path / "unplugged")
    introduce(version=2, extract=lambda pixels, size: {"brightness": BLANK["brightness"] - 1})
    driven.drain()
    assert (column(driven), driven.finds(0)) == ({"disk/a.jpg": old}, {"disk/a.jpg"})
    assert driven.collection.status().behind == 1

    (tmp_path / "unplugged").rename(disk)
    driven.drain()
    assert (column(driven), driven.collection.status().behind) == ({"disk/a.jpg": -1}, 0)


def halves(size, detail):
    half = size[0] // 2
    return [(0, 0, half, size[1]), (half, 0, half, size[1])] if detail == "fine" else []


def test_views_follow_their_pictures_and_counts_stay_per_picture(driven, monkeypatch):
    monkeypatch.setattr(views, "tiles", halves)
    driven.done(driven.task("train", settings={"detail": "fine"}))
    monkeypatch.setattr(segment, "MOST_ROWS", 5)  # as in a part with very many views
    for seed in range(4, 11):
        driven.done(driven.add(seed, metadata={"n": seed}))
    driven.collection.submit_removals(["p0", "p6"])
    driven.done(driven.task("compact"))

    catalogue = driven.snapshot().catalogue
    assert len(catalogue.segments) > 3
    assert driven.collection.status().images == len(driven.ids()) == catalogue.pictures == 9
    for at in range(catalogue.pictures, len(catalogue.owners)):
        left, record = catalogue.view(at).x, catalogue.record(at)
        whole = catalogue.cell("thumbnail", catalogue.owners[at])[0]
        expected = whole[:, left // 4 : left // 4 + 8].mean(axis=(0, 1))
        assert catalogue.cell("thumbnail", at).mean(axis=(0, 1, 2)) == pytest.approx(
            expected, abs=3
        ), record.id
    assert np.bincount(catalogue.owners).tolist() == [3] * 9
    permitted = np.flatnonzero(np.concatenate(catalogue.permitted(filters.parse(["n=7"]))))
    assert [catalogue.record(at).id for at in permitted] == ["p7"] * 3

    driven.done(driven.task("train", settings={"detail": "normal"}))
    assert len(driven.snapshot().catalogue.owners) == 9


def test_the_model_works_after_a_picture_is_searchable_and_status_counts_what_is_left(
    driven, tiny_models
):
    job = driven.task("train", settings={"meaning": True})
    driven.drain("index", "fetch", "train", "backfill")
    assert driven.collection.job(job.id).state == "done"
    driven.add(4)
    driven.drain("ingest", "index")
    assert driven.finds(4) == {"p4"}
    assert driven.collection.status().meaning.pending == 5

    driven.drain()
    meaning = driven.collection.status().meaning
    assert (meaning.pending, meaning.progress, meaning.error) == (0, 1, None)
    assert all(
        matrix.any(axis=1).all() for matrix in driven.snapshot().catalogue.matrices("siglip")
    )
