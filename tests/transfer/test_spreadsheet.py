import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sightword.errors import InvalidRequest
from sightword.transfer.spreadsheet import read_sheet, write_sheet

ROWS = [{"file": "a.jpg", "sku": "007", "note": "red, 3; café"}, {"file": "b.jpg", "sku": "8"}]


def read(tmp_path, content):
    (path := tmp_path / "t.csv").write_bytes(
        content if isinstance(content, bytes) else content.encode()
    )
    return read_sheet(path, {"file"})


@pytest.mark.parametrize(
    "text",
    [
        'file,sku,note\na.jpg,007,"red, 3; café"\nb.jpg,8,\n',
        '\ufefffile;sku;note\r\na.jpg;007;"red, 3; café"\r\nb.jpg;8\r\n;;\r\n',
        "file\tsku\tnote\ra.jpg\t007\tred, 3; café\rb.jpg\t8\t",
        'sep=;\n"file";"sku";"note";;\n\na.jpg;007;"red, 3; café";;\nb.jpg;8;;;\n',
        'Stock, spring,,\n,,\n file , sku,note\u00a0\n a.jpg ,007 , "red, 3; café" \nb.jpg,8,\n',
        'file,sku,note\na.jpg,007,"red, 3; café"\nfile,sku,note\nb.jpg,8,\n',
    ],
)
def test_as_spreadsheets_save_it(tmp_path, text):
    sheet = read(tmp_path, text)
    assert sheet.headings == ["file", "sku", "note"]
    assert [row.cells for row in sheet.rows] == ROWS


def test_unknown_headings_under_a_title(tmp_path):
    sheet = read(tmp_path, "Inventar\n\nDatei;Preis\na.jpg;1,5\n")
    assert sheet.rows == [(4, {"Datei": "a.jpg", "Preis": "1,5"})]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("file,note\na.jpg,café".encode("cp1252"), "CSV UTF-8"),
        ("file,note\na.jpg,x".encode("utf-16"), "CSV UTF-8"),
        ("\n\n", "is empty"),
        ("file,a,a\nx,1,2", "line 1: two columns are headed 'a'"),
        ("file,price\na.jpg,1\nb.jpg,1,50\n", "line 3: '50' lies past the last heading"),
        ('file,note\na.jpg,"open\nb.jpg,x\n', "line 2: a quote is opened and never closed"),
    ],
)
def test_what_is_unclear_is_named(tmp_path, content, cause):
    with pytest.raises(InvalidRequest, match=cause):
        read(tmp_path, content)


def test_text_is_never_written_as_a_formula():
    write_sheet(file := io.StringIO(), [["=1+1", " @x", "-a", "a;=b", 'c"\n', -3]])
    assert next(csv.reader(io.StringIO(file.getvalue()))) == [
        *("'=1+1", "' @x", "'-a", "a;'=b", 'c"\n', "-3")
    ]


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.text("a=-'\";,\t\n ", max_size=8))
def test_what_is_written_is_safe_under_any_separator_and_reads_back(tmp_path_factory, text):
    write_sheet(file := io.StringIO(), [["file", "note"], ["a.jpg", text]])
    for separator in ",;\t":
        rows = csv.reader(io.StringIO(file.getvalue()), delimiter=separator)
        assert not [cell for row in rows for cell in row if cell.lstrip(" ").startswith(("=", "-"))]
    (row,) = read(tmp_path_factory.getbasetemp(), file.getvalue()).rows
    assert row.cells.get("note", "") == text.strip()
