"""Many searchers on the service stack during constant ingest: any errors, and does memory grow?

The writer keeps replacing the pictures of a full collection, so growth would be a leak.
"""

import argparse
import itertools
import random
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import urllib3

from sightword.schema import Upload
from tests.samples import jpeg
from tools.stack import Stack

SIZE = (320, 240)
BATCH = 16
SAMPLES = 120


def write(stack: Stack, files: list[bytes], numbers: range, deadline: float) -> int:
    """Each pass over the ids gives every one another file."""
    written = 0
    with stack.open() as collection:
        for start in itertools.takewhile(lambda _: time.monotonic() < deadline, numbers[::BATCH]):
            uploads = [
                Upload(data=files[n % len(files)], id=str(n % (len(files) - 1)), replace=True)
                for n in range(start, start + BATCH)
            ]
            job = collection.wait(collection.submit_images(uploads))
            written += sum(outcome.status in ("added", "replaced") for outcome in job.results)
        collection.settle()
    return written


def search(stack: Stack, files: list[bytes], seed: int, deadline: float) -> list[tuple[str, float]]:
    """The status and seconds of each search. Nothing is retried."""
    choices, answers = random.Random(seed), []
    url, key = f"{stack.url}/v1/collections/default/search", f"Bearer {stack.key}"
    with urllib3.PoolManager(headers={"Authorization": key}, retries=False, timeout=120) as http:
        while (start := time.monotonic()) < deadline:
            mode = choices.choice(["match", "match", "similar"])
            fields: dict[str, str | tuple[str, bytes]] = {
                "image": ("query.jpg", choices.choice(files)),
                "mode": mode,
            }
            try:
                status = str(http.request("POST", url, fields=fields).status)
            except urllib3.exceptions.HTTPError as error:
                status = type(error).__name__
            answers.append((status, time.monotonic() - start))
    return answers


def resident(stack: Stack, service: str) -> float:
    family = (process for replica in stack.replicas[service] for process in replica.family())
    return sum(process.memory_info().rss for process in family) / 1e6


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=120)
    parser.add_argument("--searchers", type=int, default=32)
    parser.add_argument("--images", type=int, default=512)
    options = parser.parse_args()
    files = [jpeg(seed, SIZE) for seed in range(options.images + 1)]
    with (
        tempfile.TemporaryDirectory() as folder,
        # A short grace period, so that clean-up runs too.
        Stack(Path(folder), {"SIGHTWORD_GRACE_SECONDS": "60"}) as stack,
        ThreadPoolExecutor(options.searchers + 1) as pool,
    ):
        write(stack, files, range(options.images), float("inf"))
        deadline = time.monotonic() + options.seconds
        writer = pool.submit(write, stack, files, range(options.images, 10**9), deadline)
        searchers = [
            pool.submit(search, stack, files, n, deadline) for n in range(options.searchers)
        ]
        samples, running = [], [service for service, some in stack.replicas.items() if some]
        for _ in range(SAMPLES):
            time.sleep(options.seconds / SAMPLES)
            samples.append({service: resident(stack, service) for service in running})
        answers = [answer for searcher in searchers for answer in searcher.result()]
        written = writer.result()

    statuses = Counter(status for status, _ in answers)
    centiles = statistics.quantiles([seconds for _, seconds in answers], n=100)
    print(f"{options.searchers} searchers for {options.seconds:g} s; {written:,} images ingested\n")
    print("| measure | measured |\n| --- | --- |")
    print(f"| answers, by status | {', '.join(f'{s}: {n:,}' for s, n in statuses.items())} |")
    print(f"| search time | median {centiles[49]:.2f} s, 99th centile {centiles[98]:.2f} s |")
    for service in running:
        sizes = [sample[service] for sample in samples]
        quarters = (sizes[n * SAMPLES // 4 :][: SAMPLES // 4] for n in range(4))
        medians = ", ".join(f"{statistics.median(quarter):.0f}" for quarter in quarters)
        print(f"| {service}: median resident memory in each quarter | {medians} MB |")


if __name__ == "__main__":
    main()
