import pytest

from sightword.errors import InvalidRequest
from sightword.schema import Settings
from sightword.steps import backfill, train
from tests.driving import Driven


def test_the_old_generation_serves_until_the_new_one_has_caught_up(tmp_path, monkeypatch):
    monkeypatch.setattr(backfill, "VIEWS_AT_ONCE", 2)
    monkeypatch.setattr(backfill, "PAGES_AT_ONCE", 0.5)
    driven = Driven(tmp_path)
    driven.done(driven.add(*range(7)))
    driven.done(driven.collection.submit_removals(["p0", "p3"]))
    before, job = (
        driven.collection.status().vocabulary,
        driven.task("train", settings={"words": 30}),
    )

    driven.drain("index", "train")
    driven.add(7)
    driven.collection.submit_removals(["p5"])
    driven.drain("ingest", "index")
    expected = [set() if seed in (0, 3, 5) else {f"p{seed}"} for seed in range(8)]
    assert driven.collection.job(job.id).stage == "re-indexing"
    assert driven.collection.status().vocabulary == before
    assert [driven.finds(seed) for seed in range(8)] == expected

    assert driven.done(job).state == "done"
    assert driven.collection.status().vocabulary.words == 30
    assert [driven.finds(seed) for seed in range(8)] == expected


@pytest.mark.parametrize(
    ("current", "changes", "expected"),
    [
        ({"words": 9}, {"clustering": "lf"}, {"words": 9, "clustering": "lf"}),
        ({"words": 9}, {"bandwidth": 0.5}, {"bandwidth": 0.5}),
        ({"bandwidth": 0.5}, {"words": 9}, {"words": 9}),
        ({"words": 9}, {"method": "sift-words"}, {"method": "sift-words", "words": 9}),
        ({"words": 9}, {"method": "keypoints"}, {"method": "keypoints"}),
        ({"method": "colour-words", "alpha": 0.3}, {"method": "signatures"}, {}),
    ],
)
def test_options_hold_while_there_is_room_for_them(current, changes, expected):
    assert train.changed_settings(Settings(**current), changes) == Settings(**expected)


def test_an_option_that_the_method_lacks_is_named():
    with pytest.raises(InvalidRequest, match="alpha does not apply"):
        train.changed_settings(Settings(), {"alpha": 0.3})
