"""Which of two copies was made from the other, told by the traces that compression leaves.

A JPEG is its source, rounded to known steps in each block of 8 x 8 pixels. And whatever is made
from a compressed picture still shows that picture's blocks, even after a crop or an enlargement.
"""

import math
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import pairwise, product
from typing import Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import ArrayLike

from sightword.duplicates.copies import in_pixels
from sightword.duplicates.originals import BLOCK, Box, Lattice, Original
from sightword.duplicates.overlay import UNMOVED, corners, warped, zoom_of
from sightword.duplicates.resizing import RESIZINGS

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
SOFTENED = 0.25  # of the detail of colour, which a JPEG loses by halving it and spreading it again
LARGEST_BLOCK = 4 * BLOCK  # pixels across a block of colour

_YCC = np.array([(0.299, 0.587, 0.114), (-0.1687, -0.3313, 0.5), (0.5, -0.4187, -0.0813)], "f")
_EXACT = Lattice(np.full((BLOCK, BLOCK), ROUNDING, "f"), (0, 0))
_COSINES = cv2.dct(np.eye(BLOCK, dtype=np.float32), flags=cv2.DCT_ROWS)
_DCT = np.kron(_COSINES, _COSINES)


Lay = Callable[[np.ndarray], np.ndarray]  # puts a plane of one picture over the other


@dataclass
class Overlaid:
    """The brightness of a part of one picture, cut at its blocks, and the other's laid over it."""

    own: np.ndarray
    colours: np.ndarray  # its own, in RGB
    theirs: np.ndarray  # the other's, in RGB and not yet laid over it
    warp: Lay
    resize: Lay | None = None  # the likeliest single way
    resized: np.ndarray | None = None  # the other, resized in the likeliest way or blend of ways
    gain: float = 1.0  # of that blend; it is fitted to the detail alone

    @cached_property
    def other(self) -> np.ndarray:
        return self.warp(_luma(self.theirs))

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


def follows_from(copy: Original, source: Original, *, roughly: bool = False) -> bool:
    """Whether resizing and rounding the source gives the copy, in every block and at full size.

    `roughly` asks only about the detail of its brightness, which is enough to raise a doubt.
    """
    affine = in_pixels(UNMOVED, source.size, copy.size)
    zoom, lattice, tiles = zoom_of(affine), copy.lattice or _EXACT, []
    # Both may have been made from a third, which the source's own rounding then hides a little.
    slack = _rounding_of(source, zoom).clip(max=_steps(copy) / 2)

    def in_detail(pair: Overlaid, corner: ArrayLike) -> np.ndarray:
        x, y = np.subtract(lattice.origin, corner) % BLOCK
        own, other = _spectra(pair.own[y:, x:]), _spectra(pair.source[y:, x:])
        errors = _unexplained(own, other, _steps(copy), slack)
        return np.where(_are_saturated(pair.colours[y:, x:]), errors / SATURATED, errors)

    # A large picture seldom follows from a small one, and one part is enough to show it.
    part = overlaid(copy, source, affine) if zoom > 1 and max(copy.size) > TILE / 2 else None
    if part and in_detail(part, lattice.origin).max() > OWN_MARK:
        return False
    for corner, extent in _tiles(copy, TILE * min(1, zoom)):
        pair = _laid(copy, source, affine, corner, extent)
        tiles.append(in_detail(pair, corner))
        if tiles[-1].max(initial=0) > OWN_MARK or (
            not roughly and _strays(pair, copy, source, corner)
        ):
            return False
    errors = np.concatenate(tiles)
    return bool(len(errors) and errors.mean() < OWN_GRAIN)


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
    theirs = other.patch(box)
    grey, source = _luma(colours), _luma(theirs)
    onto, size = _shift(-corner) @ affine @ _shift(box[:2]), grey.shape[::-1]

    def warp(onto: np.ndarray, how: int) -> Lay:
        return lambda plane: warped(plane, onto, size, how)

    if not np.allclose(corners(other.size, affine), corners(own.size), atol=0.01):
        onto = _refined(grey, source, onto)
        return Overlaid(grey, colours, theirs, warp(onto, cv2.INTER_LANCZOS4))
    if own.size == other.size:
        return Overlaid(grey, colours, theirs, warp(onto, cv2.INTER_NEAREST))
    ways = [partial(way, box=np.subtract([low, high], box[:2]), size=size) for way in RESIZINGS]
    x, y = np.subtract((own.lattice or _EXACT).origin, corner).astype(int) % BLOCK
    planes = [way(source) for way in ways]
    single, weights = _likeliest([plane[y:, x:] for plane in planes], grey[y:, x:], _steps(own))
    resized = np.asarray(sum(w * plane for w, plane in zip(weights, planes, strict=True) if w))
    smooth = warp(onto, cv2.INTER_LANCZOS4)
    return Overlaid(grey, colours, theirs, smooth, ways[single], resized, float(weights.sum()) or 1)


def _tiles(picture: Original, side: float) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """The corner and extent of each, row by row. They cover it all, and meet between blocks."""
    step, spans = LARGEST_BLOCK * math.ceil(side / LARGEST_BLOCK), []
    for origin, length in zip((picture.lattices or [_EXACT])[-1].origin, picture.size, strict=True):
        spans.append(pairwise([0, *range(origin + step, length - LARGEST_BLOCK, step), length]))
    for (top, bottom), (left, right) in product(*spans[::-1]):
        yield np.array([left, top]), np.array([right - left, bottom - top])


def _likeliest(
    ways: list[np.ndarray], target: np.ndarray, steps: np.ndarray
) -> tuple[int, np.ndarray]:
    """The resizing that leaves least of `target` unexplained, and the weights of the best blend."""
    rows = np.flatnonzero(np.arange(len(target)) // BLOCK % (1 + target.size // PATCH**2) == 0)
    own, spectra = _spectra(target[rows]), np.stack([_spectra(way[rows]) for way in ways])
    large = np.abs(spectra.mean(axis=0)) > steps  # rounding pulls the small ones to zero
    blend = np.linalg.lstsq((spectra / steps)[:, large].T, (own / steps)[large], 1e-3)[0]
    choices = [*np.eye(len(ways), dtype=np.float32), *[blend] * bool(blend.any())]
    left = [_unexplained(own, np.tensordot(each, spectra, 1), steps).sum() for each in choices]
    # Where rounding explains several, as it does in a coarse copy, the nearest is the likeliest.
    single = np.argmin(((spectra - own) ** 2).sum(axis=(1, 2)))
    return int(single), choices[np.argmin(left)]


def _strays(pair: Overlaid, own: Original, source: Original, corner: np.ndarray) -> bool:
    """Whether a block of any channel is further from the other's than rounding can have moved it.

    This is looser than `_unexplained`, but sees what that cannot: colour, the mean of a block, and
    the partial blocks at the edges.
    """
    clipped = (cv2.inRange(pair.colours, (1, 1, 1), (254, 254, 254)) == 0).astype(np.float32)
    for channel, lattice in enumerate([*own.lattices, _EXACT, _EXACT, _EXACT][:3]):
        if channel:
            mine, other = (_channel(pixels, channel) for pixels in (pair.colours, pair.theirs))
            other = (pair.resize or pair.warp)(other)
        else:
            mine, other = pair.own, pair.source
            if pair.gain != 1:  # no resizing changes the mean
                other = other + (1 / pair.gain - 1) * cv2.blur(other, (BLOCK + 1, BLOCK + 1))
        if lattice.cell != (1, 1):  # as a decoder spreads them again
            cells = _in_cells(other, lattice, corner, "edge")
            x, y = np.subtract(corner, lattice.origin) % np.multiply(BLOCK, lattice.cell)
            other = cv2.resize(cells, None, fx=lattice.cell[0], fy=lattice.cell[1])[y:, x:]
            other = other[: mine.shape[0], : mine.shape[1]]
        spectra = _blocks(_in_cells(mine - other, lattice, corner)) @ _DCT
        allowed = lattice.steps.ravel() / 2
        if channel and lattice is not _EXACT and source.lattices[channel:]:
            # Both may have been made from a third, whose colours the source has blurred.
            detail = np.abs(_blocks(_in_cells(other, lattice, corner, "edge")) @ _DCT)
            detail[:, 0] = 0
            allowed = allowed + SOFTENED * detail
        errors = ((np.abs(spectra) - allowed).clip(0) ** 2).mean(axis=1)
        is_clipped = _blocks(_in_cells(clipped, lattice, corner)).any(axis=1)
        if (errors * math.prod(lattice.cell) > OWN_MARK * np.where(is_clipped, SATURATED, 1)).any():
            return True
    return False


def _in_cells(
    plane: np.ndarray,
    lattice: Lattice,
    corner: np.ndarray,
    padding: Literal["constant", "edge"] = "constant",
) -> np.ndarray:
    """The mean of each cell, in whole blocks. `corner` is where the plane lies in its picture."""
    block = np.multiply(BLOCK, lattice.cell)
    before = (corner - lattice.origin) % block
    after = -(before + plane.shape[::-1]) % block
    whole = np.pad(plane, np.transpose([before, after])[::-1], padding)
    size = np.floor_divide(whole.shape[::-1], lattice.cell).tolist()
    return cv2.resize(whole, size, interpolation=cv2.INTER_AREA)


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
    return (picture.lattice or _EXACT).steps.ravel()[1:]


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


def _channel(pixels: np.ndarray, channel: int) -> np.ndarray:
    return cv2.transform(pixels.astype(np.float32), _YCC[channel, None])


def _shift(by: ArrayLike) -> np.ndarray:
    return np.column_stack([np.eye(3, 2), np.append(by, 1)])


def _box(low: np.ndarray, high: np.ndarray) -> Box:
    (left, top), (right, bottom) = low.astype(int).tolist(), high.astype(int).tolist()
    return left, top, right - left, bottom - top
