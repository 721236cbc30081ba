"""The pipeline with no workers of its own, so that a test decides what runs and what dies."""

import numpy as np

from sightword.backends.library import Library
from sightword.schema import Task, Upload
from sightword.state.snapshot import living
from sightword.steps import schedule
from sightword.storage import files
from sightword.storage.folder import FolderStore
from sightword.storage.repository import Name
from tests.samples import jpeg

SMALL = (64, 48)


class NoWorkers:
    def wake(self, collection_id):
        pass

    announce = wake

    def failure(self, collection_id):
        return None

    def close(self):
        pass


class Crash(BaseException):
    """Stands for `kill -9`: nothing catches it."""


class WatchedStore(FolderStore):
    """Calls `before_write` ahead of each file that is written or deleted."""

    def prepare(self):
        pass

    hold_reserve = spend_reserve = prepare

    def before_write(self, key):
        pass

    def put(self, files):
        for key, content in files.items():
            self.before_write(key)
            super().put({key: content})

    def create(self, key, content):
        self.before_write(key)
        return super().create(key, content)

    def delete(self, keys):
        for key in keys:
            self.before_write(key)
            super().delete([key])

    def crash_after(self, writes):
        left = iter(range(writes))

        def count(key):
            if next(left, None) is None:
                raise Crash

        self.before_write = count


class Driven:
    """One process's view of a folder: it shares no memory with another `Driven`."""

    def __init__(self, folder):
        self.store = WatchedStore(folder)
        self.library = Library(self.store, NoWorkers())
        self.collection = self.library.collection("default")

    def plan(self):
        ids = schedule.collection_ids(self.store)
        return [work for id in ids for work in schedule.plan(self.store, id)]

    def run(self, work):
        schedule.run(self.store, work)

    def drain(self, *steps):
        for _ in range(1000):
            if not (planned := [w for w in self.plan() if not steps or w.step in steps]):
                return
            self.run(planned[0])
        raise AssertionError(f"the work never ends: {planned}")

    def done(self, job):
        self.drain()
        return self.collection.job(job.id)

    def add(self, *seeds, **options):
        return self.collection.submit_images([upload(seed, **options) for seed in seeds])

    def task(self, kind, **options):
        return self.collection.submit_task(Task(kind=kind, **options))

    def snapshot(self):
        return living(Name(self.store, "default"), create=False)

    def ids(self):
        return [record.id for record in self.collection.records()]

    def finds(self, seed):
        hits = self.collection.search(jpeg(seed, SMALL), limit=100)
        return {hit.id for hit in hits if hit.verdict == "duplicate"}

    def files(self, kind=""):
        return sorted(
            path for path in self.store.root.glob(f"collections/*/{kind}/**/*") if path.is_file()
        )

    def holds(self, content):
        return any(content in path.read_bytes() for path in self.files("."))


def upload(seed, id=None, **options):
    return Upload(data=jpeg(seed, SMALL), id=id or f"p{seed}", **options)


def flip(path):
    content = bytearray(path.read_bytes())
    for place in range(len(content) // 2, len(content), 50):
        content[place] ^= 0xFF
    path.write_bytes(content)


HARM = {
    "flipped": flip,
    "emptied": lambda path: path.write_bytes(b""),
    "deleted": lambda path: path.unlink(),
}


def assert_as_if_rebuilt(driven):
    """Each segment holds what its pictures' features give under the stored vocabulary."""

    def segments():
        found = {
            p.name: files.decode(p.name, p.read_bytes()).arrays for p in driven.files("segments")
        }
        return {name: arrays | {"learnt": None} for name, arrays in found.items()}

    driven.done(driven.task("compact"))
    before = segments()
    assert before
    for path in driven.files("segments"):
        path.unlink()
    driven.done(driven.task("check"))
    np.testing.assert_equal(before, segments())
