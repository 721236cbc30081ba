"""The same commands against a data folder and against a server."""

import csv
import io
import json
import os
import uuid

import pytest
from PIL import Image
from typer.testing import CliRunner

from sightword_cli.app import app
from tests.api.serving import serving
from tests.evaluation.test_run import labelled_set
from tests.samples import encoded, jpeg, synthetic
from tests.transfer.folders import fill

SIZE = (320, 240)
AWKWARD = "=[red]\x1b[2J.jpg"


@pytest.fixture(scope="module", params=["--data", "--url"])
def location(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    if request.param == "--data":
        yield "--data", str(folder)
    else:
        with serving(folder) as url:
            yield "--url", url


def command_for(location):
    name = uuid.uuid4().hex

    def run(*arguments, status=0, input=None):
        line = [*location, *map(str, arguments), "--collection", name]
        result = CliRunner().invoke(app, line, input=input, catch_exceptions=False)
        assert result.exit_code == status, result.output
        if "--json" in arguments:
            return [json.loads(line) for line in result.stdout.splitlines()]
        return result.output

    return run


@pytest.fixture
def empty(location):
    return command_for(location)


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    pictures = {f"shop/{n}.jpg": jpeg(n, SIZE) for n in range(4)} | {AWKWARD: jpeg(1, SIZE)}
    pictures["crop.jpg"] = encoded(synthetic(2, SIZE)[40:220, 60:300])
    pictures["stranger.jpg"] = jpeg(99, SIZE)
    pictures["m.csv"] = b"file;sku\n2.jpg;007\n"
    return fill(tmp_path_factory.mktemp("files"), pictures)


@pytest.fixture(scope="module")
def shop(location, files):
    run = command_for(location)
    run("add", files / "shop", files / AWKWARD, "--metadata", files / "m.csv")
    return run


def test_add_counts_and_names_failures(empty, tmp_path):
    fill(tmp_path, {"p/a.jpg": 1, "p/bad.jpg": b"", "p/x.txt": b"x", "m.csv": b"id,k\na,1\nz,2"})
    text = empty("add", tmp_path / "p", "--metadata", tmp_path / "m.csv", status=1)
    assert "1 added, 0 unchanged, 1 skipped, 1 failed" in text
    assert "bad.jpg is empty" in text
    assert "line 3: no picture is called z" in text
    (tmp_path / "p/a.jpg").unlink()
    fill(tmp_path, {"p/bad.jpg": 2})
    text = empty("add", tmp_path / "p", "--sync", "--force", "--dry-run")
    assert "remove   p/a.jpg\nadd      p/bad.jpg\n" in text
    (summary,) = empty("add", tmp_path / "p", "--sync", "--force", "--json")
    assert (summary["added"], summary["removed"], summary["failed"]) == (1, 1, 0)


def test_search_gives_a_line_for_each_query(shop, files):
    queries = [files / "crop.jpg", files / "m.csv", files / "absent.jpg"]
    ids = ["--id", "shop/3.jpg", "--id", "none"]
    answers = shop("search", *queries, *ids, "--limit", 3, "--json", status=1)
    assert [answer["query"] for answer in answers] == [*map(str, queries), "shop/3.jpg", "none"]
    assert ["error" in answer for answer in answers] == [False, True, True, False, True]
    best, _, _ = answers[0]["hits"]
    assert (best["id"], best["verdict"], best["metadata"]) == (
        "shop/2.jpg",
        "match",
        {"sku": "007"},
    )


def test_search_in_words(shop, files):
    assert "stranger.jpg: no match" in shop("search", files / "stranger.jpg")
    text = shop("search", "-", "--region", "20,20,280,200", input=jpeg(0, SIZE))
    assert text.startswith("-: 1 match\n")
    assert text.splitlines()[2].endswith(str(files / "shop/0.jpg"))


def test_filters_and_combined_examples(shop, files):
    (answer,) = shop("search", files / "shop/0.jpg", "--filter", "sku=007", "--json")
    assert [hit["id"] for hit in answer["hits"]] == ["shop/2.jpg"]
    examples = files / "crop.jpg", files / "stranger.jpg"
    (answer,) = shop("search", *examples, "--mode", "similar", "--combine", "--json")
    assert len(answer["hits"]) == 5


def test_an_empty_collection_says_so(empty, files):
    assert "does not exist" in empty("search", files / "crop.jpg", status=1)
    assert "no collection" in empty("check", status=1)
    assert "does not exist" in empty("drop", "--yes", status=1)
    assert empty("status", "--json")[0]["images"] == 0
    empty("train")
    assert "is empty" in empty("search", files / "crop.jpg")


def test_confidence_is_shown_in_every_form(shop, files):
    query = ("search", files / "crop.jpg")
    first, second, *_ = shop(*query, "--json")[0]["hits"]
    assert first["confidence"] >= 0.8 and second["confidence"] < 0.2
    headings, row = (line.split() for line in shop(*query).splitlines()[1:3])
    assert 0 <= round(first["confidence"] - float(row[headings.index("confidence")]), 4) < 0.001
    headings, row, *_ = csv.reader(io.StringIO(shop(*query, "--csv")))
    assert ",".join(headings) == "query,rank,id,verdict,score,inliers,page,thing,error,confidence"
    assert float(row[-1]) == first["confidence"]

    pair = ("compare", files / "crop.jpg", files / "shop/2.jpg")
    shown = dict(line.split(maxsplit=1) for line in shop(*pair).splitlines())
    assert 0.8 <= float(shown["confidence"]) <= shop(*pair, "--json")[0]["confidence"]

    alike = (*query, "--mode", "similar")
    assert "confidence" not in shop(*alike).splitlines()[1]
    assert {row["confidence"] for row in csv.DictReader(io.StringIO(shop(*alike, "--csv")))} == {""}


def test_a_least_confidence_holds_for_each_picture_of_a_folder(shop, files, tmp_path):
    fill(tmp_path, {name: (files / name).read_bytes() for name in ("crop.jpg", "stranger.jpg")})
    query = ("search", tmp_path, "--min-confidence")
    crop, stranger = shop(*query, 0.5, "--json")
    assert ([hit["id"] for hit in crop["hits"]], stranger["hits"]) == (["shop/2.jpg"], [])
    assert "stranger.jpg: no hit has a confidence of 0.5 or more" in shop(*query, 0.5)
    rows = csv.DictReader(io.StringIO(shop(*query, 0.5, "--csv")))
    assert [row["id"] for row in rows] == ["shop/2.jpg", ""]
    for typed in ("90", "90%"):
        assert "from 0 to 1; for 90%, give 0.9" in shop(*query, typed, status=1)
    assert shop(*query, 0.5, "--mode", "similar", status=1).count("only ranks") == 1


def test_compare_draws_its_points(shop, files, tmp_path):
    pair = files / "crop.jpg", "--id", "shop/2.jpg"
    (comparison,) = shop("compare", *pair, "--draw", tmp_path / "m.png", "--json")
    assert comparison["outline"][0] == pytest.approx([60, 40], abs=5)
    with Image.open(tmp_path / "m.png") as drawing:
        x, y, *_ = comparison["points"][0]
        assert drawing.getpixel((int(x), int(y))) in [(255, 212, 0), (0, 0, 0)]
    assert "no match" in shop("compare", files / "crop.jpg", files / "stranger.jpg")
    assert "overwrite" in shop("compare", *pair, "--draw", pair[0], status=2)


def test_duplicates_in_three_forms(shop):
    (report,) = shop("duplicates", "--json")
    assert [{copy["id"] for copy in group} for group in report["duplicates"]] == [
        {"shop/1.jpg", AWKWARD}
    ]
    rows = csv.DictReader(io.StringIO(shop("duplicates", "--csv")))
    assert {row["id"] for row in rows} == {"shop/1.jpg", f"'{AWKWARD}"}
    assert "1 duplicate in 1 group" in shop("duplicates")


def test_clusters_hold_every_picture(shop):
    rows = list(csv.DictReader(io.StringIO(shop("clusters", "--groups", 2, "--csv"))))
    assert (len(rows), {row["group"] for row in rows}) == (5, {"1", "2"})


def test_ids_are_never_commands_to_the_terminal(shop, files):
    for command in (["list"], ["show", AWKWARD], ["duplicates"], ["search", files / AWKWARD]):
        assert "=[red]\\x1b[2J.jpg" in shop(*command)
    assert "\\x1b[1m" in shop("show", "\x1b[1m", status=1)


def test_edit_remove_and_drop(empty, tmp_path):
    name = os.fsdecode(b"caf\xe9.jpg")
    empty("add", fill(tmp_path / "p", {name: 1, "b.jpg": 2, "c.jpg": 3}))
    empty("edit", "p/b.jpg", "sku=007", "draft=a=b")
    (record,) = empty("edit", "p/b.jpg", "legs:=4", "--unset", "draft", "--json")
    assert record["metadata"] == {"sku": "007", "legs": 4}
    assert empty("remove", "--filter", "legs>3") == "1 removed\n"
    assert "1 removed" in empty("remove", f"p/{name}", "p/none", status=1)
    assert empty("list") == "p/c.jpg\n"
    assert "freed" in empty("compact")
    assert "0 repaired" in empty("check")

    collection = empty("status", "--json")[0]["name"]
    assert "--yes" in empty("drop", status=2)
    assert collection in empty("collections")
    empty("drop", "--yes")
    assert collection not in empty("collections")


def test_export_and_train(shop, empty, tmp_path):
    assert "5 exported" in shop("export", tmp_path / "out")
    empty("add", tmp_path / "out")
    assert empty("show", "shop/2.jpg", "--json")[0]["metadata"] == {"sku": "007"}
    (status,) = empty("train", "--clustering", "kmeans", "--words", 32, "--json")
    assert (status["images"], status["vocabulary"]["words"]) == (5, 32)
    assert "32 words by kmeans" in empty("status")
    assert "method" in empty("train", "--method", "magic", status=1)


def test_evaluate_leaves_no_collection(empty, tmp_path):
    truth, before = labelled_set(tmp_path / "s", range(3), ["both"] * 4), empty("collections")
    text = empty("evaluate", truth, "--hold-out", "--per-class", "--plot", tmp_path / "c.png")
    assert "ECE" in text and "R@98%" in text
    assert text.startswith("9 pictures added")
    assert text.splitlines()[2].split()[1:3] == ["3", "1.000"]
    assert (tmp_path / "c.png").read_bytes().startswith(b"\x89PNG")
    assert empty("collections") == before
