from unittest.mock import Mock

import pytest

from sightword.schema import Upload
from tests.driving import HARM, SMALL, Driven, upload
from tests.samples import jpeg

LARGE = jpeg(9, (640, 480))


@pytest.fixture
def driven(tmp_path):
    driven = Driven(tmp_path)
    driven.store.request_bytes = len(LARGE)
    return driven


def parcels(driven):
    return [path for path in driven.files("batches") if path.suffix == ".parcel"]


def test_only_large_originals_take_a_request_each(driven):
    job = driven.collection.submit_images([upload(0), Upload(data=LARGE, id="large"), upload(1)])
    driven.store.get = get = Mock(wraps=driven.store.get)
    assert [outcome.status for outcome in driven.done(job).results] == ["added"] * 3
    assert [call.args[0][-2:] for call in get.mock_calls if "/images/" in call.args[0]] == ["/1"]
    assert [driven.finds(0), driven.finds(1)] == [{"p0"}, {"p1"}]


@pytest.mark.parametrize("harm", HARM)
def test_the_originals_stand_in_for_a_lost_parcel(driven, harm):
    job = driven.add(0, 1)
    HARM[harm](*parcels(driven))
    driven.done(job)
    assert [driven.finds(0), driven.finds(1)] == [{"p0"}, {"p1"}]


def test_a_parcel_lasts_only_until_its_write_is_applied(driven):
    driven.done(driven.add(0, 1))
    assert parcels(driven)
    driven.done(driven.task("compact"))
    assert not parcels(driven)
    assert driven.collection.read("p1") == jpeg(1, SMALL)
