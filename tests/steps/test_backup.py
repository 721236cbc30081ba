import itertools

import pytest

from sightword.errors import InvalidRequest
from sightword.schema import Edit
from sightword.steps import backup
from sightword.storage.folder import FolderStore
from tests.driving import HARM, Crash, Driven


@pytest.fixture
def driven(tmp_path):
    driven = Driven(tmp_path / "data")
    driven.done(driven.add(0, 1, 2, metadata={"n": 0}))
    driven.done(driven.task("train", settings={"method": "global-pca"}))
    return driven


def assert_restores(folder, ids):
    restored = Driven(folder)
    report = restored.done(restored.task("check")).report
    assert (report.repaired, report.lost) == ([], [])
    assert restored.ids() == ids
    assert restored.finds(1) == {"p1"}
    assert restored.done(restored.add(9)).results[0].status == "added"


def test_a_backup_is_whole_although_writes_and_compaction_go_on(driven, tmp_path, monkeypatch):
    monkeypatch.setattr(backup, "COPIERS", 1)
    target, written = Driven(tmp_path / "copy").store, itertools.count()

    def meanwhile(key):
        if (n := next(written)) in (0, 5, 9):
            driven.collection.submit_edits([Edit(id="p1", metadata={"n": n})])
            driven.collection.submit_removals(["p0"])
            driven.add(10 + n)
            driven.done(driven.task("compact"))

    target.before_write = meanwhile
    assert backup.copy(FolderStore(driven.store.root), target).collections == ["default"]
    ids = Driven(target.root).ids()
    assert len(ids) > 2  # the first version's files were taken from under it
    assert_restores(target.root, ["p1", "p2", "p10", "p15", "p19"][: len(ids)])


def test_one_that_was_cut_short_is_empty_until_it_is_resumed(driven, tmp_path):
    cut = Driven(tmp_path / "copy")
    cut.store.crash_after(8)
    with pytest.raises(Crash):
        backup.copy(driven.store, cut.store)
    assert Driven(cut.store.root).collection.collections() == []

    backup.copy(driven.store, FolderStore(cut.store.root))
    assert_restores(cut.store.root, ["p0", "p1", "p2"])
    with pytest.raises(InvalidRequest, match="holds collections already"):
        backup.copy(driven.store, FolderStore(cut.store.root))


@pytest.mark.parametrize("harm", HARM)
def test_a_lost_or_damaged_original_is_named(driven, tmp_path, harm):
    HARM[harm](driven.files("images")[1])
    (fault,) = backup.copy(driven.store, FolderStore(tmp_path / "copy")).faults
    assert fault.startswith("default: the original of p1 is")
    assert Driven(tmp_path / "copy").finds(2) == {"p2"}


def test_so_is_any_other_damaged_file(driven, tmp_path):
    HARM["flipped"](pack := driven.files("packs")[0])
    (fault,) = backup.copy(driven.store, FolderStore(tmp_path / "copy")).faults
    assert pack.name in fault
