import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sightword.index import scan, segment
from sightword.index.segment import MOST_ROWS, Entry, Segment
from sightword.index.tiers import next_merge

WORDS = 20


def entries(random, count):
    made = []
    for _ in range(count):
        words = np.flatnonzero(random.random(WORDS) < 0.4).astype(np.int32)
        cell = random.integers(0, 99, (random.integers(4), 2))
        made.append(Entry(words, random.bit_generator.random_raw(len(words)), {"cell": cell}))
    return made


def postings(built):
    starts, rows, payloads = built.postings
    return list(zip(np.repeat(range(WORDS), np.diff(starts)), rows, payloads, strict=True))


@given(st.integers(0, 999), st.lists(st.integers(1, 6), min_size=1, max_size=4))
def test_a_merge_has_the_postings_and_cells_of_the_live_rows(seed, sizes):
    random = np.random.default_rng(seed)
    parts, live = [], []
    for size in sizes:
        made = entries(random, size)
        parts.append(Segment.build(made, WORDS))
        parts[-1].alive[1:] = random.random(size - 1) < 0.6
        live += [entry for entry, alive in zip(made, parts[-1].alive, strict=True) if alive]

    arrays = {name: np.concatenate(pieces) for name, pieces in segment.merged(parts).items()}
    merged = Segment.from_arrays(arrays, np.ones(len(live), bool))

    expected = [
        (w, row, p) for row, e in enumerate(live) for w, p in zip(e.words, e.payloads, strict=True)
    ]
    assert postings(merged) == sorted(expected)
    cells = [merged.columns["cell"][row].tolist() for row in range(len(merged.columns["cell"]))]
    assert cells == [entry.columns["cell"].tolist() for entry in live]


def test_the_scan_adds_the_selectivity_of_each_shared_word():
    random = np.random.default_rng(0)
    query, *stored = entries(random, 200)
    selectivity = np.linspace(1, 0.1, 33, dtype=np.float32)
    expected = []
    for entry in stored:
        _, ours, theirs = np.intersect1d(query.words, entry.words, return_indices=True)
        distances = np.bitwise_count(query.payloads[ours] ^ entry.payloads[theirs])
        expected.append(selectivity[distances[distances < len(selectivity)]].sum())

    built = Segment.build(stored, WORDS)
    found = scan.signature_matches(query.words, query.payloads, selectivity, *built.postings)

    np.testing.assert_allclose(found[: len(stored)], expected, rtol=1e-5)


def test_a_sketch_weighs_a_score_by_the_chosen_bits_that_differ():
    random = np.random.default_rng(0)
    hashes, scores, worth = (
        random.bit_generator.random_raw((50, 4)),
        random.random(50),
        random.random(257),
    )
    expected = scores * worth[np.bitwise_count((hashes ^ hashes[0]) & hashes[1]).sum(axis=1)]
    found = scan.weighed_by_hash(scores, hashes, hashes[0], hashes[1], worth)
    np.testing.assert_allclose(found, expected, rtol=1e-6)


@given(st.integers(0, 999), st.integers(1, 70))
def test_the_best_are_by_score_and_then_by_content(seed, count):
    random = np.random.default_rng(seed)
    scores = random.integers(0, 4, 60).astype(np.float32) / 7
    permitted, digests = random.random(60) < 0.7, random.bit_generator.random_raw(60)
    order = np.lexsort((digests, scores))[::-1]

    found = scan.best(np.split(scores, [25]), np.split(permitted, [25]), digests, count)

    assert found.tolist() == order[permitted[order]][:count].tolist()


def test_merging_keeps_segments_few_and_rewrites_each_picture_seldom():
    random, sizes, written = np.random.default_rng(0), [], 0
    arrivals = random.choice([1, 1, 5, 64, 64, 1024], 1000).tolist()
    for size in arrivals:
        sizes.append(size)
        while chosen := next_merge(sizes):
            sizes[chosen] = [sum(sizes[chosen])]
            written += sizes[chosen.start]
        assert max(sizes) <= MOST_ROWS
    assert len(sizes) < 5 * sum(arrivals) / MOST_ROWS + 30
    assert written < 4 * sum(arrivals)
