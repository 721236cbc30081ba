import numpy as np
import pytest

from sightword.search import neighbours
from sightword.search.neighbours import Graph, distinct, greatest
from sightword.vocabulary.embeddings import unit


def random_points(n, dimensions=6):
    return unit(np.random.default_rng(n).normal(size=(n, dimensions)))


@pytest.mark.parametrize("k", [1, 10, 40])
def test_greatest_agrees_with_sorting(k):
    values = np.random.default_rng(0).normal(size=(25, 40)).astype(np.float32)
    assert np.array_equal(greatest(values, k), np.argsort(-values, axis=1)[:, :k])


@pytest.mark.parametrize("n", [1, 2, 5, 200])
def test_diffusion_gives_the_chance_of_reaching_the_source(n):
    graph = Graph.of(random_points(n))
    steps = np.zeros((n, n))
    np.add.at(steps, (graph.starts, graph.ends), graph.weights)
    steps /= steps.sum(axis=1, keepdims=True) + neighbours.LEAK
    steps[0] = 0  # the walk ends there
    chances = np.linalg.solve(np.eye(n) - neighbours.PERSISTENCE * steps, np.eye(n)[0])
    assert graph.diffuse(0) == pytest.approx(chances, abs=1e-3)


def test_modularity_of_two_islands_apart_and_together():
    island = random_points(30) * 0.1 + 1
    graph = Graph.of(unit(np.vstack([island, -island])))
    assert graph.modularity(np.repeat([0, 1], 30)) == pytest.approx(1 - neighbours.RESOLUTION / 2)
    assert graph.modularity(np.zeros(60, int)) == pytest.approx(1 - neighbours.RESOLUTION)


def test_distinct_rows_come_in_one_order():
    rows = np.random.default_rng(0).integers(-1, 2, (100, 3)).astype(np.int8)
    different, places = distinct(rows)
    assert len(different) == len({tuple(row) for row in rows})
    assert np.array_equal(different[places], rows)
    assert np.array_equal(distinct(rows[::-1])[0], different)
