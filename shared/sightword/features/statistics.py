"""A whole picture as colour moments, co-occurrence texture and Fourier shape.

Every value lies within about -1..1, and binary and grey pictures need no special case.
"""

import cv2
import numpy as np

from sightword.features.extraction import Features
from sightword.features.silhouette import resample
from sightword.schema import Settings

SIDE = 256
GREYS = 16  # levels of the co-occurrence matrix; more leave it sparse
DISTANCES = (1, 4)  # pixels between the two of a pair: fine and coarse texture
HARMONICS = 8  # on each side of the outline's spectrum; higher ones are mostly noise

SIZES = {"colour_moments": 12, "texture": 5 * len(DISTANCES), "fourier_shape": 2 * HARMONICS}


def colour_moments(pixels: np.ndarray) -> np.ndarray:
    """The mean, deviation and skew of hue, saturation and value.

    Hue is an angle, and means nothing in grey, so it enters as a vector as long as the saturation.
    """
    hsv = cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2HSV)
    hue, saturation, value = hsv.reshape(-1, 3).T
    hue = np.radians(hue)
    bands = np.stack([saturation * np.cos(hue), saturation * np.sin(hue), saturation, value])
    means = bands.mean(axis=1)
    centred = bands - means[:, None]
    squares = centred * centred
    return np.hstack([means, np.sqrt(squares.mean(axis=1)), np.cbrt((squares * centred).mean(1))])


def co_occurrences(grey: np.ndarray, down: int, across: int) -> np.ndarray:
    """How often each pair of grey levels lies this far apart: symmetric, and summing to 1."""
    levels = grey // (256 // GREYS)
    if across < 0:
        levels, across = levels[:, ::-1], -across
    second = levels[down:, across:]
    first = levels[: second.shape[0], : second.shape[1]]
    counts = np.bincount((first * GREYS + second).ravel(), minlength=GREYS**2).reshape(GREYS, -1)
    return (counts + counts.T) / max(2 * first.size, 1)


def texture(grey: np.ndarray) -> np.ndarray:
    """Haralick's contrast, correlation, energy, homogeneity and entropy, over four directions."""
    i, j = np.mgrid[:GREYS, :GREYS]
    values = []
    for step in DISTANCES:
        offsets = (0, step), (step, step), (step, 0), (step, -step)
        shares = np.mean([co_occurrences(grey, *offset) for offset in offsets], axis=0)
        contrast = np.sum(shares * (i - j) ** 2)
        variance = np.sum(shares * (i - np.sum(shares * i)) ** 2)
        values += [
            np.sqrt(contrast) / (GREYS / 2),
            1 - contrast / max(2 * variance, 1e-9),
            np.sqrt(np.sum(shares**2)),
            np.sum(shares / (1 + (i - j) ** 2)),
            -np.sum(shares * np.log(shares + 1e-12)) / np.log(GREYS**2),
        ]
    return np.array(values)


def fourier_shape(grey: np.ndarray) -> np.ndarray:
    """The spectrum of the main figure's outline, whatever its place, size, turn or side."""
    _, mask = cv2.threshold(grey, 0, 1, cv2.THRESH_OTSU)
    if np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean() > 0.5:
        mask = 1 - mask  # the ground is what fills the border
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    if not contours or cv2.contourArea(largest := max(contours, key=cv2.contourArea)) == 0:
        return np.zeros(2 * HARMONICS)
    spectrum = np.abs(np.fft.fft(resample(largest[:, 0] @ np.array([1, 1j]))))
    forward, backward = spectrum[1 : HARMONICS + 2], spectrum[: -HARMONICS - 2 : -1]
    if backward[0] > forward[0]:  # traced the other way round
        forward, backward = backward, forward
    # The square root keeps the first few harmonics from drowning the rest.
    return np.sqrt(np.hstack([forward[1:], backward[:-1]]) / forward[0])


def extract(pixels: np.ndarray, size: tuple[int, int]) -> Features:
    grey = cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)
    parts = {
        "colour_moments": colour_moments(pixels),
        "texture": texture(grey),
        "fourier_shape": fourier_shape(grey),
    }
    return {name: values[None].astype(np.float32) for name, values in parts.items()}


def wanted(settings: Settings) -> bool:
    return settings.method == "global-pca" and not settings.eigenimages
