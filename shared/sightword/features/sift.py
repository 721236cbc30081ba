"""RootSIFT descriptors (Lowe, 2004; Arandjelović and Zisserman, 2012) of affine-adapted patches.

A descriptor is 4 x 4 cells of 8 gradient directions, in that order, as uint8 of length 512.
Every patch is resampled on a small fixed grid, so a large keypoint costs what a small one does.
"""

import math

import numpy as np

from sightword.features import scale_space
from sightword.features.scale_space import BASE_BLUR, LEVELS, STEPS, vertex
from sightword.runtime.kernels import kernel
from sightword.runtime.threads import ParallelMap

CELLS, DIRECTIONS = 4, 8
LENGTH = 512
# Reorders a descriptor into that of the same spot in the mirrored picture.
MIRRORED = np.arange(128).reshape(CELLS, CELLS, DIRECTIONS)[::-1, :, -np.arange(DIRECTIONS)].ravel()
# And into that of the negative, where the patch and all its gradients are turned by half a turn.
NEGATIVE = np.arange(128).reshape(CELLS, CELLS, DIRECTIONS)[::-1, ::-1].ravel()

# Which peaks are kept: larger ones survive blur and shrinking, and a picture's busiest corner
# (a caption, say) must not take them all.
SCALE_PREFERENCE = 1.5
CROWDING = 1.5
DISTRICTS = 8  # along the longest side

# Spans are in multiples of a keypoint's scale.
GRID, SPAN = 16, 14.0  # gradients across the described patch, and its width
SURVEY, SURVEY_SPAN = 10, 9.0  # the same for the patch that decides shape and orientation
SHARPNESS = 0.45  # patches come from a level with this share of the keypoint's blur
MOST_ELONGATION = 3.0
ORIENTATION_BINS = 32
RUNNER_UP = 0.8  # a second orientation this strong makes a second keypoint
FIRST_PIECE = 0.44  # of the limit: with their runners-up, so many peaks are half of the work


def _window(size: int, spread: float) -> np.ndarray:
    return np.exp(-0.5 * (np.linspace(-1, 1, size) / spread) ** 2).astype(np.float32)


def _offsets(size: int) -> np.ndarray:
    """Of each sample of a square patch from its centre: down, and across."""
    return (np.indices((size, size)).reshape(2, -1) - (size - 1) / 2).astype(np.float32)


def _cell_weights() -> np.ndarray:
    """For each cell, the weights of the gradients in its band of the grid."""
    places = np.linspace(-0.75, CELLS - 0.25, GRID)
    along = np.maximum(0, 1 - abs(places - np.arange(CELLS)[:, None])) * _window(GRID, 1.0)
    weights = np.einsum("ai,bj->abij", along, along).reshape(CELLS, CELLS, -1).astype(np.float32)
    return np.array(
        [weights[row, :, start : start + BAND] for row, start in enumerate(BAND_STARTS)]
    )


GRID_OFFSETS, SURVEY_OFFSETS = _offsets(GRID + 2), _offsets(SURVEY + 2)
SURVEY_WEIGHTS = np.outer(_window(SURVEY, 0.5), _window(SURVEY, 0.5))
BAND, BAND_STARTS = 8 * GRID, np.array([0, 2, 6, 8]) * GRID  # a row of cells reaches 8 grid rows
BAND_WEIGHTS = _cell_weights()


def sift(
    grey: np.ndarray, limit: int, parallel: ParallelMap = map
) -> tuple[np.ndarray, np.ndarray]:
    """Up to `limit` keypoints (x, y, scale, angle), the best first, and their descriptors."""
    space = scale_space.build(grey)
    peaks = _best_first(scale_space.peaks(space, parallel), max(grey.shape), limit)
    cut = round(limit * FIRST_PIECE)
    pieces = [(peaks[:cut], limit), (peaks[cut:], limit - cut)]
    described = parallel(lambda piece: _describe_all(space.pixels, space.octaves, *piece), pieces)
    points, descriptors = (np.concatenate(part)[:limit] for part in zip(*described, strict=True))
    return points, descriptors


def _best_first(peaks: np.ndarray, side: int, limit: int) -> np.ndarray:
    merit = peaks[:, 3] * peaks[:, 2] ** SCALE_PREFERENCE
    column, row = ((peaks[:, axis] * (DISTRICTS / side)).astype(np.uint8) for axis in (0, 1))
    district = row * DISTRICTS + column
    order = np.argsort(-merit)
    order = order[np.argsort(district[order], kind="stable")]
    counts = np.bincount(district)
    rank = np.arange(len(order)) - np.repeat(counts.cumsum() - counts, counts)
    crowding = (np.arange(counts.max(initial=0), dtype=np.float32) + 3) ** CROWDING
    return peaks[order[np.argsort(-merit[order] / crowding[rank])[:limit]]]


@kernel
def _describe_all(
    pixels: np.ndarray, octaves: np.ndarray, peaks: np.ndarray, limit: int
) -> tuple[np.ndarray, np.ndarray]:
    points = np.empty((limit, 4), np.float32)
    descriptors = np.empty((limit, CELLS * CELLS * DIRECTIONS), np.uint8)
    survey = np.empty((SURVEY + 2, SURVEY + 2), np.float32)
    patch = np.empty((GRID + 2, GRID + 2), np.float32)
    count = 0
    for x, y, scale, _ in peaks:
        step = max(0, round(STEPS * math.log2(SHARPNESS * scale / BASE_BLUR)))
        octave = min(step // STEPS, len(octaves) - 1)
        start, height, width = octaves[octave]
        start += min(step - octave * STEPS, LEVELS - 1) * height * width
        level = pixels[start : start + height * width].reshape(height, width)
        shrink = 0.5**octave
        u, v = x * shrink, y * shrink

        pitch = SURVEY_SPAN * scale * shrink / SURVEY
        _sample(level, u, v, pitch, 0.0, 0.0, pitch, survey)
        a, b, d = _isotropy(survey)  # undoes much of a change of viewpoint
        _sample(level, u, v, a * pitch, b * pitch, b * pitch, d * pitch, survey)

        pitch = SPAN * scale * shrink / GRID
        for angle in _orientations(survey):
            if count == limit or math.isnan(angle):
                break
            cos, sin = math.cos(angle) * pitch, math.sin(angle) * pitch
            e, f, g, h = a * cos + b * sin, b * cos - a * sin, b * cos + d * sin, d * cos - b * sin
            _sample(level, u, v, e, f, g, h, patch)
            _normalise(_pool(_split_gradients(patch)), descriptors[count])
            points[count, 0], points[count, 1], points[count, 2] = x, y, scale
            points[count, 3] = math.atan2(g - f, e + h)  # a whole row at once is slow to compile
            count += 1
    return points[:count], descriptors[:count]


@kernel
def _sample(
    level: np.ndarray, x: float, y: float, a: float, b: float, c: float, d: float, patch: np.ndarray
) -> None:
    """Fill a patch around (x, y) whose axes are the columns of [[a, b], [c, d]], bilinearly."""
    height, width = level.shape
    right, bottom, zero = np.float32(width - 1.01), np.float32(height - 1.01), np.float32(0)
    offsets = GRID_OFFSETS if len(patch) == GRID + 2 else SURVEY_OFFSETS
    down, across = offsets[0], offsets[1]
    x0, ax, bx = np.float32(x), np.float32(a), np.float32(b)
    y0, cy, dy = np.float32(y), np.float32(c), np.float32(d)
    # Two loops, as the first then vectorises. Indices are unsigned to skip the test for negatives.
    work = np.empty((3, len(across)), np.float32)
    us, vs, corners = work[0], work[1], work[2].view(np.uint32)
    for k in range(len(across)):
        u = min(max(x0 + ax * across[k] + bx * down[k], zero), right)
        v = min(max(y0 + cy * across[k] + dy * down[k], zero), bottom)
        i, j = np.floor(u), np.floor(v)
        us[k], vs[k], corners[k] = u - i, v - j, np.int32(j * np.float32(width) + i)
    flat, samples, one, stride = level.ravel(), patch.ravel(), np.uint32(1), np.uint32(width)
    for k in range(len(across)):
        at = corners[k]
        upper = flat[at] + us[k] * (flat[at + one] - flat[at])
        lower = flat[at + stride] + us[k] * (flat[at + stride + one] - flat[at + stride])
        samples[k] = upper + vs[k] * (lower - upper)


@kernel
def _isotropy(survey: np.ndarray) -> tuple[np.floating, np.floating, np.floating]:
    """The area-keeping stretch [[p, q], [q, r]] that evens out a patch's gradients."""
    xx = xy = yy = np.float32(0)
    for row in range(SURVEY):
        for column in range(SURVEY):
            dx = survey[row + 1, column + 2] - survey[row + 1, column]
            dy = survey[row + 2, column + 1] - survey[row, column + 1]
            weight = SURVEY_WEIGHTS[row, column]
            xx, xy, yy = xx + weight * dx * dx, xy + weight * dx * dy, yy + weight * dy * dy
    floor = (xx + yy) / (MOST_ELONGATION**2 - 1) + 1e-9
    p, q, r = yy + floor, -xy, xx + floor
    root = math.sqrt(p * r - q * q)
    norm = 1 / math.sqrt(root * (p + r + 2 * root))
    return (p + root) * norm, q * norm, (r + root) * norm


@kernel
def _orientations(survey: np.ndarray) -> tuple[float, float]:
    """The commonest direction of the gradients, and a close runner-up or NaN."""
    bins = ORIENTATION_BINS
    places = np.empty((2, SURVEY, SURVEY), np.float32)
    for row in range(SURVEY):
        for column in range(SURVEY):
            dx = survey[row + 1, column + 2] - survey[row + 1, column]
            dy = survey[row + 2, column + 1] - survey[row, column + 1]
            places[0, row, column] = _turns(dy, dx) * np.float32(bins)
            places[1, row, column] = math.sqrt(dx * dx + dy * dy) * SURVEY_WEIGHTS[row, column]
    votes = np.zeros((2, bins), np.float32)
    for row in range(SURVEY):
        for column in range(SURVEY):
            place, weight = places[0, row, column], places[1, row, column]
            low = int(place)
            votes[0, low % bins] += weight * (low + 1 - place)
            votes[0, (low + 1) % bins] += weight * (place - low)
    for turn in range(4):
        source, target = turn % 2, 1 - turn % 2
        for i in range(bins):
            votes[target, i] = (
                votes[source, (i - 1) % bins] + 2 * votes[source, i] + votes[source, (i + 1) % bins]
            )
    best = second = 0.0
    first_angle = second_angle = math.nan
    for i in range(bins):
        before, here, after = votes[0, (i - 1) % bins], votes[0, i], votes[0, (i + 1) % bins]
        if here > before and here >= after and here > second:
            second, second_angle = here, (i + vertex(before, here, after)) * math.tau / bins
            if second > best:
                best, second, first_angle, second_angle = second, best, second_angle, first_angle
    return first_angle, second_angle if second >= RUNNER_UP * best else math.nan


@kernel
def _turns(y: np.float32, x: np.float32) -> np.float32:
    """atan2 as a share of a full turn, in 0..1, to a quarter of a degree. It vectorises."""
    ax, ay, one = abs(x), abs(y), np.float32(1)
    ratio = min(ax, ay) / (max(ax, ay) + np.float32(1e-12))
    turn = ratio * (np.float32(0.125) + np.float32(0.04345) * (one - ratio))
    turn = np.float32(0.25) - turn if ay > ax else turn
    turn = np.float32(0.5) - turn if x < 0 else turn
    return one - turn if y < 0 else turn


@kernel
def _split_gradients(patch: np.ndarray) -> np.ndarray:
    """Each gradient as the sum of two neighbouring directions, which needs no trigonometry."""
    zero, diagonal = np.float32(0), np.float32(math.sqrt(2))
    dx, dy = np.empty(GRID * GRID, np.float32), np.empty(GRID * GRID, np.float32)
    for row in range(GRID):
        for column in range(GRID):
            dx[row * GRID + column] = patch[row + 1, column + 2] - patch[row + 1, column]
            dy[row * GRID + column] = patch[row + 2, column + 1] - patch[row, column + 1]
    parts = np.empty((DIRECTIONS, GRID * GRID), np.float32)
    for quarter in range(4):
        for i in range(len(dx)):
            parts[2 * quarter, i] = max(zero, dx[i] - abs(dy[i]))
        for i in range(len(dx)):
            parts[2 * quarter + 1, i] = diagonal * max(zero, min(dx[i], dy[i]))
        for i in range(len(dx)):
            dx[i] = -dx[i]
        dx, dy = dy, dx  # a quarter turn
    return parts


@kernel
def _pool(parts: np.ndarray) -> np.ndarray:
    sums = np.empty(CELLS * CELLS * DIRECTIONS, np.float32)
    for band in range(CELLS):
        start = BAND_STARTS[band]
        for direction in range(DIRECTIONS):
            part = parts[direction, start : start + BAND]
            a = b = c = d = np.float32(0)
            for i in range(len(part)):
                a += part[i] * BAND_WEIGHTS[band, 0, i]
                b += part[i] * BAND_WEIGHTS[band, 1, i]
                c += part[i] * BAND_WEIGHTS[band, 2, i]
                d += part[i] * BAND_WEIGHTS[band, 3, i]
            at = band * CELLS * DIRECTIONS + direction
            sums[at], sums[at + DIRECTIONS] = a, b
            sums[at + 2 * DIRECTIONS], sums[at + 3 * DIRECTIONS] = c, d
    return sums


@kernel
def _normalise(sums: np.ndarray, descriptor: np.ndarray) -> None:
    total = np.float32(1e-12)
    for i in range(len(sums)):
        total += sums[i]
    for i in range(len(sums)):
        value = np.float32(LENGTH) * np.sqrt(sums[i] / total)
        descriptor[i] = np.int32(min(np.float32(255), value + np.float32(0.5)))
