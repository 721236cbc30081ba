import queue
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from sightword.errors import NotFound
from sightword.transfer import watching
from sightword.transfer.watching import UNFINISHED, watch_paths
from tests.samples import jpeg
from tests.transfer.folders import contents, counts, fill


@contextmanager
def watched(collection, folder):
    """Yields a function that waits for the next summary."""
    summaries, stop = queue.Queue(), threading.Event()

    def watch():
        for summary in watch_paths(collection, folder, stop=stop):
            summaries.put(summary)

    with ThreadPoolExecutor(1) as pool:
        watcher = pool.submit(watch)
        try:
            yield lambda: summaries.get(timeout=60)
        finally:
            stop.set()
            watcher.result()


@pytest.fixture(autouse=True)
def quickly(monkeypatch):
    monkeypatch.setattr(watching, "TICK", 0.05)
    monkeypatch.setattr(watching, "QUIET", 0.3)


def test_a_watched_folder_is_kept_in_step(collection, tmp_path):
    folder = fill(tmp_path / "p", {"a.jpg": 1, "b.jpg": 2})
    with watched(collection, folder) as following:
        while len(contents(collection)) < 2:
            following()
        collection.update("p/a.jpg", {"n": 1})
        (folder / "a.jpg").rename(folder / "c.jpg")
        while not following().moved:
            pass
        assert contents(collection) == {"p/c.jpg": {"n": 1}, "p/b.jpg": {}}

        fill(folder, {"new/half.jpg": jpeg(3)[:3000], "b.jpg": jpeg(4)[:3000]})
        (folder / "c.jpg").unlink()
        fill(folder, {"d.jpg": 1})
        summary = following()
        assert (summary.failed, summary.skips) == (0, {UNFINISHED: 2})
        fill(folder, {"new/half.jpg": 3, "b.jpg": 2})
        assert counts(following()) == {"added": 1, "unchanged": 2}


def test_another_disk_at_a_watched_path_changes_nothing(collection, tmp_path):
    folder = fill(tmp_path / "card", {"a.jpg": 1, "b.jpg": 2})
    with watched(collection, folder) as following:
        while len(contents(collection)) < 2:
            following()
        second = fill(tmp_path / "second", {"a.jpg": 3})
        first = folder.rename(tmp_path / "first")
        second.rename(folder)
        while not (failures := following().failures):
            pass
        assert "another disk" in failures[0].error
        assert collection.read("card/a.jpg") == jpeg(1)

        folder.rename(second)
        first.rename(folder)
        while following().unchanged < 2:
            pass
        fill(folder, {"c.jpg": 4})
        assert following().added == 1


def test_only_a_folder_can_be_watched(collection):
    with pytest.raises(NotFound, match="not a local folder"):
        next(watch_paths(collection, "s3://bucket"))
