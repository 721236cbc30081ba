"""From evidence to a confidence and a verdict. Nothing else decides either.

A pair must pass several tests, each a logistic model of one way to be something else. The
confidence is the product of their chances. `python -m benchmarks.verdicts fit` sets the weights.
"""

import json
import math
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Literal, NamedTuple

from sightword.compare.evidence import EXACT, Evidence, Pixels, Region
from sightword.schema import Verdict

WEIGHTS_FILE = Path(__file__).with_name("weights.json")
WEIGHTS: dict[str, dict[str, float]] = json.loads(WEIGHTS_FILE.read_bytes())

MATCH = 0.8  # the confidence from which 98% of first hits were right, in fitting
SETTLED = 0.96  # by keypoints alone, so that no pixels are read
LEAST_PANEL = 0.1  # of a picture's side
HOPELESS, DOUBTFUL = 0.01, 0.1  # below which the original, and dense matching, seldom help

Figures = Mapping[str, float]


class Test(NamedTuple):
    name: str
    figures: Figures
    region: Region | None = None

    @property
    def chance(self) -> float:
        """That the pair passes."""
        terms = WEIGHTS[self.name].items()
        odds = sum(weight * (1 if of == "bias" else self.figures[of]) for of, weight in terms)
        return 0.5 + 0.5 * math.tanh(odds / 2)


class Decision(NamedTuple):
    confidence: float = 0.0
    verdict: Verdict = "similar"
    differences: tuple[Region, ...] = ()
    wants: Literal["pixels", "finer"] | None = None  # without which it has no confidence
    is_doubtful: bool = False  # it may be another view of a solid thing, as `Epipolar` would show


def decide(evidence: Evidence) -> Decision:
    if evidence.is_same_file:
        return Decision(1.0, "duplicate")
    chance = test.chance if (test := blind_test(evidence)) else 0
    if evidence.keypoints is None:
        return Decision(chance)
    if chance > SETTLED:
        return Decision(chance, "match")
    if evidence.pixels is None:
        return Decision(wants="pixels")
    decision = _by_pixels(evidence, evidence.pixels)
    if decision.confidence > HOPELESS and _may_hide_print(evidence.pixels):
        if evidence.finer is None:
            return Decision(wants="finer")
        decision = _by_pixels(evidence, evidence.finer)
    if decision.is_doubtful and evidence.epipolar:
        confidence = epipolar_test(evidence, decision.confidence).chance
        return Decision(confidence, "match" if confidence >= MATCH else "similar")
    return decision


def blind_test(evidence: Evidence) -> Test | None:
    """One that needs no pixels."""
    if (keypoints := evidence.keypoints) is None:
        return Test("unaligned", evidence.context._asdict())
    # Two views of a solid thing always disagree in their pixels. Many inliers are proof enough.
    is_solid = keypoints.unevenness > 0.2 and keypoints.upright < 0.3 and keypoints.dense > 0.3
    if is_solid and keypoints.inliers > math.log(30) and evidence.context.colours > 0.75:
        return None if keypoints.same_thumbnail else Test("solid", keypoints._asdict())
    return None


def pixel_tests(evidence: Evidence, finest: Pixels) -> Iterator[Test]:
    """The pair is taken as its previews show it, and its regions as finely as they were read."""
    figures = _figures(evidence)
    # Where a rival has the right hue and this one the opposite, nothing else matters.
    if repainted := [r for r in finest.regions if r.outdone and r.repainted > 0.5]:
        yield Test("repainted", figures, repainted[0])
        return
    names = ["copy"] if _is_copy(evidence, finest) else ["alike", "shared", "hollow"]
    yield from (Test(name, figures) for name in names)
    around = figures | finest.agreement._asdict()
    for region in finest.regions:
        applies = {
            "rival": region.outdone,
            "reprint": not region.outdone and not evidence.is_altered,  # altering leaves marks
            "panel": not region.outdone and region.area > LEAST_PANEL,
            "colour": not region.outdone,
        }
        own = around | region._asdict()
        yield from (Test(name, own, region) for name, does in applies.items() if does)


def epipolar_test(evidence: Evidence, confidence: float) -> Test:
    assert evidence.epipolar
    odds = math.log(confidence / (1 - confidence))
    return Test("epipolar", _figures(evidence) | evidence.epipolar._asdict() | {"odds": odds})


def _figures(evidence: Evidence) -> dict[str, float]:
    assert evidence.keypoints and evidence.pixels
    parts = evidence.context, evidence.keypoints, evidence.pixels.agreement
    return {name: value for part in parts for name, value in part._asdict().items()}


def _by_pixels(evidence: Evidence, finest: Pixels) -> Decision:
    assert evidence.keypoints
    tests = [*pixel_tests(evidence, finest)]
    chances = [test.chance for test in tests]
    confidence = math.prod(chances)
    is_exact = finest.agreement.fidelity > EXACT or evidence.keypoints.same_thumbnail
    is_exact = is_exact or 0 < finest.agreement.noise < 0.1
    failed = {test.region for test, chance in zip(tests, chances, strict=True) if chance < MATCH}
    differences = tuple(r for r in finest.regions if r in failed or (is_exact and _is_plain(r)))
    if confidence >= MATCH:
        verdict: Verdict = "duplicate" if tests[0].name == "copy" else "match"
        return Decision(confidence, verdict, differences)
    is_alike = tests[0].name != "alike" or chances[0] >= MATCH
    if differences and is_alike:  # a sibling
        return Decision(confidence, "similar", differences)
    return Decision(confidence, is_doubtful=confidence > DOUBTFUL and not is_exact)


def _is_copy(evidence: Evidence, finest: Pixels) -> bool:
    """Whether the two have one frame, and nothing in it differs."""
    is_whole = evidence.keypoints and evidence.keypoints.same_thumbnail and not evidence.is_altered
    return bool(is_whole) and not any(map(_is_plain, finest.regions))


def _is_plain(region: Region) -> bool:
    """Whether anyone would see it."""
    is_misplaced = region.displaced > 0.5 or (region.straight > 0.8 and region.area < 0.2)
    return not region.outdone and (
        region.repainted > 0.25 or (region.peak > 0.25 and not is_misplaced)
    )


def _may_hide_print(pixels: Pixels) -> bool:
    """Whether it is flat, has much bare paper, and can be read more finely."""
    agreement = pixels.agreement
    is_flat = agreement.fidelity > EXACT or agreement.resolution < 0.6  # or too small to tell
    return pixels.headroom > 1.3 and agreement.plain > 0.18 and is_flat
