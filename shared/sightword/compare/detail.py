"""A picture's detail, and how to bring two pictures' into register and into one focus."""

import math
import threading

import cv2
import numpy as np

from sightword.compare.canvas import BLOCK, pooled

FINE, COARSE = 0.9, 7  # a blur, and the side of a box: detail lies between noise and shading
NOISE = 1.5  # the mean squared detail that compression adds
AGREEING = 0.7  # the correlation of two blocks that show the same; unrelated ones seldom reach it
MOST_BLUR = 3.0  # pixels

_flows = threading.local()


def detail_of(grey: np.ndarray) -> np.ndarray:
    taps = cv2.getGaussianKernel(5, FINE, cv2.CV_32F)
    fine = cv2.sepFilter2D(grey, cv2.CV_32F, taps, taps)
    return fine - cv2.blur(fine, (COARSE, COARSE))


def correlation(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """For each block, taken with those around it."""
    ab, aa, bb = (cv2.blur(pooled(x * y), (3, 3)) for x, y in ((a, b), (a, a), (b, b)))
    return ab / np.sqrt((aa + NOISE) * (bb + NOISE))


def bent(
    detail: np.ndarray, onto: np.ndarray, covered: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Bent a little where that fits the other better, since few things are quite flat.

    With it comes the flow of each block, which is NaN where it is not known.
    """
    fixed, outside = _evened(onto), (~covered).view(np.uint8)
    beyond = cv2.resize(outside, onto.shape[::-1], interpolation=cv2.INTER_NEAREST)
    flow = _flow(fixed, cv2.copyTo(fixed, beyond, _evened(detail)))
    # The flow counts where it makes the detail agree, and is spread over the rest.
    before, after = correlation(onto, detail), correlation(onto, _moved(detail, flow))
    known = (np.maximum(before, after) > AGREEING).astype(np.float32)
    moved = cv2.blur(flow * (known * (after > before))[..., None], (COARSE, COARSE))
    smooth = _moved(detail, moved / (cv2.blur(known, (COARSE, COARSE)) + 0.01)[..., None])
    # Flow can take one letter for the next, so where it makes things worse it is undone.
    worse = (cv2.blur(before - correlation(onto, smooth), (3, 3)) > 0).view(np.uint8)
    cv2.copyTo(detail, cv2.resize(worse, onto.shape[::-1], interpolation=cv2.INTER_NEAREST), smooth)
    return smooth, np.where(((after > AGREEING) & covered)[..., None], flow, np.nan)


def refocused(a: np.ndarray, b: np.ndarray, covered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """With the sharper of the two blurred as much as the other is."""
    # A little blur adds a multiple of the Laplacian, which least squares find.
    curved, alike = cv2.Laplacian(b, cv2.CV_32F), covered & (correlation(a, b) > AGREEING / 2)
    pairs = (b, b), (a, b), (curved, curved), (curved, b), (curved, a)
    bb, ab, cc, cb, ca = (pooled(x * y)[alike].sum() for x, y in pairs)
    ratio = (bb * ca - cb * ab) / max(cc * ab - cb * ca, 1e-9)
    blur = min(math.sqrt(2 * abs(ratio)) * (1 + abs(ratio)), MOST_BLUR)
    if blur < FINE / 2:
        return a, b
    softened = cv2.GaussianBlur(b if ratio > 0 else a, (0, 0), blur)
    return (a, softened) if ratio > 0 else (softened, b)


def _evened(detail: np.ndarray) -> np.ndarray:
    """With the same contrast everywhere, as optical flow assumes."""
    contrast = cv2.blur(np.abs(detail), (15, 15)) + NOISE
    return cv2.convertScaleAbs(detail / contrast, alpha=35, beta=128)


def _flow(fixed: np.ndarray, moving: np.ndarray) -> np.ndarray:
    """For each block of `fixed`, how far off it is in `moving` (Kroeger et al., 2016)."""
    if not hasattr(_flows, "search"):
        _flows.search = search = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_ULTRAFAST)
        search.setPatchStride(7)
        search.setGradientDescentIterations(8)
    _flows.search.setFinestScale(1)
    _flows.search.setCoarsestScale(2 + (min(fixed.shape) > 100 * BLOCK))
    # A median keeps it from bending one letter into another.
    flow = pooled(_flows.search.calc(fixed, moving, None))
    across, down = (cv2.medianBlur(flow[..., axis].copy(), 5) for axis in (0, 1))
    return cv2.blur(np.dstack([across, down]), (5, 5))


def _moved(detail: np.ndarray, flow: np.ndarray) -> np.ndarray:
    height, width = detail.shape
    x, y = (cv2.resize(flow[..., axis], (width, height)) for axis in (0, 1))
    x, y = x + np.arange(width, dtype=np.float32), y + np.arange(height, dtype=np.float32)[:, None]
    return cv2.remap(detail, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
