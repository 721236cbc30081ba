"""Sightword beside its peers: `python -m benchmarks.peers [speed] [accuracy] [crowd] [absent]`."""

import argparse
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import numpy as np

import sightword
from benchmarks.meaning import remember
from benchmarks.measuring import hardware, markdown, median_ms, run_command, seconds
from benchmarks.peers.engines import Model, Pdq, Sightword, on_every_core, plain_sift
from benchmarks.peers.sets import HARD, Sets, by_groups, stored
from tests.samples import jpeg

MODELS = {"DINOv2-small": "dino", "SigLIP 2": "siglip"}
OURS, WITH_MODEL, PDQ = "Sightword", "with `--meaning`", "PDQ"
TIMED = 48  # searches, and the pictures that a model adds


def interval(*sets: np.ndarray) -> str:
    """The mean over these sets of their odd queries' scores, and its 95% bootstrap interval."""
    random, odd = np.random.default_rng(0), [s[1::2][~np.isnan(s[1::2])] for s in sets]
    means = np.mean(
        [random.choice(scores, (2000, len(scores))).mean(axis=1) for scores in odd], axis=0
    )
    low, high = np.quantile(means, [0.025, 0.975])
    return f"{np.mean([scores.mean() for scores in odd]):.3f} ({low:.2f} to {high:.2f})"


def mean(*sets: np.ndarray) -> str:
    return f"{np.mean([np.nanmean(scores) for scores in sets]):.3f}"


def accuracy(sets: Sets, scratch: Path) -> str:
    scores, ours = defaultdict(dict), Sightword(scratch)
    models = {label: Model(name) for label, name in MODELS.items()}
    for venue in (sets.hard(), sets.catalogue(), sets.scenes(), sets.ukbench(every=3)):
        asked = {trial.name: [q.file for q in trial.questions] for trial in venue.trials}
        ours.add(venue.files)
        for label, engine in {OURS: ours, WITH_MODEL: ours, **models, PDQ: Pdq()}.items():
            if label == WITH_MODEL:
                ours.collection.train(meaning=True)
            elif label != OURS:
                engine.add(venue.files)
            for trial in venue.trials:
                if label in models:
                    rankings = engine.set_ups(asked[trial.name], trial.depth, trial.turns).values()
                else:
                    rankings = [engine.rank(asked[trial.name], trial.depth)]
                tried = [venue.scores(trial, ranking) for ranking in rankings]
                best = max(tried, key=lambda s: (np.nanmean(s[::2]), np.nanmean(s)))
                scores[trial.name][label] = best
                print(trial.name, label, mean(best), file=sys.stderr, flush=True)
        ours.collection.drop()
    labels = [OURS, WITH_MODEL, *models, PDQ]
    groups = [(name, [row]) for name, row in scores.items()]
    groups.insert(len(HARD), ("mean of those six", [*scores.values()][: len(HARD)]))

    def table(heading: str, cell: Callable[..., str]) -> str:
        rows = (
            [name, *(cell(*(r[label] for r in some)) for label in labels)] for name, some in groups
        )
        return markdown([heading, *labels], rows)

    return f"{table('odd queries', interval)}\n\n{table('all queries', mean)}"


def crowd(sets: Sets, scratch: Path) -> str:
    rows, ours = [], Sightword(scratch)
    for venue in (sets.ukbench(), sets.crowd()):
        ours.add(venue.files)
        (trial,) = venue.trials
        scores = venue.scores(trial, ours.rank([q.file for q in trial.questions], trial.depth))
        rows.append([trial.name, mean(scores), *map(mean, np.split(scores, 2))])
    return markdown(["", "all", "first half", "second half"], rows)


def absent(sets: Sets, scratch: Path) -> str:
    """The peers only rank, and so have no part here."""
    photos = [question.file for question in by_groups("covers", itself=False)]
    (ours := Sightword(scratch)).add(sets.catalogue().files)
    present = ours.recognised(photos)
    names = ("ukbench", "scenes", "caltech")
    found = {
        f"`{name}`, against `covers` and `wang`": ours.recognised(stored(name)) for name in names
    }
    objects = np.array(stored("ukbench")).reshape(-1, 2, 4)
    ours.add(sets.venue("even", objects[:, 0].ravel(), []).files)
    found["every other `ukbench` object, against the rest"] = ours.recognised(objects[:, 1].ravel())
    found["photos of covers, against those"] = ours.recognised(photos)
    found["all absent queries"] = np.concatenate(list(found.values()))
    rows = [("photos of covers that are there", present), *found.items()]
    cells = [(name, f"{len(got):,}", got.sum()) for name, got in rows]
    return markdown(["queries", "number", "given `match` or `duplicate`"], cells)


def speed(sets: Sets, scratch: Path) -> str:
    files, phone = sets.ukbench().files, sets.phone_photos(TIMED)
    timed, strangers, ours = files[:TIMED], stored("caltech")[:: 840 // TIMED], Sightword(scratch)

    def each(add, files) -> float:
        return 1000 * seconds(lambda: add(files)) / len(files)

    row = [each(ours.add, files), median_ms(ours.search, timed), median_ms(ours.search, strangers)]
    rows = {OURS: [*row, each(ours.add, phone), median_ms(ours.search, phone)]}
    for label, name in MODELS.items():
        (model := Model(name)).add(timed)
        add, search = model.adding(), model.searching()
        add(timed[:4])
        row = [each(add, timed), median_ms(search, timed), median_ms(search, strangers)]
        rows[label] = [*row, each(add, phone), median_ms(search, phone)]
    sift = each(lambda files: on_every_core(plain_sift, files), files[: 4 * TIMED])
    lines = [[label, *(f"{ms:.1f}" for ms in row)] for label, row in rows.items()]
    lines.append(["OpenCV's decode and default SIFT alone", f"{sift:.1f}", "", "", "", ""])
    headings = ["ms", "add, a picture", "search", "search, absent", "12 MP add", "12 MP search"]
    return f"{markdown(headings, lines)}\n\n{commands(scratch, files)}"


def commands(scratch: Path, files: list[Path]) -> str:
    data = ["--data", folder := scratch / "command"]
    taken, peak = run_command("add", files[0].parent, *data)
    again, _ = run_command("add", files[0].parent, *data)
    cold = median_ms(lambda file: run_command("search", file, *data), files[:5])
    run_command("compact", *data)
    derived = (
        p
        for p in folder.glob("collections/*/*/**/*")
        if "images" not in p.relative_to(folder).parts
    )
    size = sum(path.stat().st_size for path in derived if path.is_file()) / len(files)
    rows = [
        (f"`add` of {len(files):,} pictures", f"{taken:.1f} s, at most {peak:.0f} MB a process"),
        ("on disk, besides the original", f"{size / 1000:.0f} kB a picture"),
        ("the same `add` again", f"{again:.1f} s"),
        ("one `search`, from a cold command", f"{cold / 1000:.2f} s"),
        ("`--help`", f"{median_ms(lambda _: run_command('--help'), range(5)) / 1000:.2f} s"),
    ]
    return markdown(["command", "measured"], rows)


def main() -> None:
    parts = {part.__name__: part for part in (speed, accuracy, crowd, absent)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(parts), metavar="|".join(parts))
    parser.add_argument(
        "--cache", type=Path, help="a file of embeddings, for accuracy; never timed"
    )
    options = parser.parse_args()
    if options.cache:
        remember(options.cache)
    print(hardware())
    for name in options.parts:
        with tempfile.TemporaryDirectory() as folder:
            with sightword.open(Path(folder, "warm")) as warm:  # compiling is once an installation
                warm.add(jpeg(0))
                warm.search(jpeg(1))
            print("", parts[name](Sets(Path(folder)), Path(folder)), sep="\n", flush=True)


if __name__ == "__main__":
    main()
