import os
import shutil
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

import sightword
from sightword import limits
from sightword.errors import InvalidRequest, Unavailable
from sightword.transfer import add, folder
from sightword.transfer.add import add_paths
from tests.samples import jpeg
from tests.transfer.folders import contents, counts, fill


@pytest.fixture
def photos(tmp_path):
    return fill(tmp_path / "photos", {"a.jpg": 1, "trip/b.jpg": 2, "trip/c.jpg": 3})


def deny(monkeypatch, denied):
    """Permissions do not bind the superuser, who often runs tests."""
    scandir, open = os.scandir, Path.open

    def guarded(function):
        def call(path, *args, **options):
            if path in denied:
                raise PermissionError(13, "Permission denied")
            return function(path, *args, **options)

        return call

    monkeypatch.setattr(os, "scandir", guarded(scandir))
    monkeypatch.setattr(Path, "open", guarded(open))


def test_ids_start_at_the_named_folder(collection, photos, monkeypatch):
    monkeypatch.chdir(photos / "trip")
    assert counts(add_paths(collection, [".", "../a.jpg"])) == {"added": 3}
    assert list(contents(collection)) == ["trip/b.jpg", "trip/c.jpg", "a.jpg"]
    assert collection.get("a.jpg").source.path == str(photos / "a.jpg")
    assert counts(add_paths(collection, photos)) == {"unchanged": 3}


def test_a_rerun_reads_only_what_is_new(collection, photos, monkeypatch):
    add_paths(collection, photos)
    fill(photos, {"d.jpg": 4})
    os.utime(photos / "a.jpg", (0, 0))
    read, reading = [], folder.read_file
    monkeypatch.setattr(folder, "read_file", lambda path: read.append(path.name) or reading(path))
    assert counts(add_paths(collection, photos)) == {"added": 1, "unchanged": 3}
    assert set(read) == {"a.jpg", "d.jpg"}
    read.clear()
    assert counts(add_paths(collection, photos)) == {"unchanged": 4}
    assert not read


def test_overlapping_paths_add_a_file_once(collection, photos):
    assert counts(add_paths(collection, [photos, photos / "trip", photos / "a.jpg"])) == {
        "added": 3
    }


def test_a_different_picture_is_replaced_only_when_asked(collection, photos):
    add_paths(collection, photos)
    fill(photos, {"a.jpg": 9})
    assert [f.code for f in add_paths(collection, photos).failures] == ["conflict"]
    assert collection.read("photos/a.jpg") == jpeg(1)
    assert counts(add_paths(collection, photos, replace=True)) == {"replaced": 1, "unchanged": 2}
    assert collection.read("photos/a.jpg") == jpeg(9)


def test_the_same_picture_is_stored_again_only_if_it_was_lost(collection, photos, tmp_path):
    add_paths(collection, photos, in_place=True)
    os.utime(photos / "a.jpg", (0, 0))
    assert counts(add_paths(collection, photos, sync=True, in_place=True)) == {"unchanged": 3}
    assert counts(add_paths(collection, photos / "a.jpg", replace=True, in_place=True)) == {
        "unchanged": 1
    }

    collection.add(jpeg(555), "e.jpg")
    stored = Path(collection.status().location).rglob("*")
    next(p for p in stored if p.is_file() and jpeg(555) in p.read_bytes()).write_bytes(b"rot")
    again = fill(tmp_path, {"e.jpg": 555}) / "e.jpg"
    assert counts(add_paths(collection, again, replace=True)) == {"unchanged": 1}
    assert collection.read("e.jpg") == jpeg(555)


def test_two_files_with_one_id_do_not_replace_each_other(collection, tmp_path):
    fill(tmp_path, {"x/a.jpg": 1, "y/a.jpg": 2})
    for _ in range(2):
        summary = add_paths(collection, [tmp_path / "x/a.jpg", tmp_path / "y/a.jpg"], replace=True)
        assert summary.failed == 1
        assert collection.read("a.jpg") == jpeg(1)


def test_a_folder_as_people_have_it(collection, tmp_path, monkeypatch):
    good = {"A.JPG": 1, "wrong.png": 2, "bare": 3, os.fsdecode(b"caf\xe9.jpg"): 4, "[b]\n.jpg": 5}
    bad = {"empty.jpg": b"", "cut.jpg": jpeg(6)[:3000], "text.jpg": b"hello", "locked.jpg": 7}
    other = {".DS_Store": b"\0", "._A.JPG": b"\0\5", "@eaDir/A.JPG/t.jpg": 1, "notes.txt": b"BM"}
    other |= {"clip.MOV": b"\0\0\0\x14ftypqt  ", "a.xmp": b"<x/>", "shut/x.jpg": 8}
    root = fill(tmp_path / "p", good | bad | other)
    fill(tmp_path, {"outside/o.jpg": 9})
    links = {"here": ".", "up": "..", "self": "self", "gone.jpg": "nowhere"}
    for name, target in (links | {"out": "../outside", "out2": "../outside"}).items():
        (root / name).symlink_to(target)
    os.mkfifo(root / "pipe.jpg")
    with (root / "vast.tif").open("wb") as file:
        file.truncate(limits.IMAGE_BYTES + 1)
    deny(monkeypatch, [root / "locked.jpg", root / "shut"])

    summary = add_paths(collection, [root, tmp_path / "absent"])
    names = ["A.JPG", "wrong.png", "bare", "caf\\xe9.jpg", "[b]\n.jpg", "out/o.jpg"]
    assert set(contents(collection)) == {f"p/{name}" for name in names}
    assert summary.skips == {
        "hidden": 3,
        "not an image": 2,
        "video": 1,
        "sidecar": 1,
        "broken link": 2,
        "link to a folder already walked": 3,
    }
    causes = {
        "p/empty.jpg": "is empty",
        "p/cut.jpg": "is cut short",
        "p/text.jpg": "is not an image",
        "p/locked.jpg": "cannot be read: Permission denied",
        "p/shut": "cannot be read: Permission denied",
        "p/vast.tif": "takes",
        "absent": "cannot be read: No such file",
    }
    assert {failure.id for failure in summary.failures} == set(causes)
    for failure in summary.failures:
        assert f"{failure.id} {causes[failure.id]}" in failure.error


def test_an_id_that_is_too_long_fails_alone(collection, photos):
    fill(photos, {"/".join(["d" * 200] * 6) + ".jpg": 4})
    assert counts(add_paths(collection, photos)) == {"added": 3, "failed": 1}


def test_the_data_folder_is_not_added_to_itself(photos):
    with sightword.open(photos / "data") as collection:
        add_paths(collection, photos)
        assert add_paths(collection, photos).skips == {"Sightword's own data": 1}
        with pytest.raises(InvalidRequest, match="is the data folder"):
            add_paths(collection, photos / "data")


def test_a_removed_picture_returns_only_if_changed_or_named(collection, photos):
    add_paths(collection, photos)
    collection.remove("photos/a.jpg")
    collection.remove("photos/trip/b.jpg")
    assert add_paths(collection, photos, sync=True).skips == {"removed earlier": 2}
    fill(photos, {"trip/b.jpg": 9})
    assert counts(add_paths(collection, photos)) == {"added": 1, "unchanged": 1, "skipped": 1}
    assert counts(add_paths(collection, photos / "a.jpg")) == {"added": 1}


def test_a_file_named_beside_its_folder_returns_too(collection, photos):
    add_paths(collection, photos)
    collection.remove("photos/a.jpg")
    assert counts(add_paths(collection, [photos, photos / "a.jpg"])) == {"added": 1, "unchanged": 2}


def test_sync_and_its_dry_run(collection, photos, tmp_path):
    add_paths(collection, [photos, fill(tmp_path / "photos-old", {"z.jpg": 7})])
    collection.add(jpeg(8), "photos/uploaded.jpg")
    collection.update("photos/trip/c.jpg", {"title": "kept"})
    fill(photos, {"a.jpg": 9, "bad.jpg": b"x"})
    (photos / "trip/b.jpg").unlink()
    (photos / "trip/c.jpg").rename(photos / "moved.jpg")
    shutil.rmtree(tmp_path / "photos-old")
    before = list(collection.records())

    dry = add_paths(collection, photos, sync=True, dry_run=True)
    assert {change.id: change.status for change in dry.plan} == {
        "photos/a.jpg": "replaced",
        "photos/moved.jpg": "moved",
        "photos/trip/b.jpg": "removed",
    }
    assert list(collection.records()) == before
    assert counts(add_paths(collection, photos, sync=True)) == counts(dry)
    assert contents(collection) == {
        "photos/a.jpg": {},
        "photos/moved.jpg": {"title": "kept"},
        "photos/uploaded.jpg": {},
        "photos-old/z.jpg": {},
    }


def test_a_file_that_comes_back_is_synced_again(collection, photos, tmp_path):
    add_paths(collection, photos)
    (photos / "trip").rename(tmp_path / "away")
    assert add_paths(collection, photos, sync=True).removed == 2
    (tmp_path / "away").rename(photos / "trip")
    assert add_paths(collection, photos, sync=True).added == 2


def test_sync_removes_nothing_that_it_cannot_see(collection, photos, tmp_path, monkeypatch):
    (photos / "disk").symlink_to(fill(tmp_path / "disk", {"d.jpg": 4}))
    add_paths(collection, photos)
    shutil.rmtree(tmp_path / "disk")
    with monkeypatch.context() as patch:
        deny(patch, [photos / "trip"])
        assert add_paths(collection, photos, sync=True).failed == 1
    shutil.rmtree(photos)
    assert add_paths(collection, photos, sync=True).failed == 1
    fill(photos, {".DS_Store": b"\0"})
    assert "nothing is removed" in add_paths(collection, photos, sync=True).warnings[0]
    assert collection.status().images == 4


def test_sync_leaves_a_folder_whose_name_only_starts_the_same(collection, photos, tmp_path):
    add_paths(collection, [photos, fill(tmp_path / os.fsdecode(b"photos\xe9"), {"z.jpg": 7})])
    assert counts(add_paths(collection, photos, sync=True)) == {"unchanged": 3}


def test_room_is_checked_first(collection, tmp_path, monkeypatch):
    fill(tmp_path, {os.fsdecode(b"\xff.jpg"): jpeg(1) + bytes(10**6)})
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=500_000))
    with pytest.raises(Unavailable, match="--in-place"):
        add_paths(collection, tmp_path)
    assert collection.status().images == 0
    add_paths(collection, tmp_path, in_place=True)
    (record,) = collection.records()
    assert record.in_place
    assert collection.read(record.id).startswith(jpeg(1))


def test_an_interrupted_add_carries_on(collection, tmp_path, monkeypatch):
    fill(tmp_path, {f"{n}.jpg": n for n in range(9)})
    monkeypatch.setattr(add, "BATCH_IMAGES", 2)
    monkeypatch.setattr(add, "IN_FLIGHT", 1)

    def interrupt(summary):
        if summary.added:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        add_paths(collection, tmp_path, watch=interrupt)
    seen = []
    summary = add_paths(collection, tmp_path, watch=lambda s: seen.append((s.stage, s.done)))
    assert summary.unchanged >= 2
    assert summary.added + summary.unchanged == collection.status().images == 9
    assert ("adding", summary.added) in seen


def test_sync_tells_an_unmounted_disk_from_an_emptied_folder(collection, photos, tmp_path):
    (mount_point := tmp_path / "mount point").mkdir()
    time.sleep(1.1)  # a picture's time of adding is in whole seconds
    (disk := photos / "disk").symlink_to(fill(tmp_path / "disk", {"old/d.jpg": 4}))
    add_paths(collection, photos)
    disk.unlink()
    disk.symlink_to(mount_point)
    for path in (photos / "trip").iterdir():
        path.unlink()

    (warning,) = add_paths(collection, photos, sync=True).warnings
    assert warning.startswith(f"{disk} seems to be an unmounted disk")
    assert sorted(contents(collection)) == ["photos/a.jpg", "photos/disk/old/d.jpg"]
    disk.unlink()
    assert add_paths(collection, photos, sync=True).removed == 1
