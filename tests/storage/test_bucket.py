"""What only the bucket has: a network that fails, and a disk cache."""

import os
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress
from unittest.mock import Mock

import pytest

import sightword
from sightword.backends.library import Library
from sightword.errors import Unavailable
from sightword.storage import bucket as bucket_module
from sightword.storage import transport
from sightword.storage.bucket import BucketStore
from sightword.storage.folder import FolderStore
from sightword.storage.store import Missing
from tests.samples import jpeg
from tests.servers import bucket_store
from tools.processes import LOOPBACK, free_port, wait_until


class Relay:
    """Passes connections on to MinIO, and can lose what comes back."""

    def __init__(self, port):
        self.port, self.requests, self.sockets = port, [], ExitStack()
        self.lose = lambda request: False
        self.garble = lambda request: request
        self.cut_after = None  # bytes of an answer
        self.flowing = threading.Event()
        self.flowing.set()
        self.listener = self.sockets.enter_context(socket.create_server((LOOPBACK, 0)))
        self.url = f"http://{LOOPBACK}:{self.listener.getsockname()[1]}"
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with suppress(OSError):
            while True:
                client = self.sockets.enter_context(self.listener.accept()[0])
                server = self.sockets.enter_context(socket.create_connection((LOOPBACK, self.port)))
                for direction in (self.forward, self.back):
                    threading.Thread(target=direction, args=[client, server], daemon=True).start()

    def forward(self, client, server):
        with suppress(OSError):
            while data := client.recv(2**16):
                self.requests.append(data)
                server.sendall(self.garble(data))

    def back(self, client, server):
        with suppress(OSError):
            while (data := server.recv(2**16)) and not self.lose(self.requests[-1]):
                self.flowing.wait()
                client.sendall(data[: self.cut_after])
                if self.cut_after:
                    break
        with suppress(OSError):
            client.shutdown(socket.SHUT_RDWR)

    def lose_one_reply(self, then=lambda: None):
        def lose(request):
            self.lose = lambda request: False
            then()
            return True

        self.lose = lose


@pytest.fixture
def relay(minio_server):
    relay = Relay(minio_server.port)
    with relay.sockets:
        yield relay
        relay.flowing.set()
        with suppress(OSError):
            relay.listener.shutdown(socket.SHUT_RDWR)


@pytest.fixture
def relayed(minio_server, bucket, relay, tmp_path):
    with closing(bucket_store(minio_server, tmp_path / "other", bucket.bucket, relay.url)) as store:
        store.prepare()
        relay.requests.clear()
        yield store


def test_a_create_whose_reply_is_lost_knows_that_it_won(relay, relayed):
    relay.lose_one_reply()
    assert relayed.create("log/1", [b"mine"])
    assert sum(request.startswith(b"PUT") for request in relay.requests) >= 2


def test_a_create_whose_reply_is_lost_knows_that_it_lost_even_to_equal_content(
    bucket, relay, relayed
):
    assert bucket.create("log/1", [b"same"])
    relay.lose_one_reply()
    assert not relayed.create("log/1", [b"same"])


def test_a_create_with_no_answer_at_all_is_unavailable(relay, relayed):
    relay.lose = lambda request: True
    with pytest.raises(Unavailable, match="cannot be reached") as raised:
        relayed.create("log/1", [b"mine"])
    assert "Signature" not in str(raised.value)


def test_a_file_that_is_garbled_on_its_way_is_not_stored(relay, relayed):
    relay.garble = lambda request: request.replace(b"picture", b"pasture")
    with pytest.raises(Unavailable, match="does not match"):
        relayed.put({"a/1": [b"a picture"]})
    assert not relayed.exists("a/1")


def test_a_small_write_leaves_in_one_piece(relayed, monkeypatch):
    """Or a writer that froze half way would hold MinIO's lock on the key."""
    sent, sendall = [], socket.socket.sendall

    def record(self, data):
        if threading.current_thread() is threading.main_thread():
            sent.append(data)
        sendall(self, data)

    monkeypatch.setattr(socket.socket, "sendall", record)
    relayed.create("log/1", [b"first ", b"second"])
    (request,) = sent
    assert request.endswith(b"\r\n\r\nfirst second")


def test_a_silent_server_is_not_waited_for_twice(relay, relayed, monkeypatch):
    relayed.put({"a/1": [b"one"]})
    relayed.local("a/1")
    monkeypatch.setattr(transport, "PROMPT_SECONDS", 0.3)
    relay.flowing.clear()
    with pytest.raises(Unavailable):
        relayed.exists("a/1")
    for request in (relayed.get, relayed.exists, lambda key: relayed.create(key, [b""])):
        with pytest.raises(Unavailable, match="does not answer"):
            request("a/2")
    assert not any(b"a/2" in request for request in relay.requests)
    assert relayed.local("a/1").read_bytes() == b"one"

    def is_back():
        with suppress(Unavailable):
            return relayed.exists("a/1")

    monkeypatch.undo()
    relay.flowing.set()
    wait_until(is_back, "the store to be used again")


def test_a_slow_server_is_waited_for(relay, relayed):
    def delay_the_write(request):
        if request.startswith(b"PUT"):
            time.sleep(transport.PROMPT_SECONDS + 0.3)

    relay.lose = delay_the_write
    assert relayed.create("log/1", [b"mine"])


def test_a_server_that_is_down_is_unavailable_to_every_method(minio_server, tmp_path):
    url = f"http://{LOOPBACK}:{free_port()}"
    with closing(bucket_store(minio_server, tmp_path, url=url)) as store:
        for request in (
            store.get,
            store.exists,
            store.local,
            lambda key: store.put({key: [b""]}),
            lambda key: store.create(key, [b""]),
            lambda key: store.delete([key]),
            lambda key: list(store.list("a/")),
        ):
            with pytest.raises(Unavailable, match=f"{url} cannot be reached.*refused"):
                request("a/1")


def test_a_wrong_key_is_not_mistaken_for_an_empty_store(minio_server, bucket, tmp_path):
    bucket.prepare()
    keys = {"access_key": minio_server.access_key, "secret_key": "wrong"}
    with closing(BucketStore(minio_server.url, bucket.bucket, cache=tmp_path, **keys)) as store:
        for request in (store.get, store.exists, lambda key: list(store.list("a/"))):
            with pytest.raises(Unavailable, match=r"signature|Forbidden"):
                request("a/1")


def test_a_download_that_breaks_off_leaves_nothing(bucket, relay, relayed, tmp_path):
    bucket.put({"a/1": [data := os.urandom(300_000)]})
    relay.cut_after = 20_000
    with pytest.raises(Unavailable):
        relayed.local("a/1")
    assert not [path for path in (tmp_path / "other" / bucket.bucket).rglob("*") if path.is_file()]
    relay.cut_after = None
    assert relayed.local("a/1").read_bytes() == data


def test_stores_that_share_a_cache_download_once_and_map_one_file(
    minio_server, bucket, relay, tmp_path
):
    bucket.put({"a/1": [os.urandom(3_000_000)]})
    stores = [
        bucket_store(minio_server, tmp_path / "c", bucket.bucket, relay.url) for _ in range(6)
    ]
    with ThreadPoolExecutor(len(stores)) as pool:
        files = set(pool.map(lambda store: store.local("a/1").stat().st_ino, stores))
    assert (len(files), len(relay.requests)) == (1, 1)
    for store in stores:
        store.close()


def test_a_bucket_and_a_data_folder_are_copies_of_each_other(bucket, tmp_path):
    with sightword.open(tmp_path / "data") as collection:
        collection.add(jpeg(1), "a", {"shop": "x"})
    folder, backup = FolderStore(tmp_path / "data"), FolderStore(tmp_path / "backup")
    bucket.put({entry.key: [folder.get(entry.key)] for entry in folder.list("")})
    backup.put({entry.key: [bucket.get(entry.key)] for entry in bucket.list("")})
    with closing(Library(bucket, Mock())) as restored, sightword.open(backup.root) as copy:
        for collection in (restored.collection("default"), copy):
            assert collection.search(jpeg(1))[0].metadata == {"shop": "x"}
        assert not copy.check().lost


def test_eviction_takes_what_is_not_kept_and_abandoned_downloads(bucket):
    bucket.put(dict.fromkeys(["a/kept", "a/x/old", "b/other"], (b"x",)))
    kept, old, other = map(bucket.local, ["a/kept", "a/x/old", "b/other"])
    running, abandoned = kept.with_name("1.partial"), kept.with_name("2.partial")
    running.touch()
    abandoned.touch()
    os.utime(abandoned, (time.time() - bucket_module.ABANDONED_SECONDS - 1,) * 2)
    bucket.evict("a/", keep=["a/kept"])
    left = [path for path in (kept, old, other, running, abandoned) if path.exists()]
    assert left == [kept, other, running]
    with pytest.raises(Missing):
        bucket.local("a/never")
