"""What a file has by where it lies is its own."""

import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import sightword
from sightword.errors import InvalidRequest
from sightword.pictures import sidecars
from sightword.schema import Info
from sightword.steps import backup
from sightword.storage.folder import FolderStore
from tests.samples import jpeg
from tests.transfer.folders import contents, fill


def judged(collection, folder, files):
    collection.add_paths(fill(folder, files))
    groups = collection.duplicates()
    best = {group[0].id.partition("/")[2] for group in groups}
    return best, {c.id.partition("/")[2] for group in groups for c in group if c.spare}


@pytest.mark.parametrize(
    "beside", ["a.jpg.xmp", "a.xmp", "A.MOV", "a.AAE", "a.jpg.json", "._a.jpg"]
)
def test_the_copy_with_a_companion_is_best(collection, tmp_path, beside):
    files = {"1/a.jpg": 1, "2/a.jpg": 1, "3/a.jpg": 1, f"2/{beside}": b"?", "1/ab.xmp": b"?"}
    assert judged(collection, tmp_path / "p", files) == ({"2/a.jpg"}, {"1/a.jpg", "3/a.jpg"})


@pytest.mark.parametrize(
    ("name", "sidecar"), [("a(1).jpg", "a.jpg(1).json"), (50 * "a" + ".jpg", 46 * "a" + ".json")]
)
def test_a_takeout_sidecar_is_a_companion_by_any_name(collection, tmp_path, name, sidecar):
    files = {"1/b.jpg": 1, "1/b.mov": b"?", f"2/{name}": 1, f"2/{sidecar}": b"{}", "3/c.jpg": 1}
    assert judged(collection, tmp_path / "p", files)[1] == {"3/c.jpg"}


def test_any_companion_keeps_a_copy(collection, tmp_path):
    files = {"best/a.jpg": 1, "best/a.1": b"", "best/a.2": b"", "copy/IMG.1.jpg": 1}
    assert judged(collection, tmp_path / "p", files)[1] == {"copy/IMG.1.jpg"}
    groups = collection.duplicates()

    @settings(max_examples=10, suppress_health_check=list(HealthCheck))
    @given(
        st.sampled_from(["IMG.1", "img.1.JPG"]), st.from_regex(r"(\.\w{1,9}){1,2}", fullmatch=True)
    )
    def check(stem, ending):
        (companion := tmp_path / "p/copy" / (stem + ending)).write_bytes(b"?")
        ((_, copy),) = collection.duplicates()
        (move,) = collection.move_spares(groups, tmp_path / "aside")  # by a report from before
        companion.unlink()
        assert (copy.spare, move.status) == (False, "skipped")
        assert copy.why == f"has {companion.name} beside it"

    check()


def test_the_best_copy_is_no_companion(collection, tmp_path):
    _, spare = judged(collection, tmp_path / "p", {"a.jpg": 1, "a.jpeg": 1})
    assert len(spare) == 1


def test_a_name_that_says_copy_is_not_best(collection, tmp_path):
    names = ["{} (1).jpg", "{} - Copy.jpg", "{} copy.jpg", "Copy of {}.jpg", "{}(2).jpg"]
    files = {name.format(f"IMG_{n}"): n for n, name in enumerate(names)}
    originals = {f"IMG_{n}.jpg": n for n in range(len(names))}
    assert judged(collection, tmp_path / "p", files | originals) == (set(originals), set(files))


@pytest.mark.parametrize(
    ("name", "sidecar"),
    [
        ("a.jpg", "a.jpg.json"),
        ("a.jpg", "a.jpg.supplemental-metadata.json"),
        ("a(1).jpg", "a.jpg.supplemental-metadata(1).json"),
        (
            "PXL_20190517_103000123.PORTRAIT.jpg",
            "PXL_20190517_103000123.PORTRAIT.jpg.supplement.json",
        ),
    ],
)
def test_takeouts_date_and_caption_are_read(collection, tmp_path, name, sidecar):
    about = {
        "title": name,
        "description": "A picnic",
        "photoTakenTime": {"timestamp": "1558089000"},
    }
    files = {name: 1, sidecar: json.dumps(about).encode(), "b.jpg": 2, "b.jpg.json": b"[1]"}
    assert collection.add_paths(fill(tmp_path / "p", files)).warnings == []
    info = collection.get(f"p/{name}").info
    assert (info.taken, info.caption, info.title) == ("2019-05-17T10:30:00Z", "A picnic", None)


@pytest.mark.parametrize(
    ("own", "timestamp", "taken"),
    [
        ("2019-05-16T23:30:00", 1558089000, "2019-05-16T23:30:00"),
        ("2019-05-17T16:15:00+05:45", 1558089000, "2019-05-17T16:15:00+05:45"),
        ("2019-05-16T23:31:07", 1558089000, "2019-05-17T10:30:00Z"),
        ("2000-01-01T10:30:00", 1558089000, "2019-05-17T10:30:00Z"),
        ("2019-05-16T23:30:00", 0, "2019-05-16T23:30:00"),
    ],
    ids=["local", "with a zone", "time corrected", "date corrected", "no date"],
)
def test_takeout_overrules_the_camera_only_with_another_moment(own, timestamp, taken):
    about = json.dumps({"photoTakenTime": {"timestamp": str(timestamp)}}).encode()
    assert sidecars.overlaid(Info(taken=own), sidecars.read(about, "a.json")).taken == taken


@pytest.mark.parametrize(
    ("original", "preview"),
    [
        ("P.photoslibrary/originals/0/a.jpg", "P.photoslibrary/resources/derivatives/0/a.jpg"),
        ("iPhoto Library/Originals/2009/a.jpg", "iPhoto Library/Data/2009/a.jpg"),
        ("A.aplibrary/Masters/a.jpg", "A.aplibrary/Previews/a.jpg"),
        (f"L.lrlibrary/{'0' * 32}/originals/a.jpg", "Catalog Smart Previews.lrdata/0/a.jpg"),
    ],
)
def test_another_programs_library_is_left_whole(collection, tmp_path, original, preview):
    twin = original.replace("a.jpg", "b.jpg")
    files = {original: 1, twin: 1, preview: 1, "Export/a.jpg": 1}
    folder = tmp_path / "p"
    assert judged(collection, folder, files)[1] == {"Export/a.jpg"}
    assert f"p/{preview}" not in contents(collection)

    collection.add(folder / preview, "added before")
    groups = collection.duplicates()
    for copy in groups[0][1:]:
        copy.spare = True
    collection.move_spares(groups, tmp_path / "aside")
    assert [name for name in files if not (folder / name).exists()] == ["Export/a.jpg"]
    with pytest.raises(InvalidRequest, match="library"):
        collection.move_spares(groups, (folder / original).parent)


def test_a_backup_or_an_export_in_an_added_folder_stays_whole(tmp_path):
    folder = fill(tmp_path / "p", {"z/a.jpg": 1})
    with sightword.open(tmp_path / "data") as collection:
        collection.add_paths(folder)
        backup.copy(FolderStore(tmp_path / "data"), FolderStore(folder / "backup"))
        collection.export(folder / "export")
        assert collection.add_paths(folder, sync=True).added == 1
        (stored,) = folder.glob("backup/collections/*/images/*/*")
        collection.add(stored, "added before")
        ((best, *_),) = groups = collection.duplicates()
        assert (best.id, collection.move_spares(groups, tmp_path / "aside")) == ("p/z/a.jpg", [])
        assert stored.read_bytes() == jpeg(1)


def test_another_machines_file_is_not_taken_for_this_ones(collection, tmp_path, monkeypatch):
    judged(collection, tmp_path / "p", {"a.jpg": 1, "b.jpg": 1})
    monkeypatch.setenv("SIGHTWORD_MACHINE", "another")
    (move,) = collection.move_spares(collection.duplicates(), tmp_path / "aside")
    assert move.status == "skipped"
