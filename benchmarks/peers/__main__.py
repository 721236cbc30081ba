"""`python -m benchmarks.peers [--only sightword,dino,diy,colmap] [--share 0.1]`"""

import argparse
import json
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

import sightword
from benchmarks.measuring import IMAGES, hardware, markdown, median_ms, run_command, seconds
from benchmarks.peers.engines import (
    CORES,
    Colmap,
    Dino,
    DoItYourself,
    Sightword,
    VerifiedColmap,
    plain_sift,
)
from benchmarks.peers.sets import Pictures, Sets
from sightword.evaluation import metrics
from sightword.features import extraction
from sightword.pictures.decode import decode
from sightword.runtime.kernels import one_thread_each
from tests.samples import jpeg

ENGINES = {"sightword": Sightword, "dino": Dino, "diy": DoItYourself, "colmap": Colmap}
WANG_QUERIES = 5  # one picture in this many
PHONE_PHOTOS = 48

results: dict[str, dict[str, float]] = defaultdict(dict)


def right(answers, wanted, groups, depth, own=None) -> np.ndarray:
    """Whether each answer is of the wanted group; `own` names the query, which is left out."""
    table = np.zeros((len(answers), depth), bool)
    for n, found in enumerate(answers):
        found = [i for i in found if 0 <= i < len(groups) and (own is None or i != own[n])][:depth]
        table[n, : len(found)] = groups[found] == wanted[n]
    return table


def mean_precision(rank, indexed: Pictures, queries: np.ndarray) -> float:
    files, groups = indexed
    answers = rank([files[n] for n in queries], len(files))
    table = right(answers, groups[queries], groups, len(files), queries)
    totals = (groups[queries, None] == groups).sum(axis=1) - 1
    return metrics.average_precision(table, totals).mean()


def added(engine, files):
    """Yields the engine with these files, and COLMAP's verifying twin after it."""
    taken = seconds(lambda: engine.add(files)) - engine.untimed_seconds
    for variant in [engine, VerifiedColmap(engine)] if isinstance(engine, Colmap) else [engine]:
        yield variant, results[variant.name], 1000 * taken / len(files)
        print(variant.name, json.dumps(results[variant.name]), file=sys.stderr, flush=True)


def ukbench(engine, pictures: Pictures) -> None:
    files, groups = pictures
    timed = files[:: max(1, len(files) // engine.TIMED)]
    for variant, row, add_ms in added(engine, files):
        answers = variant.rank(files[:: engine.EVERY], 4)
        found = metrics.right_in_top(right(answers, groups[:: engine.EVERY], groups, 4), 4)
        add_ms += 1000 * variant.late_seconds / len(files)
        row["N-S"], row["add"], row["search"] = found.mean(), add_ms, variant.search_ms(timed)
        row["first half"], row["second half"] = (half.mean() for half in np.array_split(found, 2))
    if isinstance(engine, DoItYourself):
        results["decode and default SIFT alone"] = {
            "add": 1000 * engine.sift_seconds / len(files),
            "search": median_ms(plain_sift, timed),
        }
    if isinstance(engine, Sightword):
        with one_thread_each:
            floor = median_ms(own_features, timed)
        results["our decode and features alone"] = {"add": floor / CORES, "search": floor}


def own_features(file: Path) -> None:
    picture = decode(file.read_bytes(), extraction.SIDE)
    extraction.extract(picture.pixels, (picture.width, picture.height))


def catalogue(engine, indexed: Pictures, photos: Pictures, edits) -> None:
    """Covers among the wang pictures: phone photos, edited copies, and wang's own classes."""
    files, originals, kinds = edits
    wang = np.flatnonzero(np.char.startswith(indexed.groups, "wang"))[::WANG_QUERIES]
    for variant, row, _ in added(engine, indexed.files):
        answers = variant.rank(photos.files + files, 1)
        covers, copies = answers[: len(photos.files)], answers[len(photos.files) :]
        row["covers"] = right(covers, photos.groups, indexed.groups, 1).mean()
        found = right(copies, originals, np.arange(len(indexed.files)), 1)
        row["edited"] = found.mean()
        row |= {kind: found[kinds == kind].mean() for kind in set(kinds)}
        if not isinstance(variant, VerifiedColmap):  # geometry says nothing of classes
            row["wang"] = mean_precision(variant.rank_by_look, indexed, wang)


def verdicts(engine: Sightword, sets: Sets, photos: Pictures) -> str:
    """The engine holds the catalogue. Peers only rank, and so have no row here."""
    paths = {
        name: [p.path for p in sets.labelled(name)] for name in ("ukbench", "scenes", "caltech")
    }
    present = engine.recognised(photos.files)
    absent = {f"{name}, against covers and wang": engine.recognised(paths[name]) for name in paths}
    objects = sets.labelled("ukbench")
    engine.add(sets.folder("even", [p for n, p in enumerate(objects) if n % 8 < 4]).files)
    others = [p.path for n, p in enumerate(objects) if n % 8 >= 4]
    absent["every other ukbench object, against the rest"] = engine.recognised(others)
    absent["photos of covers, against those"] = engine.recognised(photos.files)
    absent["all absent queries"] = np.concatenate(list(absent.values()))
    rows = [("photos of covers that are there", present), *absent.items()]
    cells = [(name, len(got), f"{got.sum()} ({got.mean():.2%})") for name, got in rows]
    return markdown(["queries", "number", "given `match` or `duplicate`"], cells)


def commands(scratch: Path, files: list[Path]) -> str:
    data = ["--data", scratch / "command"]
    taken, peak = run_command("add", files[0].parent, *data)
    again, _ = run_command("add", files[0].parent, *data)
    cold = median_ms(lambda file: run_command("search", file, *data), files[:5])
    rows = [
        (f"`add` of {len(files):,} pictures", f"{taken:.1f} s, at most {peak:.0f} MB a process"),
        ("the same `add` again", f"{again:.1f} s"),
        ("one `search`, from a cold command", f"{cold / 1000:.2f} s"),
        (
            "`--help`",
            f"{median_ms(lambda _: run_command('--help'), range(5)) / 1000:.2f} s",
        ),
    ]
    return markdown(["command", "measured"], rows)


def table(columns: dict[str, str], digits: int) -> str:
    rows = [
        [name, *(f"{row[key]:.{digits}f}" if key in row else "" for key in columns)]
        for name, row in results.items()
        if row.keys() & columns
    ]
    return markdown(["", *columns.values()], rows)


def plot() -> None:
    from matplotlib import pyplot

    figure, axes = pyplot.subplots(figsize=(6.4, 3.8), layout="constrained")
    for name, row in results.items():
        if "N-S" in row:
            point = row["search"], 4 - row["N-S"]
            axes.scatter(*point, color="#c2410c" if name == Sightword.name else "#475569")
            axes.annotate(name, point, xytext=(7, -3), textcoords="offset points")
    axes.set(xscale="log", yscale="log", title="ukbench: lower and further left is better")
    axes.set(xlabel="one search, from file to hits (ms)", ylabel="errors (4 minus N-S)")
    axes.margins(0.45, 0.15)  # room for the labels
    axes.grid(alpha=0.3)
    figure.savefig(IMAGES / "peers.png", dpi=110)


def run(names: list[str], share: float, thorough: bool, scratch: Path) -> list[str]:
    with sightword.open(scratch / "warm") as warm:  # compiling is once per installation
        warm.add(jpeg(0))
        warm.search(jpeg(0))
    sets, tables = Sets(scratch, share), []
    objects, covers, holiday = (sets.labelled(name) for name in ("ukbench", "covers", "scenes"))
    objects, scenes = sets.folder("ukbench", objects), sets.folder("scenes", holiday)
    indexed = sets.folder("catalogue", [p for p in covers if p.indexed] + sets.labelled("wang"))
    photos = sets.folder("photos", [p for p in covers if p.query])
    edits, phone = sets.edited(indexed.files), sets.phone_photos(round(PHONE_PHOTOS * share))
    for name in names:
        engine = ENGINES[name](scratch)
        ukbench(engine, objects)
        for variant, row, _ in added(engine, scenes.files):
            row["scenes"] = mean_precision(
                variant.rank, scenes, np.flatnonzero([p.query for p in holiday])
            )
        if thorough or name != "colmap":
            catalogue(engine, indexed, photos, edits)
        if name in ("sightword", "dino"):
            results[engine.name]["phone search"] = engine.search_ms(phone)
        if name == "sightword":
            tables += [verdicts(engine, sets, photos), commands(scratch, objects.files)]
        if name in ("sightword", "dino"):
            for _, row, add_ms in added(engine, phone):
                row["phone add"] = add_ms
    accuracy = {"N-S": "`ukbench` N-S", "first half": "first half", "second half": "second half"}
    accuracy |= {"scenes": "`scenes` mAP", "covers": "`covers` top-1"}
    accuracy |= {"edited": "edited copies, top-1", "wang": "`wang` mAP"}
    speed = {"add": "add, ms a picture", "search": "search, ms"}
    speed |= {"phone add": "12 MP add", "phone search": "12 MP search"}
    kinds = {kind: kind for kind in dict.fromkeys(edits[2])}
    return [table(accuracy, 3), table(speed, 1), table(kinds, 2), *tables]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default=",".join(ENGINES))
    parser.add_argument("--share", type=float, default=1.0, help="of each set, for a quick look")
    parser.add_argument("--thorough", action="store_true", help="COLMAP on covers and wang too")
    options = parser.parse_args()
    names = options.only.split(",")
    with tempfile.TemporaryDirectory() as scratch:
        print(hardware(), *run(names, options.share, options.thorough, Path(scratch)), sep="\n\n")
    if options.share == 1 and set(names) == set(ENGINES):
        plot()


if __name__ == "__main__":
    main()
