"""What a whole picture looks like: its colours, textures and layout, or its silhouette.

Each part is a square-rooted histogram of unit length, so Euclidean distance compares descriptors.
A picture and its mirror image look the same.
"""

import cv2
import numpy as np

from sightword.features import silhouette

SIDE = 128  # pictures are squeezed to this square; finer detail costs time and tells little
STEPS = 128  # to the unit, in the stored bytes
CELLS, DIRECTIONS = 4, 8  # of the layout of edges
CONTRASTS = (3, 12)  # grey levels that make faint and strong texture; noise lies below both
SILHOUETTE_COLOUR = 0.2  # colour only orders figures of much the same shape

_LEVELS = np.arange(256)
_CHROMA = np.digitize(_LEVELS, [12, 36, 90]).astype(np.uint8)  # grey, pale, moderate, vivid
_SLOPE = np.digitize(_LEVELS, [8, 20, 48, 112, 240]).astype(np.uint8)  # by Sobel's measure
_BUSYNESS = np.digitize(_LEVELS, [16, 48, 112]).astype(np.uint8)  # the mean slope nearby
_RING = [(0, 1), (0, 2), (1, 2), (2, 2), (2, 1), (2, 0), (1, 0), (0, 0)]  # clockwise from the top
_BITS = (1 << np.arange(8, dtype=np.uint8))[:, None, None]
# The subject is usually near the middle, which so counts five times as much as the corners.
_BELL = np.exp(-(np.linspace(-1.6, 1.6, SIDE // 2) ** 2))
_ATTENTION = 0.25 + np.outer(_BELL, _BELL)


def _pattern_classes() -> np.ndarray:
    """A class for each arc of brighter neighbours and its mirror image; one for all the rest."""
    bits = (_LEVELS[:, None] >> np.arange(8)) & 1
    mirrored = bits[:, -np.arange(8)] @ _BITS.ravel()
    is_arc = (bits != np.roll(bits, 1, axis=1)).sum(axis=1) <= 2
    return np.unique(np.where(is_arc, np.minimum(_LEVELS, mirrored), -1), return_inverse=True)[1]


_PATTERN_CLASSES = _pattern_classes()


def describe(pixels: np.ndarray) -> np.ndarray:
    """A uint8 row of shape (1, d), from RGB pixels of any size."""
    full = _halve(cv2.resize(pixels, (2 * SIDE, 2 * SIDE)))
    grey = cv2.cvtColor(full, cv2.COLOR_RGB2GRAY)
    pyramid = [grey, half := _halve(grey), _halve(half)]
    slope = cv2.convertScaleAbs(_gradient(grey)[0])
    colours, surfaces = _colours(_halve(full), _halve(cv2.blur(slope, (5, 5))))
    # The weights give each kind of evidence a similar say over varied photographs.
    structure = [
        0.7 * surfaces,
        0.7 * _histogram(grey // 16 * 6 + cv2.LUT(slope, _SLOPE), 16 * 6),
        1.5 * _layout(half),
        *(0.85 * _patterns(level, contrast) for level in pyramid for contrast in CONTRASTS),
    ]
    outline, flat = silhouette.find_outline(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY))
    row = np.concatenate(
        [
            colours * (1 - flat * (1 - SILHOUETTE_COLOUR)),
            np.concatenate(structure) * (1 - flat),
            silhouette.describe_outline(outline) * flat if flat else np.zeros(silhouette.SIZE),
        ]
    )
    return np.rint(row * STEPS).astype(np.uint8)[None]


def _halve(pixels: np.ndarray) -> np.ndarray:
    return cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)


def _gradient(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return cv2.cartToPolar(cv2.Sobel(grey, cv2.CV_32F, 1, 0), cv2.Sobel(grey, cv2.CV_32F, 0, 1))


def _unit(values: np.ndarray) -> np.ndarray:
    return values.ravel() / max(float(np.linalg.norm(values)), 1e-9)


def _histogram(
    bins: np.ndarray, size: int, weights: np.ndarray | None = None, power: float = 0.5
) -> np.ndarray:
    counts = np.bincount(bins.ravel(), None if weights is None else weights.ravel(), size)
    return _unit(counts**power)


def _colours(pixels: np.ndarray, busyness: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Histograms of fine colours, and of coarse colours by how busy their surroundings are.

    Greys have bins of their own, since their hue is noise.
    """
    hue, saturation, value = cv2.split(cv2.cvtColor(pixels, cv2.COLOR_RGB2HSV))
    chroma = cv2.LUT(cv2.multiply(saturation, value, scale=1 / 255), _CHROMA)
    # 16 greys, then 18 hues x 3 chromas x 3 values; 4 greys, then 12 hues x 2 values.
    fine = np.where(
        chroma, 16 + ((hue + 5) // 10 % 18 * 3 + chroma - 1) * 3 + value // 86, value // 16
    )
    coarse = np.where(chroma, 4 + (hue + 7) // 15 % 12 * 2 + value // 128, value // 64)
    return (
        _histogram(fine, 16 + 18 * 3 * 3, _ATTENTION, power=1 / 3),  # small patches count too
        _histogram(coarse * 4 + cv2.LUT(busyness, _BUSYNESS), (4 + 12 * 2) * 4, _ATTENTION),
    )


def _patterns(grey: np.ndarray, contrast: int) -> np.ndarray:
    """Local binary patterns (Ojala, Pietikäinen and Mäenpää, 2002)."""
    inner = len(grey) - 2
    ring = np.stack([grey[y : y + inner, x : x + inner] for y, x in _RING])
    brighter = ring > cv2.add(grey, contrast)[1:-1, 1:-1]
    codes = (brighter.view(np.uint8) * _BITS).sum(axis=0, dtype=np.uint8)
    counts = cv2.calcHist([codes], [0], None, [256], [0, 256])
    return _unit(np.sqrt(np.bincount(_PATTERN_CLASSES, counts.ravel())))


def _layout(grey: np.ndarray) -> np.ndarray:
    """The strength of edges in each direction and cell, with the right half folded on the left."""
    slope, angle = _gradient(grey)
    direction = np.rint(angle * (DIRECTIONS / np.pi)).astype(np.intp) % DIRECTIONS
    cell = np.arange(len(grey)) * CELLS // len(grey)
    bins = (cell[:, None] * CELLS + cell) * DIRECTIONS + direction
    sums = np.bincount(bins.ravel(), slope.ravel(), CELLS**2 * DIRECTIONS).reshape(CELLS, CELLS, -1)
    folded = sums + sums[:, ::-1, -np.arange(DIRECTIONS)]
    return _unit(np.sqrt(folded[:, : CELLS // 2]))
