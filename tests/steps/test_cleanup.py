import os
import time

import pytest

from sightword.features.extraction import SIDE, extract
from sightword.pictures.decode import decode
from sightword.schema import Edit
from sightword.state import cells
from sightword.steps import cleanup
from tests.driving import SMALL, Crash, Driven
from tests.samples import jpeg


@pytest.fixture
def driven(tmp_path):
    return Driven(tmp_path)


def traces(driven, seed):
    """Byte strings that only that picture puts in the store."""
    features = cells.encode(extract(decode(jpeg(seed, SMALL), SIDE).pixels, SMALL))
    preview = driven.collection.read(f"p{seed}", "preview")
    record = driven.collection.get(f"p{seed}")
    return [
        jpeg(seed, SMALL),
        preview,
        features[-256:].tobytes(),
        record.sha256.encode(),
        b"secret",
    ]


def let_time_pass(monkeypatch, seconds):
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + seconds)


def test_compact_erases_every_trace_of_a_removed_picture(driven):
    driven.add(0, 1, 2)
    driven.add(3, 1)  # p1 again, while still pending: its features land in a second pack
    driven.done(driven.add(1, metadata={"note": "secret"}))
    left = traces(driven, 1)
    assert all(map(driven.holds, left))

    driven.collection.submit_removals(["p1"])
    assert driven.done(driven.task("compact")).report.freed > 0

    assert not any(map(driven.holds, left))
    assert [driven.finds(seed) for seed in range(4)] == [{"p0"}, set(), {"p2"}, {"p3"}]
    assert driven.collection.search(id="p2")[0].id == "p2"


def test_clean_up_runs_by_itself_once_the_grace_period_is_over(driven, monkeypatch):
    driven.add(0, 1)
    driven.done(driven.add(1, metadata={"note": "secret"}))
    left = traces(driven, 1)
    driven.done(driven.collection.submit_removals(["p1"]))

    let_time_pass(monkeypatch, 1900)
    driven.drain()
    assert driven.holds(left[0]), "a reader may still be using it"
    let_time_pass(monkeypatch, 5300)
    driven.drain()
    assert not any(map(driven.holds, left))
    assert driven.finds(0) == {"p0"}


def test_an_abandoned_write_is_erased_only_when_old(driven):
    driven.done(driven.add(0))
    writer = Driven(driven.store.root)
    writer.store.crash_after(2)
    with pytest.raises(Crash):
        writer.add(1)

    driven.done(driven.task("compact"))
    assert driven.holds(jpeg(1, SMALL))
    for path in driven.files("batches"):
        os.utime(path, (0, 0))
    driven.done(driven.task("compact"))
    assert not driven.holds(jpeg(1, SMALL))


def test_a_dropped_collection_leaves_only_pointers_and_its_name_starts_afresh(driven):
    old_job = driven.done(driven.add(0))
    other = Driven(driven.store.root)
    assert other.finds(0) == {"p0"}

    driven.collection.drop()
    assert {path.parent.name for path in driven.files(".")} == {"log", "manifest"}
    assert other.finds(0) == set()
    assert other.collection.collections() == []

    assert other.done(other.add(1)).id != old_job.id
    assert driven.ids() == ["p1"]


def test_single_edits_leave_little_behind(driven, monkeypatch):
    monkeypatch.setattr(cleanup, "_slot", lambda moment: 0)
    driven.done(driven.add(*range(20)))
    size = sum(path.stat().st_size for path in driven.files("."))
    for n in range(60):
        driven.done(driven.collection.submit_edits([Edit(id=f"p{n % 20}", metadata={"n": n})]))
    assert (sum(path.stat().st_size for path in driven.files(".")) - size) / 60 < 1500
