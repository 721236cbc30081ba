"""The shape of a flat figure on a plain ground, whatever its place, size, turn or handedness.

Points in the plane are complex numbers here.
"""

import cv2
import numpy as np

POINTS = 128  # evenly spaced along the outline
SPANS = 2 ** np.arange(6)[:, None]  # the scales at which bending is measured, in points
HARMONICS = 12  # higher ones are mostly noise
BENDS = 7  # bins of the angle at a point
DISTANCES, BEARINGS = 6, 8  # bins for a pair of points
RINGS, SECTORS = 8, 64  # of the polar grid
SMALLEST_AREA = 16  # pixels; a speck has no shape

# A figure's tone may be this share of the contrast from its extreme, which allows for JPEG noise.
TONE_MARGIN = 0.1
# Ranges over which a picture turns from a photograph into a silhouette, so that there is no cliff.
FLATNESS = (0.85, 0.95)  # the share of the figure, and of the ground, that has its one tone
DOMINANCE = (0.4, 0.7)  # the largest figure's share of all figures: small for a page of text
# The ground is the dark tone unless the light one has this share of the border. Closely cropped
# figures cover part of it, so a slight majority proves nothing.
LIGHT_BORDER = 0.6
# Of the stretch that would make a figure round, this much is applied before pairs are counted.
UNSTRETCH = 0.7


def _pair_classes() -> np.ndarray:
    """Numbers the bins of pairs so that swapping the points, or mirroring, changes nothing."""
    bins = np.arange(DISTANCES * BEARINGS**2).reshape(DISTANCES, BEARINGS, BEARINGS)
    mirrored = (BEARINGS // 2 - np.arange(BEARINGS)) % BEARINGS
    bins = np.minimum(bins, bins.transpose(0, 2, 1))
    return np.unique(np.minimum(bins, bins[:, mirrored][:, :, mirrored]), return_inverse=True)[1]


_PAIR_CLASSES = _pair_classes().ravel()
SIZE = (len(SPANS) + RINGS) * HARMONICS + (len(SPANS) - 2) * BENDS**2 + _PAIR_CLASSES.max() + 1


def find_outline(grey: np.ndarray) -> tuple[np.ndarray, float]:
    """The largest figure's outline, and from 0 to 1 how surely the picture is just that figure."""
    nothing = np.zeros(0, complex), 0.0
    low, high, _, _ = cv2.minMaxLoc(grey)
    margin = TONE_MARGIN * (high - low)
    shaded = (grey > int(low + margin)) & (grey < int(high - margin))
    if np.count_nonzero(shaded) > grey.size / 4:  # nearly every photograph leaves here
        return nothing
    figure = grey > int(low + high) // 2
    if np.concatenate([figure[0], figure[-1], figure[:, 0], figure[:, -1]]).mean() > LIGHT_BORDER:
        figure = ~figure
    contours, _ = cv2.findContours(figure.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)
    areas = np.array([cv2.contourArea(contour) for contour in contours])
    if areas.max(initial=0) < SMALLEST_AREA:
        return nothing
    flatness = min(_flatness(figure, shaded), _flatness(~figure, shaded))
    certainty = np.interp(flatness, FLATNESS, (0, 1))
    certainty *= np.interp(areas.max() / areas.sum(), DOMINANCE, (0, 1))
    return contours[int(areas.argmax())][:, 0] @ np.array([1, 1j]), float(certainty)


def describe_outline(outline: np.ndarray) -> np.ndarray:
    """`SIZE` numbers, to be compared by Euclidean distance."""
    moments = cv2.moments(_xy(outline).astype(np.float32))
    outline = outline - complex(moments["m10"], moments["m01"]) / moments["m00"]
    points = resample(outline)
    at = np.arange(POINTS)
    back, ahead = points[at - SPANS] - points, points[(at + SPANS) % POINTS] - points
    bulges = np.abs(back + ahead) / (2 * SPANS * np.abs(ahead[0]).mean())
    # The weights give each part about the same spread over a varied set of shapes.
    return np.concatenate(
        [
            0.5 * _bends(np.angle(-ahead * back.conj())),
            0.7 * _spectra(bulges),
            1.0 * _pairs(resample(_unstretch(outline, moments))),
            0.4 * _spectra(_rings(outline / np.sqrt(moments["m00"] / np.pi))),
        ]
    )


def resample(outline: np.ndarray) -> np.ndarray:
    """Evenly spaced points, centred, at a mean distance of 1."""
    closed = np.append(outline, outline[0])
    along = np.append(0, np.cumsum(np.abs(np.diff(closed))))
    points = np.interp(np.arange(POINTS) * along[-1] / POINTS, along, closed)
    points -= points.mean()
    return points / np.abs(points).mean()


def _flatness(area: np.ndarray, shaded: np.ndarray) -> float:
    inside = cv2.erode(area.view(np.uint8), np.ones((3, 3), np.uint8))  # edges are always shaded
    return float(1 - np.count_nonzero(inside & shaded) / max(1, int(np.count_nonzero(inside))))


def _xy(points: np.ndarray) -> np.ndarray:
    return np.column_stack([points.real, points.imag])


def _unstretch(outline: np.ndarray, moments: dict[str, float]) -> np.ndarray:
    spread = [[moments["mu20"], moments["mu11"]], [moments["mu11"], moments["mu02"]]]
    variances, axes = np.linalg.eigh(spread)
    scales = (np.abs(variances) + 1e-3 * variances.max()) ** (-UNSTRETCH / 2)
    return _xy(outline) @ (axes * scales @ axes.T @ np.array([1, 1j]))


def _memberships(values: np.ndarray, bins: int) -> np.ndarray:
    """Shares each value between its two nearest bins, along a new last axis."""
    values = values.clip(0, bins - 1).astype(np.float32)
    return np.maximum(0, 1 - np.abs(values[..., None] - np.arange(bins, dtype=np.float32)))


def _bends(angles: np.ndarray) -> np.ndarray:
    """How the angle at a point goes with the angle there at four times the scale."""
    shares = _memberships(1.3 * angles + BENDS // 2, BENDS)  # the end bins start at 130 degrees
    return np.sqrt(shares[:-2].transpose(0, 2, 1) @ shares[2:] / POINTS).ravel()


def _pairs(points: np.ndarray) -> np.ndarray:
    """How far apart two points are, and where each lies from the other's tangent."""
    tangents = (np.roll(points, -2) - np.roll(points, 2))[::2]
    first, second = np.triu_indices(len(tangents), 1)
    chords = points[2 * second] - points[2 * first]
    bearings = np.angle([chords * tangents[first].conj(), -chords * tangents[second].conj()])
    shares = _memberships(bearings * BEARINGS / (2 * np.pi) % BEARINGS, BEARINGS + 1)
    shares[..., 0] += shares[..., -1]  # a full turn is no turn
    here, there = shares[..., :-1]
    distances = _memberships(2 * np.abs(chords) - 0.3, DISTANCES)  # lengths reach about 2.7
    counts = (distances.T[:, None] * here.T) @ there
    return np.sqrt(np.bincount(_PAIR_CLASSES, counts.ravel()) / len(chords))


def _rings(outline: np.ndarray) -> np.ndarray:
    """How much of each cell of a polar grid the figure covers. Its area is the unit disc's."""
    radius, fraction_bits = 4 * RINGS, 4
    # The grid reaches about twice as far as a disc would.
    corners = (_xy(outline) * 0.47 + 1) * radius * 2**fraction_bits
    canvas = np.zeros((2 * radius, 2 * radius), np.uint8)
    cv2.fillPoly(canvas, [np.rint(corners).astype(np.int32)], 255, cv2.LINE_AA, fraction_bits)
    flags = cv2.INTER_LINEAR | cv2.WARP_FILL_OUTLIERS
    polar = cv2.warpPolar(canvas, (radius, SECTORS), (radius, radius), radius, flags)
    return polar.reshape(SECTORS, RINGS, -1).mean(axis=2).T / 255


def _spectra(signals: np.ndarray) -> np.ndarray:
    """Fourier magnitudes, which depend on neither the starting point nor the direction."""
    return np.sqrt(np.abs(np.fft.rfft(signals, norm="forward")[:, :HARMONICS])).ravel()
