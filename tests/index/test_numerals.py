import pytest

from sightword.index.numerals import is_ambiguous, number_in


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *((text, 1234.5) for text in ["1234,5", "1,234.50", "1.234,5", "1\xa0234,50 €", "1'234.5"]),
        *((text, 1234567) for text in ["1,234,567", "1.234.567", "1 234 567", "$1,234,567.00"]),
        ("-1.2e3", -1200),
        ("1.234", 1.234),
        ("0,125", 0.125),
        ("1234,567", 1234.567),
        *((text, None) for text in ["", "$", "1,2,3", "1,234,5", "192.168.1.1", "12 kg", "nan"]),
    ],
)
def test_numbers_as_they_are_written(text, number):
    assert number_in(text) == number
    assert not is_ambiguous(text)


@pytest.mark.parametrize("text", ["1,234", "$12,500", "-999,000"])
def test_a_comma_that_could_mean_either_is_not_guessed(text):
    assert is_ambiguous(text)
    assert number_in(text) is None
