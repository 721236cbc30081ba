"""From judged sightings to a ranking of pictures."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sightword.schema import Verdict
from sightword.search import polygons
from sightword.search.sightings import Sighting
from sightword.search.verdicts import BANDS, score_of

SAME_THING = 0.5  # of the smaller outline, that two outlines share


class Found(NamedTuple):
    position: int  # of the picture's best view
    score: float
    verdict: Verdict = "similar"
    sighting: Sighting | None = None
    thing: int | None = None
    provisional: bool = False


class Evidence(NamedTuple):
    """All that speaks for one picture."""

    position: int
    strength: float
    sighting: Sighting | None = None

    @property
    def verdict(self) -> Verdict:
        return self.sighting.verdict if self.sighting else "similar"

    @property
    def merit(self) -> tuple[float, bool, float]:
        """Which of a picture's views and sightings stands for it."""
        is_located = bool(self.sighting and self.sighting.is_located)
        return BANDS[self.verdict][0], is_located, self.strength


def ranked(evidence: Iterable[Evidence], digests: np.ndarray) -> list[Found]:
    """Verified pictures first, and among those the best for each thing before the others."""
    found = [
        Found(e.position, score_of(e.verdict, e.strength), e.verdict, e.sighting) for e in evidence
    ]
    found.sort(key=lambda one: (-one.score, digests[one.position]))
    outlines: list[np.ndarray] = []
    firsts: list[Found] = []
    others: list[Found] = []
    for one in found:
        if one.verdict == "similar":
            others.append(one)
            continue
        assert one.sighting
        outline = one.sighting.outlines[0]
        thing = next((n for n, known in enumerate(outlines, 1) if _coincide(known, outline)), None)
        if thing is None:
            outlines.append(outline)
        is_first = thing is None or one.verdict == "duplicate"
        (firsts if is_first else others).append(one._replace(thing=thing or len(outlines)))
    return [*descending([*firsts, *others])]


def descending(found: Iterable[Found]) -> Iterator[Found]:
    """In this order, with no score above the one before it."""
    ceiling = 1.0
    for one in found:
        ceiling = min(ceiling, one.score)
        yield one if one.score == ceiling else one._replace(score=ceiling)


def _coincide(a: np.ndarray, b: np.ndarray) -> bool:
    return polygons.shared_area(a, b) >= SAME_THING * min(polygons.area(a), polygons.area(b))
