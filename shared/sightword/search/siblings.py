"""Telling siblings apart: pictures with other content in the same design.

Glare, a finger, a sticker or another point of view also make two pictures disagree. So a match is
overturned only by a disagreement that those do not explain: one of `alone` or `against`.
"""

import math

import numpy as np

from sightword.features.geometry import STEPS
from sightword.search import polygons
from sightword.search.canvas import Canvas, Layer, grown, patches, shrunk, solid
from sightword.search.fit import CHANGED, DETAILED, EXACT, Fit
from sightword.search.lazy import lazy
from sightword.search.raster import Raster
from sightword.search.sightings import Sighting

# Two pictures are of one flat design if they reach this fidelity and this crispness.
PRINT = (0.94, 0.55)
EXACT_PRINT = (0.97, 0.65)

# Shares of the area that keypoints have matched.
REPLACED = 0.13  # stickers and captions cover less
OUTSHONE, FAR_OUTSHONE = 0.05, 0.4  # by a picture that is framed alike, and by any
RECOLOURED = 0.05
MARK = 0.025  # more than this, if it is only added, is a caption or a watermark

GRAPHIC = 0.3  # the share of empty cells in a label, a form or a screenshot
EVEN = 2.5  # the ratio of detail up to which a patch is replaced, and neither added nor hidden
SAME_TONE = 0.15  # see `Fit.tone_error`
CLEARLY = (
    0.5  # the query sides with the picture whose mismatch is at most this share of the other's
)
OTHER_WORDS = 5  # so many reprinted patches make another document, however poor the photo
SURVIVING = 0.7  # see `Fit.survival`; a watermark leaves more
UNMISTAKABLE = 0.4  # a mismatch that no error of alignment gives
CALM = 0.85
SAME_FRAME = 0.6  # the area that two places share

LEAST_DOCUMENT = 640  # pixels
BARE, INKED = 4, 70  # levels from the paper's colour; small print stays within the second
BARE_PAPER, ON_PAPER = 0.35, 0.75  # shares of all cells, and of those with detail

SURROUNDED = 0.55  # of the query
FILLED = 0.65  # of a picture, with what agrees

# A thing is seen whole, with room around it, if so many of its keypoints fall inside the query,
# and they span no more of it than this.
IN_SIGHT, ROOMY = 0.8, 0.65


class Contender:
    """A sighting, laid over the query. `raster` is its page."""

    def __init__(self, sighting: Sighting, canvas: Canvas, layer: Layer, raster: Raster) -> None:
        self.sighting, self.layer, self._raster = sighting, layer, raster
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

    @lazy
    def is_artwork(self) -> bool:
        """Whether it shows one thing and nothing else, as a scan or a product shot does.

        In a photo, the thing's edges and what lies around it change with the point of view.
        """
        sighting = self.sighting
        if sighting.is_whole_frame or self._raster.is_cut_out:
            return True
        # Otherwise it must agree out to its edges, with something else around it in the query.
        if polygons.area(sighting.place) > SURROUNDED * math.prod(sighting.look.scene.size):
            return False
        agreeing = np.argwhere(solid(self.fit.agreeing))
        filled = polygons.area(polygons.hull(agreeing)) if len(agreeing) else 0
        in_sight = polygons.area(sighting.overlap) / math.prod(sighting.page_size)
        return bool(filled * in_sight > FILLED * self.fit.covered.sum())

    @lazy
    def has_fine_print(self) -> bool:
        """Whether it is a document or a screenshot: bare paper, with thin marks on it."""
        fit, tones = self.fit, self.layer.colour[..., 1]
        if max(self.sighting.page_size) < LEAST_DOCUMENT or not self.is_graphic:
            return False
        off_paper = np.abs(tones - np.median(tones[fit.covered]))
        return bool(
            (off_paper[fit.covered] < BARE).mean() > BARE_PAPER
            and (off_paper[fit.detailed] < INKED).sum() > ON_PAPER * fit.detailed.sum()
            and self._raster.is_cut_out
        )

    def alone(self) -> np.ndarray | None:
        """The cells that show it to be a sibling of the query, whatever else is stored."""
        fit = self.fit
        if self.has_fine_print:
            words = (p for p in patches(fit.changed & self.core, 0) if fit.survival(p) < SURVIVING)
            if sum(_is_reprinted(fit, patch) for patch in words) >= OTHER_WORDS:
                return fit.changed
        if not self.is_print or not (fit.changed.any() or fit.conflicting.any()):
            return None
        other = fit.foreign | fit.conflicting if self.is_artwork else fit.foreign
        replaced = solid(shrunk(grown(other, 1), 1) & self.core)
        largest = max(map(np.count_nonzero, patches(replaced, 0)), default=0)
        if self.sighting.is_doubted:  # a better alignment must clear all of it, not just split it
            largest = np.count_nonzero(other & self.core)
        if largest > REPLACED * np.count_nonzero(self.core):
            return fit.changed | replaced
        if self.sighting.look.scene.is_altered or not (self.is_graphic and self.is_artwork):
            return None
        # Other ink on the same paper, and nothing else amiss.
        changes = [*patches(fit.changed & grown(self.core, 2))]
        least, inner = UNMISTAKABLE, shrunk(self.core, 3)  # alignment is poorest at the rim
        if self.sighting.is_whole_frame:
            least, inner = 0, self.core
        is_reprint = (
            any(
                (fit.mismatch[patch & inner] > least).any() and _is_ink(fit, patch)
                for patch in changes
            )
            and all(_is_reprinted(fit, patch) for patch in changes)
            and _reaches(fit, self.core, EXACT_PRINT)
        )
        return fit.changed if is_reprint else None

    def against(self, rival: "Contender", between: Fit) -> np.ndarray | None:
        """The cells where two stored pictures differ, and the query is not like this one."""
        clashing = self.fit.clashing & between.clashing & grown(self.core | self.fit.agreeing, 2)
        if self.share(clashing := solid(clashing)) > RECOLOURED:
            return clashing
        area, alike = self.core | rival.core, _share_a_frame(self.sighting, rival.sighting)
        if between.changed.any() and _reaches(between, area, EXACT_PRINT):
            if alike and self.is_artwork and rival.is_artwork:
                cells = between.changed & grown(area | between.agreeing, 2)
            else:
                cells = between.changed & shrunk(self.core & rival.core, 3)
                cells = sum(
                    (p for p in patches(cells) if _is_ink(between, p)), np.zeros_like(cells)
                )
            if (lost := self._lost_patches(rival, between, cells)) is not None:
                return lost
        if is_seen_whole(rival.sighting) and rival.is_artwork:
            lost, won = self._outshone_by(rival), rival._outshone_by(self)
            if rival.share(lost) > (OUTSHONE if alike else FAR_OUTSHONE) + 2 * rival.share(won):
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
        for patch in patches(cells):
            mine, theirs = self.fit.mismatch[patch].mean(), rival.fit.mismatch[patch].mean()
            if mine < CLEARLY * theirs:
                won += int(patch.sum())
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
        if (against := lost | neither).any():  # bending can itself make two pictures differ
            against &= grown(
                Fit(self.layer.unbent(), rival.layer.unbent()).mismatch > CHANGED / 2, 1
            )
        return against if np.count_nonzero(against) > won else None


def _reaches(fit: Fit, area: np.ndarray, least: tuple[float, float]) -> bool:
    return fit.fidelity >= least[0] and fit.crispness(area) >= least[1]


def _is_reprinted(fit: Fit, patch: np.ndarray) -> bool:
    """Whether a patch has other detail, but as much of it, and in the same colours."""
    patch = grown(patch, 1) & fit.covered
    return 1 / EVEN < fit.balance(patch) < EVEN and fit.tone_error(patch) < SAME_TONE


def _is_ink(fit: Fit, patch: np.ndarray) -> bool:
    """Whether a patch is reprinted, amid nothing but plain paper and exact agreement."""
    ring = grown(patch, 4) & ~grown(patch, 2) & fit.covered
    bare = ~fit.detailed[ring]
    is_calm = (bare | (fit.correlation[ring] > EXACT)).mean() > CALM and bare.mean() > GRAPHIC
    return bool(is_calm and _is_reprinted(fit, patch))


def _share_a_frame(a: Sighting, b: Sighting) -> bool:
    largest = max(polygons.area(a.place), polygons.area(b.place))
    return polygons.shared_area(a.place, b.place) > SAME_FRAME * largest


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
    return span < ROOMY * math.prod(sighting.look.scene.size)
