"""Documents, info and filters, through a collection and the command."""

import csv
import io

import pytest
from PIL import Image
from typer.testing import CliRunner

import sightword
from sightword.errors import InvalidRequest
from sightword_cli.app import app
from tests.pictures.making import PHOTO, XMP, document, saved
from tests.samples import jpeg, photo

SIZE = (64, 48)
CAT = Image.fromarray(photo("chelsea.png"))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, page = tmp_path_factory.mktemp("data"), Image.new("RGB", (700, 780), "white")
    page.paste(CAT, (200, 400))
    with sightword.open(folder) as collection:
        collection.add(document([PHOTO, page]), "book.pdf")
        collection.add(saved(PHOTO.rotate(9), "JPEG", xmp=XMP), "=port.jpg", {"shop": "south"})
        for seed, shop in enumerate(["North", "north", "gone"]):
            collection.add(jpeg(seed, SIZE), str(seed), {"shop": shop, "tags": ["a"], shop: 1})
        collection.update("1", {"shop": "NORTH", "price": "7.00"})
        collection.remove("2")
    return folder


@pytest.fixture
def collection(folder):
    with sightword.open(folder) as collection:
        yield collection


def run(folder, *arguments):
    result = CliRunner().invoke(app, ["--data", str(folder), *map(str, arguments)])
    assert result.exit_code == 0, result.output
    return result.output


def test_a_photo_finds_its_page_and_a_pdf_is_a_query(collection):
    best = collection.search(CAT)[0]
    assert (best.id, best.page, best.verdict) == ("book.pdf", 2, "match")
    best = collection.search(saved(CAT, "PDF"))[0]
    assert (best.id, best.page, best.verdict) == ("book.pdf", 2, "match")


def test_keys_and_values_in_use_follow_edits_and_removals(collection):
    keys = collection.keys().keys
    assert list(keys)[:2] == ["id", "shop"]
    assert (keys["id"], keys["shop"], keys["price"]) == ([], ["North", "south"], ["7.00"])
    assert keys["info.keywords"] == ["boat", "港"]
    assert not {"gone", "north"} & keys.keys()


@pytest.mark.parametrize(
    ("expression", "message"),
    [
        ("shpo=north", "no picture has the key 'shpo'; the nearest in use: shop,"),
        ("Price!=7", "the nearest in use: price,"),
        ("taken>1900", r"the nearest in use: info\.taken,"),
        ("gone=1", "no picture has the key 'gone'"),
        ("shop>5", "the values of 'shop', such as 'North', cannot be compared"),
    ],
)
def test_a_filter_that_could_find_nothing_says_why(collection, expression, message):
    with pytest.raises(InvalidRequest, match=message):
        collection.page(filter=expression)
    with pytest.raises(InvalidRequest, match=message):
        collection.search(CAT, filter=expression)


def test_a_value_that_none_has_and_an_empty_collection_are_no_error(collection, tmp_path):
    assert collection.page(filter="shop=west").total == 0
    with sightword.open(tmp_path) as empty:
        assert (empty.page(filter="shop=west").total, empty.keys().keys) == (0, {})
        empty.remove(empty.add(jpeg(0, SIZE)).id)
        assert empty.search(CAT, filter="shop=west") == []


def test_show_prints_pages_and_info(folder):
    assert "\npages   2\n" in run(folder, "show", "book.pdf")
    shown = dict(line.split(maxsplit=1) for line in run(folder, "show", "=port.jpg").splitlines())
    assert (shown["taken"], shown["keywords"]) == ("1940-05", "boat, 港")
    assert shown["caption"] == "Boats & <nets>\\nat dawn"


def test_a_listing_in_csv_is_read_back_unchanged(folder, collection, tmp_path):
    before, text = list(collection.records()), run(folder, "list", "--csv")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert [row["id"] for row in rows] == ["book.pdf", "'=port.jpg", "0", "1"]
    assert (rows[2]["tags (JSON)"], rows[3]["price"]) == ('["a"]', "7.00")

    (path := tmp_path / "m.csv").write_text(text, encoding="utf-8")
    summary = collection.add_paths([], metadata=path)
    assert (summary.described, summary.warnings, summary.failures) == (0, [], [])
    assert list(collection.records()) == before


def test_missing_pictures_are_listed_and_removed_apart(tmp_path):
    (shop := tmp_path / "shop").mkdir()
    for seed in range(3):
        (shop / f"{seed}.jpg").write_bytes(jpeg(seed, SIZE))
    run(data := tmp_path / "data", "add", shop)
    (shop / "1.jpg").unlink()
    run(data, "add", shop, "--sync")
    assert run(data, "list", "--missing") == "shop/1.jpg\n"
    assert "\nmissing  since 2" in run(data, "show", "shop/1.jpg")
    assert run(data, "remove", "--missing") == "1 removed\n"
    assert (run(data, "list", "--missing"), run(data, "list")) == ("", "shop/0.jpg\nshop/2.jpg\n")
