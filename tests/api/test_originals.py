"""No route gives the read key an original, or all of its pixels."""

import hmac
import io
import json
from urllib.parse import urlencode

import numpy as np
import pytest
from PIL import Image

from tests.api.conftest import KEY, READ_KEY, bearer
from tests.api.photos import encoded

SHELF = "/v1/collections/shelf"


@pytest.fixture
def keyed(make_client):
    return make_client(api_key=KEY, read_key=READ_KEY)


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("GET", "files/original?id=cat.jpg", None),
        ("POST", "archive", {"ids": ["cat.jpg"]}),
        ("POST", "duplicates", {"against": "no such/name"}),
        ("POST", "clusters", {"groups": 0}),
    ],
)
def test_originals_and_reports_are_refused_by_name(keyed, method, path, body):
    answer = keyed.open(f"{SHELF}/{path}", method=method, json=body, headers=bearer(READ_KEY))
    assert answer.status_code == 403
    assert "download originals" in answer.text or "start a report" in answer.text


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("GET", "images", {}),
        ("GET", "images/cat.jpg", {}),
        ("GET", "image?id=cat.jpg", {}),
        ("POST", "search?links=true", {"data": {"id": "cat.jpg"}}),
        ("POST", "lookups?links=true", {"json": {"files": [{"id": "cat.jpg"}]}}),
    ],
)
def test_only_the_owner_gets_links_to_originals(keyed, method, path, body):
    owners, readers = (
        keyed.open(f"{SHELF}/{path}", method=method, headers=bearer(key), **body).text
        for key in (KEY, READ_KEY)
    )
    assert "files/original" in owners
    assert "files/view" in readers and "original" not in readers


def test_a_readers_link_does_not_pass_for_the_owners(keyed):
    link = keyed.get(f"{SHELF}/images/cat.jpg", headers=bearer(READ_KEY)).json["links"]["view"]
    assert keyed.get(link).status_code == 200
    assert keyed.get(link.replace("holder=reader", "holder=owner")).status_code == 403


def test_a_link_that_release_0_2_signed_is_void(keyed):
    fields = {"id": "cat.jpg", "version": "", "expires": str(2**39)}
    message = json.dumps(["shelf", "original", *fields.values()]).encode()
    signature = hmac.digest(keyed.application.config["LINK_KEY"], message, "sha256")[:16].hex()
    link = f"{SHELF}/files/original?{urlencode(fields)}&signature={signature}"
    assert keyed.get(link).status_code == 403


def test_a_region_is_no_finer_than_the_view(keyed, api_library, fresh, fresh_name):
    stripes = np.zeros((64, 6400), np.uint8)
    stripes[:, ::2] = 255  # grey, in a view
    stripes[:, 3200:] = 0
    api_library.collection(fresh_name).add(encoded(Image.fromarray(stripes), "PNG"), "a")

    def region(key, box):
        form = {"id": "a", "region": box}
        answer = keyed.post(f"{fresh}/render", data=form, headers=bearer(key))
        assert answer.headers["Sightword-Width"] == "6400"
        return np.asarray(Image.open(io.BytesIO(answer.data)).convert("L"))

    assert region(KEY, "100,0,1,1").item() > 250
    assert abs(region(READ_KEY, "100,0,1,1").item() - 128) < 5
    edge = region(READ_KEY, "3000,0,400,64")
    assert edge.shape == (16, 100)
    assert edge[:, :45].min() > 110 and edge[:, 55:].max() < 10
