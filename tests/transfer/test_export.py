import pytest

from sightword.errors import InvalidRequest
from sightword.schema import Upload
from sightword.transfer import listing
from sightword.transfer.add import add_paths
from sightword.transfer.export import export
from tests.samples import jpeg
from tests.transfer.folders import contents, counts, fill


def test_any_id_stays_inside_and_comes_back(collection, new_collection, tmp_path):
    ids = ["trip/a.jpg", "Trip/A.JPG", "trip/a.jpg/b", "trip/a", "../up.jpg", f"{tmp_path}/abs.jpg"]
    ids += ["..", "/", ".hidden/.x", "..\\w", "nul.jpg", "a\0\nb\u2028", "é" * 1000, "d/" * 500]
    ids += ["e\u0301.jpg", "é.jpg", "raw.nef", listing.NAME, f"{listing.NAME}/x", "@eaDir/x.jpg"]
    uploads = [Upload(data=jpeg(n), id=id, metadata={"n": [n]}) for n, id in enumerate(ids)]
    collection.submit_images(uploads)

    out = tmp_path / "out"
    assert export(collection, out).exported == len(ids)
    assert list(tmp_path.iterdir()) == [out]
    assert (out / "trip/a.jpg").read_bytes() == jpeg(0)
    paths = [str(path).casefold() for path in out.rglob("*")]
    assert len(set(paths)) == len(paths)

    moved, copy = out.rename(tmp_path / "moved"), new_collection()
    assert counts(add_paths(copy, moved)) == {"added": len(ids)}
    assert contents(copy) == contents(collection)
    assert [copy.read(id) for id in ids] == [upload.data for upload in uploads]
    assert counts(add_paths(copy, moved, sync=True)) == {"unchanged": len(ids)}


def test_nothing_is_overwritten(collection, tmp_path):
    with pytest.raises(InvalidRequest, match="is not empty"):
        export(collection, fill(tmp_path, {"mine.txt": b"mine"}))


def test_a_lost_original_fails_alone(collection, tmp_path):
    add_paths(collection, fill(tmp_path / "p", {"a.jpg": 1, "b.jpg": 2}), in_place=True)
    (tmp_path / "p/a.jpg").unlink()
    summary = export(collection, tmp_path / "out")
    assert (summary.exported, [failure.id for failure in summary.failures]) == (1, ["p/a.jpg"])


def test_a_listing_reaches_only_files_in_its_folder(collection, tmp_path):
    lines = b'{"file": "../secret.jpg", "id": "s"}\n{"file": "a.jpg", "id": "a"}\n'
    fill(
        tmp_path, {"secret.jpg": 1, "out/a.jpg": 2, "out/new.jpg": 3, f"out/{listing.NAME}": lines}
    )
    (failure,) = add_paths(collection, tmp_path / "out").failures
    assert "secret.jpg is missing from the export" in failure.error
    assert list(contents(collection)) == ["a", "out/new.jpg"]

    fill(tmp_path, {f"out/{listing.NAME}": lines[:-9]})
    with pytest.raises(InvalidRequest, match="line 2"):
        add_paths(collection, tmp_path / "out")
