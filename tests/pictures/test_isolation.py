import struct
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image

from sightword.errors import TooLarge, Unavailable
from sightword.pictures import child, isolation
from sightword.pictures.budget import Budget
from sightword.pictures.decode import decode
from tests.driving import Driven
from tests.pictures.making import PHOTO, saved

# The real child, with a decoder that dies on the name "p1", and the first time that it sees "p2".
FRAGILE = """
import os, sys
from sightword.pictures import child
real = child.opened
def opened(data, name):
    if name == "p2" and not os.path.exists(sys.argv[1]):
        os.mkdir(sys.argv[1])
        os.kill(os.getpid(), 9)
    return os.kill(os.getpid(), 11) if name == "p1" else real(data, name)
child.opened = opened
child.serve()
"""
STUCK = """
import time
from sightword.pictures import child
child.PATIENCE, child.opened = 1, lambda *arguments: time.sleep(3600)
child.serve()
"""
GREEDY = """
from sightword.pictures import child
child.render = lambda *arguments, **options: bytes(child.HEADROOM_BYTES + 2**30)
child.serve()
"""
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux's limits")


@pytest.fixture
def use_child(monkeypatch):
    isolation.stop_idle_children()
    yield lambda *command: monkeypatch.setattr(
        isolation, "COMMAND", [sys.executable, "-c", *command]
    )
    isolation.stop_idle_children()


@pytest.fixture
def sent(monkeypatch):
    """The size of each file that goes to a child."""
    sizes, real = [], child.send

    def send(pipe, message, parts=()):
        sizes.extend(map(len, parts))
        real(pipe, message, parts)

    monkeypatch.setattr(child, "send", send)
    return sizes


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


def test_a_decoder_that_hangs_is_ended(use_child):
    use_child(STUCK)
    with pytest.raises(TooLarge, match="p1 takes more than the limit"):
        isolation.decode_apart(b"", 64, "p1")


@linux_only
def test_a_decoder_cannot_take_much_more_memory_than_the_header_implies(use_child):
    use_child(GREEDY)
    with pytest.raises(TooLarge, match=r"a\.png is too large to decode"):
        isolation.decode_apart(saved(PHOTO), 64, "a.png")


def test_a_child_that_cannot_start_is_no_fault_of_the_picture(use_child, monkeypatch, tmp_path):
    use_child("raise SystemExit(1)")
    driven = Driven(tmp_path)
    job = driven.add(0)
    with pytest.raises(Unavailable):
        driven.drain()

    monkeypatch.undo()
    assert driven.done(job).results[0].status == "added"


@linux_only
def test_children_start_when_the_allowance_for_pipes_is_used_up(monkeypatch):
    def refuse(*arguments):
        raise PermissionError

    isolation.stop_idle_children()
    monkeypatch.setattr("fcntl.fcntl", refuse)
    assert np.array_equal(isolation.decode_apart(saved(PHOTO), 640).pixels, PHOTO)


@pytest.mark.parametrize(
    ("format", "is_apart"), [("JPEG", False), ("PNG", False), ("WEBP", True), ("TIFF", True)]
)
def test_only_everyday_queries_are_decoded_in_the_callers_process(format, is_apart, sent):
    data, options = saved(PHOTO, format), (100, "q", (10, 20, 150, 120))
    assert np.array_equal(
        isolation.decode_query(data, *options).pixels, decode(data, *options).pixels
    )
    assert bool(sent) == is_apart


def test_a_large_query_is_decoded_by_a_child_that_then_ends(sent):
    isolation.stop_idle_children()
    picture = isolation.decode_query(saved(Image.new("1", (9000, 8000), 1)), 90)
    assert (picture.pixels.shape, picture.pixels.min(), len(sent)) == ((80, 90, 3), 255, 1)
    assert [each.has_ended for each in isolation._pool._idle] == [True]


def test_a_webp_of_a_few_bytes_that_would_take_gigabytes_is_refused():
    tiny = bytearray(saved(Image.new("RGB", (64, 64), "red"), "WEBP", lossless=True))
    tiny[21:25] = struct.pack("<I", 13_299 + (13_299 << 14))
    with pytest.raises(TooLarge, match=r"q\.webp has 13,300 x 13,300 pixels; the limit is"):
        isolation.decode_query(bytes(tiny), 512, "q.webp")


def test_a_document_is_sent_once_however_many_pages_are_read(sent):
    a, b = (saved(PHOTO, "TIFF", save_all=True, append_images=[PHOTO] * n) for n in (3, 4))
    pairs = zip(
        isolation.frames_apart(a, 64, "a"), isolation.frames_apart(b, 64, "b"), strict=False
    )
    assert (len(list(pairs)), sent) == (4, [len(a), len(b)])


def test_threads_get_their_own_pictures():
    files = [saved(Image.new("L", (9, 9), level), "BMP") for level in range(60)]
    with ThreadPoolExecutor(3) as threads:
        levels = threads.map(lambda data: isolation.decode_query(data, 9).pixels.max(), files)
    assert list(levels) == list(range(60))


def test_shares_never_exceed_the_budget_unless_one_is_alone():
    budget, held, seen, lock = Budget(100), [], [], threading.Lock()

    def work(size):
        with budget.share(size):
            with lock:
                held.append(size)
                seen.append(list(held))
            threading.Event().wait(0.002)
            held.remove(size)

    with ThreadPoolExecutor(8) as threads:
        list(threads.map(work, [30, 30, 60, 250, 10, 40] * 8))
    assert all(sum(sizes) <= 100 or sizes == [250] for sizes in seen)
    assert max(map(len, seen)) > 1
