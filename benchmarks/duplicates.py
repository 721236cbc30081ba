"""Whether `duplicates` is safe to act on, and how it scales.

`python -m benchmarks.duplicates best|spare|scaling`. The files are generated: see `copies.py`.
"""

import argparse
import itertools
import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

import sightword
from benchmarks import copies, scale
from benchmarks.edits import EDITS, edited
from benchmarks.groups import add
from benchmarks.measuring import markdown, run_command, seconds
from sightword.index.segment import Entry
from sightword.schema import Copy
from tests.samples import DATA, encoded, synthetic

FAMILY = 5  # near-identical pictures
COPIED = 100  # one picture in so many has a copy, at any size of the collection


def photos(random: np.random.Generator) -> Iterator[copies.Picture]:
    """All different, and none of those with which the constants were chosen."""

    def files(folder: str) -> list[Path]:
        return sorted((DATA / folder).iterdir())

    paths = files("ukbench/images")[4::8] + files("hard/buildings/index")[1::2]
    paths += files("wang/images")[1::2]
    for number in random.permutation(len(paths)):
        (photo := copies.opened(paths[number].read_bytes())).thumbnail((640, 640))
        yield photo


def groups_of(files: Iterable[tuple[str, bytes]], folder: Path) -> list[list[Copy]]:
    if not folder.exists():
        add(folder, files)
    with sightword.open(folder) as collection:
        return collection.duplicates()


def pairs(kinds: dict, each: int, random: np.random.Generator) -> Iterator[tuple[str, bytes]]:
    for (kind, n), photo in zip(
        itertools.product(kinds, range(each)), photos(random), strict=False
    ):
        yield f"{kind}/{n}/original", (original := copies.as_original(photo, random))
        yield f"{kind}/{n}/copy", kinds[kind](copies.opened(original), random)


def kind_of(copy: Copy) -> str:
    return copy.id.partition("/")[0]


def best(folder: Path, each: int, random: np.random.Generator) -> str:
    groups = groups_of(pairs(copies.DEGRADED | copies.HELD_OUT, each, random), folder)
    found = Counter(kind_of(group[0]) for group in groups)
    right = Counter(kind_of(group[0]) for group in groups if group[0].id.endswith("original"))
    lost = Counter(kind_of(c) for g in groups for c in g if c.spare and c.id.endswith("original"))

    def row(name: str, kinds: Iterable[str]) -> list[object]:
        grouped, first, spare = (sum(counts[k] for k in kinds) for counts in (found, right, lost))
        return [name, f"{grouped} of {each * len(kinds)}", f"{first / max(1, grouped):.1%}", spare]

    rows = [row("kinds used in tuning", copies.DEGRADED), row("other kinds", copies.HELD_OUT)]
    kinds = sorted(found, key=lambda kind: right[kind] / found[kind])
    rows += [row(f"among the worst: {kind}", [kind]) for kind in kinds[:3]]
    return markdown(["", "grouped", "the original is best", "the original is spare"], rows)


def spare(folder: Path, each: int, random: np.random.Generator) -> str:
    def families() -> Iterator[tuple[str, bytes]]:
        cases = itertools.product(copies.SIBLINGS, range(each))
        for (kind, n), photo in zip(cases, photos(random), strict=False):
            for number, data in enumerate(copies.siblings(kind, photo, random, FAMILY)):
                yield f"{kind}/{n}/{number}", data

    groups = groups_of(families(), folder / "siblings")
    groups += groups_of(pairs(copies.PLAIN, each, random), folder / "plain")
    spares = Counter(kind_of(c) for g in groups for c in g if c.spare and "original" not in c.id)
    rows = [[f"different {k}", each * FAMILY, spares[k]] for k in copies.SIBLINGS]
    rows += [[f"copies: {kind}", each, spares[kind]] for kind in copies.PLAIN]
    lost = sum(c.spare and c.id.endswith("original") for g in groups for c in g)
    rows.append(["their originals", each * len(copies.PLAIN), lost])
    return markdown(["", "pictures", "spare"], rows)


def strangers(models: list[Entry], count: int, random: np.random.Generator) -> Iterator[Entry]:
    """SYNTHETIC rows: real keypoints of many pictures, with an eighth of their bits flipped."""
    pools = {
        name: np.concatenate([m.columns[name] for m in models]) for name in ("places", "codes")
    }
    for _ in range(count):
        columns = {name: cell for name, cell in models[0].columns.items() if name != "cuts"}
        columns |= {
            name: pool[random.integers(len(pool), size=600)] for name, pool in pools.items()
        }
        a, b, c = random.bit_generator.random_raw((3, 600, 2))
        columns["codes"] ^= a & b & c
        columns["thumbnail"] = random.integers(256, size=(1, 16, 16, 3), dtype=np.uint8)
        yield Entry(columns=columns)


def scaling(folder: Path, size: int) -> str:
    def copied(count: int) -> Iterator[tuple[str, bytes]]:
        for n, kind in zip(range(count), itertools.cycle(EDITS)):
            yield f"{n}", (data := encoded(synthetic.__wrapped__(n, (320, 240))))
            yield f"{n}/copy", edited(data, kind, n)

    rows = []
    for count in (size // 10, size):
        if not (place := folder / str(count)).exists():
            add(place, copied(count // COPIED))
            scale.fill(place, count, rows=strangers)
        with sightword.open(place) as collection:
            if not rows:
                collection.duplicates()  # loads the kernels
            found = []
            taken = seconds(lambda c=collection, f=found: f.extend(c.duplicates()))
        rows.append([count, len(found), taken, run_command("duplicates", "--data", place)[1]])
    lines = [
        [f"{count:,}", groups, f"{taken:.1f} s", f"{taken / rows[0][2]:.1f}", f"{peak:,.0f} MB"]
        for count, groups, taken, peak in rows
    ]
    return markdown(["pictures", "groups", "warm", "ratio", "the command's peak memory"], lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["best", "spare", "scaling"])
    parser.add_argument("--each", type=int, help="how many of each kind")
    parser.add_argument("--size", type=int, default=100_000, help="of the larger collection")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", help="a folder in which to keep the collections between runs")
    options = parser.parse_args()
    random = np.random.default_rng(options.seed)
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(options.keep or scratch, options.part)
        if options.part == "best":
            print(best(folder, options.each or 16, random))
        elif options.part == "spare":
            print(spare(folder, options.each or 100, random))
        else:
            print(scaling(folder, options.size))


if __name__ == "__main__":
    main()
