"""Hard searches: accuracy on `data/hard`, on made-up cases, and the time that queries take.

    python -m benchmarks.hard accuracy [--meaning] [--quick] [--every N] [--keep DIR]
    python -m benchmarks.hard cases [--every N]
    python -m benchmarks.hard times [--before DIR] [--every N] [--keep DIR]

The hard sets are one collection with `wang`. Constants were chosen on the even queries. `--keep`
names a data folder that later runs use again, and `--before` the checkout of an earlier release.
"""

import argparse
import io
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

import sightword
from benchmarks import scenes
from benchmarks.edits import HARDER_EDITS, edited
from benchmarks.measuring import hardware, markdown
from sightword.collection import Collection
from sightword.evaluation.scores import Question, Scorer
from sightword.evaluation.truth import Labelled, read_truth
from sightword.runtime.threads import cores
from sightword.schema import Hit
from tests.samples import DATA

SETS = ("buildings", "logos", "cartons", "shelves", "museum", "extremes")
LABELLED_SHELVES = 10  # the later queries show more boxes than are labelled
PHONE_SIZE = (4032, 3024)
# Run by either release. Each file's time is the least of three, as other work only adds to it.
STOPWATCH = """
import json, statistics, sys, time, sightword
from pathlib import Path
task = json.load(sys.stdin)
def ms(file):
    start = time.perf_counter()
    collection.search(file)
    return 1000 * (time.perf_counter() - start)
with sightword.open(task["folder"]) as collection:
    collection.add_paths(task["stored"])
    ms(next(iter(task["queries"].values()))[0])
    times = {k: [min(ms(f) for _ in range(3)) for f in v] for k, v in task["queries"].items()}
print(json.dumps({kind: statistics.median(each) for kind, each in times.items()}))
"""


def files(folder: str) -> list[Path]:
    return sorted((DATA / folder).iterdir())


def jpeg(image: Image.Image) -> bytes:
    image.save(file := io.BytesIO(), "JPEG", quality=88)
    return file.getvalue()


def searched(collection: Collection, queries: Sequence, **options: object) -> list[list[Hit]]:
    with ThreadPoolExecutor(cores()) as pool:
        return list(pool.map(lambda query: collection.search(query, limit=40, **options), queries))


def verified(hits: Sequence[Hit]) -> set[str]:
    return {hit.id for hit in hits if hit.verdict != "similar"}


def accuracy(folder: Path, options: argparse.Namespace) -> None:
    with sightword.open(folder, "meaning" if options.meaning else "hard") as collection:
        if options.meaning and not collection.status().settings.meaning:
            collection.train(meaning=True)
        collection.add_paths([DATA / "wang/images", *(DATA / "hard" / s / "index" for s in SETS)])
        collection.settle()
        records = collection.records()
        ids = {Path(record.source.path): record.id for record in records}

        def scored(answers: Sequence[tuple[Labelled, list[Hit]]]) -> Scorer:
            scorer = Scorer({}, 10, 1)
            for query, hits in answers:
                right, ignored = ({ids[p] for p in paths} for paths in (query.right, query.ignored))
                scorer.add(Question("", "", right, ignored), hits)
            return scorer

        rows = []
        for name in SETS:
            queries = [picture for picture in read_truth(DATA / "hard" / name) if picture.query]
            queries = [q for n, q in enumerate(queries) if n // 2 % options.every == 0]
            hits = searched(collection, [query.path for query in queries], quick=options.quick)
            answers = list(zip(queries, hits, strict=True))
            parts = answers, answers[::2], answers[1::2]
            judged = [
                a for a in answers if name != "shelves" or int(a[0].path.stem) < LABELLED_SHELVES
            ]
            tops = [scored(part).overall().top_1 for part in parts]
            shares = (
                scored(answers).verdicts()["verified"],
                scored(judged).verdicts()["wrong_match"],
            )
            rows.append([*tops, *shares])
    named = zip((*SETS, "mean"), [*rows, np.mean(rows, axis=0)], strict=True)
    headings = ["", "top-1", "even", "odd", "right answers verified", "queries with a wrong match"]
    print(markdown(headings, ([name, *(f"{x:.3f}" for x in row)] for name, row in named)))


def cases(folder: Path, every: int) -> Iterator[tuple[str, int, int]]:
    """Each case, how often it is answered rightly, and out of how many."""
    random = np.random.default_rng(0)
    wang, covers, photos = (
        files("wang/images"),
        files("covers/images"),
        files("ukbench/images")[::4],
    )
    with sightword.open(folder, "things") as collection:
        collection.add_paths([*wang[::every], *covers])
        laid = random.permutation(len(covers))[: 80 // every // 20 * 20 or 20].reshape(-1, 20)
        tables = [
            scenes.table([Image.open(covers[n]) for n in some], PHONE_SIZE, 5)[0] for some in laid
        ]
        found = map(verified, searched(collection, [*map(jpeg, tables)]))
        right = sum(
            len(f & {covers[n].name for n in some}) for f, some in zip(found, laid, strict=True)
        )
        yield "covers found in 12 MP photos of 20", right, laid.size
        for kind in HARDER_EDITS:
            originals = random.choice(wang[::every], 100 // every, replace=False)
            copies = [edited(file.read_bytes(), kind, n) for n, file in enumerate(originals)]
            pairs = zip(originals, searched(collection, copies), strict=True)
            yield (
                f"verified: {kind}",
                sum(f.name in verified(hits) for f, hits in pairs),
                len(copies),
            )

    with sightword.open(folder, "details") as collection:
        collection.train(detail="fine")
        scan = Image.new("RGB", (4480, 3360))
        for n, file in enumerate(photos[200:249]):
            scan.paste(Image.open(file), (n % 7 * 640, n // 7 * 480))
        collection.add_paths(wang[:: 10 * every])
        collection.add(jpeg(scan), "scan")
        collection.settle()
        sizes = np.sqrt(random.uniform(0.01, 0.02, (50 // every, 1))) * scan.size
        corners = random.random(sizes.shape) * (scan.size - sizes)
        details = [jpeg(scan.crop(tuple(box))) for box in np.hstack([corners, corners + sizes])]
        found = map(verified, searched(collection, details))
        yield (
            "details of 1 to 2% of a scan, with fine detail",
            sum("scan" in f for f in found),
            len(details),
        )

    with sightword.open(folder, "siblings") as collection:
        count = 20 // every

        def label(number: int, year: int) -> Image.Image:
            return scenes.label(Image.open(wang[number * 23 + 5]), f"ORCHARD {number * 37}", year)

        for number in range(count):
            for year in (2013, 2018, 2019):
                collection.add(jpeg(label(number, year)), f"{number}-{year}")
        kinds = {
            "labels that match their own year alone": (0, 2018),
            "labels of an absent year that match nothing": (0, 1996),
            "absent labels in a stored design that match nothing": (count, 2018),
        }
        for kind, (first, year) in kinds.items():
            queries = [jpeg(scenes.photographed(label(first + n, year), n)) for n in range(count)]
            found = map(verified, searched(collection, queries))
            is_stored = (first, year) == (0, 2018)
            yield (
                kind,
                sum(f == ({f"{n}-2018"} if is_stored else set()) for n, f in enumerate(found)),
                count,
            )


def times(folder: Path, options: argparse.Namespace) -> None:
    every, covers = options.every, files("covers/images")
    objects, photos = files("ukbench/images")[: 400 // every], files("covers/queries")[:: 4 * every]

    def saved(name: str, images: Sequence[Image.Image]) -> list[Path]:
        for n, image in enumerate(images):
            (folder / f"{name}{n}.jpg").write_bytes(jpeg(image))
        return [folder / f"{name}{n}.jpg" for n in range(len(images))]

    folder.mkdir(exist_ok=True)
    large = [Image.open(file).resize(PHONE_SIZE) for file in objects[:: 80 // every]]
    many = scenes.table([*map(Image.open, covers[:20])], PHONE_SIZE, 5)[0]
    absent = [
        *files("hard/extremes/queries")[:: 3 * every],
        *files("ukbench/images")[800 :: 50 * every],
    ]
    queries = {
        "a stored picture, among its other views": objects[::10],
        "a resized copy": saved("copy", [Image.open(file).reduce(2) for file in objects[::16]]),
        "a phone photo of a cover": photos,
        "an absent picture, up to 1 MP": absent,
        "a settled 12 MP photo": saved("large", large),
        "a 12 MP photo of 20 things": saved("many", [many]),
    }

    def measured(name: str, environment: dict[str, str]) -> dict[str, float]:
        task = {"folder": folder / name, "stored": [*objects, *covers], "queries": queries}
        line, text = [sys.executable, "-P", "-c", STOPWATCH], json.dumps(task, default=str)
        return json.loads(
            subprocess.check_output(line, input=text, text=True, env=os.environ | environment)
        )

    now = measured("now", {})
    before = (
        measured("before", {"PYTHONPATH": f"{options.before}/shared"}) if options.before else {}
    )
    rows = [
        [
            kind,
            f"{ms:.1f}",
            *([f"{before[kind]:.1f}", f"{ms / before[kind]:.2f}"] if before else []),
        ]
        for kind, ms in now.items()
    ]
    print(
        markdown(
            ["query", "ms", *([f"ms in {options.before.name}", "ratio"] if before else [])], rows
        )
    )


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("part", choices=["accuracy", "cases", "times"])
    for flag in ("--meaning", "--quick"):
        parser.add_argument(flag, action="store_true")
    parser.add_argument("--every", type=int, default=1, help="Use one query in this many.")
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--before", type=Path)
    options = parser.parse_args()
    print(hardware(), end="\n\n")
    with tempfile.TemporaryDirectory() as scratch:
        if options.part == "cases":
            print(markdown(["case", "right", "of"], cases(Path(scratch), options.every)))
        else:
            {"accuracy": accuracy, "times": times}[options.part](
                options.keep or Path(scratch), options
            )


if __name__ == "__main__":
    main()
