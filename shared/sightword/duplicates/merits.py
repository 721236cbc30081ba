"""Which of two copies holds more of the picture. Each piece of evidence has a weight."""

import math
from collections.abc import Iterator
from enum import Enum

import cv2
import numpy as np

from sightword.duplicates import lineage
from sightword.duplicates.copies import in_pixels
from sightword.duplicates.lineage import Overlaid
from sightword.duplicates.originals import Original
from sightword.duplicates.overlay import UNMOVED, corners, warped, zoom_of
from sightword.pictures.contents.parts import COLOUR
from sightword.schema import Record
from sightword.schema.paths import is_named_as_copy


class Merit(Enum):
    """What to say of the copy that has it, and its weight. The weightiest comes first."""

    INTACT = "not damaged", 20
    RAW = "camera raw", 20
    FRAMES = "more frames or pages", 20
    COLOUR = "its colour", 5
    UNFRAMED = "nothing added around it", 5
    WHOLE = "the whole picture", 4
    UNMARKED = "nothing added to it", 4
    DOCUMENT = "a document", 3
    TONES = "more tones", 3
    GAMUT = "its colour space", 3
    CAMERA = "its camera data", 2.5
    UNSHARPENED = "not sharpened", 2.5
    FORMAT = "not converted for the web", 2.5
    DETAIL = "more true detail", 2
    EARLIER = "an earlier generation", 2
    UNBLOCKED = "less loss from compression", 1.5
    CLEAN = "less noise", 1.4
    EXTRAS = "its transparency or depth", 1.2
    PIXELS = "more pixels", 1  # for each doubling of the side
    HOLDINGS = "holds more", 1  # only where pixels tie
    NAME = "not named as a copy", 0.03
    BYTES = "the same picture", 0.01

    def __init__(self, words: str, weight: float) -> None:
        self.words, self.weight = words, weight


# Positive where the first of two has the merit, negative where the second has; 1 is sure.
Evidence = dict[Merit, float]

GLANCE = 320  # pixels along the side at which frames, colours and marks are compared
WEB_FORMATS = {"GIF", "WEBP", "AVIF"}  # no camera or scanner writes these
SMOOTHING_FORMATS = {"WEBP", "AVIF", "JPEG2000"}  # these compress by taking grain away
LEAST_MARGIN = 3  # pixels of a glance, by which a frame must reach beyond the other
SEAM = 2.5  # times the steps beside it: the step at the edge of a picture that was pasted
LEAST_SEAM = 0.25  # of the edge's length; along a line through a picture, chance gives less
MARK = 30  # levels of contrast that a caption adds; compression takes less away
LEAST_MARKS = 0.002  # of the area
BURNT, LEAST_BURNT = 6, 0.003  # levels from black or white, and the share of values there
BLOCKS = 0.06  # of blockiness, which chance does not give
RUINED = 0.9  # blockiness that a camera's JPEG seldom has
SHARPER = 0.15  # the log of a ratio of energies; resampling alone changes it by less
BANDS = (0.03, 0.15), (0.3, 0.6), (0.65, 0.95)  # coarse, middle and fine, in the coarser picture
NOISE = 0.7  # levels of grain; a camera's own, which compression takes away, is less
LOST, FINE_LOST = 0.93, 0.7  # coherence, below which the detail of one is not in the other
SAME_GAIN = 1.1  # below this, one picture is the other plus noise or the edges of blocks
SHARPENED, REVERSIBLE = 0.5, 0.965  # so much more energy, so coherent: a blur loses what it takes


def total(evidence: Evidence) -> float:
    return sum(merit.weight * amount for merit, amount in evidence.items())


def weigh(a: Original, b: Original, placed: np.ndarray | None) -> Evidence:
    """`placed` maps A onto B, in shares of their frames, if it is known."""
    evidence = dict(_of_files(a, b))
    if placed is not None:
        evidence |= _at_a_glance(a.pixels, b.pixels, placed)
        evidence |= _closely(a, b, in_pixels(placed, a.size, b.size))
        if evidence.get(Merit.UNMARKED):  # a caption is no detail
            evidence.pop(Merit.DETAIL, None)
        if (against := evidence.get(Merit.EARLIER, 0) * evidence[Merit.FORMAT]) < 0:
            evidence[Merit.FORMAT] *= max(0, 1 + against)  # a download can be an original
    return evidence


def break_tie(a: Original, b: Original) -> Evidence:
    """For two files that show the same pixels."""
    holdings = np.sign(len(a.contents.items) - len(b.contents.items))
    return dict(_of_files(a, b)) | {Merit.HOLDINGS: holdings, Merit.CAMERA: 0, Merit.FORMAT: 0}


def has_copy_name(record: Record) -> bool:
    return is_named_as_copy(record.source.path if record.source else record.id)


def _of_files(a: Original, b: Original) -> Iterator[tuple[Merit, float]]:
    x, y = a.record, b.record
    yield Merit.RAW, (x.format == "RAW") - (y.format == "RAW")
    yield Merit.DOCUMENT, (x.format == "PDF") - (y.format == "PDF")
    yield Merit.FRAMES, (a.frame_count > b.frame_count) - (a.frame_count < b.frame_count)
    yield Merit.CAMERA, bool(x.info.camera or x.info.taken) - bool(y.info.camera or y.info.taken)
    yield Merit.GAMUT, bool(a.contents.named(COLOUR)) - bool(b.contents.named(COLOUR))
    yield Merit.NAME, has_copy_name(y) - has_copy_name(x)
    yield Merit.EXTRAS, bool(a.extras - b.extras) - bool(b.extras - a.extras)
    yield Merit.FORMAT, (y.format in WEB_FORMATS) - (x.format in WEB_FORMATS)
    yield Merit.BYTES, np.sign(y.size - x.size)  # the larger is the same thing unpacked


def _at_a_glance(a: np.ndarray, b: np.ndarray, placed: np.ndarray) -> Iterator[tuple[Merit, float]]:
    a, b = _glance(a), _glance(b)
    size_a, size_b = a.shape[1::-1], b.shape[1::-1]
    affine = in_pixels(placed, size_a, size_b)
    beyond_a = _beyond(a, corners(size_b, np.linalg.inv(affine)))
    beyond_b = _beyond(b, corners(size_a, affine))
    yield Merit.WHOLE, (beyond_a == "picture") - (beyond_b == "picture")
    yield Merit.UNFRAMED, (beyond_b == "padding") - (beyond_a == "padding")

    if swapped := zoom_of(affine) > 1:  # compare on the coarser grid
        a, b, affine, size_b = b, a, np.linalg.inv(affine), size_a
    covered = cv2.fillConvexPoly(
        np.zeros(size_b[::-1], np.uint8), corners(a.shape[1::-1], affine).astype(np.int32), 1
    )
    if len(common := np.flatnonzero(cv2.erode(covered, np.ones((9, 9))))[::5]):
        a, b = (cv2.blur(pixels, (3, 3)) for pixels in (warped(a, affine, size_b), b))
        x, y = (cv2.blur(pixels, (3, 3)).reshape(-1, 3)[common] for pixels in (a, b))
        a, b = (cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb) for pixels in (a, b))
        u, v = (_colourfulness(pixels.reshape(-1, 3)[common]) + 0.5 for pixels in (a, b))
        sign = -1 if swapped else 1
        yield Merit.TONES, sign * _tones(x.ravel(), y.ravel())
        yield Merit.COLOUR, sign * _beyond_doubt(math.log(u / v), 0.5)
        yield Merit.UNMARKED, sign * _beyond_doubt(_marks(b, a, common), LEAST_MARKS)


def _closely(a: Original, b: Original, affine: np.ndarray) -> Iterator[tuple[Merit, float]]:
    zoom, more_pixels = zoom_of(affine), -math.log2(zoom_of(affine))
    on_a, on_b = lineage.overlaid(a, b, np.linalg.inv(affine)), lineage.overlaid(b, a, affine)
    if on_a is None or on_b is None:
        yield Merit.PIXELS, more_pixels
        return
    yield Merit.EARLIER, lineage.seniority(on_a, a.lattice) - lineage.seniority(on_b, b.lattice)
    blocks = _fewer_blocks(a, b, on_a, on_b, np.allclose(affine, UNMOVED))
    yield Merit.UNBLOCKED, blocks

    finer, sign, scale = (on_a, 1, zoom) if zoom <= 1 else (on_b, -1, 1 / zoom)
    coarse, middle, fine = lineage.in_bands(finer, [(lo * scale, hi * scale) for lo, hi in BANDS])
    # From here on, positive means that the finer picture has more.
    detail, finest = middle.excess - coarse.excess, fine.excess - coarse.excess
    noise, one_scale = lineage.grain(finer.own) - lineage.grain(finer.other), scale > 0.99
    gain = math.exp(abs(detail) / 2) * middle.coherence  # from the softer's detail to the other's
    only_added = gain < SAME_GAIN
    smoother = b if sign * noise > 0 else a
    more = sign * math.tanh((detail + max(0, finest) / 4) / SHARPER)
    if not one_scale:
        # A reduced copy is often sharpened. It has more detail only if the finer one lacks that.
        explained = lineage.is_explained(on_a, a), lineage.is_explained(on_b, b)
        is_enlarged, is_reduced = explained[::sign]
        lacks_fine = finest < 0 and fine.coherence < FINE_LOST
        is_empty = not is_reduced and (lacks_fine or (detail < 0 and middle.coherence < LOST))
        yield Merit.DETAIL, -sign if is_empty else more / 2 if more * sign > 0 else 0
        yield Merit.PIXELS, 0 if is_empty or is_enlarged else more_pixels
    elif abs(detail) > SHARPENED and middle.coherence > REVERSIBLE:
        yield Merit.UNSHARPENED, -sign * np.sign(detail)
    elif abs(noise) > NOISE and only_added and smoother.record.format not in SMOOTHING_FORMATS:
        yield Merit.CLEAN, -sign * np.sign(noise)
    elif not only_added:
        yield Merit.DETAIL, more
    else:  # what was only added may be the edges of blocks, or a web format's ringing
        is_ringing = (a if more > 0 else b).record.format in SMOOTHING_FORMATS
        if not is_ringing and sign * np.sign(detail) * blocks > -abs(detail):
            yield Merit.DETAIL, more


def _fewer_blocks(
    a: Original, b: Original, on_a: Overlaid, on_b: Overlaid, one_grid: bool
) -> float:
    """Whichever shows the blocks of the other's grid was made from it."""
    in_b, in_a = lineage.blockiness(on_a.other), lineage.blockiness(on_b.other)
    fewer = math.tanh((in_b - in_a) / BLOCKS)
    # On one grid, a compressed file shows its own too, and an edit of it would blur them.
    fainter, blockier = (a, b) if fewer > 0 else (b, a)
    if one_grid and blockier.record.format in ("JPEG", "HEIF") and max(in_a, in_b) < RUINED:
        return 0 if fainter.record.format in SMOOTHING_FORMATS else fewer / 3
    return fewer


def _beyond_doubt(amount: float, doubt: float) -> float:
    """0 up to `doubt`, and 1 from twice that; with the amount's sign."""
    return math.copysign(min(1, max(0, abs(amount) / doubt - 1)), amount)


def _glance(pixels: np.ndarray) -> np.ndarray:
    zoom = min(1, GLANCE / max(pixels.shape))
    size = [max(1, round(length * zoom)) for length in pixels.shape[1::-1]]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA)


def _beyond(pixels: np.ndarray, frame: np.ndarray) -> str | None:
    """What a picture has outside another's frame: more picture, or padding behind a seam."""
    size, seams = np.array(pixels.shape[1::-1]), []
    for start, end in zip(frame, np.roll(frame, -1, axis=0), strict=True):
        outward = (start + end) / 2 - frame.mean(axis=0)
        outward /= max(1e-6, np.linalg.norm(outward))
        offsets = np.outer([-4.5, -1.5, 1.5], outward)  # well inside, just inside, just outside
        lines = np.linspace(start, end, 100) + offsets[:, None]
        reach = lines[1] + (1.5 + LEAST_MARGIN) * outward
        inside = ((lines > 0) & (lines < size) & (reach > 0) & (reach < size)).all(axis=(0, 2))
        if inside.sum() > 10:
            x, y = lines[:, inside].astype(int).T
            beside, across = np.abs(np.diff(pixels[y, x].astype(int), axis=1)).sum(axis=2).T
            seams.append(np.mean(across > SEAM * beside + 6))
    return None if not seams else "padding" if np.mean(seams) > LEAST_SEAM else "picture"


def _colourfulness(values: np.ndarray) -> float:
    """The spread of YCrCb colours that brightness does not explain, as it does a tint."""
    sample = values[:: 1 + len(values) // 4096].astype(float)
    powers = np.vander(sample[:, 0] / 255, 4)
    return float((sample[:, 1:] - powers @ np.linalg.lstsq(powers, sample[:, 1:])[0]).std())


def _tones(a: np.ndarray, b: np.ndarray) -> float:
    """Who has kept the highlights and shadows; failing that, who has the wider range."""
    wider = math.log((a.std() + 1) / (b.std() + 1))
    burnt = _burnt(b, a) - _burnt(a, b)
    return _beyond_doubt(burnt, LEAST_BURNT) or _beyond_doubt(wider, 0.1) / 2


def _burnt(own: np.ndarray, other: np.ndarray) -> float:
    """The share of values that are at an end of the range, where the other's still vary."""
    ends = [other[own < BURNT], other[own > 255 - BURNT]]
    return sum(len(end) for end in ends if len(end) and end.std() > BURNT) / len(own)


def _marks(a: np.ndarray, b: np.ndarray, common: np.ndarray) -> float:
    """The share of the area where only A has an edge, less that where only B has."""
    square = np.ones((5, 5))
    x, y = (
        cv2.morphologyEx(p[..., 0], cv2.MORPH_GRADIENT, square).take(common) + 1.0 for p in (a, b)
    )
    if (shared := np.minimum(x, y) > MARK / 3).any():
        x *= np.median((y / x)[shared])
    return float(np.mean(x > 2 * y + MARK) - np.mean(y > 2 * x + MARK))
