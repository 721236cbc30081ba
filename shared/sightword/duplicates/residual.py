"""What is left when one picture is taken from another of the same frame, at full resolution.

Compression and resampling leave errors all over a picture, about as large wherever the contrast
is alike. A changed digit, or something that moved, stands out from its like.
"""

from typing import Literal, NamedTuple

import cv2
import numpy as np
from PIL import Image

CELL = 8  # pixels across each of the squares that are judged one by one
BLUR = 1.0  # hides how a picture was resampled, and leaves a full stop visible
CONTRASTS = (4, 8, 16, 32, 64, 128)  # levels; these bound the classes of cells that are alike
TYPICAL = 0.8  # the quantile of a class's errors that stands for it
FEW = 12  # cells; a class with no more may have changed whole, so the one below speaks for it
FLOOR, TIMES_TYPICAL = 4.0, 2.5  # a cell may have this many levels of error, and so much more
MOST_ERROR = 16.0  # however rough the copy: a small digit could hide under more
SAMPLE = 2**16  # pixels, to which tones are fitted
STRIP = 24  # rows, on which a filter is chosen
MOST_SHIFT, MOST_MEAN_SHIFT = 12.0, 2.0  # levels, of any tone and on average; more is an edit
MOST_SOFTENING = 0.3  # of the Laplacian; filters for resampling differ by less

# Where a change has replaced something, each picture has strokes that the other lacks.
BALANCED = 1.6  # the ratio of their contrasts
BOTH_WAYS = 0.25  # of the contrast, by which each has ink where the other has none
BLANK = 0.02  # of the contrast, in the calmest cell near them
LEAST_REPLACED = 0.25  # of the cells that have plainly changed
PLAIN = 2.0  # times the error allowed; not even a ruined copy has as much
MOST_CHANGED = 0.3  # of the cells; a change of more is a filter, or a rough copy

# Channels of YCrCb, each with how far it is reduced. The coarse luma shows faint, wide changes.
BANDS = ((0, 1), (0, 4), (1, 2), (2, 2))

Change = Literal["none", "tones", "marks", "content"]
NOWHERE = np.empty((0, 4))


class Residual(NamedTuple):
    change: Change
    places: np.ndarray  # (n, 4): x, y, width and height, in shares of the frame; largest first


class _Band(NamedTuple):
    errors: np.ndarray  # for each cell, as a multiple of what it may have
    both_ways: np.ndarray  # levels by which each picture is darker than the other, somewhere near
    contrasts: np.ndarray  # (2, rows, columns): of each cell in A and in B
    is_retouched: bool
    softening: float


def residual(a: np.ndarray, b: np.ndarray) -> Residual:
    """Compare two RGB pictures edge to edge, at the size of the smaller."""
    if a.size < b.size:
        a, b = b, a
    a, b = (cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb) for pixels in (_reduced_like(a, b), b))
    fine, *others = bands = [_band(*(_plane(p, *band) for p in (a, b))) for band in BANDS]
    changed = fine.errors > 1
    for band in others:
        changed |= _enlarged(band.errors > 1, changed.shape)
    retouched = any(band.is_retouched for band in bands)
    if retouched or abs(fine.softening) > MOST_SOFTENING or changed.mean() > MOST_CHANGED:
        return Residual("tones", NOWHERE)
    if not changed.any():
        return Residual("none", NOWHERE)
    return Residual("content" if _is_reprinted(fine) else "marks", _boxes(changed))


def _is_reprinted(band: _Band) -> bool:
    """Whether each picture has strokes that the other lacks, on blank paper."""
    plain = band.errors > PLAIN
    low, high = np.sort([_nearby(contrasts)[plain] for contrasts in band.contrasts], axis=0)
    paper = cv2.erode(band.contrasts.max(axis=0), np.ones((5, 5)))[plain] < BLANK * high
    replaced = paper & (high < BALANCED * low) & (band.both_ways[plain] > BOTH_WAYS * high)
    return bool(replaced.sum() > LEAST_REPLACED * len(replaced))


def closest_filter(
    image: Image.Image, box: tuple[float, float, float, float], target: np.ndarray
) -> Image.Resampling:
    """The one that best turns a part of an image into `target`; each leaves its own jags."""

    def error(filter: Image.Resampling) -> float:
        return cv2.norm(np.asarray(image.resize(target.shape[1::-1], filter, box)), target)

    return min(Image.Resampling, key=error)


def _reduced_like(large: np.ndarray, small: np.ndarray) -> np.ndarray:
    if large.shape == small.shape:
        return large
    image, (height, width) = Image.fromarray(large), small.shape[:2]
    rows = min(height, STRIP)
    busy = np.abs(np.diff(small[:, ::4, 1].astype(np.int16))).sum(axis=1)
    top = int(np.convolve(busy, np.ones(rows), "valid").argmax())
    box = 0, top * image.height / height, image.width, (top + rows) * image.height / height
    filter = closest_filter(image, box, small[top : top + rows])
    return np.asarray(image.resize((width, height), filter))


def _plane(pixels: np.ndarray, channel: int, reduction: int) -> np.ndarray:
    size = [max(1, length // reduction) for length in pixels.shape[1::-1]]
    plane = cv2.resize(pixels[..., channel].astype(np.float32), size, interpolation=cv2.INTER_AREA)
    return cv2.GaussianBlur(plane, (5, 5), BLUR, dst=plane)


def _band(a: np.ndarray, b: np.ndarray) -> _Band:
    errors = cv2.Laplacian(a, -1)
    x, y, curvature = (p.ravel()[:: 1 + a.size // SAMPLE].astype(float) for p in (a, b, errors))
    terms = np.stack([np.ones_like(x), x, curvature])
    damping = len(x) * np.diag([0, 1, 0.01])  # a blank picture has no gain to speak of
    gaps = (y - x).clip(-MOST_ERROR, MOST_ERROR)  # so that a caption does not pull the fit
    offset, gain, softening = np.linalg.solve(terms @ terms.T + damping, terms @ gaps).tolist()
    cv2.addWeighted(errors, softening, a, 1 + gain, offset, dst=errors)
    cv2.subtract(errors, b, dst=errors)
    signed = _greatest(errors), _greatest(-errors)
    errors, both_ways = np.maximum(*signed), np.minimum(*map(_nearby, signed))
    contrasts = np.stack([_greatest(plane) + _greatest(-plane) for plane in (a, b)])
    classes = np.digitize(_nearby(contrasts.mean(axis=0)), CONTRASTS)
    typical = [0.0]
    for number in range(len(CONTRASTS) + 1):
        alike = np.append(errors[classes == number], [typical[-1]] * FEW)
        typical.append(float(np.quantile(alike, TYPICAL)))
    allowed = (FLOOR + TIMES_TYPICAL * np.array(typical[1:])).clip(max=MOST_ERROR)
    shifts = np.abs(offset + gain * x)
    is_retouched = shifts.max() > MOST_SHIFT or shifts.mean() > MOST_MEAN_SHIFT
    return _Band(errors / allowed[classes], both_ways, contrasts, bool(is_retouched), softening)


def _greatest(plane: np.ndarray) -> np.ndarray:
    return cv2.dilate(plane, np.ones((CELL, CELL)), anchor=(0, 0))[::CELL, ::CELL].copy()


def _nearby(cells: np.ndarray) -> np.ndarray:
    return cv2.dilate(cells, np.ones((3, 3)))


def _enlarged(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return cv2.resize(mask.astype(np.uint8), shape[::-1], interpolation=cv2.INTER_NEAREST) > 0


def _boxes(changed: np.ndarray) -> np.ndarray:
    joined = _nearby(changed.astype(np.uint8))
    found = cv2.connectedComponentsWithStats(joined)[2][1:]
    return found[np.argsort(-found[:, 4], kind="stable"), :4] / (changed.shape[::-1] * 2)
