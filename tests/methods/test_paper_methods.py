"""The papers' methods, through the real engine."""

import cv2
import numpy as np
import pytest
from skimage import data

import sightword
from sightword import methods
from sightword.errors import InvalidRequest
from sightword.methods import colour_words
from sightword.schema import Settings
from sightword.vocabulary.pca import Pca

VARIANTS = [
    {"method": "colour-words"},
    {"method": "colour-words", "clustering": "kmeans", "dimensions": 11, "colour": False},
    {"method": "colour-words", "dimensions": 131, "words": 300, "alpha": 0.7},
    {"method": "colour-words", "bandwidth": 0.4},
    {"method": "sift-words"},
    {"method": "sift-words", "clustering": "lf", "words": 200},
    {"method": "keypoints"},
    {"method": "global-pca", "dimensions": 5},
    {"method": "global-pca", "eigenimages": True},
]


def resized(pixels, side=240):
    return cv2.resize(pixels, (side, side), interpolation=cv2.INTER_AREA)


PICTURES = {
    "astronaut": resized(data.astronaut()),
    "coffee": resized(data.coffee()),
    "grey camera": resized(data.camera()),
    "grey coins": resized(data.coins()),
    "binary horse": resized(np.where(data.horse(), 0, 255).astype(np.uint8)),
    "binary text": np.where(resized(data.text()) > 100, 255, 0).astype(np.uint8),
}
BLANK = np.full((50, 50), 128, np.uint8)


def best(photos, name):
    return photos.search(resized(PICTURES[name], 216)[2:-2, 2:-2])


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    with sightword.open(tmp_path_factory.mktemp("methods")) as collection:
        for name, pixels in (PICTURES | {"blank": BLANK}).items():
            collection.add(pixels, name)
        yield collection


def use(photos, variant):
    return photos.train(**Settings(**variant).model_dump())


@pytest.mark.parametrize("variant", VARIANTS, ids=lambda v: "-".join(map(str, v.values())))
def test_train_search_remove_and_add(photos, variant):
    status = use(photos, variant)
    assert status.vocabulary.method == variant["method"]
    assert status.vocabulary.reason
    if "words" in variant:
        assert status.vocabulary.words == variant["words"]
    for name in PICTURES:
        hits = best(photos, name)
        assert hits[0].id == name
        assert all(0 <= hit.score <= 1 for hit in hits)
    assert len(photos.search(BLANK)) == 7

    photos.remove("coffee")
    assert "coffee" not in [hit.id for hit in best(photos, "coffee")]
    photos.add(PICTURES["coffee"], "coffee")
    assert best(photos, "coffee")[0].id == "coffee"


@pytest.mark.parametrize("method", ["colour-words", "sift-words", "keypoints", "global-pca"])
def test_a_collection_can_start_empty_and_then_blank(tmp_path, method):
    with sightword.open(tmp_path) as photos:
        photos.train(method=method)
        photos.add(BLANK, "blank")
        assert [hit.id for hit in photos.search(BLANK)] == ["blank"]
        names = ["astronaut", "binary text"]
        for name in names:
            photos.add(PICTURES[name], name)
        assert [best(photos, name)[0].id for name in names] == names
        assert photos.status().vocabulary.method == method


def test_too_many_words_are_refused_and_the_index_keeps_serving(photos):
    before = use(photos, {"method": "sift-words", "words": 100})
    with pytest.raises(InvalidRequest, match=r"500,000 words.* only [\d,]+ descriptors"):
        photos.train(method="colour-words", words=500_000)
    after = photos.status()
    assert (after.settings, after.vocabulary) == (before.settings, before.vocabulary)
    assert best(photos, "astronaut")[0].id == "astronaut"


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"method": "keypoints", "words": 5}, "words does not apply.*no options"),
        ({"method": "global-pca", "clustering": "lf"}, "clustering does not apply"),
        ({"method": "global-pca", "dimensions": 39}, "only 38 dimensions"),
        ({"method": "sift-words", "colour": False}, "colour does not apply"),
        ({"method": "sift-words", "bandwidth": 0.3, "words": 9}, "decides the number of words"),
        ({"method": "colour-words", "bandwidth": 0.3, "clustering": "kmeans"}, "not kmeans"),
        ({"method": "colour-words", "dimensions": 3}, "at least 4"),
        ({"method": "colour-words", "dimensions": 131, "colour": False}, "at most 128"),
    ],
)
def test_impossible_options_name_their_cause(options, cause):
    with pytest.raises(InvalidRequest, match=cause):
        methods.named(options["method"]).check(Settings(**options))


def test_colour_words_weigh_unit_shape_against_unit_colour():
    rows = np.random.default_rng(0).integers(0, 255, (50, 131), np.uint8)
    rows[0, 128:] = 0
    points = colour_words.describe(rows, Pca.fit(rows[:, :128], 12), Settings(alpha=0.75))
    assert (points.shape, points.dtype) == ((50, 15), np.float32)
    np.testing.assert_allclose(np.linalg.norm(points[:, :12], axis=1), 3 / 10**0.5, rtol=1e-5)
    np.testing.assert_allclose(np.linalg.norm(points[:, 12:], axis=1), 1 / 10**0.5, rtol=1e-5)
    assert colour_words.describe(rows, None, Settings(dimensions=128)).shape == (50, 128)
