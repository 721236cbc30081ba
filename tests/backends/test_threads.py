"""Real processes on one folder: kills, Ctrl-C, company and a full disk."""

import errno
import math
import os
import signal
import stat
import subprocess
import sys
import threading
import time
from contextlib import suppress
from pathlib import Path

import pytest

import sightword
from sightword.errors import Unavailable
from sightword.schema import Upload
from sightword.steps import cleanup
from sightword.storage import folder
from tests.api.serving import serving
from tests.driving import SMALL, Driven, upload
from tests.samples import jpeg

COUNT = 300


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    for seed in range(COUNT):
        (folder / "ab"[seed % 2]).mkdir(exist_ok=True)
        (folder / "ab"[seed % 2] / f"{seed}.jpg").write_bytes(jpeg(seed, SMALL))
    return folder


def start_adding(folder, data):
    command = [sys.executable, "-m", "sightword_cli", "add", folder, "--data", data]
    return subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)


def assert_whole(data, count):
    with sightword.open(data) as collection:
        status, report = collection.status(), collection.check()
        assert (status.images, status.pending, status.failed) == (count, 0, 0)
        assert len({record.id for record in collection.records()}) == count
        assert (report.repaired, report.lost) == ([], [])
        assert collection.search(jpeg(7, SMALL))[0].id.endswith("b/7.jpg")


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_an_add_that_is_stopped_resumes(pictures, tmp_path, stop, status):
    with start_adding(pictures, tmp_path) as adding:
        while not any(tmp_path.glob("collections/*/packs/*")):
            assert adding.poll() is None
            time.sleep(0.002)
        adding.send_signal(stop)
    assert adding.returncode == status
    assert Driven(tmp_path).collection.status().images < COUNT

    assert start_adding(pictures, tmp_path).wait() == 0
    assert_whole(tmp_path, COUNT)


def test_two_commands_and_a_server_share_a_folder(pictures, tmp_path):
    with serving(tmp_path) as url, sightword.open(url) as remote:
        adding = [start_adding(pictures / half, tmp_path) for half in "ab"]
        for seed in range(5):
            remote.add(jpeg(1000 + seed, SMALL))
            assert remote.search(jpeg(1000 + seed, SMALL))[0].verdict == "duplicate"
        assert [process.wait() for process in adding] == [0, 0]
        assert remote.status().images == COUNT + 5
    assert_whole(tmp_path, COUNT + 5)


@pytest.mark.parametrize("kind", ["images", "log", "packs", "segments", "manifest"])
def test_a_full_disk_is_named_and_harms_nothing(collection, monkeypatch, kind):
    collection.add(jpeg(0), id="before")
    sync = os.fsync

    def fill(descriptor):
        if f"/{kind}/" in str(Path(f"/proc/self/fd/{descriptor}").resolve()):
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", fill)
    with pytest.raises(Unavailable, match="is full"):
        collection.add(jpeg(1), id="during")
    assert [hit.id for hit in collection.search(jpeg(0))] == ["before"]

    monkeypatch.undo()
    collection.add(jpeg(1), id="during")
    assert [record.id for record in collection.records()] == ["before", "during"]
    assert collection.check().repaired == []


def test_a_write_is_on_disk_before_it_is_acknowledged(tmp_path, monkeypatch):
    synced, sync = set(), os.fsync
    monkeypatch.setattr(os, "fsync", lambda fd: (sync(fd), synced.add(os.fstat(fd).st_ino)))
    Driven(tmp_path / "data").add(0, 1)
    written = [tmp_path, *tmp_path.rglob("*")]
    assert sum(path.is_file() for path in written) == 5  # name, batch, two originals, log entry
    assert [path for path in written if path.stat().st_ino not in synced] == []


@pytest.fixture
def disk(tmp_path, monkeypatch):
    """Call it, and the disk is full from then on: only what is deleted makes room."""
    sync, capacity = os.fsync, [math.inf]

    def used():
        sizes = {}
        for path in tmp_path.rglob("*"):
            with suppress(FileNotFoundError):
                sizes[path.stat().st_ino] = path.stat().st_size * path.is_file()
        return sum(sizes.values())

    def fill(descriptor):
        if stat.S_ISREG(os.fstat(descriptor).st_mode) and used() > capacity[0]:
            raise OSError(errno.ENOSPC, "No space left on device")
        sync(descriptor)

    monkeypatch.setattr(os, "fsync", fill)
    monkeypatch.setattr(folder.FolderStore, "is_full", lambda store: used() > capacity[0] - 9999)
    return lambda room=0: capacity.insert(0, used() + room)


@pytest.mark.parametrize("reserve", ["held", "spent"])
def test_a_full_disk_takes_removals_compaction_and_a_drop(collection, disk, reserve):
    uploads = [Upload(data=jpeg(seed, (320, 240)), id=f"p{seed}") for seed in range(4)]
    collection.wait(collection.submit_images(uploads))
    collection.compact()
    if reserve == "held":
        collection.add(jpeg(1, (320, 240)), id="p1")
    disk()
    with pytest.raises(Unavailable, match="is full"):
        collection.add(jpeg(9))
    assert collection.remove("p0").status == "removed"
    if reserve == "held":
        assert collection.compact().freed > 0
    assert [record.id for record in collection.records()] == ["p1", "p2", "p3"]
    disk()
    collection.drop()
    assert collection.collections() == []


def test_an_add_that_does_not_fit_gives_way_to_a_removal(collection, disk, monkeypatch):
    monkeypatch.setattr(folder, "RESERVE_BYTES", 30_000)
    collection.add(jpeg(0, SMALL), id="p0")
    disk(room=60_000)
    stuck = collection.submit_images([Upload(data=jpeg(seed)) for seed in range(1, 5)])
    assert collection.remove("p0").status == "removed"
    assert "is full" in collection.job(stuck.id).error
    assert collection.status().images == 0


def test_a_removed_picture_is_erased_when_its_collection_is_closed(tmp_path):
    with sightword.open(tmp_path) as collection:
        collection.wait(collection.submit_images([upload(0, metadata={"a": "secret"}), upload(1)]))
        left = [jpeg(0, SMALL), collection.read("p0", "preview"), b"secret"]
        collection.remove("p0")
    assert not any(map(Driven(tmp_path).holds, left))
    assert Driven(tmp_path).finds(1) == {"p1"}


def test_a_write_does_not_wait_for_clean_up(collection, monkeypatch):
    begun, may_end = threading.Event(), threading.Event()
    monkeypatch.setattr(cleanup, "sweep", lambda *arguments: (begun.set(), may_end.wait(60)))
    try:
        collection.add(jpeg(0, SMALL))
        assert begun.wait(60)
        assert collection.add(jpeg(1, SMALL)).status == "added"
        assert not Driven(collection.status().location).files("swept")
    finally:
        may_end.set()


def test_only_its_owner_can_enter_the_data_folder(collection):
    collection.add(jpeg(0, SMALL))
    root = Path(collection.status().location)
    assert [path.stat().st_mode & 0o077 for path in (root, root / "collections")] == [0, 0]


def test_a_read_only_folder_is_searched_without_a_write(tmp_path, monkeypatch):
    driven = Driven(tmp_path)
    driven.done(driven.add(0, 1))
    driven.add(2)  # which is never applied

    def refuse(*arguments, **options):
        raise OSError(errno.EROFS, "Read-only file system")

    monkeypatch.setattr(folder.FolderStore, "_write", refuse)
    monkeypatch.setattr(Path, "mkdir", refuse)
    with sightword.open(tmp_path) as collection:
        assert collection.search(jpeg(1, SMALL))[0].id == "p1"
        assert collection.search(id="p0")[0].id == "p0"
        with pytest.raises(Unavailable, match="Read-only"):
            collection.remove("p0")
