import struct

import pytest

from sightword.pictures.tiff import directories
from tests.pictures.fuzzing import fuzz, targets


@pytest.mark.parametrize("name", targets())
def test_mutated_input_gets_an_answer_or_a_clear_error(name):
    accepted, _, memory = fuzz(name, 200)
    assert accepted > 10
    assert memory < 64 * 2**20


def test_overlapping_tiff_directories_are_not_all_read():
    entries = struct.pack("<HHII", 256, 4, 1, 1) * 1000
    data = bytearray(b"II*\0\x0a\0\0\0" + bytes(4) + entries * 3)
    for start in range(10, 12_000, 12):
        data[start : start + 2] = struct.pack("<H", 1000)
        data[start + 12_002 : start + 12_006] = struct.pack("<I", start + 12)
    assert 1 < len(list(directories(bytes(data)))) <= 3
