import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sightword.errors import InvalidRequest
from sightword.index import fields, filters, table
from sightword.schema import Info, Record

METADATA = {
    "2024/a": {"code": "007", "price": 5, "tags": ["red", "big"], "size": {"cm": 12.5}},
    "2024/b": {"code": 7, "price": "12,5", "tags": [], "sold": True, "serial": 624257033651527680},
    "2025/e\u0301": {"code": "7", "price": "1,234", "note": "a=b<c", "serial": 624257033651527681},
    "2": {"price": "7.00", "shop": "North", "code": "12E3", "Gro\u0308ße": "Mu\u0308nchen"},
    "A.jpg": {"shop": "south", "id": "own", "code": 12000, "made": "1999-12-31"},
    "a.jpg": {"made": 1999},
}
INFO = [
    Info(taken="1940-05-17T10:30:00+02:00", caption="The Café at\nthe harbour", keywords=["Boat"]),
    Info(taken="1940"),
    Info(taken="1940-06-30"),
    Info(taken="1941-01-01T00:00:00", title="Harbour"),
    Info(),
    Info(),
]


def table_of(ids, metadata, info):
    rows = zip(ids, metadata, info, strict=True)
    records = (Record.model_construct(id=i, metadata=m, info=about) for i, m, about in rows)
    return table.stack([fields.cells_of(record) for record in records])


TABLE = table_of(METADATA, METADATA.values(), INFO)


def permitted(expressions, text=None, among=TABLE):
    return np.flatnonzero(filters.select(among, filters.parse(expressions, text))).tolist()


@pytest.mark.parametrize(
    ("expressions", "rows"),
    [
        (["code=007"], [0]),
        (["code=7"], [1, 2]),
        (["code=7.0"], [1, 2]),
        (["code=12e3"], [3]),
        (["code=12000"], [4]),
        (["price=7"], [3]),
        (["price=12.50"], [1]),
        (["shop=north"], [3]),
        (["Größe=MÜNCHEN"], [3]),
        (["tags=red", "tags=none"], [0]),
        (["price = 5"], [0]),
        (["price>5"], [1, 3]),
        (["price>=5", "price<7"], [0]),
        (["size.cm<=12.5"], [0]),
        (["sold=true"], [1]),
        (["sold=1"], []),
        (["note=a=b<c"], [2]),
        (["serial=624257033651527680"], [1]),
        (["shop!=NORTH"], [0, 1, 2, 4, 5]),
        (["shop!=north", "shop!=south", "tags!=red"], [1, 2, 5]),
        (["id=a.jpg"], [5]),
        (["id=2025/é", "id=A.jpg"], [2, 4]),
        (["id=own"], [4]),
        (["id=2.0"], []),
        (["id!=2"], [0, 1, 2, 4, 5]),
        (["id~=A.JPG"], [4, 5]),
        (["id^=2024/"], [0, 1]),
        (["id^=2025/é", "id^=2024/b"], [1, 2]),
        (["id^=2024/", "code=7"], [1]),
        (["info.caption~=café at the"], [0]),
        (["info.caption~=harbour", "info.caption~=station"], []),
        (["info.title~=harbour"], [3]),
        (["tags~=redbig"], []),
        (["info.keywords=boat"], [0]),
        (["info.taken=1940"], [0, 1, 2]),
        (["info.taken=1940-05"], [0]),
        (["info.taken=1940-05-17"], [0]),
        (["info.taken=1940-05-17T10:30:00+02:00"], [0]),
        (["info.taken=1940-05-17T10:30:00+09:00"], []),
        (["info.taken!=1940"], [3, 4, 5]),
        (["info.taken>=1940-01-01"], [0, 1, 2, 3]),
        (["info.taken>1940"], [3]),
        (["info.taken<=1940"], [0, 1, 2]),
        (["info.taken<1941"], [0, 1, 2]),
        (["info.taken<=1940-06-30"], [0, 2]),
        (["info.taken>=1940-06"], [2, 3]),
        (["info.taken<1940-05-17 10:31"], [0]),
        (["made=1999"], [4, 5]),
        (["made>1999-06"], [4]),
    ],
)
def test_what_a_filter_permits(expressions, rows):
    assert permitted(expressions) == rows


@pytest.mark.parametrize(
    ("text", "rows"),
    [("harbour", [0, 3]), ("north HARBOUR", [3]), ("cafe 2024", [0]), ("shop", [])],
)
def test_each_word_of_a_text_must_occur_in_some_value(text, rows):
    assert permitted([], text) == rows


@pytest.mark.parametrize(
    ("stored", "expression", "found"),
    [
        ("Müller\u2019s\xa0café", "k=müller's  café", True),
        ("\u22123.25", "k=-3.25", True),
        ("($1,203.25)", "k<-1203", True),
        ("3,25-", "k<0", True),
        ("-$4", "k=-4", True),
        ("(1940)", "k<0", False),
        ("\uff11\uff12", "k>11", True),
        *(
            (day, "k=2001-11-25", True)
            for day in ("25/11/2001", "11/25/2001", "25.11.2001 9:30", "2001/11/25", "25-Nov-2001")
        ),
        ("November 25, 2001", "k>2001-10", True),
        ("03/12/1999", "k=1999-12", False),
        ("03/12/1999", "k=1999-03", False),
        ("03/12/1999", "k=03/12/1999", True),
    ],
)
def test_values_as_spreadsheets_and_people_write_them(stored, expression, found):
    among = table_of("x", [{"k": stored}], [Info()])
    assert bool(permitted([expression], among=among)) == found


@pytest.mark.parametrize(
    "expression",
    ["price", "=5", "price<cheap", "shop^=x", "n>nan", "n<1,234", "d>1940-13", "id~=", "shop!= "],
)
def test_a_filter_that_makes_no_sense_is_named(expression):
    with pytest.raises(InvalidRequest, match="the filter"):
        filters.parse([expression])


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.text("ab語", max_size=12), min_size=1), st.text("ab語", min_size=1, max_size=4))
@pytest.mark.parametrize("start", ["", "b" * 57])
def test_contains_agrees_with_python(start, values, needle):
    values, needle = [start + value for value in values], start + needle
    among = table_of("x" * len(values), [{"k": v} for v in values], [Info()] * len(values))
    expected = [row for row, value in enumerate(values) if needle in value]
    assert permitted([f"k~={needle}"], among=among) == expected
