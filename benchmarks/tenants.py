"""The stack with many small collections, half of them dropped, against the same with ten."""

import argparse
import re
import resource
import statistics
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path

import urllib3

from benchmarks.measuring import hardware, markdown, seconds
from sightword.backends.celery.agenda import Agenda
from sightword.schema import Upload
from sightword.storage.repository import Name
from tests.samples import jpeg
from tools.processes import wait_until
from tools.stack import Stack

FEW = 10
DESCRIPTORS = 1024
CLIENTS = 4
UNREAD = r"/(batches|batch-segments|results|progress|swept)/|\.spare$"  # by a search
NEW_COLLECTIONS = 5


def write(stack: Stack, number: int) -> None:
    """Those with odd numbers are dropped."""
    with stack.open(f"c{number}") as collection:
        collection.add(jpeg(0), "a")
        if number % 2:
            collection.drop()


def copy(stack: Stack, numbers: range) -> None:
    """Of the first two, behind the API: writing them all takes a quarter of an hour."""
    with closing(stack.store()) as store:
        originals = []
        for repo in (Name(store, f"c{number}").latest() for number in (0, 1)):
            keys = [e.key for e in store.list(repo.prefix) if not re.search(UNREAD, e.key)]
            originals.append({key.removeprefix(repo.prefix): [store.get(key)] for key in keys})

        def one(number: int) -> None:
            repo = Name(store, f"c{number}").pass_on(None)
            store.put({repo.key(key): data for key, data in originals[number % 2].items()})

        with ThreadPoolExecutor(CLIENTS) as clients:
            list(clients.map(one, numbers))


def search_all(stack: Stack, count: int) -> int:
    """The most descriptors that the API held."""
    worker = stack.replicas["api"][0].family()[1]
    worker.rlimit(resource.RLIMIT_NOFILE, (DESCRIPTORS, DESCRIPTORS))

    def search(number: int) -> int:
        with stack.open(f"c{number}") as collection:
            assert collection.search(jpeg(0))[0].id == "a"
        return worker.num_fds()

    with ThreadPoolExecutor(CLIENTS) as clients:
        return max(clients.map(search, range(0, count, 2)))


def idle_rate(stack: Stack, duration: float) -> float:
    """Requests a second, as MinIO counts them."""

    def total() -> float:
        text = urllib3.request("GET", f"{stack.minio.url}/minio/metrics/v3/api/requests").data
        return sum(map(float, re.findall(rb"(?m)^minio_api_requests_total\S* (\S+)", text)))

    with closing(stack.store()) as store:
        wait_until(lambda: not Agenda(store).now(), "the work to end", 1800)
    time.sleep(5)
    before = total()
    time.sleep(duration)
    return (total() - before) / duration


def first_write(stack: Stack) -> float:
    with stack.open(uuid.uuid4().hex) as collection:
        return seconds(partial(collection.add, jpeg(1, (640, 480))))


def recovery(stack: Stack) -> float:
    """Of a write whose message is wiped. Asking for its job wakes nobody, as waiting would."""
    (worker,) = stack.replicas["ingestion"]
    worker.kill()
    with stack.open("c0") as collection, stack.redis.client() as redis:
        job = collection.submit_images([Upload(data=jpeg(2), id=uuid.uuid4().hex)])
        wait_until(lambda: redis.llen("sightword.ingestion"), "the message")
        redis.flushall()
        worker.start()
        done = partial(wait_until, lambda: collection.job(job.id).state == "done", "the write")
        return seconds(done)


def measure(stack: Stack, count: int, idle: float) -> list[object]:
    descriptors, rate = search_all(stack, count), idle_rate(stack, idle)
    delay = statistics.median(first_write(stack) for _ in range(NEW_COLLECTIONS))
    return [count, f"{rate:.1f}", descriptors, f"{delay:.2f} s", f"{recovery(stack):.1f} s"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--collections", type=int, default=2000)
    parser.add_argument("--idle", type=float, default=15, help="seconds to count requests for")
    parser.add_argument("--write", action="store_true", help="make them all through the API")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(Path(folder))
        stack.minio.environment |= {"MINIO_PROMETHEUS_AUTH_TYPE": "public"}
        with stack, ThreadPoolExecutor(CLIENTS) as clients:
            list(clients.map(partial(write, stack), range(FEW)))
            rows = [measure(stack, FEW, options.idle)]
            more = range(FEW, options.collections)
            if options.write:
                list(clients.map(partial(write, stack), more))
            else:
                copy(stack, more)
            rows.append(measure(stack, options.collections, options.idle))
    headings = ["collections", "store requests a second, idle", "the API's descriptors, at most"]
    headings += ["a new collection's first write", "a write after a Redis wipe"]
    print(hardware(), markdown(headings, rows), sep="\n\n")


if __name__ == "__main__":
    main()
