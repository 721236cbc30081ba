import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, nullcontext
from types import SimpleNamespace

import sightword
from sightword.interface.inputs import Encoded
from sightword.schema import Query
from sightword_api.callers import OWNER
from sightword_api.searchers import Searchers
from tests.api.conftest import file
from tests.api.photos import jpeg


def test_closer_looks_leave_threads_for_searches_that_a_glance_settles(monkeypatch):
    monkeypatch.setenv("SIGHTWORD_THREADS", "4")
    glanced, released = threading.Semaphore(0), threading.Event()

    def hard(query):
        glanced.release()
        assert query.quick or released.wait(60)
        return [SimpleNamespace(provisional=query.quick)]

    with closing(Searchers(nullcontext)) as searchers, ThreadPoolExecutor(9) as clients:
        waiting = [clients.submit(searchers.search, hard, Query()) for _ in range(8)]
        try:
            assert all(glanced.acquire(timeout=30) for _ in waiting)
            settled = [SimpleNamespace(provisional=False)]
            assert (
                clients.submit(searchers.search, lambda _: settled, Query()).result(30) == settled
            )
        finally:
            released.set()
        assert [one.result() for one in waiting] == [settled] * 8


def test_a_search_that_had_to_queue_gets_the_same_answer(client):
    def answer():
        form = {"image": file(jpeg("camera"))}
        return client.post("/v1/collections/shelf/search", data=form).json["hits"]

    direct, searchers = answer(), client.application.extensions["sightword"].shares[OWNER].searchers
    searchers._closer_looks = threading.Semaphore(0)
    searchers._waiting = lambda: nullcontext(searchers._closer_looks.release())
    assert answer() == direct
    assert searchers._closer_looks.acquire(blocking=False)


def test_searches_that_queued_share_a_look_at_the_store_but_miss_no_earlier_write(tmp_path):
    def found(asked):
        return len(reader.find([Encoded(jpeg("camera"))], Query(), asked))

    with sightword.open(tmp_path) as writer, sightword.open(tmp_path) as reader:
        writer.add(jpeg("camera"), "first")
        early = time.monotonic()
        assert found(early) == 1
        writer.add(jpeg("coffee"), "second")
        assert (found(early), found(time.monotonic())) == (1, 2)
