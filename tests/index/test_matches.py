import numpy as np
import pytest
from scipy.spatial.distance import cdist

from sightword.index import matches
from sightword.index.table import Column, offsets_of


def oracle(query, stored):
    if not len(stored):
        return 0, 0
    distances = cdist(query, stored)
    lengths = np.linalg.norm(query.astype(float), axis=1)
    best = distances.min(axis=1)
    second = np.sort(np.c_[distances, np.full(len(query), np.inf)])[:, 1].clip(max=lengths)
    chosen = distances.argmin(axis=1)[best <= matches.RATIO * second]
    return len(set(chosen)), max(0, 1 - (best**2).sum() / (lengths**2).sum())


@pytest.mark.parametrize("block", [1, 50, 10_000])
def test_counts_match_the_ratio_test_whatever_the_block(block, monkeypatch):
    monkeypatch.setattr(matches, "BLOCK", block)
    random = np.random.default_rng(0)
    query = random.integers(0, 80, (40, 128), np.uint8)
    query[1] = query[0]
    stored = [
        np.vstack([query[:shared] + 3, random.integers(0, 80, (others, 128), np.uint8)])
        for shared, others in [(0, 0), (30, 40), (0, 25), (1, 0), (0, 0), (7, 3), (0, 0)]
    ]
    column = Column(np.concatenate(stored), offsets_of([len(rows) for rows in stored]))
    counts, closeness = matches.count_matches(query, column)
    expected = np.array([oracle(query, rows) for rows in stored])
    assert counts.tolist() == expected[:, 0].tolist()
    assert counts[1] == 28
    np.testing.assert_allclose(closeness, expected[:, 1], atol=1e-5)
    assert not matches.count_matches(query[:0], column)[0].any()
