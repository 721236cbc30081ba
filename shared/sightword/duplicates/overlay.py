"""Laying one picture over another, to see whether they are the same pixels.

Matching keypoints show that two pictures have something in common. Only their pixels can tell a
copy from a second shot, or from another picture with the same logo, caption or frame.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

UNMOVED = np.eye(3)
CELL = 12  # pixels across each of the squares that are judged one by one
FINE, COARSE = 0.8, 2.4  # blurs, whose difference is the detail: above noise, below shading
FAINT = 4.0  # the mean squared detail that compression can add to a cell, or take from it
BLOCKY = 16.0  # and what the heaviest compression can
MOST_NUDGE = 0.5  # a pixel, as a multiple of a central difference; a linear step fails beyond
SLIP = 0.004  # of the longest side, by which the corners of one frame may miss each other
SHARPER, SOFTENING = 2.0, 1.4  # a picture with twice the other's detail may be blurred by this

# Correlations between two cells' detail.
AGREEING = 0.8  # unrelated cells seldom reach this
# The median among strong cells. A second shot's parallax and focus keep it below the first
# figure; but none has exactly the same frame, so there blur and noise can be allowed for.
FAITHFUL, FAITHFUL_IN_FRAME = 0.978, 0.92

# Ratios of two cells' detail, after allowing for the pictures' contrast.
EVEN = 1.3  # below this, neither has more
MOST_IMBALANCE = 6.0  # a change of contrast or gamma stays below this

# Shares of the cells that have detail or have changed.
MOST_CHANGED = 0.5  # room for captions, watermarks and burnt-out highlights
# An edit adds detail to one picture or takes it away. Different content does both.
MOST_CONFLICT = 0.12
MIDDLE = 0.45  # of the width and height; shared logos, captions and frames stay outside it
LEAST_SUPPORT = 0.08  # of the middle's cells; with fewer agreeing, it counts as empty

MOST_TONE_ERROR = 20  # grey levels that a change of brightness and contrast does not explain
SAME_TONE = 2  # levels, between the colours of two empty middles
GRAIN = 0.01  # mean squared detail, below which an area is blank
SAME_GRAIN = 0.3  # correlation; that of two exposures' noise is near zero


class Cells(NamedTuple):
    """What the squares that both pictures cover hold; a value for each."""

    colour_a: np.ndarray  # (n, 3)
    colour_b: np.ndarray
    aa: np.ndarray  # mean products of A's and B's detail
    bb: np.ndarray
    ab: np.ndarray
    in_middle: np.ndarray


def overlay(a: np.ndarray, b: np.ndarray, affine: np.ndarray) -> bool:
    """Whether RGB pictures are copies where they overlap. `affine` (3 x 3) maps A onto B."""
    slip = np.abs(corners(a.shape[1::-1], affine) - corners(b.shape[1::-1])).max()
    in_frame = bool(slip < SLIP * max(b.shape))
    cells = _measure(a, b, affine, in_frame)
    is_copy = _judge(cells, in_frame)
    if not is_copy and in_frame:
        # One may be blurred, or enlarged from a small copy: try again with the other blurred too.
        sharpness = (cells.aa.sum() + 1) / (cells.bb.sum() + 1)
        if sharpness > SHARPER:
            a = cv2.GaussianBlur(a, (0, 0), SOFTENING)
        elif sharpness < 1 / SHARPER:
            b = cv2.GaussianBlur(b, (0, 0), SOFTENING)
        else:
            return False
        return _judge(_measure(a, b, affine, in_frame), in_frame)
    return is_copy


def _judge(cells: Cells, in_frame: bool) -> bool:
    _, _, aa, bb, ab, middle = cells
    correlation = (ab + FAINT) / np.sqrt((aa + FAINT) * (bb + FAINT))
    detailed = np.maximum(aa, bb) > FAINT
    agreeing = detailed & (correlation > AGREEING)
    if not detailed.any():  # fog, dusk or a blank: only faint detail can show a copy
        return in_frame and _grain(cells, ~detailed) > 2 * SAME_GRAIN
    if not agreeing.any():
        return False

    strong = agreeing & (aa * bb >= np.median((aa * bb)[agreeing]))
    if np.median(correlation[strong]) < (FAITHFUL_IN_FRAME if in_frame else FAITHFUL):
        return False
    balance = (bb + FAINT / 4) / (aa + FAINT / 4)
    balance /= np.median(balance[strong])
    # An edge in the same place, but far weaker or stronger, is the edge of something else.
    agreeing &= np.maximum(balance, 1 / balance) < MOST_IMBALANCE
    marked = np.maximum(aa, bb) > (BLOCKY if in_frame else FAINT)
    changed = np.where(marked, ~agreeing, _tone_errors(cells, strong) > MOST_TONE_ERROR)
    telling = agreeing | changed
    for area in (telling, telling & middle):
        changes = balance[changed & area]
        one_way = max(np.count_nonzero(changes > EVEN), np.count_nonzero(changes < 1 / EVEN))
        total = np.count_nonzero(area)
        if len(changes) > MOST_CHANGED * total or len(changes) - one_way > MOST_CONFLICT * total:
            return False
    hollow = (agreeing & middle).sum() < LEAST_SUPPORT * middle.sum()
    return not hollow or _same_emptiness(cells, middle & ~telling, bool(changed.any()))


def corners(size: Sequence[int] | np.ndarray, affine: np.ndarray = UNMOVED) -> np.ndarray:
    """Where the corners of a frame of this width and height go, as float32 of shape (4, 2)."""
    width, height = size
    frame = np.array([[0, 0, 1], [width, 0, 1], [width, height, 1], [0, height, 1]])
    return (frame @ affine[:2].T).astype(np.float32)


def warped(
    pixels: np.ndarray, affine: np.ndarray, size: Sequence[int], how: int = cv2.INTER_LINEAR
) -> np.ndarray:
    if (zoom := zoom_of(affine)) < 0.8:  # shrinking further than this would alias
        pixels = cv2.GaussianBlur(pixels, (0, 0), 0.5 * np.sqrt(zoom**-2 - 1))
    matrix = affine[:2].copy()
    matrix[:, 2] += matrix[:, :2].sum(axis=1) / 2 - 0.5  # OpenCV counts from pixels' centres
    return cv2.warpAffine(pixels, matrix, size, flags=how, borderMode=cv2.BORDER_REPLICATE)


def _same_emptiness(cells: Cells, area: np.ndarray, changed_elsewhere: bool) -> bool:
    """Whether an area with next to no detail has the same grain in both.

    A blank one proves nothing, so then the pictures must have no difference at all.
    """
    if not area.any():
        return False
    if min(np.median(cells.aa[area]), np.median(cells.bb[area])) > GRAIN:
        return _grain(cells, area) > SAME_GRAIN
    difference = np.abs(cells.colour_a - cells.colour_b)[area].mean(axis=0).max()
    return difference <= SAME_TONE and not changed_elsewhere


def _grain(cells: Cells, area: np.ndarray) -> float:
    """The typical correlation of faint detail."""
    correlations = cells.ab[area] / np.sqrt(cells.aa[area] * cells.bb[area] + (GRAIN / 10) ** 2)
    return float(np.median(correlations)) if area.any() else 0.0


def _tone_errors(cells: Cells, basis: np.ndarray) -> np.ndarray:
    """How far each cell's brightness is from what the `basis` cells predict."""
    a, b = (colour @ (0.299, 0.587, 0.114) for colour in (cells.colour_a, cells.colour_b))
    gain = (b[basis].std() + 1) / (a[basis].std() + 1)
    return np.abs(((a - a[basis].mean()) * gain + b[basis].mean()).clip(0, 255) - b)


def _measure(a: np.ndarray, b: np.ndarray, affine: np.ndarray, exact: bool) -> Cells:
    """Put both pictures on one grid, as fine as the coarser of them, over their overlap's box."""
    spread = corners(a.shape[1::-1], affine).clip(0, b.shape[1::-1])
    low, extent = spread.min(axis=0), np.ptp(spread, axis=0).clip(1)
    shape = np.rint(extent / max(1, zoom_of(affine)) / CELL).clip(1).astype(int)
    x, y = shape * CELL / extent
    onto = np.array([[x, 0, -x * low[0]], [0, y, -y * low[1]], [0, 0, 1]])
    colour_a, detail_a = _resample(a, onto @ affine, shape * CELL)
    colour_b, detail_b = _resample(b, onto, shape * CELL)

    if not exact:
        detail_a = _nudged(detail_a, detail_b)

    centres = np.dstack(np.meshgrid(*(np.arange(n) + 0.5 for n in shape)))
    in_middle = np.abs(2 * centres / shape - 1).max(axis=2) <= MIDDLE
    # A turned picture leaves the box's corners empty, and its own edge is no detail of the scene.
    in_a = cv2.transform(centres * CELL, np.linalg.inv(onto @ affine)[:2])
    margin = CELL / zoom_of(onto @ affine) if affine[:2, :2].all() else 0
    covered = (np.minimum(in_a, a.shape[1::-1] - in_a) >= margin).all(axis=2)
    products = map(_cells, (detail_a * detail_a, detail_b * detail_b, detail_a * detail_b))
    return Cells(*(values[covered] for values in (colour_a, colour_b, *products, in_middle)))


def _resample(
    pixels: np.ndarray, affine: np.ndarray, size: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The cells' colours, and the detail at each pixel."""
    pixels = warped(pixels, affine, size.tolist())
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY).astype(np.float32)
    detail = cv2.GaussianBlur(grey, (5, 5), FINE) - cv2.GaussianBlur(grey, (13, 13), COARSE)
    return _cells(pixels).astype(np.float32), detail


def _nudged(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """A, shifted, zoomed and turned by the fraction of a pixel that fits it best to B.

    Keypoints place a small crop too roughly. This is one step of Lucas and Kanade's method.
    """
    y, x = (np.linspace(-1, 1, n, dtype=np.float32) * n / max(a.shape) for n in a.shape)
    dx, dy = (cv2.Sobel(a, -1, *order, ksize=1) for order in ((1, 0), (0, 1)))
    terms = np.stack([a, dx, dy, dx * x + dy * y[:, None], dy * x - dx * y[:, None]]).reshape(5, -1)
    gain, *motion = np.linalg.lstsq(terms @ terms.T, terms @ b.ravel())[0]
    if not np.abs(motion).max() < MOST_NUDGE * gain:
        return a
    return a + (np.array(motion) / gain @ terms[1:]).reshape(a.shape)


def _cells(pixels: np.ndarray) -> np.ndarray:
    shape = pixels.shape[1] // CELL, pixels.shape[0] // CELL
    return cv2.resize(pixels, shape, interpolation=cv2.INTER_AREA)


def zoom_of(affine: np.ndarray) -> float:
    return float(np.sqrt(abs(np.linalg.det(affine))))
