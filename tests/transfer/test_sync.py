"""A picture is its content, not its path."""

import os
import shutil

import numpy as np
import pytest
from PIL import Image, ImageDraw

from sightword.errors import InvalidRequest
from sightword.schema import Edit
from sightword.transfer.add import add_paths
from tests.samples import encoded, jpeg, synthetic
from tests.transfer.folders import contents, counts, fill, missing, retagged


@pytest.fixture
def photos(tmp_path, collection):
    """Three that are added, each with its number as metadata."""
    folder = fill(tmp_path / "photos", {f"{n}.jpg": n for n in (1, 2, 3)})
    add_paths(collection, folder)
    edits = [Edit(id=f"photos/{n}.jpg", metadata={"n": n}) for n in (1, 2, 3)]
    collection.wait(collection.submit_edits(edits))
    return folder


def numbers(collection):
    return {id: metadata.get("n") for id, metadata in contents(collection).items()}


def sync(collection, *folders, **options):
    """Its counts, which a dry run must foresee."""
    foreseen = add_paths(collection, folders, sync=True, dry_run=True, **options)
    done = add_paths(collection, folders, sync=True, **options)
    assert counts(done) == counts(foreseen)
    return counts(done)


def swap(a, b):
    a.rename(spare := a.with_name("spare"))
    b.rename(a)
    spare.rename(b)


AS_ADDED = {"photos/1.jpg": 1, "photos/2.jpg": 2, "photos/3.jpg": 3}


def test_metadata_follows_renumbered_photos(collection, photos):
    (photos / "2.jpg").rename(photos / "1.jpg")
    (photos / "3.jpg").rename(photos / "2.jpg")
    assert counts(add_paths(collection, photos)) == {"failed": 2}
    assert numbers(collection) == AS_ADDED
    assert sync(collection, photos) == {"moved": 2, "removed": 1}
    assert numbers(collection) == {"photos/1.jpg": 2, "photos/2.jpg": 3}
    assert collection.search(jpeg(3))[0].id == "photos/2.jpg"

    ((id, metadata),) = missing(collection).items()
    assert metadata == {"n": 1}
    collection.restore(id)
    assert sync(collection, photos) == {"unchanged": 2}
    assert collection.read(id) == jpeg(1)
    assert collection.search(jpeg(1))[0].id == id


def test_a_swap_survives_being_split_over_writes(collection, photos, monkeypatch):
    monkeypatch.setattr("sightword.transfer.add.MOVES", 1)
    swap(photos / "1.jpg", photos / "2.jpg")
    assert sync(collection, photos) == {"moved": 2, "unchanged": 1}
    assert numbers(collection) == {"photos/1.jpg": 2, "photos/2.jpg": 1, "photos/3.jpg": 3}
    assert not missing(collection)


@pytest.mark.parametrize("edit", [bytes, retagged])
@pytest.mark.parametrize("order", [1, -1])
def test_a_file_moves_to_another_synced_folder(collection, photos, tmp_path, order, edit):
    other = fill(tmp_path / "other", {"x.jpg": edit(jpeg(1))})
    (photos / "1.jpg").unlink()
    for folder in [photos, other][::order]:
        sync(collection, folder)
    assert numbers(collection) == {"other/x.jpg": 1, "photos/2.jpg": 2, "photos/3.jpg": 3}


def test_a_plain_add_follows_a_rename(collection, photos):
    (photos / "1.jpg").rename(photos / "new.jpg")
    assert counts(add_paths(collection, photos)) == {"moved": 1, "unchanged": 2}
    assert sync(collection, photos) == {"unchanged": 3}
    assert numbers(collection)["photos/new.jpg"] == 1


def test_new_headers_do_not_hide_a_swap_or_leave_versions_behind(collection, photos):
    fill(photos, {"1.jpg": retagged(jpeg(2)), "2.jpg": retagged(jpeg(1), orientation=6)})
    fill(photos, {"3.jpg": retagged(jpeg(3))})
    assert sync(collection, photos) == {"replaced": 3}
    assert numbers(collection) == {"photos/1.jpg": 2, "photos/2.jpg": 1, "photos/3.jpg": 3}
    assert collection.read("photos/1.jpg") == retagged(jpeg(2))
    assert not missing(collection)


def test_a_file_saved_again_gets_the_metadata_but_never_the_place(collection, photos, tmp_path):
    photos.rename(tmp_path / "unplugged")
    Image.open(tmp_path / "unplugged/1.jpg").save(tmp_path / "again.jpg", quality=97)
    assert counts(add_paths(collection, tmp_path / "again.jpg")) == {"added": 1}
    assert numbers(collection) == AS_ADDED | {"again.jpg": 1}


def test_one_form_with_other_figures_is_another_picture(collection, photos):
    def invoice(total):
        page = Image.new("RGB", (1240, 1754), "white")
        for line in range(20):
            text = f"Item {line} ........ {total if line == 19 else 10}.00"
            ImageDraw.Draw(page).text((100, 100 + 60 * line), text, "black", font_size=22)
        return encoded(np.array(page))

    add_paths(collection, fill(photos, {"may.jpg": invoice(18)}))
    collection.update("photos/may.jpg", {"n": 5})
    (photos / "may.jpg").unlink()
    assert sync(collection, fill(photos, {"june.jpg": invoice(16)}))["added"] == 1
    assert numbers(collection)["photos/june.jpg"] is None


def test_a_subfolder_that_comes_back_has_its_metadata(collection, photos, tmp_path):
    (photos / "trip").mkdir()
    (photos / "1.jpg").rename(photos / "trip/1.jpg")
    sync(collection, photos)
    (photos / "trip").rename(tmp_path / "away")
    assert sync(collection, photos) == {"removed": 1, "unchanged": 2}
    assert missing(collection) == {"photos/trip/1.jpg": {"n": 1}}
    (tmp_path / "away").rename(photos / "trip")
    assert sync(collection, photos) == {"added": 1, "unchanged": 2}
    assert numbers(collection)["photos/trip/1.jpg"] == 1
    assert not missing(collection)


def test_a_copy_has_its_pictures_metadata_or_inherits_it(collection, photos):
    sync(collection, fill(photos, {"copy.jpg": 1, "4.jpg": 4, "twin.jpg": 4}))
    collection.update("photos/4.jpg", {"n": 4})
    (photos / "4.jpg").unlink()
    sync(collection, photos)
    assert numbers(collection) == AS_ADDED | {"photos/copy.jpg": 1, "photos/twin.jpg": 4}


def test_each_copy_of_a_retagged_picture_has_its_metadata(collection, photos):
    sync(collection, fill(photos, dict.fromkeys(["1.jpg", "2.jpg", "new.jpg"], retagged(jpeg(1)))))
    assert numbers(collection) == AS_ADDED | {"photos/2.jpg": 1, "photos/new.jpg": 1}


def test_a_new_photo_over_an_old_one_keeps_the_ids_metadata(collection, photos):
    assert sync(collection, fill(photos, {"1.jpg": 9})) == {"replaced": 1, "unchanged": 2}
    assert numbers(collection) == AS_ADDED
    assert collection.read("photos/1.jpg") == jpeg(9)
    assert list(missing(collection).values()) == [{"n": 1}]

    assert sync(collection, fill(photos, {"1.jpg": 1}))["added"] == 1
    assert numbers(collection) == AS_ADDED
    assert collection.read("photos/1.jpg") == jpeg(1)


def test_a_broken_file_over_a_picture_leaves_it(collection, photos):
    fill(photos, {"1.jpg": jpeg(9)[:3000]})
    assert add_paths(collection, photos, sync=True).failed == 1
    assert collection.read("photos/1.jpg") == jpeg(1)
    assert numbers(collection) == AS_ADDED


@pytest.mark.parametrize("names", [("1.jpg", "2.jpg", "3.jpg", "4.jpg"), ("7.jpg", "8.jpg")])
def test_another_memory_card_costs_the_first_nothing(collection, photos, tmp_path, names):
    photos.rename(tmp_path / "first card")
    fill(photos, {name: 10 + n for n, name in enumerate(names)})
    (refusal,) = add_paths(collection, photos, sync=True).failures
    assert "another disk" in refusal.error and "--beside" in refusal.error
    assert numbers(collection) == AS_ADDED

    add_paths(collection, photos)  # which must not disarm the next sync
    add_paths(collection, photos, sync=True)
    assert not add_paths(collection, photos, beside=True).failed
    assert sync(collection, photos) == {"unchanged": len(names)}
    assert numbers(collection).items() >= AS_ADDED.items()
    assert len(numbers(collection)) == 3 + len(names)
    assert collection.read("photos/1.jpg") == jpeg(1)

    shutil.rmtree(photos)
    (tmp_path / "first card").rename(photos)
    assert sync(collection, photos, beside=True) == {"unchanged": 3}
    assert sync(collection, photos) == {"unchanged": 3}
    assert not missing(collection)


def test_force_syncs_whatever_is_there(collection, photos):
    shutil.rmtree(photos)
    assert sync(collection, fill(photos, {"1.jpg": 9}), force=True) == {"replaced": 1, "removed": 2}
    shutil.rmtree(photos)
    assert sync(collection, photos, force=True) == {"removed": 1}
    assert (len(missing(collection)), contents(collection)) == (4, {})
    with pytest.raises(InvalidRequest, match="--sync"):
        add_paths(collection, photos, force=True)


def test_an_edited_picture_counts_as_found(collection, tmp_path):
    pixels = synthetic(1, (480, 360))
    add_paths(collection, fill(tmp_path / "p", {"a.jpg": encoded(pixels), "b.jpg": 2}))
    (tmp_path / "p/b.jpg").unlink()
    fill(tmp_path / "p", {"a.jpg": encoded(pixels[40:, 30:-50])})
    assert sync(collection, tmp_path / "p") == {"replaced": 1, "removed": 1}
    assert len(missing(collection)) == 2


@pytest.mark.parametrize("replace", [False, True])
def test_two_folders_of_one_name_both_go_in(collection, photos, tmp_path, replace):
    second = fill(tmp_path / "b/photos", {"1.jpg": 8, "2.jpg": 2, "5.jpg": 5})
    assert counts(add_paths(collection, second, replace=replace)) == {"added": 3}
    add_paths(collection, fill(second, {"6.jpg": 6}))
    theirs = {"b/photos/1.jpg": None, "b/photos/5.jpg": None, "b/photos/6.jpg": None}
    assert numbers(collection) == AS_ADDED | theirs | {"b/photos/2.jpg": 2}

    (second / "2.jpg").unlink()
    assert sync(collection, second) == {"removed": 1, "unchanged": 3}
    assert numbers(collection) == AS_ADDED | theirs


def test_a_named_copy_does_not_take_over_its_pictures_source(collection, tmp_path):
    fill(tmp_path, {"x/a.jpg": 1, "y/a.jpg": 1})
    add_paths(collection, tmp_path / "x/a.jpg")
    assert counts(add_paths(collection, tmp_path / "y/a.jpg")) == {"unchanged": 1}
    assert collection.get("a.jpg").source.path == str(tmp_path / "x/a.jpg")


@pytest.mark.parametrize("name", ["Photos", "pictures", "elsewhere/photos"])
def test_a_renamed_folder_is_recognised(collection, photos, tmp_path, name):
    (tmp_path / "elsewhere").mkdir()
    moved = photos.rename(tmp_path / name)
    (moved / "3.jpg").unlink()
    assert not add_paths(collection, moved).added
    assert sync(collection, moved) == {"removed": 1, "unchanged": 2}
    assert numbers(collection) == {f"{moved.name}/{n}.jpg": n for n in (1, 2)}


def test_a_renamed_folder_is_recognised_with_every_header_edited(collection, photos, monkeypatch):
    monkeypatch.setattr("sightword.transfer.lookalikes.SEARCHES", 1)
    shutil.rmtree(photos)
    moved = fill(photos.with_name("moved"), {f"{n}.jpg": retagged(jpeg(n)) for n in (1, 2)})
    assert sync(collection, moved) == {"replaced": 2, "removed": 1}
    assert numbers(collection) == {"moved/1.jpg": 1, "moved/2.jpg": 2}


def test_a_folder_is_recognised_where_its_old_name_still_leads_to_it(collection, photos, tmp_path):
    """As it does on a disk that ignores letter case."""
    for old, new in [(photos, tmp_path / "Photos"), (tmp_path / "Photos", tmp_path / "other")]:
        old.symlink_to(old.rename(new))
        assert sync(collection, new) == {"moved": 3}


def test_a_chosen_id_stays_when_its_file_is_renamed(collection, photos):
    collection.add(fill(photos, {"4.jpg": 4}) / "4.jpg", "sku-4")
    (photos / "4.jpg").rename(photos / "chair.jpg")
    assert sync(collection, photos) == {"unchanged": 4}
    assert collection.get("sku-4").source.path == str(photos / "chair.jpg")


def test_a_removed_picture_stays_removed_in_a_renamed_folder(collection, photos, tmp_path):
    sync(collection, fill(photos, {"copy.jpg": 2}))
    digest = collection.get("photos/1.jpg").sha256
    collection.remove("photos/1.jpg")
    collection.remove("photos/copy.jpg")
    moved = shutil.copytree(photos, tmp_path / "moved", copy_function=shutil.copyfile)
    shutil.rmtree(photos)
    assert sync(collection, moved) == {"moved": 2, "skipped": 2}
    assert numbers(collection) == {"moved/2.jpg": 2, "moved/3.jpg": 3}
    assert counts(add_paths(collection, moved / "1.jpg")) == {"added": 1}
    assert collection.get("1.jpg").sha256 == digest


def test_a_removed_picture_does_not_return_as_its_missing_copy(collection, photos):
    sync(collection, fill(photos, {"one.jpg": 1, "two.jpg": 2, "two again.jpg": 2}))
    for name in ("one.jpg", "two.jpg"):
        (photos / name).unlink()
    sync(collection, photos)
    collection.remove("photos/1.jpg")
    collection.remove("photos/two again.jpg")
    sync(collection, photos.rename(photos.with_name("moved")))
    assert numbers(collection) == {"moved/2.jpg": 2, "moved/3.jpg": 3}
    assert list(missing(collection)) == ["photos/two.jpg"]


def test_a_plain_add_copies_what_was_added_in_place(collection, tmp_path):
    folder = fill(tmp_path / "p", {"a.jpg": 1, "b.jpg": 2})
    add_paths(collection, folder, in_place=True)
    collection.update("p/a.jpg", {"n": 1})
    (folder / "a.jpg").rename(folder / "c.jpg")
    sync(collection, folder, in_place=True)
    assert collection.read("p/c.jpg") == jpeg(1)
    (folder / "c.jpg").unlink()
    sync(collection, fill(folder, {"d.jpg": retagged(jpeg(1))}), in_place=True)
    assert counts(add_paths(collection, folder)) == {"updated": 2}
    shutil.rmtree(folder)
    assert [collection.read(id) for id in ("p/d.jpg", "p/b.jpg")] == [retagged(jpeg(1)), jpeg(2)]
    assert numbers(collection)["p/d.jpg"] == 1


def test_a_file_named_with_replace_is_read_whatever_its_size_and_time(collection, tmp_path):
    old, new = (encoded(synthetic(seed), "BMP") for seed in (1, 2))
    add_paths(collection, path := fill(tmp_path, {"a.bmp": old}) / "a.bmp")
    status = path.stat()
    path.write_bytes(new)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))
    assert counts(add_paths(collection, path, replace=True)) == {"replaced": 1}
    assert collection.read("a.bmp") == new


def test_recycle_bins_are_skipped(collection, photos):
    bins = ["@Recycle", "$Recycle.Bin/S-1-5", "#recycle", ".Trash-1000/files", "RECYCLER"]
    fill(photos, {f"{name}/1.jpg": 1 for name in bins} | {"recycle/4.jpg": 4})
    (photos / "1.jpg").unlink()
    assert sync(collection, photos) == {"added": 1, "removed": 1, "unchanged": 2, "skipped": 5}


def test_a_sidecar_reaches_a_pictures_info(collection, new_collection, photos, tmp_path):
    def title():
        return collection.get("photos/1.jpg").info.title

    def xmp(title):
        return f"""<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
            <rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" dc:title="{title}"/>
        </rdf:RDF>""".encode()

    fill(photos, {"1.xmp": xmp("Harbour"), "4.jpg": 4, "4.jpg.xmp": xmp("Mill"), "2.xmp": b"<"})
    summary = add_paths(collection, photos)
    assert (title(), summary.added, len(summary.warnings)) == ("Harbour", 1, 1)
    assert [record.id for record in collection.records("info.title=mill")] == ["photos/4.jpg"]
    assert counts(add_paths(collection, photos)) == {"unchanged": 4, "skipped": 3}
    add_paths(collection, fill(photos, {"1.xmp": xmp("The quay")}))
    assert title() == "The quay"
    collection.export(tmp_path / "export")
    add_paths(imported := new_collection(), tmp_path / "export")
    assert imported.get("photos/1.jpg").info.title == "The quay"
    (photos / "1.xmp").unlink()
    add_paths(collection, photos)
    assert title() is None
