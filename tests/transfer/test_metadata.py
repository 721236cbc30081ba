import pytest

from sightword.errors import InvalidRequest
from sightword.schema import Record
from sightword.transfer.add import add_paths
from sightword.transfer.metadata import Candidate, MetadataFile, rows_of
from sightword.transfer.spreadsheet import write_sheet
from tests.transfer.folders import contents, fill

IDS = ["shop/1.jpg", "shop/2.jpg", "shop/x/cafe\u0301.JPG", "shop/x/b.jpg", "shop/y/b.jpg"]


def apply(tmp_path, text):
    (tmp_path / "m.csv").write_text(text, encoding="utf-8")
    pictures = [Candidate(id, f"{tmp_path}/{id}", {}, wanted=True) for id in IDS]
    pictures.append(Candidate("other/z.jpg", None, {}, wanted=False))
    edits, problems = MetadataFile(tmp_path / "m.csv").edits(pictures)
    return {edit.id: edit.metadata for edit in edits}, [p.split(", ", 1)[1] for p in problems]


@pytest.mark.parametrize(
    "name", [IDS[2], "café.jpg", "x\\CAFÉ.jpg", "./x/café.jpg", "café", "{}/shop/x/café.JPG"]
)
def test_ways_to_name_a_picture(tmp_path, name):
    text = f"sku,File Name\n007,{name.format(tmp_path)}"
    assert apply(tmp_path, text) == ({IDS[2]: {"sku": "007"}}, [])


def test_row_numbers_do_not_pass_for_names(tmp_path):
    edits, _ = apply(tmp_path, "id,image\n1,2.jpg\n2,gone.jpg\n")
    assert edits == {"shop/2.jpg": {"id": "1"}}


@pytest.mark.parametrize(
    "text", ["file,price,goes with\n1,12,2.jpg", "id,price,image\nshop/1.jpg,12,2.jpg"]
)
def test_a_picture_that_another_column_mentions_is_not_described(tmp_path, text):
    edits, _ = apply(tmp_path, text)
    assert list(edits) == ["shop/1.jpg"] and edits["shop/1.jpg"]["price"] == "12"


def test_the_naming_column_may_have_any_heading(tmp_path):
    edits, _ = apply(tmp_path, "Name;Bilddatei\nStuhl;2.jpg\n")
    assert edits == {"shop/2.jpg": {"Name": "Stuhl"}}


def test_a_number_that_could_be_read_two_ways_is_kept_and_named_once(tmp_path):
    edits, (problem,) = apply(tmp_path, "file;price\n1.jpg;1,200\n2.jpg;3,400\n")
    assert edits["shop/2.jpg"] == {"price": "3,400"}
    assert problem.startswith('line 2: the comma in "price" (1,200) could mark thousands')


def test_a_date_that_could_be_read_two_ways_is_named(tmp_path):
    _, (problem,) = apply(tmp_path, "file;made\n1.jpg;25/12/1999\n2.jpg;03/12/1999\n")
    assert problem.startswith('line 3: the date in "made" (03/12/1999) could start with the day')


def test_rows_that_cannot_be_used_are_reported(tmp_path):
    rows = ["file,k", "b.jpg,1", "z.jpg,2", ",3", "1.jpg,4", "1.jpg,5", "other/z.jpg,6"]
    edits, problems = apply(tmp_path, "\n".join([*rows, "2.jpg," + "x" * 70_000]))
    assert edits == {"shop/1.jpg": {"k": "4"}, "other/z.jpg": {"k": "6"}}
    assert problems[:4] == [
        "line 2: b.jpg could be shop/x/b.jpg or shop/y/b.jpg; give the whole id",
        "line 3: no picture is called z.jpg",
        'line 4: "file" is empty',
        'line 6: an earlier row gives shop/1.jpg another "k"',
    ]
    assert problems[4].startswith("line 8: metadata: takes")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("file,k\nno.jpg,1", "no row of"),
        ("file,goes with\nchair,2.jpg", "no row of"),
        ("sku,goes with\n1,2.jpg", "both name pictures"),
        ("price,product,goes with\n12,shop/1,2.jpg", "both name pictures"),
        ("file,image\n1.jpg,2.jpg", "both name pictures"),
        ("file,k\n", "holds no metadata"),
        ("1.jpg,red\n2.jpg,blue", "has no headings"),
    ],
)
def test_a_file_of_no_use_is_refused(tmp_path, text, cause):
    with pytest.raises(InvalidRequest, match=cause):
        apply(tmp_path, text)


AWKWARD = {
    "=cmd.jpg": {"title": "-5 °C;=1", "price": 7.5, "sold": True, "tags": ["a", "b"], "id": "x"},
    "cafe\u0301.jpg": {"title": " two\r\nlines ", "price": -3, "tags": "c", "size": {"cm": None}},
    "b": {
        "made": "1999-12-25",
        "code": "007",
        "serial": 624257033651527681,
        "tiny": 1e-7,
        "=k": "'=v",
        "a (JSON)": "t",
    },
    "B": {},
}


def written(path):
    records = (Record.model_construct(id=id, metadata=values) for id, values in AWKWARD.items())
    with path.open("w", encoding="utf-8", newline="") as file:
        write_sheet(file, rows_of(records))
    return path


@pytest.mark.parametrize("day", [b"12/25/1999", b"36519"])
def test_a_listing_that_is_read_back_changes_only_what_was_edited(tmp_path, day):
    path = written(tmp_path / "m.csv")
    pictures = [Candidate(id, None, values, True) for id, values in AWKWARD.items()]
    assert MetadataFile(path).edits(pictures) == ([], [])

    path.write_bytes(path.read_bytes().replace(b"1999-12-25", day))
    path.write_bytes(path.read_bytes().replace(b'"true"', b"TRUE").replace(b"7.5", b"8"))
    (edit,), _ = MetadataFile(path).edits(pictures)
    assert edit.metadata == AWKWARD["=cmd.jpg"] | {"price": "8"}


@pytest.mark.parametrize(
    ("code", "cell"),
    [
        ("007", "7"),
        ("4006381333931", "4.00638E+12"),
        ("4006381333931", '"4,01E+12"'),
        (624257033651527681, "624257033651527000"),
        ("624257033651527681", "624257033651528000"),
    ],
)
def test_a_code_that_a_spreadsheet_has_spoilt_is_kept(tmp_path, code, cell):
    (path := tmp_path / "m.csv").write_text(f"id,code,price\na,{cell},5\nb,8,5")
    pictures = [Candidate(id, None, {"code": code}, True) for id in "ab"]
    edits, (problem,) = MetadataFile(path).edits(pictures)
    assert [edit.metadata for edit in edits] == [{"price": "5"}, {"code": "8", "price": "5"}]
    assert f"for {code}, as a spreadsheet spoils a code" in problem


def test_a_listing_gives_bare_pictures_its_lists_and_text(tmp_path):
    bare = [Candidate(id, None, {}, True) for id in AWKWARD]
    (first, second, third), problems = MetadataFile(written(tmp_path / "m.csv")).edits(bare)
    assert first.metadata == AWKWARD[first.id] | {"price": "7.5", "sold": "true"}
    assert second.metadata == AWKWARD[second.id] | {"price": "-3", "title": "two\nlines"}
    assert third.metadata == AWKWARD["b"] | {"serial": "624257033651527681", "tiny": "1e-07"}
    assert problems == []


def test_metadata_is_merged_and_can_be_filtered(collection, tmp_path):
    shop, sheet = fill(tmp_path / "shop", {"a.jpg": 1, "b.jpg": 2}), tmp_path / "m.csv"
    sheet.write_bytes(b"\xef\xbb\xbffile;sku;price\r\na.jpg;007;9,50\r\nb.jpg;7;100\r\n;;\r\n")
    assert add_paths(collection, shop, metadata=sheet, dry_run=True).described == 2
    assert add_paths(collection, shop, metadata=sheet).described == 2
    assert add_paths(collection, shop, metadata=sheet).described == 0
    for filter in ("price<20", "sku=007"):
        assert [record.id for record in collection.records([filter])] == ["shop/a.jpg"]

    sheet.write_text("file,price,sku\na.jpg,8,\n")
    add_paths(collection, [], metadata=sheet)
    assert contents(collection)["shop/a.jpg"] == {"sku": "007", "price": "8"}
