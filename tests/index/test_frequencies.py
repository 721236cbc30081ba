from dataclasses import replace

import numpy as np
import pytest

from sightword.index.frequencies import Frequencies, bag_of
from sightword.index.segment import Segment

WORDS = 40


def oracle(stored, alive, query, norm):
    counts = np.array([np.bincount(labels, minlength=WORDS) for labels in [*stored, query]])
    holders = np.count_nonzero(counts[:-1][alive], axis=0)
    vectors = counts * np.log((alive.sum() + 1) / holders.clip(1))
    vectors /= np.linalg.norm(vectors, norm, axis=1, keepdims=True)
    return 1 - np.linalg.norm(vectors[:-1] - vectors[-1], norm, axis=1) ** norm / 2


@pytest.mark.parametrize("norm", [1, 2])
@pytest.mark.parametrize("share_alive", [1, 0.4])
def test_scores_are_distances_weighted_by_the_live_pictures_of_all_segments(norm, share_alive):
    random = np.random.default_rng(0)
    query, *stored = (random.integers(0, WORDS, random.integers(1, 30)) for _ in range(21))
    alive = random.random(20) < share_alive
    segments = [
        replace(Segment.build([*map(bag_of, stored[rows])], WORDS), alive=alive[rows])
        for rows in (slice(7), slice(7, 20))
    ]
    scores = np.concatenate(Frequencies(segments, WORDS, norm).score(bag_of(query)))
    assert scores.dtype == np.float32
    np.testing.assert_allclose(scores, oracle(stored, alive, query, norm), atol=1e-6)


@pytest.mark.parametrize("norm", [1, 2])
def test_a_lone_picture_finds_itself_and_an_empty_bag_scores_nothing(norm):
    bag, empty = bag_of(np.array([3, 3, 9])), bag_of(np.empty(0, int))
    segments = [Segment.build([bag], WORDS)]
    assert Frequencies(segments, WORDS, norm).score(bag)[0] == pytest.approx([1])
    both = Frequencies([Segment.build([bag, empty], WORDS)], WORDS, norm)
    assert both.score(bag)[0] == pytest.approx([1, 0])
    assert both.score(empty)[0].tolist() == [0, 0]
