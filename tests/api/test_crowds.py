"""Whatever others do, the owner is served."""

import socket
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import pytest
import urllib3

from sightword.backends.library import Library
from sightword.backends.local import LocalCollection
from sightword.backends.remote import RemoteCollection
from sightword.errors import BadImage
from sightword.pictures import isolation
from sightword.schema import Upload
from sightword.storage.folder import FolderStore
from sightword_api import service, waiting
from sightword_api.app import create_app
from sightword_api.settings import ServerSettings
from tests.api.conftest import KEY, READ_KEY, ClosingClient, bearer, file
from tests.api.photos import speck
from tests.api.serving import serving
from tests.api.test_load import until
from tests.driving import NoWorkers

PICTURES = "/v1/collections/a"
READER = f"Host: a\r\nAuthorization: Bearer {READ_KEY}\r\n"
CROWD = 500
PATIENCE = 20  # seconds; only a failure waits this long. A stalled client is let go after 60
STALLS = {
    "within the headers": "GET /healthz HTTP/1.1\r\nHo",
    "without closing": "GET /healthz HTTP/1.1\r\nHost: a\r\nConnection: close\r\n\r\n",
    "within a query": f"POST {PICTURES}/search HTTP/1.1\r\n{READER}Content-Length: 99999\r\n"
    "Content-Type: multipart/form-data; boundary=x\r\n\r\n--x",
    "within a download": f"GET {PICTURES}/images HTTP/1.1\r\n{READER}\r\n",
}


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    """A server of its own, whose listing is too long for a connection's buffers."""
    with serving(tmp_path_factory.mktemp("crowded"), API_KEY=KEY, READ_KEY=READ_KEY) as url:
        with RemoteCollection(url, "a", api_key=KEY) as pictures:
            wordy = {"text": "a" * 60_000}
            uploads = [Upload(data=speck(1), id=str(n), metadata=wordy) for n in range(80)]
            pictures.wait(pictures.submit_images(uploads))
        yield url


def connected(url):
    connection = socket.socket()
    connection.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
    connection.settimeout(PATIENCE)
    connection.connect(("127.0.0.1", urlsplit(url).port))
    return connection


@pytest.mark.parametrize("stall", STALLS)
def test_a_crowd_that_stalls_leaves_the_owner_served(url, stall):
    with ExitStack() as opened:
        # An upload of the owner's that began before them all must not be the one to make way.
        body = b'{"files": []}'
        early = opened.enter_context(connected(url))
        early.sendall(
            f"POST {PICTURES}/lookups HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {KEY}\r\n"
            f"Expect: 100-continue\r\nContent-Length: {len(body)}\r\n\r\n".encode()
        )
        assert b" 100 " in early.recv(99)
        for _ in range(CROWD):
            with suppress(ConnectionError):
                opened.enter_context(connected(url)).sendall(STALLS[stall].encode())

        http = opened.enter_context(urllib3.PoolManager(retries=False, timeout=PATIENCE))

        def owner(method, path, **body):
            answer = http.request(method, f"{url}{PICTURES}/{path}", headers=bearer(KEY), **body)
            assert answer.status == 200
            return answer.json()

        query = {"image": ("a.png", speck(2))}
        owner("POST", "images?wait=true", fields=query | {"id": "new"})
        assert owner("POST", "search", fields=query)["hits"]
        link = owner("GET", "images/new")["links"]["original"]
        assert http.request("GET", url + link).data == speck(2)
        early.sendall(body)
        assert b" 200 " in early.recv(99)


@pytest.fixture
def client(tmp_path):
    """Of a library whose writes never end."""
    library = Library(FolderStore(tmp_path), NoWorkers())
    app = create_app(library, ServerSettings(api_key=KEY, read_key=READ_KEY))
    yield ClosingClient(app, app.response_class)
    app.extensions["sightword"].close()
    library.close()


def upload(client):
    return client.post(f"{PICTURES}/images", data={"image": file(speck(1))}, headers=bearer(KEY))


def test_the_read_keys_waits_take_nothing_from_the_owners(client, monkeypatch):
    monkeypatch.setattr(waiting, "HEARTBEAT_SECONDS", 0)
    job, streams = upload(client).location, client.application.test_client()
    with ExitStack() as opened:
        for _ in range(200):
            opened.enter_context(streams.post(f"{PICTURES}/settle", headers=bearer(READ_KEY)))
        assert client.get(job, headers=bearer(READ_KEY)).status_code == 429
        assert upload(client).status_code == 202
    assert client.get(job, headers=bearer(READ_KEY)).status_code == 200


def test_nor_do_its_searches(client, monkeypatch):
    released = threading.Event()

    def find(self, examples, query, asked):
        assert query.text == KEY or released.wait(60)
        return []

    def search(key):
        return client.post(f"{PICTURES}/search", data={"text": key}, headers=bearer(key))

    monkeypatch.setattr(LocalCollection, "find", find)
    with ThreadPoolExecutor(141) as crowd:
        try:
            flood = [crowd.submit(search, READ_KEY) for _ in range(140)]
            until(lambda: sum(one.done() for one in flood) == 12)
            assert crowd.submit(search, KEY).result(PATIENCE).status_code == 200
        finally:
            released.set()
    assert sorted(one.result().status_code for one in flood) == 128 * [200] + 12 * [429]


def test_its_slow_files_leave_a_decoder_for_the_owner(client, monkeypatch):
    released, decoders = threading.Event(), isolation._Pool()._places

    def decode(self, *examples):
        with decoders:
            assert released.wait(60)
        raise BadImage("it took too long")

    def send(route, form):
        return client.post(f"{PICTURES}/{route}", data=form, headers=bearer(READ_KEY))

    monkeypatch.setattr(LocalCollection, "find", decode)
    monkeypatch.setattr(LocalCollection, "relate", decode)
    asked = 70 * [("search", {"id": "a"}), ("compare", {"a_id": "a", "b_id": "b"})]
    with ThreadPoolExecutor(len(asked)) as crowd:
        try:
            flood = [crowd.submit(send, *each) for each in asked]
            until(lambda: sum(one.done() for one in flood) == 12)  # the others have been let in
            assert decoders.acquire(blocking=False)
        finally:
            released.set()


def test_bodies_and_unsent_answers_share_one_allowance(make_client, monkeypatch):
    monkeypatch.setattr(service, "GUEST_LIMITS", service.GUEST_LIMITS._replace(bytes=2**21))
    client, shelf = make_client(api_key=KEY, read_key=READ_KEY), "/v1/collections/shelf"
    many = {"json": {"files": [{"id": "cat.jpg"}] * 8000}, "headers": bearer(READ_KEY)}

    def statuses():
        query = {"data": {"image": file(bytes(2**21))}, "headers": bearer(READ_KEY)}
        return [
            client.post(f"{shelf}/lookups", **many).status_code,
            client.post(f"{shelf}/search", **query).status_code,
            client.get(f"{shelf}/images", headers=bearer(READ_KEY)).status_code,
        ]

    with client.application.test_client().post(f"{shelf}/lookups", **many):
        assert statuses() == [429, 429, 200]
    assert statuses() == [200, 422, 200]
