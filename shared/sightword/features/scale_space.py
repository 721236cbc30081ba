"""A Gaussian pyramid, and the blobs and saddles in it: peaks of the Hessian's determinant."""

import threading
from functools import cache
from typing import NamedTuple

import cv2
import numpy as np

from sightword.runtime.kernels import kernel
from sightword.runtime.threads import ParallelMap

STEPS = 3  # levels for each doubling of the blur
LEVELS = STEPS + 2  # a peak needs a level on either side
BASE_BLUR = 1.2  # of each octave's first level, in that octave's pixels
CAMERA_BLUR = 0.5  # what a sharp picture already has
SMALLEST_SIDE = 12  # pixels; an octave below this holds no whole blob
# Just above what JPEG noise gives. The strongest peaks are kept, so this matters only for
# pictures with little detail.
LEAST_RESPONSE = 1.0

_scratch = threading.local()


class ScaleSpace(NamedTuple):
    """All levels in one flat array, which a kernel can take. The thread's next one reuses it."""

    pixels: np.ndarray  # float32
    octaves: np.ndarray  # a row for each: where its levels start, their height and their width

    def levels(self, octave: int) -> np.ndarray:
        start, height, width = self.octaves[octave]
        return self.pixels[start : start + LEVELS * height * width].reshape(-1, height, width)


def build(grey: np.ndarray) -> ScaleSpace:
    octaves, start = [], 0
    height, width = grey.shape
    while min(height, width) >= SMALLEST_SIDE:
        octaves.append((start, height, width))
        start += LEVELS * height * width
        height, width = (height + 1) // 2, (width + 1) // 2
    # Fresh memory of this size costs more in page faults than the blurring does.
    if len(getattr(_scratch, "pixels", ())) <= start:
        _scratch.pixels = np.empty(start + 1, np.float32)
    space = ScaleSpace(_scratch.pixels, np.array(octaves, np.int64).reshape(-1, 3))

    blurs = BASE_BLUR * 2 ** (np.arange(LEVELS) / STEPS)
    for octave in range(len(octaves)):
        levels = space.levels(octave)
        if octave == 0:
            _blur(grey, levels[0], CAMERA_BLUR, BASE_BLUR)
        else:
            levels[0] = space.levels(octave - 1)[STEPS, ::2, ::2]
        for level in range(1, LEVELS):
            _blur(levels[level - 1], levels[level], blurs[level - 1], blurs[level])
    return space


def peaks(space: ScaleSpace, parallel: ParallelMap = map) -> np.ndarray:
    """A float32 row for each peak: x, y, scale (all in the picture's pixels) and strength."""

    def of(bands: list[tuple[int, int, int]]) -> list[np.ndarray]:
        found = [_peaks(space.levels(octave), top, bottom) for octave, top, bottom in bands]
        for (octave, *_), rows in zip(bands, found, strict=True):
            rows[:, :3] *= 2**octave
        return found

    bands = [(octave, 0, height) for octave, height in enumerate(space.octaves[:, 1].tolist())]
    if bands:  # two thirds of the first octave are half of all the pixels
        bands[:1] = (0, 0, cut := bands[0][2] * 2 // 3), (0, cut, bands[0][2])
    first, others = parallel(of, [bands[:1], bands[1:]])
    return np.concatenate([np.empty((0, 4), np.float32), *first, *others])


def _blur(source: np.ndarray, target: np.ndarray, has: float, wants: float) -> None:
    taps = _taps(has, wants)
    cv2.sepFilter2D(source, cv2.CV_32F, taps, taps, target, borderType=cv2.BORDER_REPLICATE)


@cache
def _taps(has: float, wants: float) -> np.ndarray:
    sigma = float(np.sqrt(wants**2 - has**2))
    return cv2.getGaussianKernel(2 * round(3 * sigma) + 1, sigma, cv2.CV_32F)


@kernel
def _respond(level: np.ndarray, y: int, scale: float, response: np.ndarray) -> None:
    """The size of the scale-normalised determinant along one row."""
    above, row, below = level[y - 1], level[y], level[y + 1]
    norm = np.float32(scale**4)
    for x in range(len(row) - 2):
        twice = row[x + 1] + row[x + 1]
        xx = row[x] + row[x + 2] - twice
        yy = above[x + 1] + below[x + 1] - twice
        xy = np.float32(0.25) * (above[x] - above[x + 2] - below[x] + below[x + 2])
        response[x + 1] = abs(xx * yy - xy * xy) * norm


@kernel
def _peaks(levels: np.ndarray, top: int, bottom: int) -> np.ndarray:
    _, height, width = levels.shape
    least, first = np.float32(LEAST_RESPONSE), max(top, 2)
    found = np.empty((height * width // 8, 4), np.float32)
    count = 0
    responses = np.zeros((3, LEVELS, width), np.float32)  # of the last three rows
    stands_out = np.zeros(width, np.bool_)
    for y in range(first - 2, min(bottom, height - 2)):
        for level in range(LEVELS):
            scale = BASE_BLUR * 2 ** (level / STEPS)
            _respond(levels[level], y + 1, scale, responses[(y + 1) % 3, level])
        if y < first:
            continue
        above, row, below = responses[(y - 1) % 3], responses[y % 3], responses[(y + 1) % 3]
        for level in range(1, LEVELS - 1):
            up, here, down = above[level], row[level], below[level]
            finer, coarser = row[level - 1], row[level + 1]
            # A first test without branches, which vectorises and leaves very few candidates.
            for x in range(width - 2):
                value = here[x + 1]
                stands_out[x + 1] = (
                    (value > least)
                    & (value > here[x])
                    & (value >= here[x + 2])
                    & (value > up[x + 1])
                    & (value >= down[x + 1])
                    & (value > finer[x + 1])
                    & (value >= coarser[x + 1])
                )
            for x in range(2, width - 2):
                if not stands_out[x] or count == len(found):
                    continue
                value = rival = here[x]
                for near in range(level - 1, level + 2):
                    for i in range(x - 1, x + 2):
                        rival = max(rival, above[near, i], row[near, i], below[near, i])
                if rival > value:
                    continue
                step = level + vertex(finer[x], value, coarser[x])
                found[count, 0] = x + vertex(here[x - 1], value, here[x + 1])
                found[count, 1] = y + vertex(up[x], value, down[x])
                found[count, 2] = BASE_BLUR * 2 ** (step / STEPS)
                found[count, 3] = value
                count += 1
    return found[:count]


@kernel
def vertex(before: float, peak: float, after: float) -> float:
    """Where the parabola through three evenly spaced values peaks, from the middle one."""
    return (after - before) / max(4 * peak - 2 * (before + after), 1e-12)
