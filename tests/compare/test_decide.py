import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.verdicts.fitting import Sample, fitted
from sightword.compare import decide as deciding
from sightword.compare.decide import MATCH, decide
from sightword.compare.evidence import (
    Agreement,
    Context,
    Epipolar,
    Evidence,
    Keypoints,
    Pixels,
    Region,
)

FLAT = Keypoints(
    inliers=5.2, span=0.8, dense=0.65, unevenness=0.08, of_page=1, upright=0, same_thumbnail=0
)
SOLID = FLAT._replace(inliers=2.3, span=0.3, dense=0.4, unevenness=0.5, of_page=0.8)
NONE = dict.fromkeys(Agreement._fields, 0.0)
EXACT = Agreement(**NONE)._replace(
    resolution=0.85, amount=0.78, middle=1, core=1, exact=0.88, fidelity=0.9, noise=0.03, hues=0.9
)
PAPER = EXACT._replace(bare=0.4, plain=0.5)
VAGUE = Agreement(**NONE)._replace(
    resolution=0.8, amount=0.4, middle=0.3, core=0.5, exact=0.03, fidelity=0.3, noise=0.5, hues=0.4
)
PATCH = Region((), **dict.fromkeys(Region._fields[1:], 0.0))._replace(
    area=0.05, log_area=0.4, filled=0.55, squat=0.8, enclosed=1, peak=1.2, calm=0.95, paper=0.6
)
OTHER_DIGIT = PATCH._replace(straight=0.2, mutual=0.1)
STICKER = PATCH._replace(imbalance=0.9, tone=0.9, chroma=0.9)
MISPLACED_LINE = OTHER_DIGIT._replace(displaced=0.95, straight=1, squat=0.1, filled=0.2, enclosed=0)
OTHER_HUE = PATCH._replace(
    area=0.3, log_area=0.75, peak=0.1, log_peak=-0.5, chroma=1, repainted=1.2
)


def seen(agreement, *regions, keypoints=FLAT, headroom=1):
    return Evidence(Context(colours=0.6), keypoints, Pixels(agreement, regions, headroom))


def test_only_the_same_file_is_certain():
    assert decide(Evidence(is_same_file=True))[:2] == (1, "duplicate")
    copy = decide(seen(EXACT, keypoints=FLAT._replace(same_thumbnail=1)))
    assert copy.verdict == "duplicate" and 0.98 < copy.confidence < 1


@pytest.mark.parametrize(
    ("region", "verdict", "is_marked"),
    [
        (OTHER_DIGIT, "similar", True),
        (OTHER_HUE, "similar", True),
        (STICKER, "match", True),
        (MISPLACED_LINE, "match", False),
    ],
)
def test_what_is_replaced_makes_a_sibling_and_what_is_added_does_not(region, verdict, is_marked):
    decision = decide(seen(PAPER, region))
    assert (decision.verdict, decision.differences) == (verdict, (region,) * is_marked)


def test_nothing_differs_in_a_duplicate():
    assert (
        decide(seen(EXACT, STICKER, keypoints=FLAT._replace(same_thumbnail=1))).verdict == "match"
    )


def test_no_standing_makes_a_match_without_geometry():
    decision = decide(Evidence(Context(colours=1, crowd=1, prominence=1, look=1, lead=1)))
    assert decision.confidence > MATCH and decision.verdict == "similar"


def test_a_print_waits_for_its_original_which_then_decides():
    assert decide(Evidence(keypoints=FLAT)) == (0, "similar", (), "pixels", False)
    previewed = seen(PAPER, headroom=3)
    assert decide(previewed) == (0, "similar", (), "finer", False)
    assert decide(previewed._replace(finer=Pixels(PAPER))).verdict == "match"
    assert decide(previewed._replace(finer=Pixels(PAPER, (OTHER_DIGIT,)))).verdict == "similar"


def test_dense_matches_confirm_a_doubtful_view_but_never_a_sibling():
    many, none = Epipolar(np.log(200), 0.7), Epipolar(np.log(10), 0)
    view = seen(VAGUE, keypoints=SOLID)
    assert decide(view).is_doubtful
    assert decide(view._replace(epipolar=many)).verdict == "match"
    assert decide(view._replace(epipolar=none)).confidence < decide(view).confidence
    assert decide(seen(PAPER, OTHER_DIGIT)._replace(epipolar=many)).verdict == "similar"


def near(*examples):
    """Each figure is that of one of the examples."""
    columns = (st.sampled_from(values) for values in zip(*examples, strict=True))
    return st.builds(type(examples[0]), *columns)


regions = st.lists(near(OTHER_DIGIT, STICKER, MISPLACED_LINE, OTHER_HUE), max_size=2).map(tuple)
pixels = st.builds(Pixels, near(EXACT, PAPER, VAGUE), regions, st.sampled_from([1, 3]))
evidence = st.builds(
    Evidence,
    near(Context(), Context(1, 1, 0.8, 0.7, 0.9)),
    near(FLAT, SOLID, FLAT._replace(same_thumbnail=1)),
    pixels,
    pixels,
    near(Epipolar(2.3, 0), Epipolar(5, 0.7)),
    st.just(False),
    st.booleans(),
)


@given(evidence, st.sets(st.sampled_from(["keypoints", "pixels", "finer", "epipolar"]), min_size=1))
def test_withholding_evidence_never_makes_a_match(whole, withheld):
    before, after = decide(whole), decide(whole._replace(**dict.fromkeys(withheld)))
    assert before.verdict != "similar" or after.verdict == "similar"
    assert 0 <= after.confidence <= 1 and (after.verdict == "similar" or after.confidence >= MATCH)
    if withheld <= {"pixels", "finer"}:
        assert after.confidence <= before.confidence


def test_fitting_recovers_the_weights_that_drew_the_labels(monkeypatch):
    def draw():
        tests = [deciding.Test(name, {"x": random.normal()}) for name in true]
        return Sample(tests, random.random() < np.prod([test.chance for test in tests]), 1)

    true, random = {"a": {"bias": 1, "x": 3}, "b": {"bias": 2, "x": -2}}, np.random.default_rng(0)
    monkeypatch.setattr(deciding, "WEIGHTS", true)
    samples = [draw() for _ in range(5000)]
    monkeypatch.setattr(deciding, "WEIGHTS", {name: {"bias": 0, "x": 0} for name in true})

    for name, weights in fitted(samples).items():
        assert weights == pytest.approx(true[name], abs=0.3)
