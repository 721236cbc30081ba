"""Searches with the tiny model, from the collection down."""

import io
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from sightword.errors import InvalidRequest, Unavailable
from sightword.features import meaning
from sightword.meaning.towers import Towers
from sightword.pictures.decode import decode
from sightword.schema import Upload
from sightword.search import meanings, similar
from sightword.serving.meaning import opinion
from sightword.state import models
from sightword.state.meanings import for_clusters
from sightword.vocabulary.embeddings import unit
from tests.driving import SMALL, Driven, upload
from tests.samples import encoded, jpeg, synthetic

SEEDS = range(10)
OF_PICTURE = Towers.of_picture


def with_model(folder, seeds=SEEDS):
    driven = Driven(folder)
    driven.done(driven.task("train", settings={"meaning": True}))
    uploads = [upload(seed, metadata={"odd": seed % 2}) for seed in seeds]
    driven.done(driven.collection.submit_images(uploads))
    return driven


@pytest.fixture
def driven(tiny_models, tmp_path):
    return with_model(tmp_path / "data")


def add_unembedded(driven, *uploads):
    driven.collection.submit_images(uploads)
    driven.drain("ingest", "index")
    assert driven.collection.status().meaning.pending == len(uploads)


def ids(hits):
    return [hit.id for hit in hits]


def test_hits_by_words_have_no_confidence(driven):
    assert {hit.confidence for hit in driven.collection.search(text="a cat")} == {None}


def pixels(seed):
    return decode(jpeg(seed, SMALL), meaning.SIDE).pixels


def recognising(seed, monkeypatch):
    """Whatever the model is shown from now on, it takes for a poor view of this picture."""
    noise = np.random.default_rng(seed).normal(0, 30, (*SMALL[::-1], 3))
    view = (pixels(seed) + noise).clip(0, 255).astype(np.uint8)
    monkeypatch.setattr(Towers, "of_picture", lambda self, _, model: OF_PICTURE(self, view, model))


def test_the_scan_agrees_with_numpy():
    random = np.random.default_rng(0)
    rows = random.integers(-127, 128, (20, 768), np.int8)
    rows[0], rows[1], rows[2, :-1] = 127, 0, 0
    permitted, query = np.arange(20) != 5, unit(random.random((1, 768)))[0]
    steps = np.rint(meanings.QUERY_STEPS * query).astype(np.int16)
    expected = (1 + unit(rows) @ query) * permitted * rows.any(axis=1)
    assert meanings._closeness(rows, permitted, steps) == pytest.approx(expected, abs=1e-3)
    assert np.array_equal(meanings._filled(rows), rows.any(axis=1))


def test_words_rank_the_pictures_by_cosine(driven):
    towers = models.use(driven.store)
    embeddings = unit(np.array([towers.of_picture(pixels(seed), "siglip") for seed in SEEDS]))
    cosines = embeddings @ unit(towers.of_words("a red bus")[None])[0]
    hits = driven.collection.search(text="A red bus")
    assert cosines[[int(hit.id[1:]) for hit in hits]] == pytest.approx(-np.sort(-cosines), abs=0.01)
    assert [hit.score for hit in hits] == pytest.approx(-np.sort(-cosines.clip(0)), abs=0.01)
    assert {hit.verdict for hit in hits} == {"similar"}
    odd = driven.collection.search(text="a red bus", filter={"odd": 1}, limit=3)
    assert ids(odd) == [hit.id for hit in hits if hit.metadata["odd"]][:3]


def test_words_cover_neither_removed_pictures_nor_those_still_waiting(driven):
    driven.done(driven.collection.submit_removals(["p0"]))
    add_unembedded(driven, upload(10))
    assert set(ids(driven.collection.search(text="bus"))) == {f"p{n}" for n in range(1, 10)}
    driven.drain()
    assert "p10" in ids(driven.collection.search(text="bus"))


def test_words_find_a_document_once_at_its_best_page(driven, monkeypatch):
    first, *others = (Image.fromarray(synthetic(seed, SMALL)) for seed in (20, 21, 21))
    first.save(file := io.BytesIO(), "TIFF", save_all=True, append_images=others)
    driven.done(driven.collection.submit_images([Upload(id="scan", data=file.getvalue())]))
    wanted = models.use(driven.store).of_picture(synthetic(21, SMALL), "siglip")
    monkeypatch.setattr(Towers, "of_words", lambda self, text: wanted)
    hits = driven.collection.search(text="the second page", limit=100)
    assert (hits[0].id, hits[0].page) == ("scan", 2)
    assert sorted(ids(hits)) == sorted(driven.ids())
    assert sorted(ids(driven.collection.search(id="p0", mode="similar", limit=100))) == sorted(
        driven.ids()
    )


def test_without_the_model_a_search_by_words_says_how_to_turn_it_on(tiny_models, tmp_path):
    driven = Driven(tmp_path)
    for step in (lambda: None, lambda: driven.done(driven.add(0))):
        step()
        with pytest.raises(InvalidRequest, match="`sightword train --meaning`"):
            driven.collection.search(text="bus")
    empty = Driven(tmp_path / "empty")
    empty.done(empty.task("train", settings={"meaning": True}))
    assert empty.collection.search(text="bus") == []


def test_similar_follows_the_model(driven, monkeypatch):
    assert driven.collection.search(jpeg(3, SMALL), mode="similar")[0].score > 0.99
    recognising(7, monkeypatch)
    assert driven.collection.search(jpeg(3, SMALL), mode="similar")[0].id == "p7"


def test_similar_finds_a_waiting_picture_and_takes_it_as_an_example(driven):
    add_unembedded(driven, Upload(id="new", data=encoded(synthetic(3, SMALL), quality=60)))
    for example in ("p3", "new"):
        hits = driven.collection.search(id=example, mode="similar", limit=100)
        assert set(ids(hits[:2])) == {"p3", "new"} and len(hits) == 11


def test_similar_owes_nothing_to_the_limit_or_the_order_of_adding(driven, tmp_path, monkeypatch):
    monkeypatch.setattr(similar, "SHORTLIST", 4)
    hits = driven.collection.search(id="p1", mode="similar")
    scores = [hit.score for hit in hits]
    assert len(hits) == 10 and scores == sorted(scores, reverse=True)
    assert driven.collection.search(id="p1", mode="similar", limit=3) == hits[:3]
    backwards = with_model(tmp_path / "backwards", SEEDS[::-1]).collection
    assert backwards.search(id="p1", mode="similar") == hits


def test_clusters_use_the_model_and_place_a_waiting_picture_with_its_lookalike(driven, monkeypatch):
    monkeypatch.setattr(meanings, "BLOCK", 4)
    add_unembedded(driven, Upload(id="new", data=encoded(synthetic(3, SMALL), quality=60)))
    snapshot, positions = driven.snapshot(), np.arange(11)
    rows = for_clusters(snapshot, positions)
    assert not np.array_equal(rows, snapshot.catalogue.gather("embedding", positions))
    job = driven.task("clusters", groups=10)
    driven.drain("index", "report")
    assert set(driven.collection.job(job.id).report.clusters[0].ids) == {"p3", "new"}


@pytest.mark.parametrize("count", [1, 2, 10])
def test_the_model_ranks_a_hard_view_first_but_gives_no_verdict(
    tiny_models, tmp_path, monkeypatch, count
):
    collection = with_model(tmp_path, range(count)).collection
    for seed in range(count)[::3]:
        recognising(seed, monkeypatch)
        hits = collection.search(jpeg(99, SMALL))
        # Two pictures cannot show what is usual, and random weights see all else as alike.
        assert hits[0].id == f"p{seed}" or count == 2
        assert all(hit.verdict == "similar" and hit.score < 0.5 for hit in hits)


def test_the_model_overrules_neither_a_filter_nor_a_verdict(driven, monkeypatch):
    recognising(0, monkeypatch)
    hits = driven.collection.search(jpeg(99, SMALL), filter={"odd": 1})
    assert [hit.metadata["odd"] for hit in hits] == [1] * 5

    recognising(5, monkeypatch)
    driven.done(driven.collection.submit_images([Upload(id="print", data=jpeg(50, (320, 240)))]))
    recognising(0, monkeypatch)
    wall = synthetic(98, (800, 600)).copy()
    wall[100:340, 100:420] = synthetic(50, (320, 240))
    first, second, *_ = driven.collection.search(encoded(wall))
    assert (first.id, first.verdict, second.id) == ("print", "match", "p0")


def test_a_picture_does_not_sink_for_want_of_an_embedding(driven):
    add_unembedded(driven, upload(10))
    snapshot = driven.snapshot()
    said = opinion(snapshot, pixels(2), snapshot.catalogue.permitted())
    assert said.candidates[0] == 2 and 10 not in said.best(100)
    fused = said.fused({2: 0.1, 5: 0.05, 10: 0.2})
    assert (fused[10], fused[2]) == pytest.approx((0.2, 0.1)) and fused[5] < 0.005
    assert said.fused({10: 0.2}) == {10: 0.2}


def test_geometry_goes_on_where_the_model_is_not(driven, tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("SIGHTWORD_CACHE", str(tmp_path / "another machine"))
    assert driven.finds(3) == {"p3"} and not caplog.text  # settled, so the model is not asked
    assert len(driven.collection.search(jpeg(99, SMALL))) == 10
    assert "searching without the model" in caplog.text
    with pytest.raises(Unavailable, match="train --meaning"):
        driven.collection.search(text="bus")


def test_without_the_setting_no_runtime_is_imported(tmp_path):
    (tmp_path / "a.jpg").write_bytes(jpeg(0))
    (tmp_path / "b.jpg").write_bytes(jpeg(1))
    program = """
import sys, sightword
from sightword.meaning.towers import EXTRA
with sightword.open("data") as photos:
    photos.add("a.jpg"), photos.search("b.jpg"), photos.search("b.jpg", mode="similar")
    photos.status()
sys.exit(sorted(set(EXTRA) & set(sys.modules)) or 0)
"""
    subprocess.run([sys.executable, "-c", program], cwd=tmp_path, check=True)
