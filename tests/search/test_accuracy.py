"""Floors on slices of the real data, a little below what is measured."""

import csv

import pytest

from sightword.evaluation.run import evaluate
from tests.samples import DATA, needs_data
from tests.search.test_closer_look import verified

pytestmark = needs_data


def rows(file):
    with file.open() as lines:
        return list(csv.DictReader(lines))


def test_other_views_of_an_object_rank_first_and_match(tmp_path):
    lines = [f"{DATA}/ukbench/{r['path']},{r['group']}" for r in rows(DATA / "ukbench/truth.csv")]
    (tmp_path / "truth.csv").write_text("\n".join(["path,group", *lines[1000:1032]]))

    (scores,) = evaluate([tmp_path], hold_out=True).sets

    assert scores.top_3_share >= 0.95
    assert scores.verified >= 0.8
    assert scores.wrong_match == 0


@pytest.mark.parametrize(
    ("name", "numbers", "floor"),
    [("shelves", range(0, 10, 4), 3), ("cartons", range(0, 220, 28), 5)],
)
def test_products_are_told_from_their_siblings(collection, name, numbers, floor):
    folder, first, wrong = DATA / "hard" / name, 0, 0
    collection.add_paths(folder / "index")
    answers = rows(folder / "answers.csv")
    for number in numbers:
        query = f"queries/{number:03}.jpg"
        right = {row["picture"] for row in answers if row["query"] == query}
        hits = collection.search(folder / query)
        first += hits[0].id in right
        wrong += bool(set(verified(hits)) - right)
    assert first >= floor
    assert wrong <= len(numbers) // 8
