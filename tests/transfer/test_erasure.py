"""No guess erases anything, or takes a picture from its file."""

import ast
import io
import os
import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from sightword.schema import Erasure, Move, Source
from sightword.transfer.add import add_paths
from tests.samples import encoded, jpeg, synthetic
from tests.transfer.folders import animation, contents, counts, fill, missing, retagged


def originals(collection):
    records = [*collection.records(), *collection.records(missing=True)]
    return {collection.read(record.id): record.metadata for record in records}


def sync(collection, *folders, **options):
    return counts(add_paths(collection, folders, sync=True, **options))


@pytest.fixture(params=["empty mount point", "no mount point"])
def unplug(request, tmp_path):
    def unplug(folder):
        away = folder.rename(tmp_path / "away")
        if request.param == "empty mount point":
            folder.mkdir()
        return away

    return unplug


@pytest.mark.parametrize("options", [{}, {"sync": True}])
def test_a_stripped_copy_leaves_an_unplugged_original_alone(collection, tmp_path, unplug, options):
    card = fill(tmp_path / "card", {f"{n}.jpg": retagged(jpeg(n)) for n in range(3)})
    add_paths(collection, card)
    unplug(card)
    summary = add_paths(collection, fill(tmp_path / "web", {"0.jpg": 0}), **options)
    assert counts(summary) == {"added": 1}
    assert collection.read("card/0.jpg") == retagged(jpeg(0))
    assert (collection.get("card/0.jpg").info.creator, missing(collection)) == ("someone", {})


def test_a_plain_add_displaces_nothing(collection, tmp_path):
    folder = fill(tmp_path / "p", {"a.jpg": retagged(jpeg(1)), "b.jpg": 2})
    add_paths(collection, folder)
    collection.update("p/a.jpg", {"n": 1})
    (folder / "a.jpg").unlink()
    add_paths(collection, fill(folder, {"stripped.jpg": 1}))
    assert contents(collection) == {"p/a.jpg": {"n": 1}, "p/b.jpg": {}, "p/stripped.jpg": {"n": 1}}


def test_a_tagged_file_keeps_its_metadata_beside_the_editors_backup(collection, tmp_path):
    sync(collection, folder := fill(tmp_path / "p", {"a.jpg": 1}))
    collection.update("p/a.jpg", {"n": 1})
    sync(collection, fill(folder, {"a.jpg_original": 1, "a.jpg": retagged(jpeg(1))}))
    assert contents(collection) == {"p/a.jpg": {"n": 1}, "p/a.jpg_original": {"n": 1}}


@pytest.mark.parametrize(("between", "n"), [(jpeg(1), 2), (jpeg(3), 1)], ids=["header", "photo"])
def test_a_file_that_is_put_back_has_its_pictures_latest_metadata(collection, tmp_path, between, n):
    sync(collection, folder := fill(tmp_path / "p", {"a.jpg": retagged(jpeg(1)), "b.jpg": 2}))
    for version, data in enumerate((between, retagged(jpeg(1))), 1):
        collection.update("p/a.jpg", {"n": version})
        sync(collection, fill(folder, {"a.jpg": data}))
    assert contents(collection)["p/a.jpg"] == {"n": n}


GREY = synthetic(1)[..., 0].clip(0, 250)


def deep(offset):
    grey = GREY.astype(np.uint16) * 257 + offset
    Image.fromarray(grey).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


@pytest.mark.parametrize("name", ["a.png", "renamed.png"])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        (deep(20), encoded(GREY, "PNG")),
        (deep(20), deep(21)),
        (retagged(jpeg(1)), jpeg(1)),
        (jpeg(1) + b"a video", jpeg(1)),
        (retagged(jpeg(1)), retagged(jpeg(1), artist="another")),
    ],
    ids=["8 bits", "other low bits", "stripped", "no trailer", "another creator"],
)
def test_a_file_that_lacks_anything_leaves_the_old_one_missing(
    collection, tmp_path, name, old, new
):
    add_paths(collection, folder := fill(tmp_path / "p", {"a.png": old, "b.jpg": 2}))
    collection.update("p/a.png", {"n": 1})
    (folder / "a.png").unlink()
    sync(collection, fill(folder, {name: new}))
    assert originals(collection)[old] == {"n": 1}
    assert (collection.read(f"p/{name}"), len(missing(collection))) == (new, 1)


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("format", ["GIF", "TIFF"])
def test_a_first_frame_does_not_make_a_picture(collection, tmp_path, format, in_place):
    folder = fill(tmp_path / "p", {"a": animation(1, 2, format=format), "b.jpg": 2})
    add_paths(collection, folder, in_place=in_place)
    collection.update("p/a", {"n": 1})
    (folder / "a").unlink()
    sync(collection, fill(folder, {"other": animation(1, 3, format=format)}), in_place=in_place)
    assert (contents(collection)["p/other"], missing(collection)) == ({}, {"p/a": {"n": 1}})


def test_a_stored_original_does_not_give_way_to_one_in_place(collection, tmp_path):
    add_paths(collection, folder := fill(tmp_path / "p", {"a.jpg": 1, "b.jpg": 2}))
    sync(collection, fill(folder, {"a.jpg": retagged(jpeg(1))}), in_place=True)
    assert [collection.read(id) for id in missing(collection)] == [jpeg(1)]


def test_only_a_named_replacement_erases(collection, tmp_path):
    for id in ("p/a.jpg", "b.jpg"):
        collection.add(jpeg(len(id)), id)
    fill(tmp_path, {"p/a.jpg": 1, "b.jpg": 2})
    add_paths(collection, [tmp_path / "p", tmp_path / "b.jpg"], replace=True)
    assert set(originals(collection)) == {jpeg(1), jpeg(2), jpeg(len("p/a.jpg"))}


def test_an_erasure_takes_only_that_missing_picture(collection):
    for n in range(3):
        collection.add(jpeg(n), str(n))
    collection.wait(collection.submit_moves([Move(id=id, action="vanish") for id in "12"]))
    meant = {"0": "0", "1": "0", "2": "2"}
    erasures = [Erasure(id=id, sha256=collection.get(of).sha256) for id, of in meant.items()]
    results = collection.wait(collection.submit_removals(missing=erasures)).results
    assert [outcome.code for outcome in results] == ["conflict", "conflict", None]
    assert set(originals(collection)) == {jpeg(0), jpeg(1)}


def test_an_older_export_overwrites_no_metadata(collection, tmp_path):
    collection.add(jpeg(1), "a.jpg", {"price": 1, "shop": "north"})
    collection.export(tmp_path / "export")
    collection.update("a.jpg", {"price": 2, "sold": True})
    add_paths(collection, tmp_path / "export")
    assert contents(collection) == {"a.jpg": {"price": 2, "sold": True, "shop": "north"}}


@pytest.mark.parametrize("together", [False, True])
def test_a_copy_does_not_answer_for_an_unplugged_file(collection, tmp_path, unplug, together):
    archive = fill(tmp_path / "archive", {f"2020/{n}.jpg": n for n in range(3)})
    add_paths(collection, [archive, desk := fill(tmp_path / "desk", {"own.jpg": 9})])
    unplug(archive)
    add_paths(collection, [fill(desk, {"0.jpg": 0}), *[archive] * together])
    (desk / "0.jpg").unlink()
    sync(collection, desk)
    assert list(missing(collection)) == ["desk/0.jpg"]
    assert collection.get("archive/2020/0.jpg").missing is None


def test_nor_does_a_whole_copy_of_a_known_disk(collection, tmp_path, labelled_disks, unplug):
    files = {f"photos/{n}.jpg": n for n in range(3)}
    disk = fill(tmp_path / "mount", files | {".disk": b"archive"})
    add_paths(collection, disk / "photos")
    unplug(disk)
    assert sync(collection, fill(tmp_path / "desk", files) / "photos") == {"added": 3}
    assert collection.status().images == 6


def test_an_inbox_is_emptied_into_an_archive(collection, tmp_path):
    inbox = fill(tmp_path / "inbox", {f"{n}.jpg": n for n in range(3)})
    sync(collection, inbox, archive := fill(tmp_path / "archive", {"9.jpg": 9}))
    (inbox / "0.jpg").rename(archive / "0.jpg")
    for path in inbox.iterdir():
        path.unlink()
    assert sync(collection, inbox, archive) == {"moved": 1, "removed": 2, "unchanged": 1}
    assert sync(collection, fill(inbox, {"5.jpg": 5})) == {"added": 1}


@pytest.mark.parametrize("across_disks", [False, True])
def test_the_few_that_were_kept_are_not_doubled(collection, tmp_path, across_disks):
    inbox = fill(tmp_path / "inbox", {f"{n}.jpg": n for n in range(3)})
    sync(collection, inbox, archive := fill(tmp_path / "archive", {"9.jpg": 9}))
    (shutil.copy if across_disks else shutil.move)(inbox / "0.jpg", archive)
    for path in inbox.iterdir():
        path.unlink()
    if not across_disks:
        inbox.rmdir()
    assert sync(collection, archive) == {"moved": 1, "unchanged": 1}


def test_a_folder_is_thinned_out_and_renamed(collection, tmp_path):
    sync(collection, folder := fill(tmp_path / "p", {f"{n}.jpg": n for n in range(3)}))
    for n in (1, 2):
        (folder / f"{n}.jpg").unlink()
    assert sync(collection, folder.rename(tmp_path / "best")) == {"moved": 1, "removed": 2}


def test_a_folder_that_was_added_first_is_part_of_the_one_above(collection, tmp_path):
    folder = fill(tmp_path / "p", {"9.jpg": 9} | {f"trip/{n}.jpg": n for n in range(3)})
    sync(collection, folder / "trip")
    shutil.copy(folder / "trip/0.jpg", folder)
    shutil.rmtree(folder / "trip")
    assert sync(collection, folder) == {"added": 1, "moved": 1, "removed": 2}


def test_a_disk_is_followed_to_another_mount_point(collection, tmp_path, labelled_disks):
    disk = fill(tmp_path / "mount", {"p/1.jpg": 1, "p/2.jpg": 2, ".disk": b"archive"})
    add_paths(collection, disk / "p")
    assert sync(collection, disk.rename(tmp_path / "mount1") / "p") == {"unchanged": 2}


def test_a_mount_point_that_has_vanished_loses_nothing(collection, tmp_path, labelled_disks):
    media = fill(tmp_path / "media", {"a.jpg": 1, "card/b.jpg": 2, "card/.disk": b"card"})
    add_paths(collection, media)
    shutil.rmtree(media / "card")
    assert "another disk" in add_paths(collection, media, sync=True).warnings[0]
    assert not missing(collection)
    assert sync(collection, media, force=True)["removed"] == 1


@pytest.fixture(params=["machines", "disks"])
def switch(request, tmp_path, monkeypatch, labelled_disks):
    """Lets one path lead to the folder of either of two machines, or to either of two disks."""
    path, current = tmp_path / "photos", []

    def switch(name, files=None):
        if current:
            path.rename(tmp_path / current.pop())
        if request.param == "machines":
            monkeypatch.setenv("SIGHTWORD_MACHINE", name)
        current.append(name)
        label = {".disk": name.encode() if request.param == "disks" else b""}
        return fill(tmp_path / name, (files or {}) | label).rename(path)

    return switch


def test_one_path_on_two_machines_or_disks(collection, switch):
    sync(collection, switch("a", {"shared.jpg": 0, "1.jpg": 1, "only a.jpg": 2}))
    collection.update("photos/1.jpg", {"owner": "a"})
    added = sync(collection, switch("b", {"shared.jpg": 0, "1.jpg": 3, "only b.jpg": 4}))
    assert added == {"added": 3, "skipped": 1}
    for name in "abab":
        folder = switch(name)
        assert sync(collection, folder) == {"unchanged": 3, "skipped": 1}
    assert originals(collection) == {jpeg(n): {} for n in range(5)} | {jpeg(1): {"owner": "a"}}

    (folder / "shared.jpg").unlink()
    assert sync(collection, folder)["removed"] == 1
    assert collection.get("photos/shared.jpg").missing is None


def test_a_new_machine_or_disk_takes_over_what_was_copied_to_it(collection, switch):
    sync(collection, switch("old", {f"{n}.jpg": n for n in range(4)}))
    folder = switch("new", {f"{n}.jpg": n for n in range(3)})
    assert sync(collection, folder) == {"unchanged": 3, "skipped": 1}
    (folder / "0.jpg").unlink()
    sync(collection, folder)
    assert list(missing(collection)) == ["photos/0.jpg"]


def test_force_lets_nothing_of_another_machine_go(collection, tmp_path, monkeypatch):
    add_paths(collection, folder := fill(tmp_path / "p", {"a.jpg": 1}))
    monkeypatch.setenv("SIGHTWORD_MACHINE", "another")
    shutil.rmtree(folder)
    assert sync(collection, fill(folder, {"b.jpg": 2}), force=True) == {"added": 1}


def test_a_source_of_an_earlier_release_learns_its_disk(collection, tmp_path):
    add_paths(collection, folder := fill(tmp_path / "p", {"a.jpg": 1, "b.jpg": 2}))
    for record in collection.records():
        bare = Source(**record.source.model_dump(include={"path", "size", "modified"}))
        collection.wait(collection.submit_moves([Move(id=record.id, action="move", source=bare)]))
    (folder / "b.jpg").unlink()
    assert sync(collection, folder) == {"unchanged": 1, "removed": 1}
    assert collection.get("p/a.jpg").source.disk


def test_a_file_that_keeps_its_size_and_time_is_seen_to_change(collection, tmp_path):
    old, new = (encoded(synthetic(seed), "BMP") for seed in (1, 2))
    add_paths(collection, folder := fill(tmp_path / "p", {"a.bmp": old, "b.jpg": 3}))
    status = (folder / "a.bmp").stat()
    os.utime(fill(folder, {"a.bmp": new}) / "a.bmp", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert sync(collection, folder) == {"replaced": 1, "unchanged": 1}


@pytest.mark.parametrize("erased", [False, True])
@pytest.mark.parametrize("back", ["kept.jpg", "trip/kept.jpg", "renamed.jpg"])
def test_the_kept_copy_of_a_removed_picture_can_come_back(collection, tmp_path, back, erased):
    folder = fill(tmp_path / "p", {"kept.jpg": 1, "copy.jpg": 1, "trip/b.jpg": 2})
    add_paths(collection, folder)
    collection.remove("p/copy.jpg")
    out = (folder / "kept.jpg").rename(tmp_path / "out.jpg")
    sync(collection, folder)
    if erased:
        collection.compact()
    out.rename(folder / back)
    sync(collection, folder)
    assert set(contents(collection)) == {f"p/{back}", "p/trip/b.jpg"}


@pytest.fixture(params=["erased", "set aside"])
def remove(request, collection):
    def set_aside(id):
        collection.wait(collection.submit_moves([Move(id=id, action="vanish", dismiss=True)]))

    return collection.remove if request.param == "erased" else set_aside


def test_a_picture_that_is_added_again_has_its_own_metadata(collection, tmp_path):
    folder = fill(tmp_path, {"a.jpg": 1, "copy.jpg": 1})
    for name in ("a.jpg", "copy.jpg"):
        collection.add(folder / name, name, {"of": name})
    collection.wait(collection.submit_moves([Move(id="a.jpg", action="vanish", dismiss=True)]))
    add_paths(collection, folder / "a.jpg")
    assert contents(collection) == {"a.jpg": {"of": "a.jpg"}, "copy.jpg": {"of": "copy.jpg"}}


def test_undoing_a_removal_lets_a_missing_copy_return(collection, tmp_path):
    folder = fill(tmp_path / "p", {"a.jpg": 1, "copy.jpg": 1})
    sync(collection, folder)
    for id in contents(collection):
        collection.update(id, {"of": id})
    before, out = contents(collection), (folder / "copy.jpg").rename(tmp_path / "out.jpg")
    sync(collection, folder)
    collection.wait(collection.submit_moves([Move(id="p/a.jpg", action="vanish", dismiss=True)]))
    collection.restore("p/a.jpg")
    out.rename(folder / "copy.jpg")
    sync(collection, folder)
    assert contents(collection) == before


def test_a_removed_upload_does_not_return_with_its_folder(collection, tmp_path, remove):
    collection.add(jpeg(1), "p/a.jpg")
    remove("p/a.jpg")
    summary = add_paths(collection, fill(tmp_path / "p", {"a.jpg": 1, "b.jpg": 2}))
    assert (summary.skips, list(contents(collection))) == ({"removed earlier": 1}, ["p/b.jpg"])


def test_a_removed_picture_does_not_return_when_its_file_is_rated(collection, tmp_path, remove):
    add_paths(collection, folder := fill(tmp_path / "p", {"a.jpg": 1, "b.jpg": 2}))
    collection.update("p/a.jpg", {"n": 1})
    remove("p/a.jpg")
    for artist in ("one", "one", "another"):
        fill(folder, {"a.jpg": retagged(jpeg(1), artist=artist)})
        assert add_paths(collection, folder, sync=True).skips == {"removed earlier": 1}
    assert list(contents(collection)) == ["p/b.jpg"]
    # Elsewhere it may be the original, of which only a stripped copy was removed.
    assert sync(collection, fill(folder, {"c.jpg": retagged(jpeg(1))}))["added"] == 1
    assert counts(add_paths(collection, folder / "a.jpg")) == {"added": 1}


def test_the_docs_list_every_caller_that_erases():
    root = Path(__file__).parents[2]
    operations = root / "shared/sightword/steps/operations.py"
    callers = {
        function.name
        for function in ast.walk(ast.parse(operations.read_text()))
        if isinstance(function, ast.FunctionDef) and "self.erase(" in ast.unparse(function)
    }
    section = (root / "docs/architecture.md").read_text().split("## Erasure")[1].split("\n## ")[0]
    assert callers == set(re.findall(r"^\| `(\w+)`", section, re.MULTILINE))
    removers = [
        path.name
        for path in (root / "shared").rglob("*.py")
        if re.search(r"\.(submit_removals|removed\.add)\(", path.read_text())
    ]
    assert sorted(removers) == ["add.py", "collection.py", "draft.py"]
