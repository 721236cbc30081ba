"""Accuracy of `similar`, `clusters` and `duplicates`, and how `clusters` scales.

`python -m benchmarks.groups similar|duplicates|scaling`
"""

import argparse
import hashlib
import itertools
import tempfile
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

import numpy as np

import sightword
from benchmarks.edits import EDITS, edited
from benchmarks.measuring import markdown, run_command
from sightword.evaluation.run import evaluate
from sightword.evaluation.truth import read_truth
from sightword.schema import Upload
from sightword.transfer.survey import chunks
from tests.samples import DATA, encoded, synthetic

SETS = ("wang", "coil20", "mpeg7", "caltech")
KINDS = list(EDITS)


def similar(names: list[str]) -> str:
    rows = []
    for name in names:
        (found,) = evaluate([DATA / name], mode="similar", nmi=True).sets
        figures = (f"{x:.3f}" for x in (found.map, found.precision, found.bullseye, found.nmi))
        rows.append([name, *figures])
    return markdown(["set", "mAP", "precision at 10", "bullseye", "NMI"], rows)


def add(folder: str | Path, pictures: Iterable[tuple[str, bytes]]) -> None:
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
        ["precision", f"{len(right) / max(1, len(reported)):.3f}"],
        ["recall", f"{len(right) / len(planted):.3f}"],
        *([kind, f"{found[kind]} of {total}"] for kind, total in totals.items()),
    ]
    return markdown(["", "measured"], rows)


def scaling(size: int) -> str:
    rows = []
    for count in (size // 10, size):
        with tempfile.TemporaryDirectory() as folder:
            pictures = (synthetic.__wrapped__(n) for n in range(count))  # past the tests' cache
            add(folder, ((f"{n}", encoded(pixels)) for n, pixels in enumerate(pictures)))
            taken, peak = run_command("clusters", "--data", folder)
        rows.append([f"{count:,}", f"{taken:.1f} s", f"{peak:,.0f} MB"])
    return markdown(["pictures", "`sightword clusters`", "peak memory"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["similar", "duplicates", "scaling"])
    parser.add_argument("--sets", nargs="+", help="folders of the evaluation data")
    parser.add_argument("--copies", type=int, default=500, help="how many to plant")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--size", type=int, default=10_000, help="of the larger collection")
    options = parser.parse_args()
    if options.part == "similar":
        print(similar(options.sets or SETS))
    elif options.part == "duplicates":
        print(duplicates(options.sets or ["ukbench", "wang"], options.copies, options.seed))
    else:
        print(scaling(options.size))


if __name__ == "__main__":
    main()
