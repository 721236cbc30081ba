"""Which of two copies was made from the other, told by the traces that compression leaves.

A JPEG is its source, rounded to known steps in each block of 8 x 8 pixels. And whatever is made
from a compressed picture still shows that picture's blocks, even after a crop or an enlargement.
"""

import math
from collections.abc import Iterator
from contextlib import suppress
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from sightword.duplicates.copies import in_pixels
from sightword.duplicates.originals import BLOCK, Box, Lattice, Original
from sightword.duplicates.overlay import UNMOVED, corners, warped, zoom_of
from sightword.duplicates.resizing import resizings

PATCH = 384  # pixels across the part that is examined, in the finer of the two
MARGIN = 8  # pixels around it, for the filters
LEAST_PATCH = 32
ROUNDING = 0.5  # levels of noise, from storing whole numbers
LEAST_ROUNDED = 100  # coefficients, to tell how they were rounded
# The other's distance from a JPEG's coefficients, where plain rounding gives 1, and what it says:
# far less, that the other was made from this JPEG; about 1, the reverse; more, nothing.
SPREADS, SENIORITY = (0.4, 0.9, 1.15, 1.6), (1, -1, -1, 0)
STRAYS = 0.3  # of the coefficients; with as many past half a step, it was not rounded from these
UNLIKE_STEPS = 1.35  # the ratio of two JPEGs' steps; a camera varies its own by less
MOST_UNEXPLAINED = 0.004  # of the coefficients; clipping to black and white disturbs a few
FLOOR = 0.03  # of a spectrum: the energy of rounding
TILE = 2048  # pixels across the parts in which a whole picture is examined, in the finer of the two
# The mean squared levels by which a copy may stray further than its rounding explains: over the
# whole picture, where another shot's grain has more, and in any one block.
OWN_GRAIN, OWN_MARK = 0.15, 4.0
SATURATED = 25  # times as much, where a clipped colour has changed the brightness

_COSINES = cv2.dct(np.eye(BLOCK, dtype=np.float32), flags=cv2.DCT_ROWS)
_DCT = np.kron(_COSINES, _COSINES)


class Overlaid(NamedTuple):
    """The brightness of a part of one picture, cut at its blocks, and the other's laid over it."""

    own: np.ndarray
    colours: np.ndarray  # its own, in RGB
    other: np.ndarray
    resized: np.ndarray | None = None  # the other, resized in the likeliest way

    @property
    def source(self) -> np.ndarray:
        return self.other if self.resized is None else self.resized


class Band(NamedTuple):
    excess: float  # the log of the ratio of the first picture's energy to the other's
    coherence: float  # 1 if either can be had from the other by a filter


def overlaid(own: Original, other: Original, affine: np.ndarray) -> Overlaid | None:
    """`affine` maps `other` onto `own`, in pixels. None if they have too little in common."""
    inner = np.sort(corners(other.size, affine), axis=0)[1:3].clip(0, own.size)
    extent = np.minimum(inner[1] - inner[0], PATCH * min(1, zoom_of(affine)))
    origin = own.lattice.origin if own.lattice else (0, 0)
    corner = np.ceil((inner.mean(axis=0) - extent / 2 - origin) / BLOCK) * BLOCK + origin
    extent = (extent // BLOCK - 1) * BLOCK
    return None if extent.min() < LEAST_PATCH else _laid(own, other, affine, corner, extent)


def follows_from(copy: Original, source: Original) -> bool:
    """Whether resizing and rounding the source gives the copy, in every block and at full size."""
    affine = in_pixels(UNMOVED, source.size, copy.size)
    origin = np.array(copy.lattice.origin if copy.lattice else (0, 0))
    side = BLOCK * math.ceil(TILE * min(1, zoom_of(affine)) / BLOCK)
    # Both may have been made from a third, which the source's own rounding then hides a little.
    slack, tiles = _rounding_of(source, zoom_of(affine)).clip(max=_steps(copy) / 2), []
    for corner in product(*map(range, origin, np.subtract(copy.size, BLOCK - 1), (side, side))):
        extent = np.subtract(copy.size, corner).clip(max=side)
        pair = _laid(copy, source, affine, np.array(corner), extent)
        errors = _unexplained(_spectra(pair.own), _spectra(pair.source), _steps(copy), slack)
        tiles.append(np.where(_are_saturated(pair.colours), errors / SATURATED, errors))
        if tiles[-1].max() > OWN_MARK:
            return False
    return bool(tiles and np.concatenate(tiles).mean() < OWN_GRAIN)


def is_explained(pair: Overlaid, own: Original) -> bool:
    """As `follows_from`, but at a glance: for one part, and on average."""
    return _unexplained(_spectra(pair.own), _spectra(pair.source), _steps(own)).mean() < OWN_GRAIN


def seniority(pair: Overlaid, lattice: Lattice | None) -> float:
    """From -1, if this picture was saved from the other, to 1, if the other was made from it."""
    source = pair.source
    if lattice is None:
        return -float(source is pair.resized and np.abs(pair.own - source).mean() < ROUNDING / 2)
    steps, own, other = lattice.steps.ravel()[1:], _spectra(pair.own), _spectra(source)
    kept = np.abs(own) > steps / 2
    gains = ((own * own * kept).sum(axis=0) + 1) / ((own * other * kept).sum(axis=0) + 1).clip(1)
    errors = np.abs(own - gains * other) / np.hypot(steps, ROUNDING)
    errors = errors[kept & (np.abs(own) < 4 * steps)]  # large ones would show any error of gain
    if len(errors) < LEAST_ROUNDED:
        return 0.0
    trust = max(0.0, 1 - float(np.mean(errors > 0.6)) / STRAYS)
    return trust * float(np.interp(4 * np.median(errors), SPREADS, SENIORITY))


def are_two_exposures(pair: Overlaid, own: Lattice | None, other: Lattice | None) -> bool:
    """Whether each of two pictures of one size has grain of its own, which no rounding explains."""
    a, b = _spectra(pair.own), _spectra(pair.other)
    if own and other:
        finer, coarser = np.sort([own.steps.ravel()[1:], other.steps.ravel()[1:]], axis=0)
        # Both may have been rounded from a third. But a camera rounds all its shots alike.
        reach = coarser + finer * (coarser.sum() > UNLIKE_STEPS * finer.sum())
        if np.mean(np.abs(a - b) > reach / 2 + 2 * ROUNDING) < MOST_UNEXPLAINED:
            return False
    energies = (a * a + b * b).sum(axis=1)
    a, b = (values[energies <= np.median(energies)] for values in (a, b))
    less, more = sorted((np.mean(a * (a - b)), np.mean(b * (b - a))))
    return bool(less > max(FLOOR, more / 2))


def blockiness(grey: np.ndarray) -> float:
    """How much sparser the spectra of its blocks are than those of shifted ones: 0 to about 1."""
    on, *off = (np.log(np.abs(_spectra(grey, n)) + ROUNDING).mean() for n in (0, 3, 5))
    return float(np.mean(off) - on)


def grain(grey: np.ndarray) -> float:
    """The detail of its calmest blocks, in levels."""
    return float(np.quantile(_spectra(grey, BLOCK // 2).std(axis=1), 0.15))


def in_bands(pair: Overlaid, bands: list[tuple[float, float]]) -> Iterator[Band]:
    """Each is a range of frequencies, where 1 is the finest that fits."""
    rows, columns = pair.own.shape
    window = np.outer(np.hanning(rows), np.hanning(columns)).astype(np.float32)
    own, other = (cv2.dct((grey - grey.mean()) * window) for grey in (pair.own, pair.other))
    frequency = np.maximum.outer(np.arange(rows) / rows, np.arange(columns) / columns)
    for low, high in bands:
        a, b = (spectrum[(frequency > low) & (frequency <= high)] for spectrum in (own, other))
        aa, bb, ab = (float(x @ y) / max(1, len(a)) + FLOOR for x, y in ((a, a), (b, b), (a, b)))
        yield Band(math.log(aa / bb), ab / math.sqrt(aa * bb))


def _laid(
    own: Original, other: Original, affine: np.ndarray, corner: np.ndarray, extent: np.ndarray
) -> Overlaid:
    back = corners(extent, np.linalg.inv(affine) @ _shift(corner)).clip(0, other.size)
    low, high = back.min(axis=0), back.max(axis=0)
    margin = MARGIN * max(1, 1 / zoom_of(affine))
    box = _box((low - margin).clip(0), (high + margin).clip(0, other.size))
    colours = own.patch(_box(corner, corner + extent))
    grey, source = _luma(colours), _luma(other.patch(box))
    onto, size = _shift(-corner) @ affine @ _shift(box[:2]), grey.shape[::-1]
    if not np.allclose(corners(other.size, affine), corners(own.size), atol=0.01):
        return Overlaid(
            grey, colours, warped(source, _refined(grey, source, onto), size, cv2.INTER_LANCZOS4)
        )
    if own.size == other.size:
        return Overlaid(grey, colours, warped(source, onto, size, cv2.INTER_NEAREST))
    ways = [*resizings(source, np.subtract([low, high], box[:2]), size)]
    resized = _likeliest(ways, grey, _steps(own))
    return Overlaid(grey, colours, warped(source, onto, size, cv2.INTER_LANCZOS4), resized)


def _likeliest(ways: list[np.ndarray], target: np.ndarray, steps: np.ndarray) -> np.ndarray:
    """Of several resizings, the one or the blend that leaves least of `target` unexplained."""
    rows = np.flatnonzero(np.arange(len(target)) // BLOCK % (1 + target.size // PATCH**2) == 0)
    own, spectra = _spectra(target[rows]), np.stack([_spectra(way[rows]) for way in ways])
    large = np.abs(spectra.mean(axis=0)) > steps  # rounding pulls the small ones to zero
    blend = np.linalg.lstsq((spectra / steps)[:, large].T, (own / steps)[large], 1e-3)[0]
    weights = min(
        [*np.eye(len(ways), dtype=np.float32), blend],
        key=lambda weights: _unexplained(own, np.tensordot(weights, spectra, 1), steps).sum(),
    )
    return np.asarray(sum(weight * way for weight, way in zip(weights, ways, strict=True)))


def _unexplained(
    own: np.ndarray, source: np.ndarray, steps: np.ndarray, slack: ArrayLike = 0
) -> np.ndarray:
    """For each block of two spectra, how much further apart they are than rounding puts them.

    In mean squared levels. Detail that was dropped counts for nothing, nor does clipping to black
    and white, which only brings a block nearer to its source.
    """
    errors = (own - source) ** 2 - (np.round(source / steps) * steps - source) ** 2
    errors = np.where(np.abs(own - source) < steps / 2 + slack, errors.clip(max=0), errors)
    return (errors * (np.abs(own) > steps / 2)).mean(axis=1).clip(0)


def _are_saturated(colours: np.ndarray) -> np.ndarray:
    """For each block, whether a pixel is clipped in only some of its channels."""
    red, green, blue = np.moveaxis((colours == 0) | (colours == 255), 2, 0)
    return _blocks((red != green) | (green != blue)).max(axis=1)


def _rounding_of(picture: Original, zoom: float) -> np.ndarray:
    """How far its own rounding may have moved each frequency, once it is reduced."""
    if not picture.lattice or zoom > 1:
        return np.zeros(1)
    near = np.rint(np.arange(BLOCK) * zoom).astype(int)
    return zoom * picture.lattice.steps[near][:, near].ravel()[1:] / 2


def _steps(picture: Original) -> np.ndarray:
    return picture.lattice.steps.ravel()[1:] if picture.lattice else np.full(63, ROUNDING, "f")


def _refined(target: np.ndarray, source: np.ndarray, onto: np.ndarray) -> np.ndarray:
    """Keypoints place a crop to within a pixel or two, and this needs a tenth of one."""
    rough, step = warped(source, onto, target.shape[::-1]), np.eye(2, 3, dtype=np.float32)
    criteria = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 5, 1e-4
    with suppress(cv2.error):  # it does not converge on a blank
        found = cv2.findTransformECC(target, rough, step, cv2.MOTION_AFFINE, criteria)[1]
        return np.linalg.inv(np.vstack([found, (0, 0, 1)])) @ onto
    return onto


def _spectra(grey: np.ndarray, offset: int = 0) -> np.ndarray:
    """Each block's DCT, as a row of 63: without its mean."""
    return _blocks(grey[offset:, offset:]) @ _DCT[:, 1:]


def _blocks(plane: np.ndarray) -> np.ndarray:
    rows, columns = (length // BLOCK for length in plane.shape)
    whole = plane[: rows * BLOCK, : columns * BLOCK]
    return whole.reshape(rows, BLOCK, columns, BLOCK).swapaxes(1, 2).reshape(-1, BLOCK * BLOCK)


def _luma(pixels: np.ndarray) -> np.ndarray:
    return cv2.cvtColor(pixels.astype(np.float32), cv2.COLOR_RGB2GRAY)


def _shift(by: ArrayLike) -> np.ndarray:
    return np.column_stack([np.eye(3, 2), np.append(by, 1)])


def _box(low: np.ndarray, high: np.ndarray) -> Box:
    (left, top), (right, bottom) = low.astype(int).tolist(), high.astype(int).tolist()
    return left, top, right - left, bottom - top
