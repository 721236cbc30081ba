import errno
import os
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import sightword
from sightword.errors import NotFound
from sightword.transfer import spares_journal
from sightword.transfer.spares import move_spares, undo_move
from tests.samples import jpeg
from tests.transfer.folders import Killed, killed_after


def tree_of(folder):
    return {
        str(path.relative_to(folder)): path.readlink() if path.is_symlink() else path.read_bytes()
        for path in folder.rglob("*")
        if path.is_symlink() or path.is_file()
    }


def ids(collection):
    return {record.id: record.metadata for record in collection.records()}


def on_another_disk(patch, folder):
    rename = Path.rename

    def refusing(source, target):
        if source.is_relative_to(folder) != Path(target).is_relative_to(folder):
            raise OSError(errno.EXDEV, "another disk")
        return rename(source, target)

    patch.setattr(Path, "rename", refusing)


@pytest.fixture
def pair(collection, tmp_path):
    """A folder with two files of one picture; the best copy's and the spare one's paths."""
    (folder := tmp_path / "photos" / "2024").mkdir(parents=True)
    for name in ("a.jpg", "b.jpg"):
        (folder / name).write_bytes(jpeg(1))
    collection.add_paths(folder.parent)
    ((best, spare),) = collection.duplicates()
    return tmp_path / best.id, tmp_path / spare.id


FILES = st.tuples(st.sampled_from(["copy", "copy", "hard", "symbolic"]), st.integers(0, 7))


@settings(max_examples=4, suppress_health_check=list(HealthCheck))
@given(st.lists(FILES, min_size=4, max_size=7), st.randoms(use_true_random=True), st.booleans())
def test_killed_anywhere_it_loses_no_picture_and_undo_restores_the_tree(
    tmp_path_factory, files, random, apart
):
    root = tmp_path_factory.mktemp("spares")
    tree, aside, made = root / "tree", root / "aside", []
    for number, (how, which) in enumerate([("copy", 0), ("copy", 1), ("copy", 0), *files]):
        (path := tree / f"{number % 3}" / f"{number // 3}.jpg").parent.mkdir(
            parents=True, exist_ok=True
        )
        earlier = made[which % len(made)] if made else None
        if how == "copy":
            path.write_bytes(jpeg(which % 3))
        elif how == "hard":
            path.hardlink_to(earlier.resolve())
        else:
            path.symlink_to(os.path.relpath(earlier, path.parent))
        made.append(path)
    before = tree_of(tree)
    pictures = {content for content in before.values() if isinstance(content, bytes)}

    with sightword.open(root / "data") as collection, pytest.MonkeyPatch.context() as patch:
        if apart:
            on_another_disk(patch, aside)
        for path in made:
            collection.add(path, str(path.relative_to(root)), {path.parent.name + path.stem: 1})
        records, groups = ids(collection), collection.duplicates()
        for lines in (random.randrange(400) for _ in range(5)):
            with killed_after(lines):
                move_spares(collection, groups, aside)
            assert pictures <= set(tree_of(tree).values())
            collection.settle()
            with suppress(NotFound), killed_after(lines // 3):
                undo_move(collection, aside)
            assert pictures <= set(tree_of(tree).values())
            with suppress(NotFound):  # nothing had been moved, or all is back
                undo_move(collection, aside)
            assert (tree_of(tree), ids(collection)) == (before, records)

        with killed_after(random.randrange(150)):
            move_spares(collection, groups, aside)
        move_spares(collection, collection.duplicates(), aside)
        left = [tree / name for name in tree_of(tree)]
        assert {path.read_bytes() for path in left} == pictures
        assert len({path.stat().st_ino for path in left}) == len(pictures)
        assert set(ids(collection)) == {str(path.relative_to(root)) for path in left}
        undo_move(collection, aside)
        assert (tree_of(tree), ids(collection)) == (before, records)


def test_a_dry_run_says_the_same_and_nothing_is_overwritten(collection, pair, tmp_path):
    spare, aside = pair[1], tmp_path / "aside"
    (taken := aside / spare.relative_to(tmp_path)).parent.mkdir(parents=True)
    taken.write_text("mine")
    groups, before = collection.duplicates(), tree_of(tmp_path / "photos")
    foreseen = move_spares(collection, groups, aside, dry_run=True)
    assert tree_of(tmp_path / "photos") == before and len(tree_of(aside)) == 1
    assert move_spares(collection, groups, aside) == foreseen
    assert foreseen[0].target == str(taken.with_stem(f"{taken.stem} (2)"))
    assert (taken.read_text(), collection.status().missing) == ("mine", 1)

    spare.write_text("new")
    (result,) = undo_move(collection, aside)
    assert (result.status, spare.read_text()) == ("failed", "new")
    spare.unlink()
    undo_move(collection, aside)
    assert tree_of(tmp_path / "photos") == before and len(tree_of(aside)) == 1


@pytest.mark.parametrize("which", [0, 1])
def test_a_file_that_changed_unnoticed_stops_the_move(collection, pair, tmp_path, which):
    groups, status = collection.duplicates(), pair[which].stat()
    pair[which].write_bytes(jpeg(1)[:-3] + b"abc")
    os.utime(pair[which], ns=(status.st_atime_ns, status.st_mtime_ns))
    (result,) = move_spares(collection, groups, tmp_path / "aside")
    assert result.status == "skipped" and "has changed" in result.error
    assert pair[1].exists()


def test_a_best_copy_that_has_become_a_link_stops_the_move(collection, pair, tmp_path):
    groups, (best, spare) = collection.duplicates(), pair
    best.unlink()
    best.symlink_to(spare)
    (result,) = move_spares(collection, groups, tmp_path / "aside")
    assert result.status == "skipped" and best.read_bytes() == jpeg(1)


def test_metadata_is_carried_over_unless_it_clashes(collection, pair, tmp_path):
    best, spare = (str(path.relative_to(tmp_path)) for path in pair)
    collection.update(best, {"year": 2020})
    groups = collection.duplicates()
    collection.update(spare, {"year": 2021, "place": "Oslo"})
    (result,) = move_spares(collection, groups, tmp_path / "aside")
    assert result.error.endswith("in year") and pair[1].exists()
    collection.update(spare, {"place": "Oslo"})
    move_spares(collection, groups, tmp_path / "aside")
    assert ids(collection) == {best: {"year": 2020, "place": "Oslo"}}


def test_an_id_cannot_lead_out_of_the_folder(collection, tmp_path):
    for name in ("a.jpg", "b.jpg"):
        (tmp_path / name).write_bytes(jpeg(1))
        collection.add(tmp_path / name, f"../../{name}")
    (result,) = move_spares(collection, collection.duplicates(), tmp_path / "aside")
    assert Path(result.target).parent == tmp_path / "aside"


def test_undo_passes_over_a_torn_line_and_names_the_right_collection(collection, pair, tmp_path):
    (aside := tmp_path / "aside").mkdir()
    (aside / spares_journal.NAME).write_text('{"collection": "def')
    move_spares(collection, collection.duplicates(), aside)
    with (
        sightword.open(tmp_path / "data", "other") as other,
        pytest.raises(NotFound, match=collection.name),
    ):
        undo_move(other, aside)
    undo_move(collection, aside)
    assert pair[1].exists() and not any(aside.iterdir())


def test_a_folder_inside_the_tree_is_not_added_again(collection, pair, tmp_path):
    photos = tmp_path / "photos"
    move_spares(collection, collection.duplicates(), photos / "spare")
    collection.add_paths(photos, sync=True)
    assert [*ids(collection)] == [str(pair[0].relative_to(tmp_path))]


def test_metadata_reaches_the_best_copy_despite_a_kill_and_a_sync(
    collection, pair, tmp_path, monkeypatch
):
    def move_and_die(source, target):
        spares_journal.move(source, target)
        raise Killed

    best, spare = (str(path.relative_to(tmp_path)) for path in pair)
    collection.update(best, {"year": 2020})
    collection.update(spare, {"place": "Oslo"})
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr("sightword.transfer.spares.move", move_and_die)
        move_spares(collection, collection.duplicates(), tmp_path / "aside")
    collection.add_paths(tmp_path / "photos", sync=True)
    move_spares(collection, collection.duplicates(), tmp_path / "aside")
    assert ids(collection) == {best: {"year": 2020, "place": "Oslo"}}


def test_an_old_report_overwrites_nothing_and_needs_its_best_copy(collection, pair, tmp_path):
    best, spare = (str(path.relative_to(tmp_path)) for path in pair)
    groups = collection.duplicates()
    collection.update(best, {"year": 2020})
    collection.update(spare, {"year": 2021})
    assert move_spares(collection, groups, tmp_path / "aside")[0].error.endswith("in year")
    collection.remove(best)
    assert "has been removed" in move_spares(collection, groups, tmp_path / "aside")[0].error
