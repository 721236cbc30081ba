import numpy as np
import pytest

from sightword.errors import InvalidRequest
from sightword.index import filters, table

RECORDS = {
    "2024/a": {"code": "007", "price": 5, "tags": ["red", "big"], "size": {"cm": 12.5}},
    "2024/b": {"code": 7, "price": "12,5", "tags": [], "sold": True, "serial": 624257033651527680},
    "2025/é": {"code": "7", "price": "1,234", "note": "a=b<c", "serial": 624257033651527681},
    "2": {},
}
TABLE = table.stack([filters.terms_of(id, metadata) for id, metadata in RECORDS.items()])


@pytest.mark.parametrize(
    ("expressions", "rows"),
    [
        (["code=007"], [0, 1]),
        (["code=7"], [1, 2]),
        (["code=7.0"], [1]),
        (["tags=red", "tags=none"], [0]),
        (["price = 5"], [0]),
        (["price>5"], [1]),
        (["price>=5", "price<12.5"], [0]),
        (["size.cm<=12.5"], [0]),
        (["sold=true"], [1]),
        (["sold=1"], []),
        (["note=a=b<c"], [2]),
        (["serial=624257033651527680"], [1]),
        (["id^=2024/"], [0, 1]),
        (["id^=2025/é", "id^=2024/b"], [1, 2]),
        (["id^=2024/", "code=7"], [1]),
        (["absent=1"], []),
    ],
)
def test_what_a_filter_permits(expressions, rows):
    assert np.flatnonzero(filters.select(TABLE, filters.parse(expressions))).tolist() == rows


@pytest.mark.parametrize("expression", ["price", "=5", "price<cheap", "shop^=x", "n>nan"])
def test_a_filter_that_makes_no_sense_is_named(expression):
    with pytest.raises(InvalidRequest, match="the filter"):
        filters.parse([expression])
