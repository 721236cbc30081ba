import pytest

from tests.pictures.fuzzing import fuzz, targets


@pytest.mark.parametrize("name", targets())
def test_mutated_input_gets_an_answer_or_a_clear_error(name):
    accepted, _, memory = fuzz(name, 200)
    assert accepted > 10
    assert memory < 64 * 2**20
