"""Random housekeeping of files, between adds, syncs and removals."""

import hashlib
import itertools
import os
import random
import shutil
import uuid

import pytest

from sightword.backends.remote import RemoteCollection
from sightword.schema import Edit
from sightword.transfer.add import add_paths
from tests.api.serving import serving
from tests.samples import jpeg
from tests.transfer.folders import retagged

SEEDS = int(os.environ.get("HOUSEKEEPING_SEEDS", "4"))
STEPS = 50
NAMES = ["1.jpg", "2.jpg", "3.jpg", "4.jpg", "sub/1.jpg", "sub/2.jpg"]


class Household:
    """Photos are numbered. Each gets its number as metadata when the collection first shows it."""

    def __init__(self, collection, home, seed):
        self.collection, self.random = collection, random.Random(seed)
        self.folders = [home / "a/photos", home / "b/photos", home / "other"]
        self.unplugged = {}
        self.clock = itertools.count(1)
        self.photos = {}  # the photo in each version of a file, by its SHA-256
        self.described, self.removed = set(), set()
        for folder in self.folders:
            for name in NAMES[::2]:
                self.shoot(folder / name)

    def files(self, folder=None):
        folders = [folder] if folder else self.plugged()
        return sorted(path for folder in folders for path in folder.rglob("*.jpg"))

    def plugged(self):
        return [folder for folder in self.folders if folder not in self.unplugged]

    def place(self):
        path = self.random.choice(self.plugged()) / self.random.choice(NAMES)
        path.parent.mkdir(exist_ok=True)
        return path

    def photo_in(self, path):
        return self.photos[hashlib.sha256(path.read_bytes()).hexdigest()]

    def write(self, path, photo, data):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        os.utime(path, (tick := next(self.clock), tick))
        self.photos[hashlib.sha256(data).hexdigest()] = photo

    def shoot(self, path=None):
        photo = next(self.clock)
        self.write(path or self.place(), photo, jpeg(photo, (64, 48)))

    def move(self, path):
        path.replace(self.place())

    def swap(self, path):
        if (other := self.random.choice(self.files())) != path:
            path.replace(spare := path.with_name("spare"))
            other.replace(path)
            spare.replace(other)

    def copy(self, path):
        self.write(self.place(), self.photo_in(path), path.read_bytes())

    def retag(self, path):
        # A copy whose header differs is a file of its own, which nothing ties to the first.
        photo = self.photo_in(path)
        if photo not in self.removed and self.count(photo) == 1:
            data = retagged(jpeg(photo, (64, 48)), artist=str(next(self.clock)))
            self.write(path, photo, data)

    def delete(self, path):
        path.unlink()

    def count(self, photo):
        everywhere = [*self.plugged(), *self.unplugged.values()]
        return sum(self.photo_in(p) == photo for folder in everywhere for p in self.files(folder))

    def rename_folder(self):
        old = self.random.choice(self.plugged())
        new = old.rename(old.with_name(self.random.choice("pP") + f"hotos{next(self.clock)}"))
        self.folders[self.folders.index(old)] = new

    def unplug(self):
        if len(self.plugged()) > 1:
            folder = self.random.choice(self.plugged())
            self.unplugged[folder] = folder.rename(folder.with_name(f"away{next(self.clock)}"))
            folder.mkdir()

    def replug(self):
        if self.unplugged:
            folder, disk = self.unplugged.popitem()
            shutil.rmtree(folder)
            disk.rename(folder)

    def add(self):
        self.run(self.random.sample(self.folders, self.random.randint(1, 3)))

    def sync(self):
        force = self.random.random() < 0.3
        self.run(
            self.random.sample(self.folders, self.random.randint(1, 3)), sync=True, force=force
        )

    def remove(self):
        if records := list(self.collection.records()):
            photo = self.photos[self.random.choice(records).sha256]
            ids = [record.id for record in self.records() if self.photos[record.sha256] == photo]
            self.collection.wait(self.collection.submit_removals(ids))
            if all(
                self.photo_in(p) != photo or self.is_known(p, records) for p in self.everything()
            ):
                self.removed.add(photo)
            self.described.discard(photo)

    def everything(self):
        return [p for f in [*self.plugged(), *self.unplugged.values()] for p in self.files(f)]

    def is_known(self, path, records):
        return hashlib.sha256(path.read_bytes()).hexdigest() in {r.sha256 for r in records}

    def records(self):
        return [*self.collection.records(), *self.collection.records(missing=True)]

    def run(self, folders, **options):
        summary = add_paths(self.collection, folders, **options)
        assert {failure.code for failure in summary.failures} <= {"conflict"}
        edits = []
        for record in self.collection.records():
            photo = self.photos[record.sha256]
            assert photo not in self.removed
            if photo in self.described:
                assert record.metadata == {"photo": photo}, record.id
            edits.append(Edit(id=record.id, metadata={"photo": photo}))
        self.collection.wait(self.collection.submit_edits(edits))
        self.described |= {edit.metadata["photo"] for edit in edits}
        kept = {(self.photos[r.sha256], r.metadata.get("photo")) for r in self.records()}
        assert kept >= {(photo, photo) for photo in self.described}

    def step(self):
        of_a_file = [self.move, self.move, self.swap, self.copy, self.retag, self.delete]
        others = [self.shoot, self.shoot, self.rename_folder, self.unplug, self.replug, self.replug]
        action = self.random.choice([*of_a_file, *others, self.add, *[self.sync] * 3, self.remove])
        if action in of_a_file and self.files():
            path = self.random.choice(self.files())
            print(action.__name__, path)
            action(path)
        elif action not in of_a_file:
            print(action.__name__)
            action()

    def live(self):
        self.run(self.folders)
        for _ in range(STEPS):
            self.step()
        while self.unplugged:
            self.replug()
        self.run(self.folders, sync=True, force=True)

        wanted = {str(p): self.photo_in(p) for p in self.files()}
        held = {r.source.path: self.photos[r.sha256] for r in self.collection.records()}
        assert held.items() >= {p: n for p, n in wanted.items() if n in self.described}.items()
        again = add_paths(self.collection, self.folders, sync=True)
        assert again.unchanged + again.skipped == len(wanted)
        for record in self.collection.records(missing=True):
            self.collection.restore(record.id)
            assert hashlib.sha256(self.collection.read(record.id)).hexdigest() == record.sha256


@pytest.mark.parametrize("seed", range(SEEDS))
def test_metadata_stays_with_its_photo_and_nothing_is_lost(collection, tmp_path, seed):
    Household(collection, tmp_path, seed).live()


def test_the_same_over_http(tmp_path):
    with serving(tmp_path / "data") as url, RemoteCollection(url, uuid.uuid4().hex) as collection:
        Household(collection, tmp_path, SEEDS).live()
