"""`search` with folders, tables and drawings."""

import csv
import io

import numpy as np
import pytest
from PIL import Image

from tests.cli.test_commands import command_for
from tests.samples import encoded, jpeg, synthetic
from tests.transfer.folders import fill

SIZE = (320, 240)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("searching")


@pytest.fixture(scope="module")
def shop(folder):
    (folder / "shop").mkdir()
    for seed in range(3):
        (folder / f"shop/{seed}.jpg").write_bytes(jpeg(seed, SIZE))
    run = command_for(("--data", str(folder / "data")))
    run("add", folder / "shop")
    return run


def test_a_folder_gives_a_table_that_a_spreadsheet_can_trust(shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (inner := tmp_path / "=new/inner").mkdir(parents=True)
    (inner.parent / "a.jpg").write_bytes(encoded(synthetic(2, SIZE)[30:]))
    (inner.parent / "notes.txt").write_text("not a picture")
    (inner / "b.jpg").write_bytes(jpeg(9, SIZE))
    (inner / "c.jpg").write_bytes(jpeg(1, SIZE)[:900])

    printed = shop("search", "=new", "--csv", "--limit", 1, status=1)

    table = [line for line in printed.splitlines() if line.startswith('"')]
    rows = list(csv.DictReader(io.StringIO("\n".join(table))))
    assert [row["query"] for row in rows] == [
        "'=new/a.jpg",
        "'=new/notes.txt",
        "'=new/inner/b.jpg",
        "'=new/inner/c.jpg",
    ]
    assert [row["verdict"] for row in rows] == ["match", "", "similar", ""]
    assert rows[0]["id"] == "shop/2.jpg"
    assert rows[1]["error"] == "not searched: not an image"
    assert "c.jpg" in rows[3]["error"]


def test_what_a_folder_search_passes_over_is_named(shop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    others = dict.fromkeys(["new/clips/b.mp4", "new/a.xmp", "new/.DS_Store"], b"words")
    fill(tmp_path, {"new/a.jpg": jpeg(2, SIZE), **others})

    for options in ([], ["--combine", "--mode", "similar"], ["--draw", "found.png"]):
        printed = shop("search", "new", *options)
        assert "new/clips/b.mp4: not searched: video" in printed
        assert "passed over 2 hidden or sidecar files" in printed and "xmp" not in printed
    found, passed = shop("search", "new", "--json")
    assert found["hits"][0]["id"] == "shop/2.jpg"
    assert passed == {
        "query": "new/clips/b.mp4",
        "error": "not searched: video",
        "skipped": "video",
    }

    printed = shop("search", "new/clips", status=1)
    assert "b.mp4: not searched" in printed and "holds no pictures" in printed


def test_the_things_found_are_numbered_and_drawn(shop, tmp_path):
    both = np.full((300, 760, 3), 128, np.uint8)
    both[30:270, 30:350], both[30:270, 410:730] = synthetic(0, SIZE), synthetic(1, SIZE)
    (query := tmp_path / "both.jpg").write_bytes(encoded(both))

    printed = shop("search", query, "--draw", tmp_path / "found.png")

    assert "2 matches of 2 things" in printed
    assert "thing 2" in printed
    with Image.open(tmp_path / "found.png") as drawing:
        assert drawing.getpixel((200, 30)) == drawing.getpixel((600, 270)) == (0, 200, 83)
    assert "overwrite" in shop("search", query, "--draw", query, status=2)


def test_a_mistyped_collection_fails_and_names_the_others(shop, folder):
    (name,) = [one["name"] for one in shop("status", "--json")]
    mistyped = command_for(("--data", str(folder / "data")))
    printed = mistyped("search", folder / "shop/0.jpg", status=1)
    assert "does not exist" in printed
    assert name in printed


def test_words_are_passed_on(shop, folder):
    assert "train --meaning" in shop("search", "--text", "a red bus", status=1)
    assert "not both" in shop("search", folder / "shop/0.jpg", "--text", "bus", status=2)
