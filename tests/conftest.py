import pytest
from hypothesis import settings

import sightword

pytest_plugins = ["tests.servers", "tests.models"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture
def collection(tmp_path):
    """An empty, embedded collection."""
    with sightword.open(tmp_path / "data") as opened:
        yield opened
