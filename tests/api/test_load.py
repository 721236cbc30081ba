"""Backlog, outages and crowds, on a library whose workers can be held back."""

import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from sightword.backends.library import Library
from sightword.backends.local import LocalCollection
from sightword.errors import Unavailable
from sightword.storage.folder import FolderStore
from sightword_api import service, waiting
from sightword_api.app import create_app
from sightword_api.settings import ServerSettings
from tests.api.conftest import file
from tests.api.photos import speck
from tests.driving import NoWorkers

PICTURES = "/v1/collections/a"


@pytest.fixture
def stopping():
    return threading.Event()


@pytest.fixture
def app(tmp_path, stopping, monkeypatch):
    monkeypatch.setattr(service, "OWNER_LIMITS", service.OWNER_LIMITS._replace(slow=2))
    library = Library(FolderStore(tmp_path), NoWorkers())
    app = create_app(library, ServerSettings(max_backlog=3), stopping.is_set)
    yield app
    stopping.set()
    app.extensions["sightword"].close()
    library.close()


def upload(app, number, query=""):
    return app.test_client().post(f"{PICTURES}/images?{query}", data={"image": file(speck(number))})


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_full_backlog_refuses_uploads(app):
    answers = [upload(app, number) for number in range(4)]
    assert [answer.status_code for answer in answers] == [202, 202, 202, 429]
    assert answers[-1].headers["Retry-After"] == "1"
    assert 'sightword_backlog{collection="a"} 3.0' in app.test_client().get("/metrics").text


def test_a_wait_that_runs_out_answers_with_the_pending_job(app):
    response = upload(app, 1, "wait=true&timeout=0.05")
    assert (response.status_code, response.json["state"]) == (202, "pending")


def test_waits_leave_threads_for_searches_and_end_at_shutdown(app, stopping):
    client = app.test_client()
    until(lambda: client.get("/readyz").status_code == 200)
    with ThreadPoolExecutor() as crowd:
        waits = [crowd.submit(upload, app, number, "wait=true&timeout=60") for number in range(2)]
        until(lambda: client.get(PICTURES).json["pending"] == 2)
        assert upload(app, 2).status_code == 429
        assert client.post(f"{PICTURES}/search", data={"image": file(speck(0))}).status_code == 200
        stopping.set()
        assert [wait.result(10).status_code for wait in waits] == [202, 202]
    assert (client.get("/readyz").status_code, client.get("/healthz").status_code) == (503, 200)


def fail(*_, **__):
    raise Unavailable("the store is down")


def test_a_write_that_cannot_be_stored_gets_503(app, monkeypatch):
    monkeypatch.setattr(FolderStore, "put", fail)
    response = upload(app, 1)
    assert (response.status_code, response.json["error"]) == (503, "the store is down")
    assert "Retry-After" in response.headers


def test_a_stored_write_is_acknowledged_though_the_store_then_fails(app, monkeypatch):
    monkeypatch.setattr(LocalCollection, "wait", fail)
    assert upload(app, 1, "wait=true").status_code == 202
    assert app.test_client().delete(f"{PICTURES}/images/a").status_code == 202


def test_not_ready_until_the_collections_are_loaded(make_client, monkeypatch):
    monkeypatch.setattr(service, "TURN_SECONDS", 0.01)
    tried = threading.Event()
    with monkeypatch.context() as outage:
        outage.setattr(Library, "names", lambda _: tried.set() or fail())
        client = make_client()
        tried.wait()
        assert client.get("/readyz").status_code == 503
    until(lambda: client.get("/readyz").status_code == 200)
    monkeypatch.setattr(Library, "names", fail)
    assert client.get("/readyz").status_code == client.get("/metrics").status_code == 200


def test_a_bug_is_logged_and_shows_no_traceback(app, monkeypatch, caplog):
    monkeypatch.setattr(LocalCollection, "status", lambda _: 1 / 0)
    response = app.test_client().get(PICTURES)
    assert response.status_code == 500 and "Zero" not in response.text
    assert "ZeroDivisionError" in caplog.text


def test_a_settle_whose_client_has_gone_holds_no_thread(app, monkeypatch):
    monkeypatch.setattr(waiting, "HEARTBEAT_SECONDS", 0)
    upload(app, 1)
    before = set(threading.enumerate())
    for _ in range(3):  # more than may wait at once
        with app.test_client().post(f"{PICTURES}/settle", buffered=False) as response:
            assert (response.status_code, next(response.response)[-1:]) == (200, b"\n")
    assert not [t for t in set(threading.enumerate()) - before if t.name == "settle"]


def test_nor_does_a_wait(app):
    ours, theirs = socket.socketpair()
    address = upload(app, 1).location + "?wait=true&timeout=60"
    with ours, ThreadPoolExecutor() as crowd:
        wait = crowd.submit(app.test_client().get, address, environ_base={"gunicorn.socket": ours})
        with theirs, pytest.raises(TimeoutError):
            wait.result(0.1)
        assert wait.result(30).json["state"] == "pending"
