"""What one glance misses: many things, small ones, hard views, and details of large pictures."""

import numpy as np
import pytest
from PIL import Image

import sightword
from benchmarks import scenes
from benchmarks.edits import edited
from sightword.compare import polygons
from sightword.compare.keypoints import LEAST_INLIERS
from sightword.errors import Unavailable
from sightword.interface.inputs import Stored
from sightword.state import packs
from tests.pictures.making import document
from tests.samples import encoded, jpeg, photo, synthetic

SIZE = (320, 240)


def picture(seed, size=SIZE):
    return Image.fromarray(synthetic(seed, size))


def verified(hits):
    return [hit.id for hit in hits if hit.verdict != "similar"]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Twelve pictures, and twenty more views of the first."""
    folder = tmp_path_factory.mktemp("shop")
    (stored := folder / "shop").mkdir()
    for seed in range(12):
        (stored / f"{seed}.jpg").write_bytes(jpeg(seed, SIZE))
    for n in range(1, 21):
        (stored / f"0-{n}.jpg").write_bytes(encoded(synthetic(0, SIZE)[n:, n // 2 :]))
    with sightword.open(folder / "data") as collection:
        collection.add_paths(stored)
        yield collection


@pytest.fixture(scope="module")
def table():
    photo, outlines = scenes.table([*map(picture, [0, 1, 2, 3, 4, 40, 5, 6, 7])], (1800, 1400), 3)
    return encoded(np.asarray(photo)), outlines


def test_every_thing_is_outlined_and_none_crowds_the_others_out(shop, table):
    photo, outlines = table
    hits = shop.search(photo, limit=9)

    assert [hit.thing for hit in hits[:8]] == [*range(1, 9)]
    assert hits[8].id.startswith("shop/0")
    found = {hit.id: hit.query_outline for hit in hits}
    for seed, place in {1: 1, 4: 4, 7: 8}.items():
        np.testing.assert_allclose(found[f"shop/{seed}.jpg"], outlines[place], atol=8)


def test_a_stored_photo_of_things_finds_itself_and_each_of_them(collection, table):
    for seed in range(8):
        collection.add(jpeg(seed, SIZE), str(seed))
    collection.add(table[0], "table")
    itself, *others = collection.search(table[0])
    assert (itself.id, itself.verdict) == ("table", "duplicate")
    assert sorted(hit.thing for hit in [itself, *others]) == [*range(1, 10)]


def test_a_region_keeps_the_whole_querys_coordinates(shop, table):
    photo, outlines = table
    (hit,) = shop.search(photo, region=(1200, 930, 600, 470), limit=1)
    assert hit.id == "shop/7.jpg"
    np.testing.assert_allclose(hit.query_outline, outlines[8], atol=8)


def test_only_the_closer_look_finds_a_photo_in_a_long_page(shop):
    page = np.vstack([synthetic(seed, (700, 700)) for seed in range(50, 56)])
    page[2500:2680, 200:440] = picture(9).resize((240, 180))
    page = encoded(page)

    glanced, (hit,) = shop.search(page, quick=True), shop.search(page, limit=1)

    assert not verified(glanced) and glanced[0].provisional
    assert (hit.id, hit.verdict, hit.provisional) == ("shop/9.jpg", "match", False)
    np.testing.assert_allclose(hit.query_outline[::2], [(200, 2500), (440, 2680)], atol=5)
    assert shop.compare(page, Stored("shop/9.jpg")).verdict == "match"


@pytest.mark.parametrize("kind", ["negative", "steep view", "watermarked"])
def test_hard_views_are_verified(shop, kind):
    found = [verified(shop.search(edited(jpeg(8, SIZE), kind, seed))) for seed in range(4)]
    assert found.count(["shop/8.jpg"]) >= 3 and all(ids in ([], ["shop/8.jpg"]) for ids in found)


@pytest.mark.parametrize(
    "query", [jpeg(0, SIZE), jpeg(3, SIZE), jpeg(77, SIZE)], ids=["many", "one", "none"]
)
def test_a_ranking_does_not_depend_on_its_limit(shop, query):
    everything = shop.search(query, limit=100)
    assert len({hit.id for hit in everything}) == len(everything) == 32
    assert [hit.score for hit in everything] == sorted((h.score for h in everything), reverse=True)
    for limit in (3, 17):
        assert shop.search(query, limit=limit) == everything[:limit]


def test_all_views_of_one_thing_match(shop):
    assert len(verified(shop.search(jpeg(0, SIZE), limit=30))) == 21


@pytest.mark.parametrize("size", [(1, 1), (3000, 2), (5, 900), (17, 13)])
def test_a_query_of_any_shape_gets_an_answer(shop, size):
    noise = np.random.default_rng(0).integers(0, 256, (*size[::-1], 3), np.uint8)
    hits = shop.search(noise)
    assert len(hits) == 10 and not verified(hits)


def test_a_search_ranks_but_does_not_wait_while_the_store_is_away(shop, monkeypatch):
    def away(*arguments):
        attempts.append(arguments)
        raise Unavailable("the store cannot be reached")

    attempts = []
    monkeypatch.setattr(packs, "read_preview", away)
    hits = shop.search(encoded(synthetic(0, SIZE)[5:-5]), limit=15)
    assert all(hit.id.startswith("shop/0") and hit.provisional for hit in hits)
    assert 1 <= len(attempts) <= 4


def test_a_transparent_logo_is_found_on_black(collection):
    colours = synthetic(20, SIZE) // 2 + 100
    shape = np.zeros((*SIZE[::-1], 1), np.uint8)
    shape[20:-20, 20:-20] = 255 * (synthetic(21, SIZE)[20:-20, 20:-20, :1] > 128)
    collection.add(np.dstack([colours, shape]), "logo")
    collection.add(jpeg(22, SIZE), "other")

    (hit,) = collection.search(encoded(np.where(shape, colours, 0)), limit=1)
    assert (hit.id, hit.verdict) == ("logo", "match")


def test_a_panel_finds_its_strip_once_and_is_outlined_on_it(collection):
    collection.add(np.vstack([synthetic(seed, (400, 400)) for seed in range(60, 72)]), "strip")
    collection.settle()

    (hit,) = collection.search(synthetic(67, (400, 400)))

    assert (hit.verdict, hit.page, hit.height) == ("match", None, 4800)
    np.testing.assert_allclose(
        hit.outline, polygons.frame((400, 400)) + np.array([0, 2800]), atol=6
    )


def test_a_hit_names_its_page_and_a_page_can_be_the_query(collection):
    collection.add(document([picture(30), picture(31), picture(32)], "TIFF"), "book")
    collection.add(jpeg(32, SIZE), "last")
    collection.settle()

    assert [(hit.id, hit.page) for hit in collection.search(jpeg(31, SIZE))] == [
        ("book", 2),
        ("last", None),
    ]
    assert set(verified(collection.search(Stored("book", 3)))) == {"book", "last"}


def test_a_crop_with_few_keypoints_is_verified_by_its_pixels_and_a_changed_one_is_not(collection):
    sky = Image.fromarray(photo("rocket.jpg"))
    crop = sky.crop((60, 60, 220, 170))
    found = collection.compare(encoded(np.asarray(crop)), encoded(np.asarray(sky)))
    assert found.verdict == "match" and found.inliers < LEAST_INLIERS
    centre = polygons.mapped(np.array([crop.size]) / 2, np.array(found.transform))[0]
    assert centre == pytest.approx((140, 115), abs=1.5)

    crop.paste(crop.crop((0, 0, crop.width // 2, crop.height)).rotate(180))
    assert (
        collection.compare(encoded(np.asarray(crop)), encoded(np.asarray(sky))).verdict == "similar"
    )


def test_a_matched_view_lends_the_query_its_colours(collection):
    def blue(pixels):
        return encoded((pixels.mean(axis=2, keepdims=True) * (0.2, 0.4, 1)).astype(np.uint8))

    collection.add(blue(synthetic(1, SIZE)[20:]), "view", {"side": "seen"})
    collection.add(blue(synthetic(2, SIZE)), "back", {"side": "unseen"})
    view, back = collection.search(jpeg(1, SIZE), quick=True)
    (alone,) = collection.search(jpeg(1, SIZE), filter={"side": "unseen"}, quick=True)
    assert view.verdict == "match" and back.id == alone.id and back.score > alone.score
