import numpy as np
import pytest

from sightword.errors import InvalidRequest
from sightword.vocabulary.size import choose_size
from tests.vocabulary.test_martingale import patterns

PICTURES = [patterns(0, (2, 3, 4)), patterns(1, (2,))]  # 3 and 1 clusters; 260 descriptors


def size(wanted="auto", pictures=PICTURES, digests=(1, 2), population=20, previous=None, **options):
    options = {"floor": 1, "ceiling": 1000, "strict": True} | options
    digests = np.array(digests, np.uint64)
    return choose_size(wanted, pictures, digests, population, previous or {}, **options)


def test_the_estimate_is_scaled_up_from_the_sample():
    assert size()[:3] == (40, 40, "the estimate, from 2 of 20 pictures")
    assert size(pictures=PICTURES, digests=(1, 2), population=2).estimate == 4


@pytest.mark.parametrize(
    ("options", "words", "why"),
    [
        ({"floor": 100}, 100, "below the least"),
        ({"ceiling": 10}, 10, "the most"),
        ({"floor": 500}, 260, "260 descriptors are too few"),
        ({"wanted": 7, "floor": 100}, 7, "as requested"),
        ({"wanted": 261, "strict": False}, 260, "260 descriptors are too few"),
    ],
)
def test_the_size_used_comes_with_its_reason(options, words, why):
    chosen = size(**options)
    assert (chosen.words, chosen.estimate) == (words, 40)
    assert why in chosen.reason


def test_an_impossible_size_names_its_cause():
    with pytest.raises(InvalidRequest, match="261 words: the collection has only 260"):
        size(261, population=2)
    with pytest.raises(InvalidRequest, match="sample of 2 pictures, which has only 260"):
        size(261)


def test_a_duplicate_does_not_count_twice():
    assert size(pictures=[PICTURES[0], *PICTURES], digests=(1, 1, 2)).estimate == 40


def test_kept_counts_are_reused_for_the_same_kind_of_descriptor_only():
    kept = size().arrays
    unreadable = [patterns(2, ())] * 2 + [patterns(3, (2, 3))]  # measured afresh: 0, 0 and 2
    again = {"pictures": unreadable, "digests": (1, 2, 3), "population": 3, "previous": kept}
    assert size(**again).estimate == 3 + 1 + 2
    assert size(**again, kind="another").estimate == 2


def test_a_picture_with_no_keypoints_gets_one_word():
    assert size(pictures=[np.empty((0, 128), np.uint8)], digests=[1], floor=50).words == 1
