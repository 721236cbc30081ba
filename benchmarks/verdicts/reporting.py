"""Tables of the half that is not fitted on."""

import json
import os
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from benchmarks.measuring import markdown
from benchmarks.verdicts import asking, pairs
from benchmarks.verdicts.open_sets import REPORTED, Question
from samples.designs import DESIGNS
from sightword.evaluation.metrics import calibration_error

Asked = list[tuple[Question, list[asking.Answer]]]
HEADINGS = "right ones unverified", "wrong ones verified", "precision", "calibration error"


def report(folder: Path, before: Path | None) -> None:
    questions = asking.questions(folder, REPORTED)
    sides = {"this": [*asking.answers(folder / "data", questions)]}
    if before:
        sides["0.2.0"] = _earlier_answers(folder, before)
    groups = [_groups(zip(questions, answers, strict=True)) for answers in sides.values()]
    for title, names in groups[0].items():
        rows = []
        for name in names:
            now, *earlier = (_figures(side[title][name]) for side in groups)
            if earlier:
                now = [f"{a} ({b.partition(' of')[0]})" for a, b in zip(now, *earlier, strict=True)]
            rows.append([name, *now])
        print(markdown([title, *HEADINGS], rows), end="\n\n")


def _earlier_answers(folder: Path, checkout: Path) -> list[list[asking.Answer]]:
    """A release never changes, so they are kept."""
    if not (kept := folder / "before.json").exists():
        paths = os.pathsep.join([str(checkout.resolve() / "shared"), str(Path.cwd())])
        command = [sys.executable, "-m", asking.__name__, folder]
        kept.write_bytes(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": paths}))
    return [[asking.Answer(*one) for one in some] for some in json.loads(kept.read_bytes())]


def _groups(asked: Iterable[tuple[Question, list[asking.Answer]]]) -> dict[str, dict[str, list]]:
    tables: dict[str, dict[str, list]] = {"first hits": {}, "pairs": {}, "never fitted on": {}}
    for question, answers in asked:
        design = question.kind.removesuffix(" sibling")
        if question.left_out is not None:
            answers, rows = answers[:1], [("first hits", f"`{question.kind}`")]
            rows.append(("first hits", "all"))
        elif len(question.stored) > 1:
            rows = [("pairs", "several siblings or copies stored")]
        elif design in DESIGNS:
            rows = [("pairs", f"{len(DESIGNS)} designs, and their siblings")]
        else:
            rows = [("pairs", "real" if pairs.is_real(question) else "edits and shared parts")]
        if question.kind in pairs.UNSEEN and len(question.stored) == 1:
            rows.append(("never fitted on", design))
        for title, name in rows:
            tables[title].setdefault(name, []).extend((*one, question.weight) for one in answers)
    tables["first hits"]["all"] = tables["first hits"].pop("all")
    return tables


def _figures(answers: list) -> list[str]:
    right, verified, confidence, weight = np.array(answers, float).T
    missed, mistaken = weight @ (right * (1 - verified)), weight @ ((1 - right) * verified)
    return [
        f"{missed:,.0f} of {weight @ right:,.0f}",
        f"{mistaken:,.0f} of {weight @ (1 - right):,.0f}",
        f"{1 - mistaken / (weight @ verified):.3f}" if verified @ right else "-",
        f"{calibration_error(confidence, right, weights=weight):.3f}",
    ]
