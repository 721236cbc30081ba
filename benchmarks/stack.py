"""The service stack against the embedded library, on the same cores, with UKBench."""

import argparse
import statistics
import tempfile
import time
import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import sightword
from benchmarks.measuring import seconds
from sightword.collection import Collection
from sightword.evaluation.truth import Labelled, read_truth
from sightword.runtime.threads import cores
from sightword.schema import Upload
from sightword.transfer.add import BATCH_IMAGES, add_paths
from tests.samples import DATA, jpeg
from tools.processes import wait_until
from tools.stack import Replica, Stack

SINGLE_ADDS = 15
TIMED_SEARCHES = 200
BACKLOG = 8 * BATCH_IMAGES
ROUNDS = 9
API_WORKERS = 4


def row(measure: str, measured: str) -> None:
    print(f"| {measure} | {measured} |", flush=True)


def warm_up(collection: Collection) -> None:
    """Take every step once, so that no timing includes loading a kernel."""
    collection.wait(collection.submit_images([Upload(data=jpeg(n)) for n in range(8)]))
    collection.train()
    collection.search(jpeg(0))
    collection.drop()


def ns_score(collection: Collection, pictures: Sequence[Labelled]) -> float:
    groups = {picture.path.name: picture.group for picture in pictures}

    def right(picture: Labelled) -> int:
        hits = collection.search(picture.path, limit=4)
        return sum(groups[hit.id] == picture.group for hit in hits)

    with ThreadPoolExecutor(cores()) as pool:
        return statistics.fmean(pool.map(right, pictures))


def against_embedded(stack: Stack, folder: Path, pictures: Sequence[Labelled]) -> None:
    paths = [picture.path for picture in pictures]
    with sightword.open(folder) as embedded, stack.open() as served:
        both = (embedded, served)
        for collection in both:
            warm_up(collection)
        here, there = (len(paths) / seconds(partial(add_paths, one, paths)) for one in both)
        rates = f"{there / here:.0%} ({there:.1f} against {here:.1f} images/s)"
        row("bulk ingest, of the embedded rate", rates)

        here, there = (ns_score(one, pictures) for one in both)
        row("N-S score, against embedded", f"{there:.3f} against {here:.3f}")

        queries = [path.read_bytes() for path in paths[:TIMED_SEARCHES]]
        pairs = [[1000 * seconds(partial(one.search, query)) for one in both] for query in queries]
        added = statistics.median(there - here for here, there in pairs)
        base = statistics.median(here for here, _ in pairs)
        row("time that HTTP adds to a search", f"{added:.1f} ms (to {base:.1f} ms)")

        delays = []
        for number in range(SINGLE_ADDS):
            time.sleep(0.5)
            delays.append(seconds(partial(served.add, jpeg(number, (640, 480)))))
        delay = f"median {statistics.median(delays):.2f} s, longest {max(delays):.2f} s"
        row("one image added to the idle stack, until searchable", delay)


def drain(stack: Stack, workers: Sequence[Replica], files: Sequence[bytes], alone: bool) -> float:
    """Seconds until a backlog is searchable or, with the indexer held back, ingested."""
    uploads = [Upload(id=uuid.uuid4().hex, data=data) for data in files]
    (indexer,) = stack.replicas["indexer"]
    with stack.open() as collection:  # which has its vocabulary already
        for replica in stack.replicas["ingestion"] + [indexer] * alone:
            replica.pause()
        starts = range(0, len(uploads), BATCH_IMAGES)
        jobs = [collection.submit_images(uploads[n : n + BATCH_IMAGES]) for n in starts]
        start = time.perf_counter()
        for worker in workers:
            worker.resume()
        for job in jobs:
            while (now := collection.job(job.id)).state == "pending":
                if alone and now.stage == "indexing":
                    break
                time.sleep(0.1)
        taken = time.perf_counter() - start
        indexer.resume()
        collection.settle()
        return taken


def scaling(stack: Stack, pictures: Sequence[Labelled]) -> None:
    files = [picture.path.read_bytes() for picture in pictures[:BACKLOG]]
    workers = stack.replicas["ingestion"]
    for worker in workers:
        worker.environment = {**worker.environment, "SIGHTWORD_THREADS": "1"}
        worker.start()
    for worker in workers:
        worker.wait_ready()
    for alone, measure in (
        (True, "two one-thread ingestion workers against one"),
        (False, "the same until searchable, with the indexer on the same cores"),
    ):
        rounds = [[drain(stack, workers[:n], files, alone) for n in (1, 2)] for _ in range(ROUNDS)]
        # Each ratio is of two backlogs in a row, since a shared machine's speed drifts.
        ratios = [slow / fast for slow, fast in rounds]
        one, two = (len(files) / statistics.median(taken) for taken in zip(*rounds, strict=True))
        gain = f"{statistics.median(ratios):.2f} times, from {min(ratios):.2f} to {max(ratios):.2f}"
        row(measure, f"{gain} ({two:.1f} against {one:.1f} images/s)")


def index_memory(stack: Stack, workers: int, queries: Sequence[Labelled]) -> tuple[float, float]:
    """In MB: the index's pages, with shared ones counted once, and a worker's own memory."""
    (api,) = stack.replicas["api"]
    api.environment = {**api.environment, "SIGHTWORD_API_WORKERS": str(workers)}
    api.start()

    def mapped() -> list[int]:
        return [
            sum(area.pss for area in process.memory_maps() if area.path.startswith(str(api.cache)))
            for process in api.family()[1:]
        ]

    wait_until(lambda: sum(map(bool, mapped())) == workers, "the workers to load the index", 300)
    for picture in queries:
        with stack.open() as collection:  # a new connection, which any worker may take
            collection.search(picture.path)
    own = statistics.fmean(process.memory_full_info().uss for process in api.family()[1:])
    return sum(mapped()) / 1e6, own / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=1400)
    pictures = read_truth(DATA / "ukbench")[: parser.parse_args().images]
    print(f"{len(pictures):,} images, {cores()} cores\n")
    print("| measure | measured |\n| --- | --- |")
    with tempfile.TemporaryDirectory() as folder:
        stack = Stack(Path(folder), ingestion=2)
        spare = stack.replicas["ingestion"].pop()  # the default stack has one, on every core
        with stack:
            against_embedded(stack, Path(folder, "embedded"), pictures)
            stack.replicas["ingestion"].append(spare)
            scaling(stack, pictures)
            (one, _), (many, own) = (
                index_memory(stack, n, pictures[:100]) for n in (1, API_WORKERS)
            )
    memory = f"{many:.1f} against {one:.1f} MB; each worker has {own:.0f} MB of its own"
    row(f"the index in memory, {API_WORKERS} API workers against one", memory)


if __name__ == "__main__":
    main()
