"""Pictures in one design are told apart by their pixels; marred views of one are not."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont

import sightword
from benchmarks import scenes
from benchmarks.edits import HARDER_EDITS
from sightword.errors import Unavailable
from tests.samples import DATA, encoded, needs_data, photo
from tests.search.test_closer_look import verified

ART = {"CAT": "chelsea.png", "CUP": "coffee.png", "ROCKET": "rocket.jpg"}


def label(name, year, mark=False):
    paper = scenes.label(Image.fromarray(photo(ART[name])), f"THE {name} FARM", year)
    if mark:
        ImageDraw.Draw(paper).circle((140, 680), 22, "black")
    return paper


def file(image, **options):
    return encoded(np.asarray(image), **options)


def shot(paper):
    return file(scenes.photographed(paper))


@pytest.fixture(scope="module")
def cellar(tmp_path_factory):
    with sightword.open(tmp_path_factory.mktemp("cellar")) as collection:
        for year in (2013, 2018, 2019):
            collection.add(file(label("CAT", year)), f"cat {year}")
        collection.add(file(label("CAT", 2018).reduce(2), quality=60), "small cat 2018")
        collection.add(file(label("CUP", 2018)), "cup")
        collection.add(file(label("CUP", 2018, mark=True)), "marked cup")
        yield collection


def test_a_year_decides_and_true_copies_all_match(cellar):
    hits = cellar.search(shot(label("CAT", 2018)))

    assert set(verified(hits)) == {"cat 2018", "small cat 2018"}
    sibling = next(hit for hit in hits if hit.id == "cat 2013")
    x, y = np.mean(sibling.differences[0], axis=0)
    left, top, right, bottom = scenes.YEAR
    assert left < x < right and top < y < bottom
    assert sibling.outline and sibling.query_outline and sibling.thing is None


@pytest.mark.parametrize(("mark", "right"), [(False, "cup"), (True, "marked cup")])
def test_a_small_mark_decides(cellar, mark, right):
    assert verified(cellar.search(shot(label("CUP", 2018, mark)), quick=True)) == [right]


@pytest.mark.parametrize("absent", [("CAT", 1996), ("ROCKET", 2018)])
def test_other_content_in_the_design_matches_nothing(cellar, absent):
    hits = cellar.search(shot(label(*absent)))
    assert not verified(hits)
    assert hits[0].differences


def test_a_picture_whose_pixels_are_out_of_reach_is_not_verified(cellar, monkeypatch):
    def away(*arguments):
        raise Unavailable("the store does not answer")

    monkeypatch.setattr("sightword.state.packs.read_preview", away)
    hits = cellar.search(shot(label("CAT", 1996)))
    assert not verified(hits) and hits[0].provisional


def test_all_years_stay_if_a_finger_hides_the_year(cellar):
    paper = label("CAT", 2018)
    ImageDraw.Draw(paper).rounded_rectangle((220, 620, 800, 740), 60, (215, 160, 130))
    assert len(verified(cellar.search(shot(paper), quick=True))) == 4


@pytest.mark.parametrize("kind", ["glare", "sticker", "blurred", "watermarked"])
def test_a_marred_view_still_matches(collection, kind):
    paper = label("CAT", 2018)
    marred = HARDER_EDITS[kind](paper, np.random.default_rng(0))
    assert collection.compare(shot(marred), file(paper)).verdict == "match"


def test_a_duplicate_differs_in_nothing_not_even_a_digit(collection):
    def invoice(total):
        page, font = Image.new("RGB", (1240, 1754), "white"), ImageFont.load_default(28)
        for line in range(16):
            text = f"{line * 7919:x} parts of kind {line**3}, at {line * 13.7:.2f} each"
            ImageDraw.Draw(page).text((90 + 9 * line, 200 + 64 * line), text, "black", font)
        ImageDraw.Draw(page).text((400, 1300), f"Total {total}", "black", font)
        return page

    stored = file(invoice(1240))
    copy = collection.compare(file(invoice(1240).resize((930, 1316)), quality=70), stored)
    other = collection.compare(file(invoice(1740)), stored)

    assert (copy.verdict, copy.differences) == ("duplicate", [])
    assert other.verdict == "similar"
    assert np.mean(other.differences, axis=(0, 1)) == pytest.approx((495, 1315), abs=25)


def test_two_dark_frames_are_not_duplicates(collection):
    def night(x):
        sky = np.full((480, 640, 3), 6, np.uint8)
        sky[100:104, x : x + 4] = 60
        return encoded(sky)

    assert collection.compare(night(100), night(400)).verdict == "similar"
    assert collection.compare(night(100), night(100)).verdict == "duplicate"


def test_a_repeating_pattern_is_its_own_duplicate(collection):
    squares = encoded((np.indices((400, 500)) // 20).sum(axis=0).astype(np.uint8) % 2 * 255)
    assert collection.compare(squares, squares).verdict == "duplicate"


@needs_data
@pytest.mark.parametrize(("absent", "stored"), [(1167, 1163), (1399, 1395)])
def test_two_discs_in_one_kind_of_case_do_not_match(collection, absent, stored):
    a, b = (DATA / f"ukbench/images/ukbench{number:05}.jpg" for number in (absent, stored))
    assert collection.compare(a, b).verdict == "similar"
