"""The read key, which a public front-end holds, sees no path and no failed file's name."""

import errno
import os
from contextlib import suppress
from functools import partial

import pytest

from sightword.backends.threads import open_library
from sightword.errors import Unavailable
from sightword.schema import Move, Source, Task, Upload
from sightword_api.app import create_app
from sightword_api.settings import ServerSettings
from tests.api.conftest import KEY, READ_KEY, ClosingClient, bearer, file
from tests.api.photos import jpeg, speck
from tests.api.test_access import READING_POSTS, every_route

PICTURES = "/v1/collections/a"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("secret-folder")


@pytest.fixture(scope="module")
def client(folder):
    """Two copies indexed in place, whose files have gone, a failed file and a missing one."""
    library = open_library(folder / "data")
    data, pictures = jpeg("coffee"), library.collection("a")
    uploads = [Upload(data=data[:900], id="secret-name.jpg")]
    for id in "xy":
        (path := folder / f"{id}.jpg").write_bytes(data)
        source = Source(path=str(path), size=len(data), modified="1")
        uploads.append(Upload(data=data, id=id, source=source, in_place=True))
    jobs = [pictures.wait(pictures.submit_images(uploads))]
    pictures.add(jpeg("horse"), "z")
    pictures.wait(pictures.submit_moves([Move(id="z", action="vanish")]))
    pictures.settle()
    for id in "xy":
        (folder / f"{id}.jpg").unlink()
    for kind in ("duplicates", "clusters", "check"):
        jobs.append(pictures.wait(pictures.submit_task(Task(kind=kind))))
    app = create_app(library, ServerSettings(api_key=KEY, read_key=READ_KEY))
    client = ClosingClient(app, app.response_class)
    client.jobs = [job.id for job in jobs]
    yield client
    app.extensions["sightword"].close()
    library.close()


def answers(client, key):
    """Of every route that changes nothing, and of some with fuller requests."""
    posts = {
        "search": {"data": {"id": "x"}},
        "compare": {"data": {"a_id": "x", "b_id": "y"}},
        "render": {"data": {"id": "x"}},
        "lookups": {"json": {"files": [{"id": "x"}]}},
        "archive": {"json": {"ids": ["x"]}},
    }
    paths = [f"jobs/{job}?links=true" for job in client.jobs]
    paths += ["image?id=x", "files/original?id=x", "files/view?id=x"]
    requests = [("GET", f"{PICTURES}/{path}") for path in paths]
    for method, path in every_route(client):
        if method == "GET" or path.rpartition("/")[2] in {*READING_POSTS, "archive"}:
            requests.append((method, path.replace("nowhere", "a")))
    found = {}
    for method, path in requests:
        body = posts.get(path.rpartition("/")[2], {})
        with suppress(Unavailable):  # a stream is broken off, and says nothing
            answer = client.open(path, method=method, headers=bearer(key), **body)
            found[path] = str(answer.headers).encode() + answer.data
    return found


def leaks(client, key):
    return {
        path
        for path, text in answers(client, key).items()
        if b"secret-folder" in text or b"secret-name" in text
    }


def test_no_route_or_job_shows_the_read_key_what_the_full_key_sees(client):
    assert len(leaks(client, KEY)) >= 8
    assert leaks(client, READ_KEY) == set()


def test_no_error_does(client, monkeypatch):
    stat = os.stat

    def refuse(path, *arguments, **options):
        if "/manifest/" in str(path):
            raise OSError(errno.EIO, "Input/output error")
        return stat(path, *arguments, **options)

    monkeypatch.setattr(os, "stat", refuse)
    assert {PICTURES, f"{PICTURES}/settle"} <= leaks(client, KEY)
    assert leaks(client, READ_KEY) == set()


def test_nor_does_a_link(client):
    link = client.get(f"{PICTURES}/images/x", headers=bearer(KEY)).json["links"]["original"]
    assert (answer := client.get(link)).status_code == 404
    assert "secret" not in answer.text


def test_a_guessed_path_is_not_confirmed(client, folder):
    source = {"path": str(folder / "x.jpg"), "size": 1, "modified": "1"}
    asked = {"files": [{"id": "other", "source": source}]}
    for key, status in [(KEY, 200), (READ_KEY, 403)]:
        lookup = client.post(f"{PICTURES}/lookups", json=asked, headers=bearer(key))
        listing = client.get(f"{PICTURES}/images?under={folder}", headers=bearer(key))
        assert (lookup.status_code, listing.status_code) == (status, status)


def test_a_missing_picture_is_no_longer_public(client):
    def shown(key):
        send = partial(client.open, headers=bearer(key))
        paths = ["images?missing=true", "image?id=z", "files/original?id=z", "files/view?id=z"]
        answers = [send(f"{PICTURES}/{path}") for path in paths]
        forms = {
            "render": {"id": "z"},
            "search": {"id": "z"},
            "compare": {"a_id": "z", "b_id": "x"},
        }
        answers += [
            send(f"{PICTURES}/{to}", method="POST", data=form) for to, form in forms.items()
        ]
        known = send(f"{PICTURES}/lookups", method="POST", json={"files": [{"id": "z"}]})
        return [a.request.path for a in answers if a.status_code == 200], known.json["files"][0][
            "by_id"
        ]

    assert len(shown(KEY)[0]) >= 2
    assert shown(READ_KEY) == ([], None)


def test_nor_does_an_earlier_link_show_it(client, fresh):
    def as_owner(path, **body):
        return client.post(f"{fresh}/{path}?wait=true", headers=bearer(KEY), **body)

    as_owner("images", data={"image": file(speck(1)), "id": "a"})
    records = [client.get(f"{fresh}/images/a", headers=bearer(key)).json for key in (KEY, READ_KEY)]
    as_owner("moves", json={"moves": [{"id": "a", "action": "vanish"}]})
    assert [client.get(one["links"]["view"]).status_code for one in records] == [200, 404]


def test_a_report_is_not_read_through_its_job(client):
    for job in client.jobs[1:]:
        get = partial(client.get, f"{PICTURES}/jobs/{job}?links=true")
        assert get(headers=bearer(KEY)).json["report"]
        assert "report" not in get(headers=bearer(READ_KEY)).json


def test_the_read_key_gets_counts_and_outcomes_but_no_names(client):
    assert client.get(PICTURES, headers=bearer(READ_KEY)).json["failed"] == 1
    job = client.get(f"{PICTURES}/jobs/{client.jobs[0]}", headers=bearer(READ_KEY)).json
    assert [(one["id"], one["status"]) for one in job["results"]] == [
        *(("", "failed"), ("", "added"), ("", "added"))
    ]
