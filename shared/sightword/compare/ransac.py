"""Pairing two pictures' keypoints, and finding the homography that most pairs agree on.

Coordinates are shares of each picture's longest side. Nothing here is random: every pair of
keypoints proposes a whole similarity transform, and the best proposals are refined.
"""

import math

import numpy as np

from sightword.features.geometry import STEPS
from sightword.runtime.kernels import kernel, popcount

MOST_BITS = 36  # of 128, between the codes of one spot
MOST_EVEN_BITS = 19  # of the 64 that mirroring leaves alone
CLEARANCE = 3  # bits by which the nearest code must beat the next
PROPOSALS = 32  # the closest pairs
REFINED = 3
TOLERANCE = 0.015  # of the longest side of whichever picture is the coarser
MOST_TURN = 0.6  # radians, and
MOST_ZOOM = 0.6  # log of scale, by which a pair may disagree with the transform
MOST_SQUASH = 3.5 + 1 / 3.5  # one axis may shrink 3.5 times more than the other: a tilt of 73°
SPOT = 0.005  # keypoints this close are one
DRIFT = 0.35  # how far a similarity strays from a homography, per distance from its keypoint
# Each round fits the current inliers and picks new ones: (tolerances allowed, resistance to
# perspective). It starts affine, since perspective is unstable until the inliers are clean.
ROUNDS = ((3.0, 1e3), (2.0, 1e3), (2.0, 3e-3), (1.5, 5e-4), (1.0, 1e-4))


@kernel
def pair_up(codes_a: np.ndarray, codes_b: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Rows of (keypoint in A, keypoint in B), one to one and the closest codes first: for A as
    it is, and for its mirror image, whose codes have their second half inverted."""
    partners = np.full((2, len(codes_b)), -1, np.int64)
    gaps = np.full((2, len(codes_b)), MOST_BITS + 1, np.int64)
    flat = codes_b.ravel()
    near = np.empty(len(codes_b) + 1, np.uint32)
    for i in range(len(codes_a)):
        even, odd = codes_a[i, 0], codes_a[i, 1]
        count = np.uint32(0)
        for j in range(len(codes_b)):  # a first sifting without branches, which would mispredict
            near[count] = j
            count += np.uint32(popcount(flat[2 * j] ^ even) <= MOST_EVEN_BITS)
        for way in range(2):
            nearest = second = MOST_BITS + CLEARANCE
            chosen = 0
            for j in near[:count]:
                distance = popcount(codes_b[j, 0] ^ even) + popcount(codes_b[j, 1] ^ odd)
                chosen = j if distance < nearest else chosen
                second = min(second, max(nearest, distance))
                nearest = min(nearest, distance)
            if nearest + CLEARANCE <= second and nearest < gaps[way, chosen]:
                partners[way, chosen], gaps[way, chosen] = i, nearest
            odd = ~odd
    return _closest_first(partners[0], gaps[0]), _closest_first(partners[1], gaps[1])


@kernel
def _closest_first(partners: np.ndarray, gaps: np.ndarray) -> np.ndarray:
    ends = np.zeros(MOST_BITS + 3, np.int64)
    for gap in gaps:
        ends[gap + 1] += 1
    for gap in range(1, len(ends)):
        ends[gap] += ends[gap - 1]
    pairs = np.empty((len(gaps), 2), np.int64)
    for j in range(len(gaps)):
        pairs[ends[gaps[j]], 0], pairs[ends[gaps[j]], 1] = partners[j], j
        ends[gaps[j]] += 1
    return pairs[: ends[MOST_BITS]]


@kernel
def align(
    places_a: np.ndarray, places_b: np.ndarray, pairs: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The homography from A to B, and the x and y in A and in B of the distinct pairs that fit."""
    n = len(pairs)
    # x and y in A, x and y in B, and the pair's own log zoom and turn.
    table = np.empty((n, 6))
    for k in range(n):
        a, b = places_a[pairs[k, 0]], places_b[pairs[k, 1]]
        table[k, 0], table[k, 1] = a[0] / STEPS, a[1] / STEPS
        table[k, 2], table[k, 3] = b[0] / STEPS, b[1] / STEPS
        table[k, 4] = math.log((b[2] + 0.5) / (a[2] + 0.5))
        table[k, 5] = (int(b[3]) - int(a[3])) * math.tau / 2**16

    agreeing = np.zeros((min(n, PROPOSALS), n), np.bool_)
    support = np.zeros(len(agreeing), np.int64)
    for seed in range(len(agreeing)):
        support[seed] = _propose(table, seed, agreeing[seed])
    best, best_fits, most = np.eye(3), np.zeros(n, np.bool_), 0
    for _ in range(min(REFINED, len(support))):
        seed = int(np.argmax(support))
        if support[seed] < max(4, most // 2):
            break
        fits, count, homography = agreeing[seed], 0, best
        for other in range(len(support)):  # they would only propose the same again
            if fits[other] or other == seed:
                support[other] = 0
        for tolerances, stiffness in ROUNDS:
            homography = _fit(table, fits, stiffness)
            count = _select(table, homography, tolerances * TOLERANCE, fits)
            if count < 4:
                break
        if count > max(most, 3):
            best, best_fits, most = homography, fits, count
    return best, _distinct(table, best_fits)


@kernel
def _agrees(zoom: float, turn: float) -> bool:
    """Whether these differences in log scale and in angle are small."""
    turn = abs(turn - math.tau * np.rint(turn / math.tau))
    return abs(zoom) < MOST_ZOOM and turn < MOST_TURN


@kernel
def _propose(table: np.ndarray, seed: int, fits: np.ndarray) -> int:
    """Mark and count the pairs that roughly fit one pair's similarity transform."""
    x, y, u, v, log_zoom, turn = table[seed]
    zoom = math.exp(log_zoom)
    cos, sin, count = zoom * math.cos(turn), zoom * math.sin(turn), 0
    for k in range(len(table)):
        if _agrees(table[k, 4] - log_zoom, table[k, 5] - turn):
            dx, dy = table[k, 0] - x, table[k, 1] - y
            du, dv = cos * dx - sin * dy, sin * dx + cos * dy
            allowed = TOLERANCE * max(1, zoom) + DRIFT * math.sqrt(du * du + dv * dv)
            if (u + du - table[k, 2]) ** 2 + (v + dv - table[k, 3]) ** 2 < allowed**2:
                fits[k] = True
                count += 1
    return count


@kernel
def _fit(table: np.ndarray, fits: np.ndarray, stiffness: float) -> np.ndarray:
    """The least-squares homography, with a penalty on its two perspective terms."""
    normal = np.zeros((8, 9))
    for k in range(len(table)):
        if fits[k]:
            x, y, u, v = table[k, 0], table[k, 1], table[k, 2], table[k, 3]
            first = (x, y, 1.0, 0.0, 0.0, 0.0, -u * x, -u * y, u)
            second = (0.0, 0.0, 0.0, x, y, 1.0, -v * x, -v * y, v)
            for i in range(8):
                for j in range(9):
                    normal[i, j] += first[i] * first[j] + second[i] * second[j]
    for i in range(8):  # Gauss-Jordan; the matrix is positive definite, so it needs no pivoting
        pivot = normal[i, i] + (stiffness if i >= 6 else 1e-12)
        for j in range(9):
            normal[i, j] /= pivot
        for other in range(8):
            if other != i:
                factor = normal[other, i]
                for j in range(i + 1, 9):
                    normal[other, j] -= factor * normal[i, j]
    homography = np.ones((3, 3))
    for i in range(8):
        homography[i // 3, i % 3] = normal[i, 8]
    return homography


@kernel
def _select(table: np.ndarray, h: np.ndarray, tolerance: float, fits: np.ndarray) -> int:
    """Mark and count the pairs whose position, scale and angle all fit the homography."""
    count = 0
    for k in range(len(table)):
        x, y = table[k, 0], table[k, 1]
        w = h[2, 0] * x + h[2, 1] * y + 1
        u, v = (h[0, 0] * x + h[0, 1] * y + h[0, 2]) / w, (h[1, 0] * x + h[1, 1] * y + h[1, 2]) / w
        a, b = (h[0, 0] - u * h[2, 0]) / w, (h[0, 1] - u * h[2, 1]) / w
        c, d = (h[1, 0] - v * h[2, 0]) / w, (h[1, 1] - v * h[2, 1]) / w
        area = a * d - b * c
        fits[k] = (
            area > 0
            and (u - table[k, 2]) ** 2 + (v - table[k, 3]) ** 2 < tolerance**2 * max(1, area)
            and a * a + b * b + c * c + d * d < MOST_SQUASH * area
            and _agrees(table[k, 4] - math.log(area) / 2, table[k, 5] - math.atan2(c - b, a + d))
        )
        count += fits[k]
    return count


@kernel
def _distinct(table: np.ndarray, fits: np.ndarray) -> np.ndarray:
    """One spot can have several keypoints, of other angles or scales; it counts once."""
    points, count = np.empty((len(table), 4)), 0
    for k in range(len(table)):
        if fits[k]:
            for other in range(count):
                if abs(points[other, 0] - table[k, 0]) + abs(points[other, 1] - table[k, 1]) < SPOT:
                    break
            else:
                for i in range(4):
                    points[count, i] = table[k, i]
                count += 1
    return points[:count]
