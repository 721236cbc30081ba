"""A collection stored by each released format, which every later release must open whole."""

import shutil
from pathlib import Path

import pytest

import sightword
from sightword.schema import Lookup, Source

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
