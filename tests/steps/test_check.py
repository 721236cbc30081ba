import shutil

import pytest

from sightword.errors import Damaged, NewerFormat
from tests.driving import HARM, Driven, assert_as_if_rebuilt, flip


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    driven = Driven(tmp_path_factory.mktemp("start"))
    driven.done(driven.add(0, 1, 2, 3, metadata={"shop": "x"}))
    driven.done(driven.task("compact"))
    driven.done(driven.collection.submit_removals(["p3"]))
    return driven


@pytest.fixture
def driven(start, tmp_path):
    return Driven(shutil.copytree(start.store.root, tmp_path / "copy"))


@pytest.mark.parametrize("harm", HARM)
@pytest.mark.parametrize(
    "kinds",
    ["segments", "vocabularies", "packs", "records", "changes", "segments vocabularies packs"],
)
def test_check_rebuilds_what_is_damaged(driven, kinds, harm):
    for kind in kinds.split():
        HARM[harm](driven.files(kind)[0])

    report = driven.done(driven.task("check")).report

    assert {key.split("/")[2] for key in report.repaired} >= set(kinds.split())
    assert report.lost == []
    assert [driven.finds(seed) for seed in range(4)] == [{"p0"}, {"p1"}, {"p2"}, set()]
    assert driven.collection.search(id="p1")[0].metadata == {"shop": "x"}
    assert driven.done(driven.task("check")).report.repaired == []


def test_a_damaged_manifest_is_read_from_its_spare(driven):
    for path in driven.files("states"):
        if path.suffix != ".spare":
            flip(path)
    assert driven.ids() == ["p0", "p1", "p2"]


@pytest.mark.parametrize("harm", HARM)
def test_searching_a_damaged_index_says_what_to_do(driven, harm):
    HARM[harm](driven.files("segments")[0])
    with pytest.raises(Damaged, match="sightword check"):
        driven.finds(0)


def test_check_gets_past_a_write_that_the_damage_holds_up(driven):
    flip(driven.files("vocabularies")[0])
    stuck = driven.add(5)
    with pytest.raises(Damaged):
        driven.drain()

    driven.task("check")
    driven.drain("report")
    assert driven.done(stuck).results[0].status == "added"


def test_pictures_added_during_a_check_get_the_words_that_it_rebuilds(driven):
    driven.done(driven.add(4, 5))  # it has the vocabulary in memory from here on
    driven.files("vocabularies")[0].unlink()
    job = driven.add(6)
    driven.task("check")
    Driven(driven.store.root).drain("report")

    driven.done(job)
    assert_as_if_rebuilt(driven)


def test_a_damaged_pack_is_ingested_again(driven):
    job = driven.add(5)
    before = driven.files("packs")
    driven.drain("ingest")
    (pack,) = set(driven.files("packs")) - set(before)
    pack.write_bytes(b"")
    with pytest.raises(Damaged):
        driven.drain()
    assert driven.done(job).results[0].status == "added"


def test_a_lost_original_is_named_and_replacing_it_mends_it(driven):
    flip(driven.files("images")[1])
    (lost,) = driven.done(driven.task("check")).report.lost
    assert lost.id == "p1"
    assert driven.finds(1) == {"p1"}

    driven.done(driven.add(1, replace=True))
    assert driven.done(driven.task("check")).report.lost == []
    assert driven.collection.get("p1").metadata == {"shop": "x"}


def test_a_store_from_a_newer_release_is_refused_by_name(driven):
    path = driven.files("manifest")[-1]
    path.write_bytes(path.read_bytes().replace(b"SIGHTWRD\x02", b"SIGHTWRD\x07"))
    for use in (driven.ids, lambda: driven.add(9)):
        with pytest.raises(NewerFormat, match="format 7"):
            use()
