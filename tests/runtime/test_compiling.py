import subprocess
import sys

from sightword.runtime import compiling

FIRST_USE = "from sightword.backends.precompile import first_use; print(*first_use(), sep='\\n')"


def test_the_list_of_first_kernels_is_nearly_current():
    """If not, run `python -m sightword.backends.precompile --list`."""
    for _ in range(2):  # the first may have to compile them
        called = subprocess.check_output([sys.executable, "-c", FIRST_USE], text=True).splitlines()
        if called == compiling.listed():
            break
    assert called[0] == compiling.listed()[0]
    assert len(set(called) ^ set(compiling.listed())) <= len(called) // 4


def test_a_line_names_the_very_signature_that_it_was_made_from():
    for text in compiling.listed():
        name, *words = text.split()
        assert compiling.line(name, tuple(map(compiling._type, words))) == text
