"""Puts questions to whichever release is on the path, through its documented interface alone."""

import hashlib
import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
from PIL import Image

import sightword
from benchmarks.verdicts import pairs
from benchmarks.verdicts.open_sets import REPORTED, Question, real_sets
from sightword.collection import Collection
from sightword.runtime.threads import cores
from sightword.schema import Hit, Upload

OFF_CENTRE = {"cartons": [0], "covers": [0, 1]}  # the axes along which neighbours lie
DEPTH = 8  # hits that are kept, besides those that are ignored


class Answer(NamedTuple):
    """One hit, or one comparison."""

    is_right: bool
    is_verified: bool
    confidence: float  # the score, of a release that has none


def name_of(path: Path) -> str:
    """It tells nothing."""
    return hashlib.sha256("/".join(path.parts[-3:]).encode()).hexdigest()[:16]


def questions(folder: Path, half: str) -> list[Question]:
    """Of the open sets, and the pairs, whose generated pictures are kept in the folder."""
    asked = [question for one in real_sets() for question in one.questions()]
    made = pairs.generated(folder / "pairs", half)
    return [*(question for question in asked if question.half == half), *made, *pairs.real(half)]


def fill(collection: Collection, pictures: dict[Path, dict[str, object]]) -> None:
    waiting = iter(() if collection.status().images else sorted(pictures, key=name_of))
    while some := list(islice(waiting, 64)):
        uploads = (Upload(data=p.read_bytes(), id=name_of(p), metadata=pictures[p]) for p in some)
        collection.submit_images([*uploads])
    collection.settle()


def answers(folder: Path, questions: Sequence[Question]) -> Iterator[list[Answer]]:
    """For each, best first. `folder` is a data folder, which later runs use again."""
    half = questions[0].half
    with sightword.open(folder, "open") as sets, sightword.open(folder, half) as families:
        if any(question.left_out is not None for question in questions):
            fill(sets, {p: {"third": s.third_of(p)} for s in real_sets() for p in s.stored})
        several = [question for question in questions if len(question.stored) > 1]
        fill(families, {p: {"of": name_of(q.query)} for q in several for p in q.stored})

        def answer(question: Question) -> list[Answer]:
            query, limit = question.query, DEPTH + len(question.ignored)
            if len(question.stored) == 1:
                return [_answer(sets.compare(query, *question.stored), bool(question.right))]
            if question.stored:
                hits = families.search(query, filter={"of": name_of(query)})
            else:
                hits = sets.search(query, filter=f"third!={question.left_out}", limit=limit)
            right = set(map(name_of, question.right))
            return [_answer(hit, hit.id in right) for hit in labelled(question, hits)][:DEPTH]

        with ThreadPoolExecutor(cores()) as pool:
            yield from pool.map(answer, questions)


def labelled(question: Question, hits: Iterable[Hit]) -> Iterator[Hit]:
    """Of cartons and covers only the middle one is labelled, and others may be stored too."""
    right, ignored = (set(map(name_of, paths)) for paths in (question.right, question.ignored))
    for hit in hits:
        if (axes := OFF_CENTRE.get(question.kind)) and hit.query_outline and hit.id not in right:
            corners = np.divide(hit.query_outline, Image.open(question.query).size)[:, axes]
            if (corners.min(axis=0) > 0.5).any() or (corners.max(axis=0) < 0.5).any():
                continue
        if hit.id not in ignored:
            yield hit


def _answer(found: Hit, is_right: bool) -> Answer:
    return Answer(is_right, found.verdict != "similar", getattr(found, "confidence", found.score))


if __name__ == "__main__":  # for another release
    home = Path(sys.argv[1])
    json.dump([*answers(home / "before", questions(home, REPORTED))], sys.stdout)
