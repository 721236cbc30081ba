import hashlib
import io
import json
from urllib.parse import quote

import pytest
from PIL import Image

from sightword import limits
from sightword.schema import Source, Upload
from tests.api.conftest import file
from tests.api.photos import AWKWARD_IDS, jpeg, photo, sideways, speck


def add(client, collection, *pictures, **fields):
    data = {"image": [file(picture) for picture in pictures], **fields}
    return client.post(f"{collection}/images?wait=true", data=data)


def test_an_upload_is_acknowledged_with_a_job_to_follow(client, fresh):
    response = client.post(f"{fresh}/images", data={"image": file(speck(1))})
    assert response.status_code == 202
    job = client.get(f"{response.location}?wait=true").json
    assert job["state"] == "done"
    assert job["results"] == [{"id": hashlib.sha256(speck(1)).hexdigest(), "status": "added"}]
    assert client.get(fresh).json["images"] == 1


def test_each_picture_of_a_batch_has_its_own_result(client, fresh):
    pictures = [file(speck(1)), file(b"words", "notes.txt"), file(b"", "empty.jpg"), file(speck(2))]
    data = {"image": pictures, "id": ["a", "b", "c", "d"], "metadata": '{"shop": "007"}'}
    response = client.post(f"{fresh}/images?wait=true", data=data)
    results = response.json["results"]
    assert response.status_code == 200
    assert [result["status"] for result in results] == ["added", "failed", "failed", "added"]
    assert "notes.txt" in results[1]["error"]
    assert client.get(f"{fresh}/images/d").json["metadata"] == {"shop": "007"}


def test_a_picture_is_replaced_only_on_request_and_its_old_links_end(client, fresh):
    add(client, fresh, speck(1), id="a")
    link = client.get(f"{fresh}/images/a").json["links"]["preview"]
    assert add(client, fresh, speck(2), id="a").json["results"][0]["code"] == "conflict"
    assert client.get(link).status_code == 200
    replaced = add(client, fresh, speck(2), id="a", replace="true").json
    assert replaced["results"][0]["status"] == "replaced"
    assert client.get(link).status_code == 404


def test_any_text_is_an_id(client, fresh):
    add(client, fresh, *map(speck, range(len(AWKWARD_IDS))), id=AWKWARD_IDS)
    for number, id in enumerate(AWKWARD_IDS):
        address = f"{fresh}/images/{quote(id, safe='')}"
        record = client.get(address).json
        assert record["id"] == id
        assert client.get(f"{fresh}/image", query_string={"id": id}).json == record
        assert client.get(record["links"]["original"]).data == speck(number)
        assert client.delete(address).json["results"] == [{"id": id, "status": "removed"}]
        assert client.get(address).status_code == 404
    assert client.delete(f"{fresh}/images/gone").json["code"] == "not_found"


def test_pages_cover_the_collection_once(client):
    ids, after = [], {}
    while after is not None:
        page = client.get("/v1/collections/shelf/images", query_string={"limit": 2, **after}).json
        ids += [record["id"] for record in page["images"]]
        after = page["next"] and {"after": page["next"]}
    assert ids == ["cat.jpg", "coffee.jpg", "astronaut.jpg", "rocket.jpg", "horse.jpg"]
    some = client.get("/v1/collections/shelf/images?filter=kind=space&offset=1").json
    assert (some["total"], [record["id"] for record in some["images"]]) == (2, ["rocket.jpg"])


def test_previews_are_upright_and_carry_no_exif(client, fresh):
    add(client, fresh, sideways(photo("coffee")), id="a")
    links = client.get(f"{fresh}/images/a").json["links"]
    assert b"SecretPhone" in client.get(links["original"]).data
    for rendition in ("preview", "view"):
        data = client.get(links[rendition]).data
        image = Image.open(io.BytesIO(data))
        assert image.width > image.height and not image.getexif() and b"SecretPhone" not in data


def test_an_original_never_runs_as_a_page(client, fresh):
    add(client, fresh, speck(1) + b"<script>alert(1)</script>", id="x/page.html")
    headers = client.get(
        client.get(f"{fresh}/images/x/page.html").json["links"]["original"]
    ).headers
    assert headers["Content-Type"] == "image/png"
    assert headers["Content-Disposition"] == "attachment; filename=page.html.png"
    assert headers["X-Content-Type-Options"] == "nosniff"
    assert "sandbox" in headers["Content-Security-Policy"]


def test_a_client_cannot_make_the_server_read_a_path(client, api_library, fresh_name, tmp_path):
    fresh, own, private = f"/v1/collections/{fresh_name}", tmp_path / "a.png", tmp_path / "b.png"
    own.write_bytes(speck(1))
    private.write_bytes(speck(2))
    pictures = api_library.collection(fresh_name)
    source = Source(path=str(own), size=len(speck(1)), modified=str(own.stat().st_mtime_ns))
    kept_in_place = Upload(data=speck(1), id="a", source=source, in_place=True)
    pictures.wait(pictures.submit_images([kept_in_place]))
    claimed = json.dumps(source.model_dump() | {"path": str(private)})

    assert add(client, fresh, speck(1), source=claimed, in_place="true").status_code == 400
    assert client.post(f"{fresh}/images", data={"image": str(private)}).status_code == 400
    for replace in ("false", "true"):
        add(client, fresh, speck(1), id="a", source=claimed, replace=replace)
        record = pictures.get("a")
        assert not (record.in_place and record.source.path == str(private))
        assert client.get(f"{fresh}/files/original?id=a").data == speck(1)


@pytest.mark.parametrize(
    ("count", "fields", "status", "cause"),
    [
        (0, {"id": "a"}, 400, "image"),
        (2, {"id": "a"}, 400, "one for each"),
        (3, {"metadata": ["{}", "{}"]}, 400, "2 times for 3 images"),
        (1, {"id": "a" * (limits.ID_LENGTH + 1)}, 400, "1024"),
        (1, {"metadata": "{shop: x}"}, 400, "metadata: is not JSON"),
        (1, {"metadata": "[1]"}, 400, "metadata"),
        (1, {"metadata": '{"a": NaN}'}, 400, "metadata"),
        (1, {"metadata": '{"a":' * 50 + "1" + "}" * 50}, 400, "nested deeper"),
        (1, {"metadata": "[" * 100_000}, 400, "metadata"),
        (1, {"metadata": json.dumps({"a": "x" * limits.METADATA_BYTES})}, 400, "65,536"),
        (1, {"metadata": "x" * 2**20}, 413, "each text field"),
        (1, {"metdata": "{}"}, 400, "metdata"),
        (limits.BATCH_IMAGES + 1, {}, 413, "the limit is 256"),
        (10 * limits.BATCH_IMAGES, {}, 413, "images; the limit is 256"),
    ],
)
def test_a_bad_upload_is_refused_by_cause_and_stores_nothing(
    client, fresh, fresh_name, count, fields, status, cause
):
    response = add(client, fresh, *[speck(1)] * count, **fields)
    assert (response.status_code, cause in response.json["error"]) == (status, True), response.json
    assert fresh_name not in client.get("/v1/collections").json["collections"]


@pytest.mark.parametrize(
    ("route", "kind", "size"),
    [
        ("images", "multipart/form-data; boundary=b", 2 * limits.BATCH_BYTES),
        ("search", "multipart/form-data; boundary=b", limits.IMAGE_BYTES + 2**21),
        ("edits", "application/json", 2**27),
    ],
)
def test_an_oversized_body_is_refused_unread(client, fresh, route, kind, size):
    class Unread(io.RawIOBase):
        def readinto(self, buffer):
            raise AssertionError("the body was read")

    environ = {"wsgi.input": Unread(), "CONTENT_LENGTH": str(size), "CONTENT_TYPE": kind}
    assert client.post(f"{fresh}/{route}", environ_overrides=environ).json["code"] == "too_large"


def test_broken_json_is_not_taken_for_no_settings(client, fresh):
    assert "JSON" in client.post(f"{fresh}/train", data='{"method": ').json["error"]


def test_dropping_a_collection(client, fresh, fresh_name):
    add(client, fresh, jpeg("horse"))
    assert fresh_name in client.get("/v1/collections").json["collections"]
    assert fresh_name not in client.delete(fresh).json["collections"]
    assert client.get(fresh).json["images"] == 0
