import io

import pytest
from PIL import Image

from sightword.schema import SearchResult
from tests.api.conftest import file
from tests.api.photos import encoded, jpeg, photo, sideways

SHELF = "/v1/collections/shelf"
CROP = encoded(photo("astronaut").crop((100, 50, 400, 350)))


def test_the_answer_is_the_object_that_the_command_prints(client, api_library):
    hits = api_library.collection("shelf").search(CROP, limit=3)
    response = client.post(f"{SHELF}/search", data={"image": file(CROP, "q.jpg"), "limit": "3"})
    assert response.text == SearchResult(query="q.jpg", hits=hits).model_dump_json()
    assert (hits[0].id, hits[0].verdict) == ("astronaut.jpg", "match")


def test_links_come_on_request_and_only_then(client):
    def first(query):
        return client.post(f"{SHELF}/search?{query}", data={"id": "cat.jpg"}).json["hits"][0]

    assert client.get(first("links=true")["links"]["original"]).data == jpeg("chelsea")
    assert "links" not in first("")


def test_region_filters_and_several_examples(client):
    def ids(**fields):
        return [hit["id"] for hit in client.post(f"{SHELF}/search", data=fields).json["hits"]]

    both = Image.new("RGB", (1112, 512))
    both.paste(photo("astronaut"))
    both.paste(photo("coffee"), (512, 0))
    assert ids(image=file(encoded(both)), region="512, 0, 600, 400")[0] == "coffee.jpg"
    assert ids(image=file(encoded(both)), region="[0,0,512,512]")[0] == "astronaut.jpg"
    assert ids(id="cat.jpg", filter=["price>10", "price<20"]) == ["coffee.jpg"]
    assert len(ids(id="horse.jpg", image=file(CROP), mode="similar", limit="10000")) == 5


def test_options_may_come_in_the_address_or_in_the_form(client):
    hits = client.post(f"{SHELF}/search?id=cat.jpg&limit=2", data={"links": "true"}).json["hits"]
    assert len(hits) == 2 and "links" in hits[0]


def test_an_unreadable_query_is_named(client):
    response = client.post(f"{SHELF}/search", data={"image": file(b"words", "q.jpg")})
    assert (response.status_code, response.json["query"]) == (422, "q.jpg")
    assert "q.jpg" in response.json["error"]


@pytest.mark.parametrize(
    ("fields", "status", "cause"),
    [
        ({}, 400, "image"),
        ({"id": "gone"}, 404, "gone"),
        ({"image": "a file name"}, 400, "must be a file"),
        ({"id": "cat.jpg", "limit": "10001"}, 400, "10000"),
        ({"id": "cat.jpg", "limit": ["1", "2"]}, 400, "give it once"),
        ({"id": "cat.jpg", "region": "1,2,3"}, 400, "X,Y,W,H"),
        ({"id": "cat.jpg", "region": "0,0,nan,1"}, 400, "finite"),
        ({"id": "cat.jpg", "mode": "same"}, 400, "similar"),
        ({"id": ["cat.jpg"] * 17, "mode": "similar"}, 413, "16"),
    ],
)
def test_a_bad_search_is_refused_by_cause(client, fields, status, cause):
    response = client.post(f"{SHELF}/search", data=fields)
    assert (response.status_code, cause in response.json["error"]) == (status, True), response.json


def test_compare_says_where_a_lies_in_b(client):
    found = client.post(f"{SHELF}/compare", data={"a": file(CROP), "b_id": "astronaut.jpg"}).json
    assert found["verdict"] == "match"
    assert found["outline"][0] == pytest.approx([100, 50], abs=6)
    assert "b_id" in client.post(f"{SHELF}/compare", data={"a": file(CROP)}).json["error"]


def test_render_shows_any_format_upright_with_its_full_size(client):
    query = sideways(photo("coffee").resize((3000, 2000)), "TIFF")
    response = client.post(f"{SHELF}/render", data={"image": file(query)})
    size = response.headers["Sightword-Width"], response.headers["Sightword-Height"]
    assert size == ("3000", "2000")
    assert Image.open(io.BytesIO(response.data)).size == (1280, 853)


def test_reports_link_their_pictures_on_request(client):
    job = client.post(f"{SHELF}/clusters?wait=true&links=true", json={"groups": 2}).json
    first, _ = job["report"]["clusters"]
    assert client.get(first["representatives"][0]["links"]["preview"]).mimetype == "image/jpeg"
    assert "links" not in client.get(f"{SHELF}/jobs/{job['id']}").text
