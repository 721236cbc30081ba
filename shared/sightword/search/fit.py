"""How two layers of a canvas agree, cell by cell, whatever the light."""

import math

import cv2
import numpy as np

from sightword.search.canvas import CELL, NOISE, Layer, grown, patches, pooled, shrunk
from sightword.search.lazy import lazy

DETAILED = 6.0  # the mean squared detail of a cell that shows something
# Correlations of two cells' detail, each taken with the cells around it.
CONFLICTING, AGREEING, PARTLY, EXACT = 0.4, 0.7, 0.8, 0.9
FAINTER = 8.0  # with this many times less detail than expected, a cell is hidden: by glare, say
CHANGED = 0.3  # the share of a cell's detail that only one picture has; see `mismatch`
NEARBY = 11  # cells across the area in which the light is taken to be even
SHIFT, MOST_DISPLACED = 8, 32  # pixels: the range of displacements tried, and a patch's width
LEAST_BLUR, MOST_BLUR = 0.8, 3.0  # pixels

DARK = 40.0  # added to brightness, so that the noise of dark cells is no colour
COLOURFUL = 0.18  # the saturation of a cell that has a hue
OTHER_TONE = 0.25  # the log of a ratio
OTHER_HUE = math.radians(50)
WHEEL = np.exp(2j * np.pi * np.arange(3) / 3).astype(np.complex64)


class Fit:
    """`seen` is the query, or what stands in for it, and `stored` what it is compared with.

    The properties that are not numbers are arrays with a value for each cell.
    """

    def __init__(self, seen: Layer, stored: Layer) -> None:
        self.seen, self.stored = seen, stored
        self.covered = seen.covered & stored.covered
        self._product = pooled(seen.detail * stored.detail)
        self._seen, self._stored, product = (
            cv2.blur(cells, (3, 3)) for cells in (seen.energy, stored.energy, self._product)
        )
        self.correlation = product / np.sqrt((self._seen + NOISE) * (self._stored + NOISE))
        self.detailed = self.covered & (self._stored > DETAILED)
        self.agreeing = self.detailed & (self.correlation > AGREEING)

    def refocused(self) -> "Fit":
        """With the sharper of the two blurred as much as the other is."""
        # A little blur adds a multiple of the Laplacian, which least squares find.
        seen, stored = self.seen.detail, self.stored.detail
        curved = cv2.Laplacian(stored, cv2.CV_32F)
        weights = (self.correlation > CONFLICTING) & self.detailed
        ss, sq = self.stored.energy[weights].sum(), self._product[weights].sum()
        cc, cs, cq = (pooled(curved * other)[weights].sum() for other in (curved, stored, seen))
        ratio = (ss * cq - cs * sq) / max(cc * sq - cs * cq, 1e-9)
        blur = min(math.sqrt(2 * abs(ratio)) * (1 + abs(ratio)), MOST_BLUR)
        if blur < LEAST_BLUR:
            return self
        if ratio > 0:
            return Fit(self.seen, self.stored.softened(blur))
        return Fit(self.seen.softened(blur), self.stored)

    @lazy
    def fidelity(self) -> float:
        """How exactly the stronger agreeing cells agree: near 1 for two pictures of one print."""
        if not self.agreeing.any():
            return 0.0
        energies = self._stored[self.agreeing]
        return _median(self.correlation[self.agreeing][energies >= _median(energies)])

    @lazy
    def either(self) -> np.ndarray:
        """One or the other has detail."""
        return self.detailed | (self.covered & (self.seen.energy > 4 * DETAILED))

    def crispness(self, area: np.ndarray) -> float:
        """Prints agree exactly or not at all, while parallax leaves much in between."""
        values = self.correlation[self.detailed & area]
        exact, partly = (values > EXACT).sum(), ((values > CONFLICTING) & (values < PARTLY)).sum()
        return float(exact / max(exact + partly, 1))

    @lazy
    def conflicting(self) -> np.ndarray:
        """Both have detail, and it is not the same."""
        least = np.maximum(
            self._stored * self._contrast / FAINTER, DETAILED * min(1, self._contrast)
        )
        return self.detailed & (self._seen > least) & (self.correlation < CONFLICTING)

    @lazy
    def mismatch(self) -> np.ndarray:
        """The share of the detail that only one picture has. Faint detail counts for little."""
        seen, stored, product = self.energies
        typical = self._stored[self.detailed].mean() if self.detailed.any() else 0
        floor = typical / 2 + min(4 * DETAILED, NOISE + max(seen.max(), stored.max()) / 2)
        return (seen + stored - 2 * product) / (seen + stored + floor) * shrunk(self.covered, 1)

    @lazy
    def changed(self) -> np.ndarray:
        """The better the rest agrees, the smaller a change can be told from noise."""
        usual = np.sort(self.mismatch[self.agreeing])
        noise = usual[len(usual) * 9 // 10] if len(usual) else 1
        changed = self.mismatch > min(CHANGED, CHANGED / 2 + 3 * noise)
        for patch in [*patches(changed)]:
            if self._is_displaced(patch):
                changed &= ~patch
        return changed

    @lazy
    def foreign(self) -> np.ndarray:
        """`seen` has detail of its own there, in another colour."""
        ratios = (self.seen.colour + DARK) * self._light / (self.stored.colour + DARK)
        other_colour = np.abs(np.log(ratios)).max(axis=2) > OTHER_TONE
        own = (self._seen > 2 * DETAILED * self._contrast) & (self.correlation < CONFLICTING)
        return own & other_colour & self.covered

    @lazy
    def energies(self) -> list[np.ndarray]:
        """Of the detail of `seen` in the light of `stored`, of `stored`, and of their product."""
        weights = self.agreeing.astype(np.float32)
        seen, stored = (cv2.blur(e * weights, (NEARBY, NEARBY)) for e in (self._seen, self._stored))
        gain = (stored + DETAILED) / (seen + DETAILED * self._contrast)
        cells = self.seen.energy * gain, self.stored.energy, self._product * np.sqrt(gain)
        return [cv2.blur(one, (2, 2)) for one in cells]

    def balance(self, patch: np.ndarray) -> float:
        """How many times the detail of `stored` that `seen` has in some cells."""
        seen, stored, _ = self.energies
        return float((seen[patch].mean() + DETAILED) / (stored[patch].mean() + DETAILED))

    def survival(self, patch: np.ndarray) -> float:
        """How much of the detail of `stored` is there in `seen`, whatever has been added to it."""
        _, stored, product = self.energies
        return float((product[patch].mean() + DETAILED) / (stored[patch].mean() + DETAILED))

    def tone_error(self, patch: np.ndarray) -> float:
        """How far the mean colours of some cells differ, by the light around them, as a log."""
        around = grown(patch, NEARBY) & self.agreeing & ~patch
        seen, stored = self.seen.colour, self.stored.colour
        light = _light(seen[around], stored[around]) if around.any() else self._light
        ratios = (seen[patch].mean(axis=0) + DARK) * light / (stored[patch].mean(axis=0) + DARK)
        return float(np.abs(np.log(ratios)).max())

    @lazy
    def clashing(self) -> np.ndarray:
        """Both have a colour, and their hues differ."""
        colours = (self.seen.colour + DARK) * self._light, self.stored.colour + DARK
        seen, stored = (one @ WHEEL / one.mean(axis=2) for one in colours)
        colourful = np.minimum(np.abs(seen), np.abs(stored)) > COLOURFUL
        return self.covered & colourful & (np.abs(np.angle(seen * stored.conj())) > OTHER_HUE)

    def _is_displaced(self, patch: np.ndarray) -> bool:
        """Whether a small patch differs only because it lies a few pixels off."""
        x, y, width, height = (CELL * n for n in cv2.boundingRect(patch.view(np.uint8)))
        if min(width, height) > MOST_DISPLACED:
            return False
        around, reach = 2 * CELL, 2 * CELL + SHIFT
        centre = x + (width - 1) / 2, y + (height - 1) / 2
        seen = cv2.getRectSubPix(self.seen.detail, (width + around, height + around), centre)
        stored = cv2.getRectSubPix(self.stored.detail, (width + reach, height + reach), centre)
        errors = 1 - cv2.matchTemplate(stored, seen, cv2.TM_CCORR_NORMED)
        return bool(errors.min() < errors[SHIFT // 2, SHIFT // 2] / 2)

    @lazy
    def _light(self) -> np.ndarray:
        cells = self.agreeing if self.agreeing.any() else np.ones_like(self.agreeing)
        return _light(self.seen.colour[cells], self.stored.colour[cells])

    @lazy
    def _contrast(self) -> float:
        if not self.agreeing.any():
            return 1.0
        return _median(self._seen[self.agreeing] / self._stored[self.agreeing])


def _light(seen: np.ndarray, stored: np.ndarray) -> np.ndarray:
    """What multiplies each of red, green and blue, to bring the first colours to the second."""
    ratios = (stored + DARK) / (seen + DARK)
    return np.partition(ratios, len(ratios) // 2, axis=0)[len(ratios) // 2]


def _median(values: np.ndarray) -> float:
    """Ten times as fast as NumPy's on so few."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])
