"""The published model. The first run downloads 1.6 GB; where it cannot, these are skipped."""

import csv

import pytest

from sightword.errors import SightwordError
from sightword.schema import Upload
from sightword.state import models
from tests.driving import Driven
from tests.samples import DATA, PHOTOS, encoded, needs_data, photo


@pytest.fixture
def driven(tmp_path):
    driven = Driven(tmp_path)
    try:
        models.share(driven.store, lambda fraction: None)
    except SightwordError as error:
        pytest.skip(str(error))
    driven.done(driven.task("train", settings={"meaning": True}))
    return driven


def test_words_in_several_languages_find_their_pictures(driven):
    uploads = [Upload(id=name, data=encoded(photo(name))) for name in PHOTOS]
    driven.done(driven.collection.submit_images(uploads))
    expected = {
        "A tabby cat": "chelsea.png",
        "a woman in a space suit": "astronaut.png",
        "eine Tasse Kaffee": "coffee.png",
        "un hombre con una cámara": "camera.png",
        "старые монеты": "coins.png",
    }
    assert {text: driven.collection.search(text=text)[0].id for text in expected} == expected


@needs_data
def test_among_ten_pictures_night_is_matched_to_day(driven):
    folder = DATA / "hard/extremes"
    with (folder / "answers.csv").open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row["label"] == "right"]
    pairs = {row["picture"]: row["query"] for row in rows[::3][:10]}
    uploads = [Upload(id=name, data=(folder / name).read_bytes()) for name in pairs]
    driven.done(driven.collection.submit_images(uploads))
    found = [driven.collection.search(folder / pairs[name])[0].id == name for name in [*pairs][:5]]
    assert sum(found) >= 4
