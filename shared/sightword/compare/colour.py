"""How the colours of two pictures differ, once light and white balance are allowed for."""

import cv2
import numpy as np

from sightword.compare.canvas import median, pooled

DARK = 40.0  # added to a tone, since the hue of what is darker means little
COLOURFUL = 0.18  # a chroma
MOST_CAST = 0.25  # of chroma, that coloured light adds
TONED = 0.01  # a variety of hues
WHEEL = np.exp(2j * np.pi * np.arange(3) / 3).astype(np.complex64)


class Colours:
    """Of each block. Its chroma is a complex number, whose angle is the hue."""

    def __init__(self, pixels: np.ndarray) -> None:
        self.rgb = pooled(pixels).astype(np.float32)
        self.tone = cv2.cvtColor(self.rgb, cv2.COLOR_RGB2GRAY)
        self.chroma = (self.rgb @ WHEEL) / (self.tone + DARK)

    def plain(self, blocks: np.ndarray) -> int:
        """How many of them have their commonest colour."""
        if not len(colours := self.rgb[blocks]):
            return 0
        bins = (colours.astype(np.int32) >> 3) @ (1024, 32, 1)
        usual = colours[bins == np.bincount(bins).argmax()].mean(axis=0, dtype=float)
        return cv2.countNonZero(cv2.inRange(colours[None], usual - 4, usual + 4))


def relit(seen: Colours, stored: Colours, basis: np.ndarray) -> np.ndarray:
    """The stored tones in the query's light: a curve and a gradient, fitted on the `basis`."""
    y, x = np.indices(basis.shape, np.float32) / np.float32(max(basis.shape))
    tone, step = stored.tone / 255, 1 + np.count_nonzero(basis) // 1000
    terms = np.stack([np.ones_like(tone), tone, tone * tone, x * tone, y * tone], axis=-1)
    some, wanted = terms[basis][::step].astype(float), seen.tone[basis][::step]
    fit = np.linalg.solve(some.T @ some + np.eye(5) * 0.05, some.T @ wanted)
    return (terms.reshape(-1, 5) @ fit.astype(np.float32)).reshape(basis.shape)


def chroma_errors(seen: Colours, stored: Colours, basis: np.ndarray) -> tuple[np.ndarray, ...]:
    """Maps of the difference in chroma, and of how far hues are opposed."""
    a, b = seen.chroma[basis], stored.chroma[basis]
    toned, full = sorted(map(_variety, (a, b)))
    if toned < TONED < full / 3:  # as sepia is; its one hue says nothing against the other's many
        return np.zeros_like(seen.tone), np.zeros_like(seen.tone)
    saturation = min(2, float(np.sqrt((np.var(a) + 1e-3) / (np.var(b) + 1e-3))))
    difference = a - saturation * b
    cast = complex(median(difference.real), median(difference.imag))
    a = seen.chroma - cast * min(1, MOST_CAST / max(abs(cast), 1e-6))
    b = saturation * stored.chroma
    least = np.minimum(np.abs(a), np.abs(b)) / COLOURFUL
    turned = 1 - (a * b.conj()).real / (np.abs(a) * np.abs(b) + 1e-6)
    maps = np.abs(seen.chroma - cast - b) / COLOURFUL, least.clip(max=1.5) * turned.clip(max=1)
    # One block alone is the fringe of an edge.
    return tuple(cv2.erode(one, np.ones((2, 2), np.uint8)) for one in maps)


def _variety(chromas: np.ndarray) -> float:
    """The circular variance of the hues."""
    return float(1 - abs(chromas.sum()) / (np.abs(chromas).sum() + 1e-6))


def hue_correlation(a: np.ndarray, b: np.ndarray) -> float:
    a, b, floor = a - a.mean(), b - b.mean(), 0.003 * len(a)
    aa, bb, ab = (float(np.vdot(x, y).real) for x, y in ((a, a), (b, b), (a, b)))
    return ab / ((aa + floor) * (bb + floor)) ** 0.5
