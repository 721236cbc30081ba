import shutil
from contextlib import suppress

import pytest

import sightword
from sightword.errors import Damaged, NewerFormat, NotFound, SightwordError
from sightword.schema import Edit, Upload
from sightword.storage import files
from tests.driving import HARM, SMALL, Driven, assert_as_if_rebuilt, flip
from tests.samples import jpeg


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
    path.write_bytes(path.read_bytes().replace(b"SIGHTWRD\x03", b"SIGHTWRD\x07"))
    for use in (driven.ids, lambda: driven.add(9)):
        with pytest.raises(NewerFormat, match="format 7"):
            use()


KINDS = "names log manifest states records changes ledgers images packs segments vocabularies"
KINDS += " batches results"


def folder_of(root, kind):
    return root / "names" if kind == "names" else next(root.glob("collections/*")) / kind


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    """A data folder, and a copy of it from before its later writes."""
    folder = tmp_path_factory.mktemp("history")
    driven = Driven(folder / "now")
    driven.done(driven.add(0, 1, 2))
    shutil.copytree(driven.store.root, folder / "before")
    driven.done(driven.add(3, 4))
    driven.done(driven.collection.submit_images([Upload(data=b"no picture", id="bad")]))
    driven.done(driven.task("train", settings={"words": 9}))
    driven.done(driven.task("compact"))
    driven.done(driven.collection.submit_edits([Edit(id="p1", metadata={"n": 1})]))
    return folder


@pytest.mark.parametrize("write_first", [False, True])
@pytest.mark.parametrize("harm", ["newest deleted", "oldest deleted", "all deleted", "rolled back"])
@pytest.mark.parametrize("kind", KINDS.split())
def test_check_repairs_or_names_the_cause_and_no_write_is_lost(
    history, tmp_path, kind, harm, write_first
):
    root = shutil.copytree(history / "now", tmp_path / "data")
    folder = folder_of(root, kind)
    stored = sorted(
        (p for p in folder.rglob("*") if p.is_file()), key=lambda p: p.stat().st_mtime_ns
    )
    for path in {"newest deleted": stored[-1:], "oldest deleted": stored[:1]}.get(harm, stored):
        path.unlink()
    if harm == "rolled back" and (old := folder_of(history / "before", kind)).exists():
        shutil.copytree(old, folder, dirs_exist_ok=True)

    driven, written = Driven(root), set()
    with suppress(SightwordError):
        if write_first and kind != "names":  # which would begin another collection
            assert driven.done(driven.add(7)).results[0].status == "added"
            written = {"p7"}
    try:
        job = driven.task("check")
        driven.drain("report")
        if (ended := driven.collection.job(job.id)).state != "failed":
            ended = driven.done(job)
        causes = [ended.error] if ended.error else [lost.error for lost in ended.report.lost]
    except Damaged as error:
        causes = [str(error)]

    beyond_repair = kind in ("names", "states", "records", "changes", "ledgers", "images")
    if causes:
        assert beyond_repair, causes
        assert all("backup" in cause or "original" in cause for cause in causes), causes
        return
    driven = Driven(root)
    driven.done(driven.add(8))
    assert set(driven.ids()) >= {"p0", "p1", "p2", "p3", "p4", "p8"} | written
    assert driven.collection.get("p1").metadata == {"n": 1}
    assert driven.finds(3) == {"p3"}
    assert driven.collection.read("p4")


@pytest.mark.parametrize("kind", ["log", "batches"])
def test_a_write_that_is_lost_before_it_is_applied_is_reported_once(driven, kind):
    before = set(driven.files(kind))
    lost = driven.add(5)
    (entry,) = set(driven.files(kind)) - before
    kept = driven.add(6)
    entry.unlink()

    restarted = Driven(driven.store.root)
    if kind == "log":
        with pytest.raises(Damaged, match="sightword check"):
            restarted.add(7)
    assert [o.id for o in restarted.done(restarted.task("check")).report.lost] == [lost.id]
    assert [restarted.collection.job(job.id).state for job in (lost, kept)] == ["failed", "done"]
    assert restarted.done(restarted.task("check")).report.lost == []


@pytest.mark.parametrize("kind", ["manifest", "log"])
@pytest.mark.parametrize("which", [0, -1])
def test_a_damaged_pointer_is_mended(driven, kind, which):
    flip(driven.files(kind)[which])
    assert driven.done(driven.task("check")).report.lost == []
    assert Driven(driven.store.root).ids() == ["p0", "p1", "p2"]
    for path in driven.files(kind):
        files.decode(path.name, path.read_bytes())


def test_a_collection_that_does_not_exist_fails_its_check(driven, tmp_path):
    with pytest.raises(NotFound, match="no collection"):
        Driven(tmp_path / "nowhere").task("check")
    assert not (tmp_path / "nowhere").exists()
    with pytest.raises(NotFound, match="it has default"):
        driven.library.collection("defualt").check()


def test_a_write_that_follows_a_check_does_not_hold_it_up(driven):
    flip(driven.files("vocabularies")[0])
    driven.add(5)
    driven.task("check")
    later = driven.add(6)
    driven.drain("report")
    assert driven.done(later).results[0].status == "added"


def test_a_damaged_pack_costs_unplugged_pictures_nothing(tmp_path):
    (disk := tmp_path / "disk").mkdir()
    for seed in range(3):
        (disk / f"{seed}.jpg").write_bytes(jpeg(seed, SMALL))
    with sightword.open(tmp_path / "data") as collection:
        collection.add_paths(disk, in_place=True)
        preview = collection.read("disk/1.jpg", "preview")
    driven = Driven(tmp_path / "data")
    disk.rename(tmp_path / "unplugged")
    for pack in driven.files("packs"):
        pack.write_bytes(b"")

    assert len(driven.done(driven.task("check")).report.lost) == 3
    assert driven.finds(1) == {"disk/1.jpg"}
    driven.done(driven.task("train"))  # which has nothing of them to encode
    assert driven.collection.status().behind == 3

    (tmp_path / "unplugged").rename(disk)
    driven.drain()
    assert driven.finds(1) == {"disk/1.jpg"}
    assert driven.collection.read("disk/1.jpg", "preview") == preview
