import sys

import pytest

from sightword.errors import BadImage, Unavailable
from sightword.pictures import isolation
from tests.driving import Driven

# The real child, with a decoder that dies on the name "p1", and the first time that it sees "p2".
FRAGILE = """
import os, sys
from sightword.pictures import isolation
real = isolation.decode
def decode(data, side, name, *more):
    if name == "p2" and not os.path.exists(sys.argv[1]):
        os.mkdir(sys.argv[1])
        os.kill(os.getpid(), 9)
    return os.kill(os.getpid(), 11) if name == "p1" else real(data, side, name, *more)
isolation.decode = decode
isolation.serve()
"""
STUCK = """
import time
from sightword.pictures import isolation
isolation.PATIENCE, isolation.decode = 1, lambda *arguments: time.sleep(3600)
isolation.serve()
"""


@pytest.fixture
def use_child(monkeypatch):
    isolation.stop_idle_children()
    yield lambda *command: monkeypatch.setattr(
        isolation, "COMMAND", [sys.executable, "-c", *command]
    )
    isolation.stop_idle_children()


def test_a_picture_that_crashes_its_decoder_fails_alone_and_one_crash_is_forgiven(
    use_child, tmp_path
):
    use_child(FRAGILE, str(tmp_path / "crashed"))
    driven = Driven(tmp_path / "data")

    results = driven.done(driven.add(0, 1, 2)).results

    assert [outcome.status for outcome in results] == ["added", "failed", "added"]
    assert "p1 crashed the decoder" in results[1].error
    assert (tmp_path / "crashed").exists()
    assert driven.collection.status().failed == 1


def test_a_decoder_that_hangs_is_ended(use_child, monkeypatch):
    use_child(STUCK)
    monkeypatch.setattr(isolation, "ATTEMPTS", 1)
    with pytest.raises(BadImage, match="crashed the decoder"):
        isolation.decode_apart(b"", 64, "p1")


def test_a_child_that_cannot_start_is_no_fault_of_the_picture(use_child, monkeypatch, tmp_path):
    use_child("raise SystemExit(1)")
    driven = Driven(tmp_path)
    job = driven.add(0)
    with pytest.raises(Unavailable):
        driven.drain()

    monkeypatch.undo()
    assert driven.done(job).results[0].status == "added"
