"""The shape of a flat figure on a plain ground, whatever its size, turn, side or polarity."""

import cv2
import numpy as np

from sightword.compiled import kernel

POINTS = 128  # evenly spaced along the outline
SPANS = np.array([1, 2, 4, 8, 16, 32])  # of the chords that measure bending, in points
HARMONICS = 12
DISTANCES, ANGLES = 6, 6
SIZE = (2 * len(SPANS) + 1) * HARMONICS + DISTANCES * ANGLES * ANGLES


def find_outline(grey: np.ndarray) -> tuple[np.ndarray, float]:
    """The largest figure's outline, and from 0 to 1 how far that is all the picture shows."""
    low, high = int(grey.min()), int(grey.max())
    margin = (high - low) / 10
    flat = np.count_nonzero((grey < low + margin) | (grey > high - margin)) / grey.size
    if flat < 0.85:
        return np.zeros((0, 2)), 0.0
    mask = (grey > (low + high) / 2).astype(np.uint8)
    if np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]]).mean() > 0.7:
        mask = 1 - mask
    contours, _ = cv2.findContours(mask, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    areas = np.array([cv2.contourArea(contour) for contour in contours])
    if areas.max(initial=0) < 16:
        return np.zeros((0, 2)), 0.0
    certainty = np.interp(flat, [0.85, 0.95], [0, 1]) * np.interp(
        areas.max() / areas.sum(), [0.4, 0.7], [0, 1]
    )
    return contours[areas.argmax()][:, 0].astype(np.float64), float(certainty)


def describe_outline(outline: np.ndarray) -> list[np.ndarray]:
    closed = np.append(outline, outline[:1], axis=0) @ np.array([1, 1j])
    along = np.append(0, np.cumsum(np.abs(np.diff(closed))))
    z = np.interp(np.arange(POINTS) * along[-1] / POINTS, along, closed)
    z -= z.mean()
    z /= np.abs(z).mean()
    at = np.arange(POINTS)
    before, after = z[at - SPANS[:, None]] - z, z[(at + SPANS[:, None]) % POINTS] - z
    arcs = np.abs(after - before).mean(axis=1, keepdims=True)
    signals = np.vstack(
        [(before * after.conj()).imag / arcs**2 * 4, np.abs(after - before) / arcs, np.abs(z)]
    )
    spectrum = np.sqrt(np.abs(np.fft.rfft(signals)[:, :HARMONICS]) / POINTS)
    pairs = _pairs(z, after[1] - before[1])
    return [spectrum.ravel() / 4, np.sqrt(pairs.ravel() / pairs.sum())]


@kernel
def _pairs(z: np.ndarray, tangents: np.ndarray) -> np.ndarray:
    counts = np.zeros((DISTANCES, ANGLES, ANGLES))
    for i in range(0, POINTS, 2):
        for j in range(0, POINTS, 2):
            chord = z[j] - z[i]
            a, b = chord * np.conj(tangents[i]), -chord * np.conj(tangents[j])
            d = min(int(abs(chord) * DISTANCES / 3), DISTANCES - 1)
            u = int((a.imag / (abs(a) + 1e-9) + 1) * ANGLES / 2)
            v = int((b.imag / (abs(b) + 1e-9) + 1) * ANGLES / 2)
            counts[d, u, v] += 1
    return counts
