"""A collection stored by each released format, which every later release must open whole."""

import itertools
import shutil
from contextlib import suppress
from pathlib import Path

import pytest

import sightword
from sightword.errors import NewerFormat
from sightword.schema import Lookup, Source
from sightword.storage import files
from tests.driving import Crash, Driven

STORED = Path(__file__).with_name("stored")
SOURCE = Source(path="/pictures/gone.jpg", size=1, modified="1")


@pytest.fixture
def format_1(tmp_path):
    shutil.unpack_archive(STORED / "format-1.tar.xz", tmp_path, filter="data")
    with sightword.open(tmp_path / "data") as collection:
        yield collection, tmp_path


def test_format_1_opens_whole(format_1):
    """It has two parts, an edit, a removal, a failure, and an add that was never applied."""
    collection, folder = format_1
    status = collection.status()
    assert (status.images, status.pending, status.settings.words) == (3, 1, 24)
    assert [failure.id for failure in status.failures] == ["broken"]
    assert collection.lookup([Lookup(id="gone", source=SOURCE)])[0].dismissed
    assert {record.id: record.metadata for record in collection.records()} == {
        "a": {"shop": "north", "price": 5},
        "b é/#?": {"code": "007"},
        "c": {},
    }
    assert [hit.id for hit in collection.search(id="c", filter="price<6")] == ["a"]
    assert collection.search(folder / "a.jpg", mode="similar")[0].id == "a"

    # What today's code sees in a new picture must agree with what the old code stored.
    first = collection.search(folder / "crop-of-a.jpg")[0]
    assert (first.id, first.verdict) == ("a", "match")
    assert collection.search(folder / "a.jpg")[0].verdict == "duplicate"
    assert collection.read("a") == (folder / "a.jpg").read_bytes()


def test_format_1_takes_new_writes(format_1):
    collection, folder = format_1
    collection.add(folder / "crop-of-a.jpg")
    collection.compact()
    collection.train(words="auto")

    assert [r.id for r in collection.records()] == ["a", "b é/#?", "c", "late", "crop-of-a.jpg"]
    report = collection.check()
    assert (report.repaired, report.lost) == ([], [])
    assert [hit.verdict for hit in collection.search(id="a", limit=2)] == ["duplicate", "match"]


@pytest.fixture
def in_place(tmp_path, monkeypatch):
    """By a paper's method, with pictures in place, a two-page TIFF, an edit and a removal."""
    shutil.unpack_archive(STORED / "format-1-in-place.tar.xz", tmp_path / "old", filter="data")
    monkeypatch.chdir(tmp_path / "old")
    return tmp_path / "old"


def assert_upgraded(driven):
    records = {record.id: record for record in driven.collection.records()}
    assert list(records) == ["dated", "pages.tif", "disk/2.jpg", "disk/3.jpg", "cafe\u0301"]
    assert records["disk/2.jpg"].metadata == {"n": 2}
    assert records["pages.tif"].pages == 2
    assert [r.id for r in driven.collection.records("info.taken<1990")] == [
        "dated",
        "disk/2.jpg",
        "disk/3.jpg",
    ]
    assert len(driven.snapshot().catalogue.owners) > len(records)
    status = driven.collection.status()
    assert (status.behind, status.training, status.vocabulary.words) == (0, None, 200)


def test_format_1_takes_the_new_filters_at_once(in_place):
    collection = Driven(in_place / "data").collection
    assert [record.id for record in collection.records(["shop=north", "price=7"])] == ["dated"]
    assert collection.get("caf\xe9").id == "cafe\u0301"
    assert collection.search(in_place / "disk/3.jpg")[0].id == "disk/3.jpg"


def test_format_1_upgrades_although_it_is_killed_again_and_again(in_place):
    for writes in itertools.count(1):
        driven = Driven(in_place / "data")
        assert driven.collection.search(id="disk/3.jpg")[0].id == "disk/3.jpg"
        driven.store.crash_after(writes)
        with suppress(Crash):
            driven.drain()
            break
    assert writes > 4
    assert_upgraded(driven := Driven(in_place / "data"))
    report = driven.done(driven.task("check")).report
    assert (report.repaired, report.lost) == ([], [])


def test_format_1_upgrades_around_an_unplugged_disk(in_place):
    query = (in_place / "disk/3.jpg").read_bytes()
    before = (driven := Driven(in_place / "data")).collection.search(query)[0]
    (in_place / "disk").rename("unplugged")
    driven.drain()
    assert driven.collection.status().behind == 2
    after = driven.collection.search(query)[0]
    assert (after.id, after.verdict, after.score > 0.9) == (before.id, before.verdict, True)

    (in_place / "unplugged").rename("disk")
    driven.drain()
    assert_upgraded(driven)


def test_an_upgraded_collection_is_closed_to_release_0_1_0(in_place):
    """That release refuses any file of a later format, and reads these two before it writes."""
    (driven := Driven(in_place / "data")).drain("index")
    repo = driven.snapshot().repo
    pointer = repo.manifests.key(version := repo.manifests.head())
    for key in (pointer, repo.key("states", repo.manifests.read(version)["state"])):
        assert driven.store.get(key).startswith(b"SIGHTWRD\3\0\0\0")


def test_a_manifest_with_unknown_fields_is_refused(in_place):
    repo = (driven := Driven(in_place / "data")).snapshot().repo
    key = repo.key("states", repo.manifests.read(repo.manifests.head())["state"])
    driven.store.put({key: files.encode(files.read(driven.store, key).value | {"new": 1})})
    with pytest.raises(NewerFormat, match="upgrade Sightword"):
        Driven(in_place / "data").add(0)


@pytest.fixture
def format_2(tmp_path):
    shutil.unpack_archive(STORED / "format-2.tar.xz", tmp_path, filter="data")
    with sightword.open(tmp_path / "data") as collection:
        yield collection, tmp_path


def test_format_2_opens_whole(format_2):
    """It has pages, tiles, an edit, a removal, a missing picture, a failure and a waiting add."""
    collection, folder = format_2
    status = collection.status()
    assert (status.images, status.pending, status.settings.detail) == (4, 1, "fine")
    assert [failure.id for failure in status.failures] == ["broken"]
    assert [record.id for record in collection.records(missing=True)] == ["pictures/6.jpg"]
    (dated,) = collection.records("info.taken<1990")
    assert (dated.id, dated.info.caption) == ("a", "A harbour")
    assert dated.metadata == {"shop": "north", "price": 5}
    assert collection.read("a") == (folder / "a.jpg").read_bytes()

    queries = ("a.jpg", "crop-of-a.jpg", "page-2.jpg", "panel.jpg")
    firsts = [collection.search(folder / query)[0] for query in queries]
    assert [(hit.id, hit.page) for hit in firsts] == [
        ("a", None),
        ("a", None),
        ("b é.pdf", 2),
        ("strip", None),
    ]
    assert "similar" not in {hit.verdict for hit in firsts}


def test_format_2_takes_new_writes(format_2):
    collection, folder = format_2
    collection.add(folder / "crop-of-a.jpg")
    collection.train(words="auto")  # from the stored descriptors

    assert [record.id for record in collection.records()][-2:] == ["late", "crop-of-a.jpg"]
    report = collection.check()
    assert (report.repaired, report.lost) == ([], [])
    assert [hit.verdict for hit in collection.search(id="a", limit=2)] == ["duplicate", "match"]
