import numpy as np
import pytest

from sightword.vocabulary import embeddings


def descriptors(n, columns=slice(0, 200)):
    rows = np.zeros((n, 400), np.uint8)
    rows[:, columns] = np.random.default_rng(n).integers(0, 60, (n, 200))
    return rows


@pytest.mark.parametrize("n", [1, 2, 50, 300])
def test_looks_have_one_size_and_length_however_few_were_trained_on(n):
    found = embeddings.project(embeddings.train(descriptors(n)), descriptors(n))
    assert found.shape == (n, embeddings.DIMENSIONS) and found.dtype == np.int8
    assert np.linalg.norm(found, axis=1) == pytest.approx(embeddings.LENGTH, abs=2)


@pytest.mark.parametrize("n", [1, 300])
def test_pictures_of_a_kind_never_trained_on_are_still_told_apart(n):
    arrays = embeddings.train(descriptors(n))
    new = descriptors(20, slice(200, 400))
    retaken = new + np.random.default_rng(0).integers(0, 8, new.shape, np.uint8) * (new > 0)
    a, b = (embeddings.unit(embeddings.project(arrays, rows)) for rows in (new, retaken))
    assert (a @ b.T).argmax(axis=1).tolist() == list(range(20))
