"""The regions in which two pictures differ, and what kind of difference each is."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import cv2
import numpy as np

from sightword.compare.canvas import BLOCK, Canvas, grown, median, share, shrunk
from sightword.compare.detail import NOISE
from sightword.compare.evidence import Region
from sightword.compare.maps import Maps

CHANGED = 0.15  # a mismatch, between pictures with usual noise
MOST_REGIONS, MOST_CONTESTED = 8, 3
AROUND = 4  # blocks of a region's surroundings
PATCH = 32, 80  # pixels around a region's peak, at least and at most
SHIFT = 6  # pixels by which they may be out of register
NEAR = np.ones((5, 5), np.uint8)

Window = tuple[slice, ...]


def regions(maps: Maps, rivals: Sequence[Maps], canvas: Canvas) -> Iterator[Region]:
    """Where the two differ; then where a rival fits better, which shows under a watermark too."""
    recoloured = (maps.tone_error > 1) | (maps.clash > 0.5) | (maps.chroma_error > 2)
    changed = maps.mismatch > min(2 * CHANGED, CHANGED / 2 + 2.5 * maps.noise)
    yield from _worst(maps, canvas, changed | recoloured, maps.mismatch**2 + recoloured / 20)
    if rivals:
        own = maps.mismatch + maps.clash / 2
        # A finger is as bare as a rival's paper, but of another tone.
        costs = (r.mismatch + (r.clash + cv2.dilate(r.tone_error, NEAR)) / 2 for r in rivals)
        others = [np.where(r.inner, cost, 1) for r, cost in zip(rivals, costs, strict=True)]
        excess = cv2.blur((own - 2 * np.min(others, axis=0)).clip(0) * maps.inner, (3, 3))
        contested = _worst(maps, canvas, excess > CHANGED, excess**2, excess)
        yield from islice(contested, MOST_CONTESTED)


def _worst(
    maps: Maps,
    canvas: Canvas,
    blocks: np.ndarray,
    worth: np.ndarray,
    excess: np.ndarray | None = None,
) -> Iterator[Region]:
    changed = shrunk(grown(blocks, 1), 1) & maps.inner
    count, labels, boxes, _ = cv2.connectedComponentsWithStats(grown(changed, 1).view(np.uint8))
    salience = np.bincount(labels[changed], worth[changed], count)
    total, matched = np.count_nonzero(maps.covered), grown(maps.b.layer.matched, 1)
    for label in (np.argsort(-salience[1:], kind="stable")[:MOST_REGIONS] + 1).tolist():
        x, y, width, height, _ = boxes[label].tolist()
        at = tuple(
            slice(max(0, n - AROUND), n + side + AROUND) for n, side in ((y, height), (x, width))
        )
        wide = labels[at] == label
        own, ring = wide & changed[at], grown(wide, 3) & ~grown(wide, 1) & maps.covered[at]
        size, lighter = np.count_nonzero(own), maps.lighter[at]
        yield Region(
            canvas.in_query((x, y, width, height)),
            area=math.sqrt(size / total),
            log_area=1 + math.log(size / total) / 10,
            filled=size / (width * height),
            squat=min(width, height) / max(width, height),
            enclosed=share(matched[at], own, 0),
            among=min(1, math.log(count - 1) / 3),
            tone=math.tanh(abs(_mean(lighter[wide]) - _mean(lighter[ring]))),
            chroma=math.tanh(_mean(maps.chroma_error[at][own])),
            repainted=float(maps.repainted[at][own].sum()) / (size + 20),
            calm=share((maps.mismatch[at] < CHANGED / 3) & (maps.tone_error[at] < 0.5), ring, 2),
            paper=share(maps.bare[at], ring, 2),
            outdone=0 if excess is None else float(excess[at][own].max()),
            **_peak(maps, at, own, BLOCK * min(width, height)),
            **_ink(maps, at, own),
            **_borders(maps, at, own, ring),
        )


def _peak(maps: Maps, at: Window, own: np.ndarray, girth: int) -> dict[str, float]:
    mismatch = maps.mismatch[at] * own
    x, y = cv2.minMaxLoc(cv2.blur(mismatch, (3, 3)))[3]
    centre = [(n + along.start + 0.5) * BLOCK - 0.5 for n, along in ((x, at[1]), (y, at[0]))]
    patch = min(max(PATCH[0], girth), PATCH[1])
    seen, stored = (
        cv2.getRectSubPix(detail, (side, side), centre)
        for detail, side in zip(maps.details, (patch, patch + 2 * SHIFT), strict=True)
    )
    fits = cv2.matchTemplate(stored, seen, cv2.TM_CCORR_NORMED)
    residual, unshifted = seen - stored[SHIFT:-SHIFT, SHIFT:-SHIFT], float(fits[SHIFT, SHIFT])
    across, down = (cv2.Sobel(residual, cv2.CV_32F, n, 1 - n) for n in (1, 0))
    xx, yy, xy = (float(np.vdot(*two)) for two in ((across, across), (down, down), (across, down)))
    return {
        "peak": float(mismatch.max()),
        "log_peak": math.log(mismatch.max() + 0.02) / 4,
        "displaced": (float(fits.max()) - unshifted) / (1.02 - unshifted),
        "straight": math.hypot(xx - yy, 2 * xy) / (xx + yy + 1),  # the structure tensor's coherence
    }


def _ink(maps: Maps, at: Window, own: np.ndarray) -> dict[str, float]:
    seen, stored = (energy[at][own] + NOISE for energy in maps.energies)
    added, ratios = math.tanh(math.log(_mean(seen) / _mean(stored)) / 2), seen / stored
    return {
        "imbalance": abs(added),
        "mutual": 2 * min(_mean(ratios > 2), _mean(ratios < 1 / 2)),
    }


def _borders(maps: Maps, at: Window, own: np.ndarray, ring: np.ndarray) -> dict[str, float]:
    """From each picture's step in colour across the region's rim."""
    rim, window = own & grown(ring, AROUND), (2 * AROUND + 1,) * 2

    def near_rim(blocks: np.ndarray) -> np.ndarray:
        weights = blocks.astype(np.float32)
        sums = [cv2.blur(s.colours.rgb[at] * weights[..., None], window) for s in (maps.a, maps.b)]
        return np.stack([one[rim] for one in sums]) / (cv2.blur(weights, window)[rim, None] + 1e-6)

    steps = np.abs(near_rim(own) - near_rim(ring)).max(axis=2)
    less, more = sorted(median(some) / 40 for some in steps)
    return {"border": math.tanh(less), "one_border": math.tanh(more - less)}


def _mean(values: np.ndarray) -> float:
    return float(values.sum()) / max(len(values), 1)
