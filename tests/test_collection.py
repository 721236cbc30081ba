"""The Python API, as its manual has it: the same suite embedded and against a server."""

import io
import uuid

import numpy as np
import pytest
from PIL import Image, ImageDraw

import sightword
from benchmarks.edits import EDITS, edited
from sightword import errors, limits
from sightword.interface.inputs import Stored
from sightword.schema import Edit, Lookup, Source, Upload
from tests.api.serving import serving
from tests.samples import PHOTOS, encoded, jpeg, photo, synthetic

GRADIENT = (
    np.linspace([20, 60, 90], [220, 160, 120], 300).astype(np.uint8)[None].repeat(200, axis=0)
)


@pytest.fixture(scope="module", params=["embedded", "remote"])
def location(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    if request.param == "embedded":
        yield folder
    else:
        with serving(folder) as url:
            yield url


@pytest.fixture
def photos(location):
    with sightword.open(location, uuid.uuid4().hex) as collection:
        yield collection


@pytest.fixture(scope="module")
def stocked(location):
    pictures = {name: encoded(photo(name)) for name in PHOTOS}
    pictures |= {f"shapes {seed}": jpeg(seed) for seed in range(120)}
    pictures |= {"gradient": encoded(GRADIENT), "upside down": encoded(GRADIENT[:, ::-1].copy())}
    pictures |= {f"grey {n}": encoded(np.full((40, 60, 3), n, np.uint8)) for n in range(0, 256, 8)}
    with sightword.open(location, "stocked") as collection:
        uploads = [
            Upload(id=id, data=d, metadata={"n": n}) for n, (id, d) in enumerate(pictures.items())
        ]
        collection.wait(collection.submit_images(uploads))
        yield collection


@pytest.mark.parametrize("kind", EDITS)
def test_an_edited_copy_finds_its_original_and_nothing_else(stocked, kind):
    first, *others = stocked.search(edited(encoded(photo("coffee.png")), kind, seed=1))
    assert first.id == "coffee.png"
    assert first.verdict == ("duplicate" if kind in ("resized", "heavy JPEG") else "match")
    assert first.mirrored == (kind == "mirrored")
    assert [hit.verdict for hit in others] == ["similar"] * 9
    assert 1 >= first.score > 0.5 > others[0].score >= others[-1].score >= 0


def test_a_crop_is_outlined_in_full_size_pixels(photos):
    large = np.array(Image.fromarray(photo("chelsea.png")).resize((1800, 1200)))
    photos.add(encoded(large), id="cat")
    (hit,) = photos.search(large[200:900, 500:1400])
    np.testing.assert_allclose(
        hit.outline, [[500, 200], [1400, 200], [1400, 900], [500, 900]], atol=12
    )


def test_an_absent_picture_gets_no_match(stocked):
    assert {hit.verdict for hit in stocked.search(photo("brick.png"))} == {"similar"}


def test_a_picture_with_no_keypoints_finds_its_copy(stocked):
    for query, id in [
        (GRADIENT[::2, ::2], "gradient"),
        (np.full((80, 120, 3), 128, np.uint8), "grey 128"),
    ]:
        hits = stocked.search(encoded(query.copy(), quality=70))
        assert [hit.id for hit in hits if hit.verdict != "similar"] == [id]


def test_two_pages_of_text_are_not_duplicates(photos):
    def page(seed):
        image, random = Image.new("L", (500, 700), "white"), np.random.default_rng(seed)
        for y in range(40, 660, 14):
            line = "".join(random.choice(list("aceosunhdbp  "), 80))
            ImageDraw.Draw(image).text((30, y), line, font_size=11)
        return image

    assert photos.compare(page(0), page(1)).verdict == "similar"
    assert photos.compare(page(0), page(0).resize((400, 560))).verdict != "similar"


def test_a_region_picks_one_of_two_pictures(stocked):
    both = np.hstack([photo("chelsea.png"), photo("coffee.png")[:300]])
    for region, id in [((0, 0, 451, 300), "chelsea.png"), ((451, 0, 600, 300), "coffee.png")]:
        hits = stocked.search(both, region=region)
        assert [hit.id for hit in hits if hit.verdict != "similar"] == [id]


def test_a_filter_applies_before_ranking_and_hits_fill_the_limit(stocked):
    everything = stocked.search(id="shapes 0", limit=limits.HITS)
    assert len({hit.id for hit in everything}) == stocked.status().images == 160
    last = everything[-1]
    assert [hit.id for hit in stocked.search(id="shapes 0", filter=last.metadata)] == [last.id]


def test_every_copy_gets_its_verdict(photos):
    copies = [Upload(data=encoded(synthetic(0), quality=quality)) for quality in range(50, 95)]
    photos.wait(photos.submit_images(copies))
    assert [hit.verdict for hit in photos.search(jpeg(0), limit=50)] == ["duplicate"] * 45


def test_an_id_keeps_its_picture_unless_replaced(photos):
    assert photos.add(jpeg(0), id="a", metadata={"shop": "x"}).status == "added"
    assert photos.add(jpeg(0), id="a").status == "unchanged"
    with pytest.raises(errors.Conflict):
        photos.add(jpeg(1), id="a")
    with pytest.raises(errors.BadImage, match="cut short"):
        photos.add(jpeg(1)[:-2000], id="a", replace=True)
    assert photos.read("a") == jpeg(0)

    assert photos.add(jpeg(1), id="a", replace=True).status == "replaced"
    (hit,) = photos.search(jpeg(1))
    assert (hit.verdict, hit.metadata, photos.status().failed) == ("duplicate", {"shop": "x"}, 0)


def test_a_removed_picture_is_gone_and_its_file_is_dismissed(photos):
    source = Source(path="/pictures/a.jpg", size=1, modified="1")
    photos.wait(photos.submit_images([Upload(data=jpeg(0), id="a", source=source)]))
    assert photos.lookup([Lookup(id="b", source=source)])[0].by_source.id == "a"

    photos.remove("a")

    assert photos.search(jpeg(0)) == []
    assert photos.lookup([Lookup(id="a", source=source)])[0].dismissed
    for use in (photos.get, photos.remove, lambda id: photos.search(id=id)):
        with pytest.raises(errors.NotFound):
            use("a")


def test_metadata_edits_show_in_records_and_filters(photos, monkeypatch):
    monkeypatch.setattr("sightword.state.parts.MOST_EDITS", 2)
    photos.wait(
        photos.submit_images([Upload(data=jpeg(n), id=str(n), metadata={"a": 1}) for n in range(5)])
    )
    photos.update("0", {"a": True})
    photos.wait(photos.submit_edits([Edit(id=id, metadata={"b": 2}, merge=True) for id in "123"]))
    photos.update("3", {})

    both = {"a": 1, "b": 2}
    assert [r.metadata for r in photos.records()] == [{"a": True}, both, both, {}, {"a": 1}]
    assert [record.id for record in photos.records(["a=1"])] == ["1", "2", "4"]


def test_pages_cover_the_collection_once(stocked):
    ids = [record.id for record in stocked.records()]
    first = stocked.page(100)
    second = stocked.page(100, after=first.next)
    assert [record.id for record in first.images + second.images] == ids
    assert (first.total, second.next) == (160, None)
    assert [record.id for record in stocked.page(3, offset=150).images] == ids[150:153]


def test_the_vocabulary_grows_by_itself_and_settings_hold(photos):
    photos.train(clustering="lf")
    for count in (1, 4, 16):
        uploads = [Upload(data=jpeg(seed)) for seed in range(count)]
        photos.wait(photos.submit_images(uploads))
        photos.settle()
        vocabulary = photos.status().vocabulary
        assert (vocabulary.trained_on, vocabulary.clustering) == (count, "lf")
        assert photos.search(jpeg(0))[0].verdict == "duplicate"


def test_an_impossible_training_leaves_the_index_alone(photos):
    photos.add(jpeg(0))
    before = photos.status()
    with pytest.raises(errors.InvalidRequest, match="descriptors"):
        photos.train(words=100_000)
    assert photos.status() == before


def test_compare_gives_the_transform_between_pixels(stocked):
    found = stocked.compare(photo("coffee.png")[100:300, 50:450], Stored("coffee.png"))
    assert found.verdict == "match"
    x, y, w = np.array(found.transform) @ [200, 100, 1]
    assert (x / w, y / w) == pytest.approx((250, 200), abs=1)


def test_a_preview_is_small(stocked):
    assert Image.open(io.BytesIO(stocked.read("coffee.png", "preview"))).size == (320, 213)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"id": "x" * (limits.ID_LENGTH + 1)}, "id"),
        ({"id": ""}, "id"),
        ({"metadata": {"n": float("nan")}}, "JSON"),
        ({"metadata": {"text": "x" * limits.METADATA_BYTES}}, "limit"),
    ],
)
def test_input_past_a_limit_is_refused_and_creates_nothing(photos, options, cause):
    with pytest.raises(errors.InvalidRequest, match=cause):
        photos.add(jpeg(0), **options)
    assert photos.name not in photos.collections()
