"""Pictures in one design are told apart by their pixels; marred views of one are not."""

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFont, ImageOps

import sightword
from benchmarks import scenes
from benchmarks.edits import HARDER_EDITS
from samples import overlays
from samples.designs import DESIGNS, Content
from sightword.compare import polygons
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


def away(*arguments):
    raise Unavailable("the store does not answer")


@pytest.mark.parametrize("lost", ["state.packs.read_preview", "serving.pages.read_original"])
def test_a_picture_whose_pixels_are_out_of_reach_is_not_verified(cellar, monkeypatch, lost):
    monkeypatch.setattr(f"sightword.{lost}", away)
    for year in (1996, 2018)[lost.endswith("original") :]:  # a preview rules out the other year
        hits = cellar.search(shot(label("CAT", year)))
        assert not verified(hits) and hits[0].provisional


def test_a_papers_method_has_confidences_and_says_when_it_lacked_pixels(collection, monkeypatch):
    collection.train(method="sift-words")
    collection.add(file(label("CAT", 2018)), "cat")
    (hit,) = collection.search(query := shot(label("CAT", 2018)))
    assert (hit.verdict, hit.provisional) == ("match", False) and hit.confidence > 0.8

    monkeypatch.setattr("sightword.state.packs.read_preview", away)
    (hit,) = collection.search(query)
    assert (hit.verdict, hit.provisional, hit.confidence) == ("similar", True, 0)


def test_all_years_stay_if_a_finger_hides_the_year(cellar):
    paper = label("CAT", 2018)
    ImageDraw.Draw(paper).rounded_rectangle((220, 620, 800, 740), 60, (215, 160, 130))
    assert len(verified(cellar.search(shot(paper), quick=True))) == 4


@pytest.mark.parametrize("kind", ["glare", "sticker", "blurred", "watermarked"])
def test_a_marred_view_still_matches(collection, kind):
    paper = label("CAT", 2018)
    marred = HARDER_EDITS[kind](paper, np.random.default_rng(0))
    assert collection.compare(shot(marred), file(paper)).verdict == "match"


def laid(overlay, name, seed=0):
    under = ImageOps.fit(Image.fromarray(photo(name)), (720, 480))
    return overlay(under, Image.fromarray(photo("astronaut.png")), np.random.default_rng(seed))


def bare(picture, *_):
    return picture


@pytest.mark.parametrize("overlay", [overlays.banner, overlays.logo, overlays.frame])
def test_a_shared_part_makes_no_match(collection, overlay):
    found = collection.compare(*(file(laid(overlay, ART[name])) for name in ("CAT", "CUP")))
    assert found.inliers >= 10 and found.verdict == "similar" and found.confidence < 0.3


@pytest.mark.parametrize("overlay", [overlays.band, overlays.inset, overlays.caption])
def test_a_copy_matches_under_what_is_added_and_that_is_marked(collection, overlay):
    covered, stored = (laid(one, "coffee.png") for one in (overlay, bare))
    found = collection.compare(file(covered, quality=70), file(stored))

    assert found.verdict == "match"
    added = np.argwhere((np.asarray(covered) != np.asarray(stored)).any(axis=2))[:, ::-1] + 0.5
    marked = sum(polygons.inside(added, np.array(box)) for box in found.differences)
    assert np.mean(marked > 0) > 0.8


def test_other_words_on_a_meme_make_a_sibling(collection):
    memes = (file(laid(overlays.caption, "coffee.png", seed)) for seed in (0, 1))
    found = collection.compare(*memes)
    heights = np.mean(found.differences, axis=1)[:, 1]
    assert found.verdict == "similar" and heights.min() < 80 and heights.max() > 400


TOO_SMALL = pytest.mark.xfail(reason="in this shot of a note, the digits are 9 px high and blurred")


@pytest.mark.parametrize(
    "design", [pytest.param(name, marks=[TOO_SMALL] * (name == "note")) for name in DESIGNS]
)
def test_a_number_of_a_fiftieth_of_the_height_decides(collection, design):
    art, random = Image.fromarray(photo("coffee.png")), np.random.default_rng(0)
    content = Content.chosen(art, random, height=0.02)._replace(number="2018")
    query, other = (shot(DESIGNS[design](content._replace(number=n))) for n in ("2018", "2014"))
    stored = file(DESIGNS[design](content))
    assert [collection.compare(one, stored).verdict for one in (query, other)] == [
        "match",
        "similar",
    ]


def test_a_tile_of_a_sibling_is_no_match(collection):
    collection.train(detail="fine")
    collection.add(file(label("CAT", 2018).resize((1400, 1800))), "2018")
    crops = (file(label("CAT", year).crop((60, 500, 640, 860))) for year in (2018, 1996))
    assert [verified(collection.search(crop)) for crop in crops] == [["2018"], []]


@pytest.mark.parametrize(
    ("mix", "is_the_same"),
    [
        ([[0, 1, 0], [0, 0, 1], [1, 0, 0]], False),
        ([[0.3, 0.6, 0.1]] * 3, True),
        ([[0.33, 0.66, 0.11], [0.29, 0.57, 0.1], [0.22, 0.45, 0.08]], True),
        (np.diag([0.8, 1, 1.2]), True),
    ],
    ids=["other hues", "grey", "sepia", "white balance"],
)
def test_other_hues_make_a_sibling_and_other_light_does_not(collection, mix, is_the_same):
    stored = photo("astronaut.png")
    query = (stored @ np.transpose(mix)).clip(0, 255).astype(np.uint8)
    found = collection.compare(encoded(query), encoded(stored))
    assert (found.verdict != "similar") == is_the_same and (is_the_same or found.differences)


def test_a_dot_of_another_hue_is_marked(collection):
    def dotted(colour):
        ImageDraw.Draw(picture := laid(bare, "camera.png").convert("RGB")).circle(
            (300, 200), 15, colour
        )
        return file(picture, format="PNG")

    found = collection.compare(dotted("green"), dotted("red"))
    assert found.verdict != "duplicate"
    assert np.mean(found.differences, axis=(0, 1)) == pytest.approx((300, 200), abs=10)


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
