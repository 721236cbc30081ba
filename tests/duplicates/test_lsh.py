import numpy as np
import pytest

from sightword.duplicates import lsh


def near_pairs(codes, owners, *arguments, **options):
    chunks = np.array_split(np.rec.fromarrays([codes, owners], dtype=lsh.CODE), 3)
    return lsh.near_pairs(chunks, len(owners), *arguments, **options)


def random_codes(n):
    return np.random.default_rng(n).integers(0, 2**64, n, np.uint64)


def test_keys_agree_with_numpy():
    codes, shuffled = random_codes(50), random_codes(8 * 256).reshape(8, 256)
    merged = np.bitwise_or.reduce(shuffled[np.arange(8), codes.view(np.uint8).reshape(-1, 8)], 1)
    expected = merged >> 32 << 32 | np.arange(50, dtype=np.uint64)
    assert np.array_equal(lsh._keys(codes, shuffled), expected)


def test_meetings_agree_with_numpy():
    codes, owners = random_codes(200), np.arange(200, dtype=np.int32) ** 2 % 7
    i, j = np.triu_indices(200, 1)
    close = (j - i <= lsh.WINDOW) & (np.bitwise_count(codes[i] ^ codes[j]) <= 30)
    pairs = np.sort(np.column_stack([owners[i], owners[j]])[close & (owners[i] != owners[j])])
    order = np.random.default_rng(0).permutation(200).astype(np.uint64)
    stored = order | np.uint64(5 << 32), codes[order.argsort()], owners[order.argsort()]
    assert np.array_equal(lsh._meetings(*stored, 30, np.full(7, 999, np.int32)), pairs @ [1, 2**32])
    firsts = np.unique(owners[i][close & (owners[i] != owners[j])], return_index=True)[1]
    once = lsh._meetings(*stored, 30, np.ones(7, np.int32))
    assert np.array_equal(once, pairs[np.sort(firsts)] @ [1, 2**32])


@pytest.mark.parametrize("pile", [lsh.PILE, 300])
def test_nearly_equal_codes_meet_and_no_others(pile, monkeypatch):
    monkeypatch.setattr(lsh, "PILE", pile)
    codes = random_codes(5000)
    codes[4000:4050] = codes[:50] ^ np.uint64(1 << 3 | 1 << 40)
    pairs, counts = near_pairs(codes, np.arange(5000, dtype=np.int32), 8, 4)
    assert pairs.tolist() == [[i, 4000 + i] for i in range(50)]
    assert 1 <= counts.min() <= counts.max() <= 8


@pytest.mark.parametrize("least", [1, 2, 3, 50])
def test_repeated_values_agree_with_numpy(least):
    values = np.random.default_rng(0).integers(0, 20, 40)
    found, counts = np.unique(values, return_counts=True)
    expected = found[counts >= least], counts[counts >= least]
    np.testing.assert_array_equal(lsh._repeated(values, least), expected)


def test_one_chance_meeting_does_not_add_up_over_the_orders():
    codes, owners = random_codes(8), np.arange(4, dtype=np.int32).repeat(2)
    codes[2], codes[6:] = codes[0], codes[4:6]
    pairs, counts = near_pairs(codes, owners, 5, 4, least=2)
    assert (pairs.tolist(), counts.tolist()) == ([[2, 3]], [10])


def test_a_common_code_costs_no_more_than_a_rare_one():
    pairs, _ = near_pairs(np.zeros(1000, np.uint64), np.arange(1000, dtype=np.int32), 3, 4)
    assert 999 <= len(pairs) <= 1000 * lsh.WINDOW


def test_no_codes():
    assert near_pairs(np.zeros(0, np.uint64), np.zeros(0, np.int32), 3, 4)[0].shape == (0, 2)


def test_an_owner_keeps_only_its_best_partners(monkeypatch):
    monkeypatch.setattr(lsh, "MOST_PARTNERS", 2)
    shared = random_codes(6)  # owner 3 has them all; 0, 1 and 2 have one, two and three of them
    owners = np.int32([0, 1, 1, 2, 2, 2, *[3] * 6])
    pairs, counts = near_pairs(np.tile(shared, 2), owners, 1, 0)
    assert (pairs.tolist(), counts.tolist()) == ([[1, 3], [2, 3]], [2, 3])
