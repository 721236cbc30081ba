"""Telling siblings apart: pictures with other content in the same design.

Glare, a finger, a sticker or another point of view also make two pictures disagree. So a match is
overturned only by a disagreement that those do not explain: one of `alone` or `against`.
"""

from collections.abc import Iterator

import cv2
import numpy as np

from sightword.features.geometry import STEPS
from sightword.search import polygons
from sightword.search.canvas import Canvas, Layer, grown, solid
from sightword.search.fit import CHANGED, DETAILED, Fit
from sightword.search.lazy import lazy
from sightword.search.sightings import Sighting

# Two pictures are of one flat design if they reach this fidelity and this crispness.
PRINT = (0.94, 0.55)
EXACT_PRINT = (0.97, 0.65)

# Shares of the area that keypoints have matched.
REPLACED = 0.13  # stickers and captions cover less
OUTSHONE = 0.05
RECOLOURED = 0.05
MARK = 0.025  # more than this, if it is only added, is a caption or a watermark

GRAPHIC = 0.3  # the share of empty cells in a label, a form or a screenshot
EVEN = 2.5  # the ratio of detail up to which a patch is replaced, and neither added nor hidden
SAME_TONE = 0.13  # see `Fit.tone_error`
CLEARLY = (
    0.5  # the query sides with the picture whose mismatch is at most this share of the other's
)
MOST_PATCHES = 12

# A thing is seen whole, with room around it, if so many of its keypoints fall inside the query,
# and they span no more of it than this.
IN_SIGHT, ROOMY = 0.8, 0.65


class Contender:
    """A sighting, laid over the query."""

    def __init__(self, sighting: Sighting, canvas: Canvas, layer: Layer) -> None:
        self.sighting, self.layer = sighting, layer
        self.fit = Fit(canvas.query, layer).refocused()
        self.core = grown(canvas.mask(sighting.core), 1) & self.fit.covered

    def share(self, cells: np.ndarray) -> float:
        return np.count_nonzero(cells) / (np.count_nonzero(self.core & self.fit.detailed) + 20)

    @lazy
    def is_print(self) -> bool:
        return _reaches(self.fit, self.core, PRINT)

    @lazy
    def is_graphic(self) -> bool:
        return bool(
            (self.layer.energy[self.fit.covered] < DETAILED).sum()
            > GRAPHIC * self.fit.covered.sum()
        )

    def alone(self) -> np.ndarray | None:
        """The cells that show it to be a sibling of the query, whatever else is stored."""
        fit = self.fit
        if not self.is_print:
            return None
        replaced = solid(~grown(~grown(fit.foreign, 1), 1) & self.core)
        largest = max(map(np.count_nonzero, _patches(replaced, 0)), default=0)
        if largest > REPLACED * np.count_nonzero(self.core):
            return fit.changed | replaced
        if self.sighting.look.scene.is_altered or not self.is_graphic:
            return None
        # Other ink on the same paper, and nothing else amiss.
        patches = [*_patches(fit.changed & grown(self.core, 2))]
        if patches and _reaches(fit, self.core, EXACT_PRINT):
            return fit.changed if all(_is_reprinted(fit, patch) for patch in patches) else None
        return None

    def against(self, rival: "Contender", between: Fit) -> np.ndarray | None:
        """The cells where two stored pictures differ, and the query is not like this one."""
        clashing = self.fit.clashing & between.clashing & grown(self.core | self.fit.agreeing, 2)
        if self.share(clashing := solid(clashing)) > RECOLOURED:
            return clashing
        area = self.core | rival.core
        if _reaches(between, area, EXACT_PRINT):
            cells = between.changed & grown(area | between.agreeing, 2)
            if (lost := self._lost_patches(rival, between, cells)) is not None:
                return lost
        if is_seen_whole(rival.sighting):
            lost, won = self._outshone_by(rival), rival._outshone_by(self)
            if rival.share(lost) > OUTSHONE + 2 * rival.share(won):
                return lost
        return None

    def _outshone_by(self, rival: "Contender") -> np.ndarray:
        amiss, rival_amiss = (one.fit.changed | one.fit.conflicting for one in (self, rival))
        return solid(amiss & ~rival_amiss & grown(rival.fit.agreeing | rival.core, 1))

    def _lost_patches(
        self, rival: "Contender", between: Fit, cells: np.ndarray
    ) -> np.ndarray | None:
        if np.count_nonzero(cells) > MARK * np.count_nonzero(between.covered) and _is_overlaid(
            between, cells
        ):
            return None
        lost, neither, won = np.zeros_like(cells), np.zeros_like(cells), 0
        for patch in _patches(cells):
            mine, theirs = self.fit.mismatch[patch].mean(), rival.fit.mismatch[patch].mean()
            if mine < CLEARLY * theirs:
                won += np.count_nonzero(patch)
            elif mine < CLEARLY * CHANGED:
                continue
            elif theirs < CLEARLY * mine:
                if (
                    rival.fit.tone_error(patch) < SAME_TONE
                    or rival.fit.agreeing[patch].mean() > 0.5
                ):
                    lost |= patch
            elif mine > CHANGED and (
                _is_reprinted(self.fit, patch)
                or self.share(solid(patch & self.fit.conflicting)) > REPLACED / 2
            ):
                neither |= patch
        against = lost | neither
        return against if np.count_nonzero(against) > won else None


def _reaches(fit: Fit, area: np.ndarray, least: tuple[float, float]) -> bool:
    return fit.fidelity >= least[0] and fit.crispness(area) >= least[1]


def _patches(cells: np.ndarray, reach: int = 1) -> Iterator[np.ndarray]:
    """The largest groups of cells that lie near each other."""
    count, labels = cv2.connectedComponents(grown(cells, reach).view(np.uint8))
    sizes = np.bincount(labels[cells], minlength=count)
    for label in np.argsort(-sizes, kind="stable")[: min(count - 1, MOST_PATCHES)]:
        yield cells & (labels == label)


def _is_reprinted(fit: Fit, patch: np.ndarray) -> bool:
    """Whether a patch has other detail, but as much of it, and in the same colours."""
    patch = grown(patch, 1) & fit.covered
    return 1 / EVEN < fit.balance(patch) < EVEN and fit.tone_error(patch) < SAME_TONE


def _is_overlaid(fit: Fit, cells: np.ndarray) -> bool:
    """Whether one picture only adds to the other in these cells."""
    seen, stored, _ = (energy[cells] for energy in fit.energies)
    return bool(max((seen > 1.5 * stored).mean(), (stored > 1.5 * seen).mean()) > 0.85)


def is_seen_whole(sighting: Sighting) -> bool:
    """Only then is all that the picture shows one thing, which another picture must show too."""
    if sighting.is_whole_frame or not sighting.view.is_whole:
        return False
    spots = sighting.verified.b.places[:, :2] * (max(sighting.page_size) / STEPS)
    shown = polygons.inside(spots, sighting.overlap)
    if shown.mean() < IN_SIGHT:
        return False
    span = polygons.area(polygons.hull(polygons.mapped(spots[shown], sighting.back)))
    return span < ROOMY * np.prod(sighting.look.scene.size)
