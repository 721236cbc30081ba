import uuid

import pytest

from sightword.backends.threads import open_library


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
