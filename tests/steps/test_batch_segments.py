from unittest.mock import Mock

import pytest

from sightword.schema import Upload
from sightword.state.vocabulary import Vocabulary
from tests.driving import HARM, SMALL, Driven, assert_as_if_rebuilt, upload
from tests.samples import jpeg


@pytest.fixture
def driven(tmp_path):
    driven = Driven(tmp_path / "data")
    driven.done(driven.add(*range(6)))
    return driven


def ingested(driven):
    """Two batches, with pictures that fail, are refused, are replaced and come twice."""
    cut = Upload(data=jpeg(20, SMALL)[:700], id="cut")
    driven.collection.submit_images([upload(6), cut, upload(7), upload(21, "p0"), upload(22, "p8")])
    job = driven.collection.submit_images([upload(8, replace=True), upload(7), upload(9)])
    driven.drain("ingest")
    return job


@pytest.mark.parametrize("method", ["signatures", "colour-words", "global-pca", "keypoints"])
def test_the_indexer_encodes_nothing_and_gets_the_same_index(driven, method, monkeypatch):
    driven.done(driven.task("train", settings={"method": method}))
    job = ingested(driven)
    with monkeypatch.context() as patch:
        patch.setattr(Vocabulary, "entry", Mock(side_effect=AssertionError))
        driven.done(job)
    assert driven.ids() == [f"p{seed}" for seed in range(10)]
    assert not driven.files("batch-segments")
    assert_as_if_rebuilt(driven)


@pytest.mark.parametrize("harm", HARM)
def test_the_pack_stands_in_for_a_lost_one(driven, harm):
    job = ingested(driven)
    HARM[harm](driven.files("batch-segments")[0])
    driven.done(job)
    assert [driven.finds(seed) for seed in range(10)] == [{f"p{seed}"} for seed in range(10)]


def test_one_from_before_a_retraining_is_not_used(driven):
    driven.task("train", settings={"words": 20})
    driven.drain("index", "train")
    driven.drain("backfill")
    late = Driven(driven.store.root)
    job = late.add(6, 7, 8)
    late.store.before_write = lambda key: "batch-segments" in key and driven.drain("index")
    late.drain("ingest")
    assert driven.collection.status().vocabulary.words == 20
    assert driven.files("batch-segments")

    driven.done(job)
    assert_as_if_rebuilt(driven)


def test_one_from_before_the_vocabulary_was_rebuilt_is_not_used(driven):
    driven.done(driven.add(10, 11, 12))  # so that the next vocabulary differs
    job = ingested(driven)
    driven.files("vocabularies")[0].unlink()
    driven.task("check")
    Driven(driven.store.root).drain("report")

    restarted = Driven(driven.store.root)
    restarted.done(job)
    assert_as_if_rebuilt(restarted)
