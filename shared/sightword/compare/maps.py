"""Maps of how a query and a stored page on one canvas agree, block by block."""

import math

import cv2
import numpy as np

from sightword.compare import colour
from sightword.compare.canvas import Layer, grown, median, pooled, share, shrunk
from sightword.compare.detail import AGREEING, NOISE, bent, detail_of, refocused
from sightword.compare.evidence import Agreement

DETAILED = 6.0  # the mean squared detail of a block that shows something
NEARBY = 11  # blocks, over which contrast is taken to be even
OTHER_TONE = 30.0  # levels


class Side:
    def __init__(self, layer: Layer) -> None:
        self.layer, self.colours = layer, colour.Colours(layer.pixels)
        self.detail = detail_of(cv2.cvtColor(layer.pixels, cv2.COLOR_RGB2GRAY))


class Maps:
    """In their names, `a` is the query and `b` the stored page."""

    def __init__(self, a: Side, b: Side) -> None:
        self.a, self.b = a, b
        self.covered = a.layer.covered & b.layer.covered
        self.inner = shrunk(self.covered, 1)
        self._compare_detail()
        self._compare_colours()

    def _compare_detail(self) -> None:
        fitted, self.flow = bent(self.b.detail, self.a.detail, self.b.layer.covered)
        self.details = a, b = refocused(self.a.detail, fitted, self.covered)
        products = aa, bb, ab = pooled(a * a), pooled(b * b), pooled(a * b)
        wide_a, wide_b, wide_ab = (cv2.blur(one, (3, 3)) for one in products)
        correlation = wide_ab / np.sqrt((wide_a + NOISE) * (wide_b + NOISE))
        agreeing = self.covered & (correlation > AGREEING) & (np.maximum(wide_a, wide_b) > DETAILED)
        # Glare and shadow change the contrast from place to place.
        contrast = median(wide_a[agreeing] / wide_b[agreeing], 1)
        near_a, near_b = (cv2.blur(one * agreeing, (NEARBY, NEARBY)) for one in (wide_a, wide_b))
        gain = (near_b + DETAILED) / (near_a + DETAILED * contrast)
        aa, bb, ab = (cv2.blur(one, (2, 2)) for one in (aa * gain, bb, ab * np.sqrt(gain)))
        self.energies, self.agreeing = (aa, bb), agreeing
        self.detailed = self.covered & (np.maximum(wide_a * gain, wide_b) > DETAILED)
        self.bare = self.covered & ~self.detailed
        typical = float(wide_b[self.detailed].sum()) / (np.count_nonzero(self.detailed) or 1)
        floor = typical / 2 + min(4 * DETAILED, NOISE + max(aa.max(), bb.max()) / 2)
        self.mismatch = (aa + bb - 2 * ab) / (aa + bb + floor) * self.inner
        self.noise = median(self.mismatch[agreeing], rank=0.9)
        self._best = median(correlation[agreeing & (wide_b >= median(wide_b[agreeing]))])

    def _compare_colours(self) -> None:
        basis = self.covered & grown(self.agreeing, 1)
        if np.count_nonzero(self.agreeing) <= 10:
            basis = np.ones_like(basis)
        seen, stored = self.a.colours, self.b.colours
        relit = colour.relit(seen, stored, basis)
        self.lighter = (seen.tone - relit) / OTHER_TONE
        slack = cv2.morphologyEx(relit, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))  # at edges
        self.tone_error = (np.abs(self.lighter) - slack / (2 * OTHER_TONE)).clip(0) * self.inner
        error, clash = colour.chroma_errors(seen, stored, basis)
        self.chroma_error, self.clash = error * self.inner, clash * self.inner
        self.repainted = self.clash * (self.mismatch < 0.3)

    def agreement(self, has_rivals: bool) -> Agreement:
        covered, total = self.covered, np.count_nonzero(self.covered) + 5
        middle = tuple(slice(length // 4, length - length // 4) for length in covered.shape)
        chromas = (
            s.colours.chroma[covered if covered.any() else ~covered] for s in (self.a, self.b)
        )
        overall = share(self.agreeing, self.detailed)
        fidelity = min(1, -math.log(1.001 - self._best) / 5)

        def within(part: np.ndarray | tuple[slice, ...]) -> float:
            """Where that part has little detail, it is taken to be like the rest."""
            agreeing, detailed = (np.count_nonzero(m[part]) for m in (self.agreeing, self.detailed))
            return math.sqrt((agreeing + 10 * overall) / (detailed + 10))

        return Agreement(
            resolution=math.log(total) / 10,
            amount=math.log(1 + np.count_nonzero(self.agreeing)) / 10,
            middle=within(middle),
            core=within(self.b.layer.core),
            exact=overall * fidelity,
            fidelity=fidelity,
            noise=min(1, 3 * self.noise),
            bare=np.count_nonzero(self.bare) / total,
            plain=self.b.colours.plain(covered) / total,
            hues=colour.hue_correlation(*chromas),
            recoloured=math.sqrt(float(self.repainted.sum()) / total),
            chroma_error=min(1, float(self.chroma_error.sum()) / total),
            rivals=has_rivals,
        )
