"""Settled searches a second: the library alone, one API replica, and that beside costly queries."""

import argparse
import itertools
import statistics
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
from urllib3 import encode_multipart_formdata

import sightword
from benchmarks.measuring import hardware, markdown, seconds
from sightword.evaluation.truth import read_truth
from sightword.runtime.threads import cores
from sightword.transfer.add import add_paths
from tests.samples import DATA, jpeg
from tools.stack import Stack

CLIENTS = 32
COSTLY_CLIENTS = 8
COSTLY_SIZE = (4000, 3000)

Search = Callable[[bytes], object]


@contextmanager
def client(stack: Stack) -> Iterator[Search]:
    """As light as can be, since it takes its time from the same cores as the server."""
    address = urlsplit(stack.url)

    def search(query: bytes) -> None:
        body, kind = encode_multipart_formdata({"image": ("query.jpg", query)})
        headers = {"Authorization": f"Bearer {stack.key}", "Content-Type": kind}
        connection.request("POST", "/v1/collections/default/search", body, headers)
        answer = connection.getresponse()
        assert answer.read() and answer.status == 200

    with closing(HTTPConnection(address.hostname, address.port)) as connection:
        yield search


def ask(search: Search, queries: Sequence[bytes], deadline: float) -> list[float]:
    timely = itertools.takewhile(lambda _: time.monotonic() < deadline, itertools.cycle(queries))
    return [seconds(partial(search, query)) for query in timely]


def cpu_seconds(processes: Sequence[psutil.Process]) -> float:
    return sum(sum(process.cpu_times()[:2]) for process in processes)


def measure(
    clients: Sequence[Search],
    queries: Sequence[bytes],
    duration: float,
    family: Callable[[], list[psutil.Process]],
    costly: Sequence[Search] = (),
) -> list[str]:
    absent = [jpeg(0, COSTLY_SIZE)] if costly else []
    start, used = time.monotonic(), cpu_seconds(family())
    with ThreadPoolExecutor(len(clients) + len(costly)) as pool:
        others = [pool.submit(ask, client, absent, start + duration) for client in costly]
        running = [
            pool.submit(ask, client, queries[n:] + queries[:n], start + duration)
            for n, client in enumerate(clients)
        ]
        times = [taken for one in running for taken in one.result()]
        rate = len(times) / (time.monotonic() - start)
    centiles = statistics.quantiles(times, n=100)
    cpu = 1000 * (cpu_seconds(family()) - used) / len(times)
    answered = sum(len(one.result()) for one in others)
    return [
        f"{rate:.1f}",
        f"{centiles[49]:.2f} s",
        f"{centiles[98]:.2f} s",
        f"{cpu:.1f} ms",
        answered,
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=400)
    parser.add_argument("--seconds", type=float, default=15)
    options = parser.parse_args()
    paths = [picture.path for picture in read_truth(DATA / "ukbench")[: options.images]]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as held:
        stack = held.enter_context(Stack(Path(folder)))
        library = held.enter_context(sightword.open(Path(folder, "embedded")))
        clients = [held.enter_context(client(stack)) for _ in range(CLIENTS + COSTLY_CLIENTS)]
        files = [path.read_bytes() for path in paths[::4]]
        for collection in (library, held.enter_context(stack.open())):
            add_paths(collection, paths)
            queries = [
                one for one in files if not collection.search(one, quick=True)[0].provisional
            ]
        run = partial(measure, queries=queries, duration=options.seconds)
        (api,), me = stack.replicas["api"], psutil.Process()

        def own() -> list[psutil.Process]:
            services = {member for process in stack for member in process.family()}
            return [me, *set(me.children(recursive=True)) - services]

        crowd, costly = clients[:CLIENTS], clients[CLIENTS:]
        rows = [
            ["the library, a thread a core", *run([library.search] * cores(), family=own)],
            [f"one replica, {CLIENTS} clients", *run(crowd, family=api.family)],
            [
                f"and {COSTLY_CLIENTS} more with absent 12 MP photos",
                *run(crowd, family=api.family, costly=costly),
            ],
        ]
    headings = ["", "settled searches a second", "median", "99th centile"]
    headings += ["the server's CPU for each", "costly ones answered"]
    print(hardware(), markdown(headings, rows), sep="\n\n")


if __name__ == "__main__":
    main()
