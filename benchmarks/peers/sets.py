"""The trials. Their stored files are copied under names that tell nothing."""

import csv
import hashlib
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

from benchmarks.edits import EDITS, edited
from sightword.evaluation import metrics
from sightword.evaluation.truth import read_truth
from tests.samples import DATA

SEED = 2026  # no constant was chosen on these copies
EDITED_COPIES = 300
PHONE_SIZE = (4032, 3024)
HARD = ("buildings", "logos", "cartons", "shelves", "museum", "extremes")


class Question(NamedTuple):
    file: Path
    right: set[Path]
    ignored: set[Path] = frozenset()


class Trial(NamedTuple):
    name: str
    questions: list[Question]  # the even ones may choose a set-up; the odd ones are reported
    measure: Callable[[np.ndarray, int], float]  # from which hits are right, and how many could be
    depth: int
    turns: int = 1  # 4 where queries come turned


class Venue(NamedTuple):
    """One collection, and the trials on it."""

    originals: list[Path]
    files: list[Path]
    trials: list[Trial]

    def scores(self, trial: Trial, rankings: Sequence[Sequence[int]]) -> np.ndarray:
        scores = []
        for question, ranking in zip(trial.questions, rankings, strict=True):
            found = (self.originals[n] for n in ranking)
            hits = [path in question.right for path in found if path not in question.ignored]
            scores.append(
                trial.measure(np.array(hits), len(question.right)) if question.right else np.nan
            )
        return np.array(scores, float)


def top_1(hits: np.ndarray, total: int) -> float:
    return hits[:1].sum()


def n_s(hits: np.ndarray, total: int) -> float:
    return hits[:4].sum()


def average_precision(hits: np.ndarray, total: int) -> float:
    return metrics.average_precision(hits[None], np.array([total]))[0]


def stored(name: str) -> list[Path]:
    return [picture.path for picture in read_truth(DATA / name) if picture.indexed]


def by_groups(name: str, *, itself: bool) -> list[Question]:
    pictures, groups = read_truth(DATA / name), defaultdict(set)
    for picture in pictures:
        groups[picture.group].update([picture.path] * picture.indexed)
    own = {p.path: set() if itself else {p.path} for p in pictures}
    return [
        Question(p.path, groups[p.group] - own[p.path], own[p.path]) for p in pictures if p.query
    ]


def by_answers(folder: Path) -> list[Question]:
    labels = defaultdict(set)
    with (folder / "answers.csv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file):
            labels[folder / row["query"], row["label"]].add(folder / row["picture"])
    queries = sorted((folder / "queries").iterdir())
    return [Question(query, labels[query, "right"], labels[query, "ignore"]) for query in queries]


class Sets:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch

    def ukbench(self, every: int = 1) -> Venue:
        trial = Trial("`ukbench`, N-S", by_groups("ukbench", itself=True)[::every], n_s, 4, turns=4)
        return self.venue("ukbench", stored("ukbench"), [trial])

    def crowd(self) -> Venue:
        """`ukbench` among every other real picture."""
        others = [DATA / "captions/images", *(DATA / "hard" / name / "index" for name in HARD)]
        names = ("ukbench", "scenes", "covers", "wang", "caltech", "coil20", "mpeg7")
        files = [
            *(f for name in names for f in stored(name)),
            *(f for o in others for f in o.iterdir()),
        ]
        trial = Trial(
            f"`ukbench` among {len(files):,}, N-S", by_groups("ukbench", itself=True), n_s, 4
        )
        return self.venue("crowd", files, [trial])

    def scenes(self) -> Venue:
        files = stored("scenes")
        trial = Trial(
            "`scenes`, mAP", by_groups("scenes", itself=False), average_precision, len(files), 4
        )
        return self.venue("scenes", files, [trial])

    def catalogue(self) -> Venue:
        files = stored("covers") + stored("wang")
        chosen = np.random.default_rng(SEED).choice(len(files), EDITED_COPIES, replace=False)
        (folder := self._scratch / "edited").mkdir()
        copies = [Question(folder / f"{n}.jpg", {files[at]}) for n, at in enumerate(chosen)]
        # Two of a kind in turn, so that each half has every kind.
        for n, kind in enumerate(np.resize(np.repeat(list(EDITS), 2), EDITED_COPIES)):
            copies[n].file.write_bytes(edited(files[chosen[n]].read_bytes(), kind, SEED + n))
        covers = Trial("`covers`, top-1", by_groups("covers", itself=False), top_1, 1, turns=4)
        return self.venue(
            "catalogue", files, [covers, Trial("edited copies, top-1", copies, top_1, 1, 4)]
        )

    def hard(self) -> Venue:
        folders, trials = [DATA / "hard" / name for name in HARD], []
        for folder in folders:
            depth = 1 + max(len(question.ignored) for question in by_answers(folder))
            trials.append(Trial(f"`{folder.name}`, top-1", by_answers(folder), top_1, depth))
        files = [file for folder in folders for file in (folder / "index").iterdir()]
        return self.venue("hard", files + stored("wang"), trials)

    def phone_photos(self, count: int) -> list[Path]:
        """The phone photos of covers, enlarged to 12 megapixels and given a sensor's grain."""
        (folder := self._scratch / "phone").mkdir()
        grain = np.random.default_rng(SEED).normal(0, 4, (*PHONE_SIZE[::-1], 1)).astype(np.int16)
        for n, question in enumerate(by_groups("covers", itself=False)[:count]):
            pixels = np.array(Image.open(question.file).convert("RGB").resize(PHONE_SIZE)) + grain
            Image.fromarray(pixels.clip(0, 255).astype(np.uint8)).save(
                folder / f"{n}.jpg", quality=92
            )
        return sorted(folder.iterdir())

    def venue(self, name: str, originals: Iterable[Path], trials: list[Trial]) -> Venue:
        (folder := self._scratch / name).mkdir()
        copies = {
            folder
            / (hashlib.sha256(bytes(path.relative_to(DATA))).hexdigest()[:16] + path.suffix): path
            for path in originals
        }
        for file, original in copies.items():
            shutil.copyfile(original, file)
        return Venue([copies[file] for file in sorted(copies)], sorted(copies), trials)
