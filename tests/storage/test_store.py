"""One suite for every Store."""

import random
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sightword.errors import Unavailable
from sightword.storage.folder import FolderStore
from sightword.storage.store import Missing, probe


@pytest.fixture(params=["folder", "bucket"])
def store(request, tmp_path):
    if request.param == "folder":
        return FolderStore(tmp_path / "store")
    return request.getfixturevalue("bucket")


def keys(store, prefix):
    return sorted(entry.key for entry in store.list(prefix))


def test_a_store_that_was_never_written_reads_as_empty(store):
    assert keys(store, "a/") == []
    assert not store.exists("a/b")
    store.delete(["a/b"])
    for read in (store.get, store.local):
        with pytest.raises(Missing, match="a/b"):
            read("a/b")


@pytest.mark.parametrize("size", [0, 1, 1000, 3_000_000])
def test_pieces_come_back_joined(store, size):
    data = random.Random(size).randbytes(size)
    pieces = [data[:7], b"", np.frombuffer(data[7:], np.uint8).data]
    store.put({"a/put": pieces})
    assert store.create("a/created", pieces)
    for key in ("a/put", "a/created"):
        assert store.exists(key)
        assert store.get(key) == store.local(key).read_bytes() == data


@pytest.mark.parametrize("data", [b"", b"0123456789"])
def test_ranges_behave_like_slices(store, data):
    store.put({"a/b": [data]})
    for start in (0, 3, 9, 10, 50):
        assert store.get("a/b", start) == data[start:]
        for length in (0, 1, 4, 100):
            assert store.get("a/b", start, length) == data[start : start + length]
    with pytest.raises(Missing):
        store.get("a/c", 3, 0)


def test_put_replaces_and_create_does_not(store):
    assert store.create("a/b", [b"first"])
    assert not store.create("a/b", [b"first"])
    assert not store.create("a/b", [bytes(3_000_000)])
    assert store.local("a/b").read_bytes() == b"first"
    store.put({"a/b": [b"second"]})
    assert store.get("a/b") == store.local("a/b").read_bytes() == b"second"


def test_a_race_to_create_has_one_winner(store):
    with ThreadPoolExecutor(8) as pool:
        for key in (f"log/{number}" for number in range(15)):
            won = list(pool.map(store.create, [key] * 8, [[bytes([n])] for n in range(8)]))
            assert sum(won) == 1
            assert store.get(key) == bytes([won.index(True)])


def test_listing_gives_every_file_under_a_prefix(store):
    store.put({"a/1": [b"x"], "a/deep/er/2": [b"xy", b"z"], "ab/3": [b""], "b/a/4": [b""]})
    entries = sorted(store.list("a/"))
    assert [(entry.key, entry.size) for entry in entries] == [("a/1", 1), ("a/deep/er/2", 3)]
    assert all(abs(entry.modified - time.time()) < 120 for entry in entries)


def test_more_files_than_one_page_of_a_listing(store):
    many = sorted(f"a/{number}" for number in range(1010))
    store.put(dict.fromkeys(many, (b"x",)))
    assert keys(store, "a/") == many
    store.delete(key for key in many[1:])
    assert keys(store, "a/") == many[:1]


def test_a_deleted_file_is_gone_but_stays_readable_where_it_is_open(store):
    store.put({"a/1": [b"one"], "a/2": [b"two"]})
    with store.local("a/1").open("rb") as file:
        store.delete(["a/1", "a/never"])
        assert file.read() == b"one"
    assert keys(store, "a/") == ["a/2"]
    with pytest.raises(Missing):
        store.local("a/1")


def test_eviction_loses_nothing(store):
    store.put({"a/1": [b"one"]})
    store.local("a/1")
    store.evict("a/")
    assert store.local("a/1").read_bytes() == b"one"


def test_the_probe_passes_and_leaves_nothing(store):
    probe(store)
    assert keys(store, "probes/") == []


def test_the_probe_refuses_a_store_that_overwrites(store):
    probe(store)
    store.create = lambda key, content: store.put({key: content}) is None
    with pytest.raises(Unavailable, match="ignores create-if-absent"):
        probe(store)
