import uuid

import pytest

from sightword.backends.threads import open_library
from sightword.interface.disks import Disks


@pytest.fixture(scope="package")
def library(tmp_path_factory):
    library = open_library(tmp_path_factory.mktemp("data"))
    yield library
    library.close()


@pytest.fixture
def new_collection(library):
    return lambda: library.collection(uuid.uuid4().hex)


@pytest.fixture
def collection(new_collection):
    return new_collection()


@pytest.fixture
def labelled_disks(monkeypatch):
    """Mounting takes privileges, so a folder with a file `.disk` stands for the disk it names."""
    real = Disks.at

    def at(self, folder):
        labels = (above / ".disk" for above in (folder, *folder.parents))
        label = next((label.read_text() for label in labels if label.is_file()), None)
        return real(self, folder)._replace(name=label) if label else real(self, folder)

    monkeypatch.setattr(Disks, "at", at)
