"""Real processes on one folder: kills, Ctrl-C, company and a full disk."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import sightword
from sightword.errors import Unavailable
from tests.api.serving import serving
from tests.driving import SMALL, Driven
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
