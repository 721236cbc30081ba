import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from sightword.runtime.threads import cores, promptly


def test_results_come_in_order_and_errors_come_through():
    assert list(promptly(lambda n: n * n, range(9))) == [n * n for n in range(9)]
    with pytest.raises(ZeroDivisionError):
        list(promptly(lambda n: 1 / n, [1, 0]))


def test_two_pieces_run_at_once():
    both = threading.Barrier(2, timeout=30)
    assert sorted(promptly(lambda _: both.wait(), "ab")) == [0, 1]


def test_a_caller_does_not_wait_for_busy_helpers():
    threads = max(2, cores())  # another caller, and every helper
    busy, released = threading.Barrier(threads + 1, timeout=30), threading.Event()

    def occupy(_):
        busy.wait()
        released.wait(30)

    with ThreadPoolExecutor(1) as other:
        other.submit(list, promptly(occupy, range(threads)))
        busy.wait()
        workers = set(promptly(lambda _: threading.get_ident(), "abc"))
        released.set()
    assert workers == {threading.get_ident()}
