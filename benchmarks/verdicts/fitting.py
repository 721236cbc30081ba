"""Fits the judge's weights anew, for the figures that each test has in the weights' file.

What a search gathers depends on the weights, so after a large change run it twice.
"""

import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, log_expit

from benchmarks.verdicts import asking, pairs
from benchmarks.verdicts.open_sets import FITTED, SEVERAL_THINGS, Question
from sightword.compare import decide
from sightword.compare.evidence import Context, Evidence
from sightword.serving import queries

LATER_HIT, REAL_PAIR, ALONE = 0.12, 0.5, 0.5  # their weights beside a first hit, which users act on
MISLABELLED = 0.003  # the share of labels that are taken to be wrong
SHRINKAGE = 0.03  # times each squared weight


class Sample(NamedTuple):
    tests: Sequence[decide.Test]
    is_right: bool
    weight: float


def fit_anew(folder: Path) -> None:
    questions = asking.questions(folder, FITTED)
    weights = fitted([*samples(questions, gathered(folder, questions))])
    decide.WEIGHTS_FILE.write_text(json.dumps(weights, indent=2) + "\n")


def gathered(folder: Path, questions: Sequence[Question]) -> list[list[tuple[bool, Evidence]]]:
    """Hits show no evidence, so each is given a number in place of its confidence."""
    evidence, lock = [], threading.Lock()

    def numbered(found: queries.Found) -> int:
        with lock:
            evidence.append(found.evidence)
            return len(evidence) - 1

    with mock.patch.object(queries, "_confidence", numbered):
        answers = [*asking.answers(folder / "data", questions)]
    return [[(one.is_right, evidence[int(one.confidence)]) for one in some] for some in answers]


def samples(
    questions: Iterable[Question], answers: Iterable[list[tuple[bool, Evidence]]]
) -> Iterator[Sample]:
    for question, hits in zip(questions, answers, strict=True):
        for rank, (is_right, evidence) in enumerate(hits):
            is_later = rank and not question.stored and question.kind not in SEVERAL_THINGS
            weight = question.weight * (LATER_HIT if is_later else 1)
            weight *= REAL_PAIR if question.stored and pairs.is_real(question) else 1
            yield from (Sample(tests, is_right, weight) for tests in _stages(evidence))
            # The best wrong hits of a large collection are the hard pairs of a small one.
            if evidence.context.crowd:
                alone = evidence._replace(context=Context(evidence.context.colours))
                yield from (Sample(tests, is_right, ALONE) for tests in _stages(alone))


def _stages(evidence: Evidence) -> Iterator[list[decide.Test]]:
    if test := decide.blind_test(evidence):
        yield [test]
    if finest := evidence.finer or evidence.pixels:
        yield [*decide.pixel_tests(evidence, finest)]
    if evidence.epipolar:
        before = decide.decide(evidence._replace(epipolar=None)).confidence
        yield [decide.epipolar_test(evidence, before)] if 0 < before < 1 else []


def fitted(samples: Sequence[Sample]) -> dict[str, dict[str, float]]:
    """By maximum likelihood, starting from the present weights."""
    right, weight = np.array([one[1:] for one in samples], float).T
    owners, figures = [], []
    for name, terms in decide.WEIGHTS.items():
        taken = [(n, t) for n, one in enumerate(samples) for t in one.tests if t.name == name]
        owners.append(np.array([n for n, _ in taken], int))
        rows = [[1 if of == "bias" else test.figures[of] for of in terms] for _, test in taken]
        figures.append(np.array(rows, float).reshape(-1, len(terms)))
    start = [(w, of != "bias") for terms in decide.WEIGHTS.values() for of, w in terms.items()]
    start, shrunk = np.array(start, float).T
    cuts = np.cumsum([some.shape[1] for some in figures])[:-1]

    def loss(flat: np.ndarray) -> tuple[float, np.ndarray]:
        odds = [*map(np.matmul, figures, np.split(flat, cuts))]
        logs = (np.bincount(n, log_expit(z), len(right)) for n, z in zip(owners, odds, strict=True))
        product = (1 - 2 * MISLABELLED) * np.exp(sum(logs))
        chance = np.where(right, MISLABELLED + product, 1 - MISLABELLED - product)
        slope = weight * (1 - 2 * right) * product / chance
        slopes = [(slope[n] * expit(-z)) @ x for n, z, x in zip(owners, odds, figures, strict=True)]
        penalty = SHRINKAGE * shrunk * flat
        return penalty @ flat - weight @ np.log(chance), np.concatenate(slopes) + 2 * penalty

    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxcor": 50}).x
    values = iter(best.round(2).tolist())
    return {name: dict(zip(terms, values, strict=False)) for name, terms in decide.WEIGHTS.items()}
