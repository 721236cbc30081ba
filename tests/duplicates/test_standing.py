"""What a report says when files are links, lie in bins, or have changed since they were added."""

import os

import cv2
import pytest

import sightword
from sightword.errors import InvalidRequest
from sightword.schema import Task
from tests.samples import encoded, jpeg, synthetic

SIZE = (240, 180)
SMALL = encoded(cv2.resize(synthetic(1, SIZE), (160, 120), interpolation=cv2.INTER_AREA))


def added(collection, folder, files):
    for name, data in files.items():
        (path := folder / name).parent.mkdir(exist_ok=True)
        if data:
            path.write_bytes(data)
        collection.add(path, name)


def said(groups):
    return [[(copy.id, copy.kind, copy.spare) for copy in group] for group in groups]


def test_the_names_of_one_file_are_one_entry(collection, tmp_path):
    (tmp_path / "link").symlink_to("real")
    added(collection, tmp_path, {"real": jpeg(1, SIZE), "link": None})
    (tmp_path / "hard").hardlink_to(tmp_path / "real")
    added(collection, tmp_path, {"hard": None})
    assert collection.duplicates() == []
    added(collection, tmp_path, {"small": SMALL})
    ((best, small),) = collection.duplicates()
    assert best.id != "link" and {best.id, *best.links} == {"real", "link", "hard"}
    assert small.spare


def test_a_file_in_a_bin_or_gone_or_changed_is_never_best(collection, tmp_path):
    names = ["$Recycle.Bin/a", "gone", "changed", "touched"]
    added(collection, tmp_path, dict.fromkeys(names, jpeg(1, SIZE)) | {"small": SMALL})
    (tmp_path / "gone").unlink()
    (tmp_path / "changed").write_bytes(jpeg(2))
    os.utime(tmp_path / "touched", (0, 0))
    (group,) = collection.duplicates()
    assert group[0].id == "touched"
    assert {copy.id for copy in group if copy.spare} == {"$Recycle.Bin/a", "small"}

    (tmp_path / "touched").unlink()
    (group,) = collection.duplicates()
    assert group[0].id == "small" and not any(copy.spare for copy in group)


def test_files_that_are_all_out_of_reach_are_judged_as_stored(collection, tmp_path):
    added(collection, tmp_path, {"large": jpeg(1, SIZE), "small": SMALL})
    for name in ("large", "small"):
        (tmp_path / name).unlink()
    assert said(collection.duplicates()) == [[("large", "best", False), ("small", "resized", True)]]


def test_an_old_report_leaves_out_what_was_replaced(collection):
    for id, data in {"large": jpeg(1, SIZE), "small": SMALL, "small too": SMALL}.items():
        collection.add(data, id)
    job = collection.wait(collection.submit_task(Task(kind="duplicates")))
    assert job.report.spare_bytes == 2 * len(SMALL)
    collection.add(jpeg(2), "large", replace=True)
    assert said(collection.job(job.id).report.duplicates) == [
        [("small", "best", False), ("small too", "identical", True)]
    ]


def test_against_another_collection(collection, tmp_path):
    def against(name):
        job = collection.wait(collection.submit_task(Task(kind="duplicates", against=name)))
        if job.error:
            raise InvalidRequest(job.error)
        return job.report.duplicates

    better = encoded(cv2.resize(synthetic(2, SIZE), (160, 120), interpolation=cv2.INTER_AREA))
    with sightword.open(tmp_path / "data", "archive") as archive:
        added(archive, tmp_path, {"1": jpeg(1, SIZE), "1 again": jpeg(1, SIZE), "2": better})
        added(archive, tmp_path, {"both": jpeg(3)})
    ours = {"small": SMALL, "large": jpeg(2, SIZE), "both": None, "new": jpeg(4), "new 2": jpeg(4)}
    added(collection, tmp_path, ours)
    groups = against("archive")
    assert all([copy.collection for copy in group] == ["archive", None] for group in groups)
    assert {(best.id[0], copy.id, copy.spare) for best, copy in groups} == {
        ("1", "small", True),
        ("2", "large", False),
        ("b", "both", False),
    }
    for name, cause in {"archiv": "no collection", "default": "this very"}.items():
        with pytest.raises(InvalidRequest, match=cause):
            against(name)
