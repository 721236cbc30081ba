"""Accuracy of `similar`, `clusters` and `duplicates`, and how the last two scale.

`python -m benchmarks.groups similar|duplicates|scaling`
"""

import argparse
import hashlib
import itertools
import tempfile
import time
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

import sightword
from benchmarks.edits import EDITS, edited
from benchmarks.measuring import markdown, run_command
from sightword.evaluation.run import evaluate
from sightword.evaluation.truth import read_truth
from sightword.schema import Upload
from sightword.transfer.plan import chunks
from tests.samples import DATA, encoded, synthetic

TARGETS = {"wang": "mAP 0.72, NMI 0.65", "coil20": "mAP 0.95", "mpeg7": "bullseye 0.75"}
KINDS = list(EDITS)


def similar(names: list[str]) -> str:
    rows = []
    for name in names:
        (found,) = evaluate([DATA / name], mode="similar", nmi=True).sets
        figures = (f"{x:.3f}" for x in (found.map, found.precision, found.bullseye, found.nmi))
        rows.append([name, *figures, TARGETS.get(name, "")])
    return markdown(["set", "mAP", "precision at 10", "bullseye", "NMI", "target"], rows)


def add(folder: str, pictures: Iterable[tuple[str, bytes]]) -> None:
    with sightword.open(folder) as collection:
        for chunk in chunks(pictures, 64):
            collection.wait(collection.submit_images([Upload(id=i, data=d) for i, d in chunk]))
        collection.settle()


def duplicates(names: list[str], copies: int, seed: int) -> str:
    """Counts pairs: a reported pair is right only if it is a planted copy and its original."""
    files = [p.path.read_bytes() for name in names for p in read_truth(DATA / name)]
    chosen = np.random.default_rng(seed).choice(len(files), copies, replace=False)
    pictures = {hashlib.sha256(data).hexdigest(): data for data in files}
    planted = {}
    for number, (original, kind) in enumerate(zip(chosen, itertools.cycle(KINDS))):
        data = edited(files[original], kind, seed * copies + number)
        ids = [hashlib.sha256(each).hexdigest() for each in (files[original], data)]
        pictures[ids[1]], planted[frozenset(ids)] = data, kind
    with tempfile.TemporaryDirectory() as folder:
        add(folder, sorted(pictures.items()))
        with sightword.open(folder) as collection:
            groups = collection.duplicates()
    reported = {
        frozenset((a.id, b.id)) for group in groups for a, b in itertools.combinations(group, 2)
    }
    right = reported & planted.keys()
    found, totals = Counter(planted[pair] for pair in right), Counter(planted.values())
    rows = [
        ["precision", f"{len(right) / max(1, len(reported)):.3f}", 0.99],
        ["recall", f"{len(right) / len(planted):.3f}", 0.97],
        *([kind, f"{found[kind]} of {total}", ""] for kind, total in totals.items()),
    ]
    return markdown(["", "measured", "target"], rows)


def made_up(count: int, copies: int) -> Iterator[tuple[str, bytes]]:
    """Pictures of which one in twenty has an edited copy, and the first has `copies`."""

    def picture(seed: int) -> bytes:
        return encoded(synthetic.__wrapped__(seed, (320, 240)))  # past the tests' cache

    first, singles = picture(0), (count - copies) * 20 // 21
    yield from ((f"{n}", picture(n)) for n in range(singles))
    for n in range(1, count - copies - singles + 1):
        yield f"{n}/copy", edited(picture(n), KINDS[n % len(KINDS)], n)
    yield from ((f"0/{n}", edited(first, KINDS[n % len(KINDS)], n)) for n in range(copies))


def in_python(folder: str, task: str) -> tuple[float, int]:
    """Seconds and the largest group's size, with the kernels loaded beforehand."""
    with sightword.open(f"{folder}/../warm-up") as collection:
        getattr(collection, task)()
    with sightword.open(folder) as collection:
        start = time.perf_counter()
        largest = getattr(collection, task)()[0]
        return time.perf_counter() - start, len(largest.ids if task == "clusters" else largest)


def scaling(size: int, keep: str | None) -> str:
    """Only the larger collection has the big group, so it has thirty times as many copies."""
    small, rows = size // 10, []

    def compared(before: float, after: float) -> list[str]:
        return [f"{before:.1f} s", f"{after:.1f} s", f"{after / before:.1f}"]

    with tempfile.TemporaryDirectory() as scratch:
        root = keep or scratch
        for name, count, copies in (("warm-up", 40, 10), (small, small, 0), (size, size, small)):
            if not Path(f"{root}/{name}").exists():
                add(f"{root}/{name}", made_up(count, copies))
        folders = f"{root}/{small}", f"{root}/{size}"
        for task in ("duplicates", "clusters"):
            (before, _), (after, largest) = (in_python(folder, task) for folder in folders)
            rows.append([f"`{task}()`, warm", *compared(before, after), "", f"{largest:,}"])
            (before, _), (after, peak) = (run_command(task, "--data", f) for f in folders)
            rows.append([f"`sightword {task}`", *compared(before, after), f"{peak:,.0f} MB", ""])
    limits = "ratio (target: 15)", "peak memory"
    return markdown(["", f"{small:,} pictures", f"{size:,}", *limits, "largest group"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["similar", "duplicates", "scaling"])
    parser.add_argument("--sets", nargs="+", help="folders of the evaluation data")
    parser.add_argument("--copies", type=int, default=500, help="how many to plant")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", type=int, default=20_000, help="of the larger collection")
    parser.add_argument("--keep", help="a folder in which to keep the collections between runs")
    options = parser.parse_args()
    if options.part == "similar":
        print(similar(options.sets or [*TARGETS, "caltech"]))
    elif options.part == "duplicates":
        print(duplicates(options.sets or ["ukbench", "wang"], options.copies, options.seed))
    else:
        print(scaling(options.size, options.keep))


if __name__ == "__main__":
    main()
