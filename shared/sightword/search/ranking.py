"""From judged sightings to a ranking of pictures."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from sightword.compare import polygons
from sightword.compare.evidence import Evidence
from sightword.schema import Verdict
from sightword.search.sightings import Sighting
from sightword.search.verdicts import BANDS, score_of

SAME_THING = 0.5  # of the smaller outline, that two outlines share
PART = 0.1  # of another outline; what takes less of it is a thing of its own


class Found(NamedTuple):
    position: int  # of the picture's best view
    score: float
    verdict: Verdict = "similar"
    sighting: Sighting | None = None
    thing: int | None = None
    provisional: bool = False
    evidence: Evidence | None = None  # None where pictures are only ranked


class Candidate(NamedTuple):
    """All that speaks for one picture."""

    position: int
    strength: float
    sighting: Sighting | None = None

    @property
    def verdict(self) -> Verdict:
        return self.sighting.decision.verdict if self.sighting else "similar"

    @property
    def merit(self) -> tuple[float, bool, bool, float]:
        """Which of a picture's views and sightings stands for it."""
        is_located = bool(self.sighting and self.sighting.is_located)
        is_judged = bool(self.sighting and self.sighting.evidence)
        return BANDS[self.verdict][0], is_located, is_judged, self.strength


def ranked(candidates: Iterable[Candidate], digests: np.ndarray) -> list[Found]:
    """Verified pictures first, and among those the best for each thing before the others."""
    found = [
        Found(e.position, score_of(e.verdict, e.strength), e.verdict, e.sighting)
        for e in candidates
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
    smaller, larger = sorted(map(polygons.area, (a, b)))
    return polygons.shared_area(a, b) >= SAME_THING * smaller and smaller >= PART * larger
