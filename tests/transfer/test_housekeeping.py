"""Random housekeeping of files on two machines, between adds, syncs, removals and tidying.

Every byte and metadata value that was ever added can be recovered, unless the user has erased it
by name, or another stored file has all of it.
"""

import hashlib
import io
import itertools
import os
import random
import shutil
import uuid
from contextlib import suppress

import pytest
from PIL import Image

from sightword.backends.remote import RemoteCollection
from sightword.errors import NotFound
from sightword.schema import Edit
from sightword.transfer.add import add_paths
from tests.api.serving import serving
from tests.samples import jpeg
from tests.transfer.folders import animation, killed_after, retagged

SEEDS = int(os.environ.get("HOUSEKEEPING_SEEDS", "4"))
STEPS = 70
SIZE = (64, 48)
NAMES = ["1.jpg", "2.jpg", "3.jpg", "4.jpg", "sub/1.jpg", "sub/2.jpg"]


def digest(data):
    return hashlib.sha256(data).hexdigest()


class Machine:
    """Its folders lie in `home` while it is in use. The first is a disk that can be told."""

    def __init__(self, name, home):
        self.name, self.home, self.parked = name, home, home.with_name(name)
        self.folders = [home / "a/photos", home / "b/photos", home / "other"]
        self.unplugged = {}

    def plugged(self):
        return [folder for folder in self.folders if folder not in self.unplugged]


class Household:
    """Photos are numbered. Each gets its number as metadata when the collection first shows it."""

    def __init__(self, collection, root, seed, monkeypatch):
        self.collection, self.random, self.root = collection, random.Random(seed), root / "files"
        self.monkeypatch, self.aside = monkeypatch, root / "aside"
        self.clock = itertools.count(1)
        self.contents = {}  # of each version of a file, by its SHA-256
        self.photos = {}  # the photo in each; None in what was stripped, saved again or animated
        self.described, self.removed, self.added, self.notes = set(), set(), set(), set()
        self.machine, self.idle = (Machine(name, self.root / "home") for name in ("one", "two"))
        for _ in range(2):
            for folder in self.machine.folders:
                for name in NAMES[::2]:
                    self.shoot(folder / name)
            (self.machine.folders[0] / ".disk").write_text(self.machine.name)
            self.idle.parked.mkdir(exist_ok=True)
            self.switch()

    def files(self):
        return sorted(path for folder in self.machine.plugged() for path in folder.rglob("*.jpg"))

    def everything(self):
        return sorted([*self.root.rglob("*.jpg"), *self.aside.rglob("*.jpg")])

    def place(self):
        path = self.random.choice(self.machine.plugged()) / self.random.choice(NAMES)
        path.parent.mkdir(exist_ok=True)
        return path

    def photo_in(self, path):
        return self.photos[digest(path.read_bytes())]

    def write(self, path, photo, data):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data)
        os.utime(path, (tick := next(self.clock), tick))
        self.photos[digest(data)], self.contents[digest(data)] = photo, data

    def derive(self, path, data):
        if digest(data) not in self.photos:
            self.write(self.random.choice([path, self.place()]), None, data)

    # What people do to files

    def shoot(self, path=None):
        data = jpeg(photo := next(self.clock), SIZE)
        self.write(path or self.place(), photo, self.random.choice([data, retagged(data)]))

    def move(self, path):
        path.replace(self.place())

    def swap(self, path):
        if (other := self.random.choice(self.files())) != path:
            path.replace(spare := path.with_name("spare"))
            other.replace(path)
            spare.replace(other)

    def copy(self, path):
        self.write(self.place(), self.photo_in(path), path.read_bytes())

    def fetch(self):
        """From anywhere: the other machine, an unplugged disk, or the spare copies."""
        held = {record.sha256 for record in self.records()}
        if paths := [path for path in self.everything() if digest(path.read_bytes()) in held]:
            self.copy(self.random.choice(paths))

    def retag(self, path):
        # A copy whose header differs is a file of its own, which nothing ties to the first.
        photo = self.photo_in(path)
        copies = sum(self.photo_in(other) == photo for other in self.everything())
        if photo and photo not in self.removed and copies == 1:
            self.write(path, photo, retagged(jpeg(photo, SIZE), artist=str(next(self.clock))))

    def strip(self, path):
        if photo := self.photo_in(path):
            self.derive(path, jpeg(photo, SIZE))

    def save_again(self, path):
        Image.open(io.BytesIO(path.read_bytes())).convert("RGB").save(file := io.BytesIO(), "JPEG")
        self.derive(path, file.getvalue())

    def animate(self, path):
        self.derive(path, animation(0, next(self.clock)))

    def delete(self, path):
        path.unlink()

    def rename_folder(self):
        old = self.random.choice(self.machine.plugged())
        new = old.rename(old.with_name(self.random.choice("pP") + f"hotos{next(self.clock)}"))
        self.machine.folders[self.machine.folders.index(old)] = new

    def unplug(self):
        if len(self.machine.plugged()) > 1:
            folder = self.random.choice(self.machine.plugged())
            away = folder.rename(folder.with_name(f"away{next(self.clock)}"))
            self.machine.unplugged[folder] = away
            folder.mkdir()

    def replug(self):
        if self.machine.unplugged:
            folder, disk = self.machine.unplugged.popitem()
            shutil.rmtree(folder)
            disk.rename(folder)

    def switch(self):
        self.machine.home.rename(self.machine.parked)
        self.machine, self.idle = self.idle, self.machine
        self.machine.parked.rename(self.machine.home)
        self.monkeypatch.setenv("SIGHTWORD_MACHINE", self.machine.name)

    # What they do with the collection

    def some_folders(self):
        return self.random.sample(self.machine.folders, self.random.randint(1, 3))

    def add(self):
        before = self.shown()
        self.run(self.some_folders())
        assert self.shown() >= before

    def sync(self):
        self.run(self.some_folders(), sync=True, force=self.random.random() < 0.3)

    def note(self):
        if records := list(self.collection.records()):
            self.notes.add(key := f"note {next(self.clock)}")
            self.collection.update(self.random.choice(records).id, {key: 1}, merge=True)

    def remove(self):
        records = self.records()
        if photos := [self.photos[r.sha256] for r in records if self.photos[r.sha256]]:
            photo = self.random.choice(photos)
            doomed = [record for record in records if self.photos[record.sha256] == photo]
            self.collection.wait(self.collection.submit_removals([r.id for r in doomed]))
            versions = {digest(path.read_bytes()) for path in self.everything()}
            versions = {sha256 for sha256 in versions if self.photos[sha256] == photo}
            if versions <= {record.sha256 for record in doomed}:
                self.removed.add(photo)
            self.described.discard(photo)
            self.added = {sha256 for sha256 in self.added if self.photos[sha256] != photo}
            self.notes -= {key for record in doomed for key in record.metadata}

    def tidy(self):
        groups, before = self.collection.duplicates(), len(self.everything())
        with killed_after(self.random.choice([10**9, self.random.randrange(200)])):
            self.collection.move_spares(groups, self.aside / self.machine.name)
        self.collection.settle()
        assert len(self.everything()) == before
        self.check()

    def records(self):
        return [*self.collection.records(), *self.collection.records(missing=True)]

    def shown(self):
        return {record.sha256 for record in self.collection.records()}

    def out_of_sight(self, force):
        """The pictures of the other machine, and of a known disk that is unplugged."""
        machine = self.machine
        is_unplugged = machine.folders[0] in machine.unplugged and not force
        return {
            (record.sha256, source.path)
            for record in self.collection.records()
            if (source := record.source).machine != machine.name
            or (is_unplugged and source.disk == machine.name)
        }

    def run(self, folders, force=False, **options):
        unseen = self.out_of_sight(force)
        summary = add_paths(self.collection, folders, force=force, **options)
        assert {failure.code for failure in summary.failures} <= {"conflict"}
        records, edits = list(self.collection.records()), []
        assert unseen <= {(record.sha256, record.source.path) for record in records}
        for record in records:
            self.added.add(record.sha256)
            if photo := self.photos[record.sha256]:
                assert photo not in self.removed
                if photo in self.described:
                    assert record.metadata.get("photo") == photo, record.id
                edits.append(Edit(id=record.id, metadata={"photo": photo}, merge=True))
        self.collection.wait(self.collection.submit_edits(edits))
        self.described |= {edit.metadata["photo"] for edit in edits}
        self.check()

    def check(self):
        records = self.records()
        held = {record.sha256 for record in records}
        for sha256 in self.added - held:  # only a header was put before it
            assert any(self.contents[other].endswith(self.contents[sha256][2:]) for other in held)
        assert self.notes <= {key for record in records for key in record.metadata}
        assert self.described <= {record.metadata.get("photo") for record in records}

    def step(self):
        of_a_file = [self.move, self.move, self.swap, self.copy, self.retag, self.delete]
        of_a_file += [self.strip, self.save_again, self.animate]
        others = [self.shoot, self.fetch, self.rename_folder, self.unplug, self.replug, self.switch]
        others += [self.add, *[self.sync] * 4, self.note, self.note, self.remove, self.tidy]
        action = self.random.choice(of_a_file + others)
        if action in others:
            print(action.__name__)
            action()
        elif self.files():
            print(action.__name__, path := self.random.choice(self.files()))
            action(path)

    def live(self):
        self.run(self.machine.folders)
        for _ in range(STEPS):
            self.step()
        with suppress(NotFound):
            self.collection.undo_move(self.aside / self.machine.name)
        while self.machine.unplugged:
            self.replug()
        self.run(self.machine.folders, sync=True, force=True)

        wanted = {(str(path), self.photo_in(path)) for path in self.files()}
        held = {(r.source.path, self.photos[r.sha256]) for r in self.collection.records()}
        assert held >= {(path, photo) for path, photo in wanted if photo in self.described}
        again = add_paths(self.collection, self.machine.folders, sync=True)
        assert again.unchanged + again.skips.get("removed earlier", 0) == len(wanted)
        for record in self.collection.records(missing=True):
            self.collection.restore(record.id)
        for record in self.collection.records():
            assert digest(self.collection.read(record.id)) == record.sha256


@pytest.mark.parametrize("seed", range(SEEDS))
def test_nothing_is_lost(collection, tmp_path, seed, monkeypatch, labelled_disks):
    Household(collection, tmp_path, seed, monkeypatch).live()


def test_the_same_over_http(tmp_path, monkeypatch, labelled_disks):
    with serving(tmp_path / "data") as url, RemoteCollection(url, uuid.uuid4().hex) as collection:
        Household(collection, tmp_path, SEEDS, monkeypatch).live()
