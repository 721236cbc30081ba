"""A small crop, or a copy under a watermark, keeps too few keypoints. Its pixels can tell."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from sightword.search import polygons
from sightword.search.canvas import Canvas
from sightword.search.fit import Fit
from sightword.search.gallery import Gallery
from sightword.search.judgement import SIDE
from sightword.search.leads import FIRM
from sightword.search.raster import FROM_CENTRES, Raster
from sightword.search.sightings import Sighting

TRIED = 3  # views
FEWEST_INLIERS = 3

# See `_is_overlaid`. A watermark all over leaves about 0.45 agreeing, and chance up to 0.2.
INSIDE = 0.8  # of either picture's area
LEAST_AGREEING, AGREEING = 60, 0.38  # cells, and their share of those with detail
DISTRICTS = 4  # along each side; nearly all must agree in part, which a shared frame does not
IN_THE_MIDDLE = 0.2  # of the cells there in which either has detail
FEW_CELLS = 0.02  # of a district; it takes more to fail one

# See `_as_a_crop`.
SQUASH = 1.25  # of one axis against the other, which so few keypoints may suggest of a plain crop
MARGIN = 0.15  # of a crop's size, by which they may misplace it
ALIGNED_SIDE = 96  # pixels
CONVERGED = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-4
LEAST_SHOWN = 12  # cells with detail
EXACT, SAME_COLOUR = 0.9, 4.0  # a correlation of all the detail, and a mean difference in levels


def confirmed(sightings: Sequence[Sighting], gallery: Gallery) -> list[Sighting]:
    """Matches, among the views whose keypoints fell short."""
    best: dict[int, Sighting] = {}
    for one in sorted(sightings, key=lambda one: (one.is_likely, one.inliers)):
        best[one.position] = one
    weak = [one for one in best.values() if not one.is_likely and one.inliers >= FEWEST_INLIERS]
    weak = [one for one in weak if one.view.is_whole and one.view.page == 1]
    tried = sorted(weak, key=lambda one: -one.inliers)[:TRIED]
    found = (_as_a_crop(one, gallery) or _as_overlaid(one, gallery) for one in tried)
    return [replace(one, impression="match", verdict="match") for one in found if one]


def _as_overlaid(sighting: Sighting, gallery: Gallery) -> Sighting | None:
    return sighting if sighting.inliers >= FIRM and _is_overlaid(sighting, gallery) else None


def _as_a_crop(sighting: Sighting, gallery: Gallery) -> Sighting | None:
    """Aligned by its pixels, if the query is nothing but a part of the stored picture."""
    points, scene, rough = sighting.points, sighting.look.scene, np.eye(3)
    rough[:2] = np.linalg.lstsq(np.c_[points[:, :2], np.ones(len(points))], points[:, 2:])[0].T
    left, (longer, shorter), right = np.linalg.svd(rough[:2, :2])
    if longer >= SQUASH * shorter:
        return None
    rough[:2, :2] = left @ right * (longer + shorter) / 2
    rough[:2, 2] = (points[:, 2:] - points[:, :2] @ rough[:2, :2].T).mean(axis=0)
    corners, margin = (
        polygons.mapped(polygons.frame(scene.size), rough),
        MARGIN * longer * max(scene.size),
    )
    if (corners < -margin).any() or (corners - margin > sighting.page_size).any():
        return None
    if (raster := gallery.raster(sighting.position, SIDE)) is None:
        return None
    zoom = min(longer * raster.zoom, ALIGNED_SIDE / max(scene.size))
    if (transform := _aligned(scene.raster(0), raster, rough, zoom)) is None:
        return None
    crop = sighting.moved(transform)
    if polygons.area(crop.place) < INSIDE * math.prod(scene.size):
        return None
    canvas = Canvas(crop, raster.zoom)
    return crop if _is_exact(Fit(canvas.query, canvas.lay(raster, transform, bend=False))) else None


def _aligned(query: Raster, page: Raster, rough: np.ndarray, zoom: float) -> np.ndarray | None:
    """A better transform from the query to the page (Evangelidis and Psarakis, 2008)."""
    width, height = (max(8, round(length * zoom)) for length in query.size)
    to_query = polygons.placement(np.divide(query.size, (width, height)))
    seen, stored = (
        cv2.cvtColor(raster.warped(back, (width, height)), cv2.COLOR_RGB2GRAY)
        for raster, back in ((query, to_query), (page, rough @ to_query))
    )
    step, unmoved = np.eye(3), np.eye(2, 3, dtype=np.float32)
    try:
        step[:2] = cv2.findTransformECC(seen, stored, unmoved, cv2.MOTION_AFFINE, CONVERGED)[1]
    except cv2.error:  # it does not converge on unlike pictures
        return None
    frame = to_query @ FROM_CENTRES
    return rough @ frame @ step @ polygons.inverse(frame)


def _is_exact(fit: Fit) -> bool:
    """Whether the two have the same colours and the same detail, all over."""
    fit = fit.refocused()
    if not fit.covered.any():
        return False
    seen, stored, product = (energy[fit.covered].sum() for energy in fit.energies)
    colours = np.abs(fit.seen.colour - fit.stored.colour)[fit.covered].mean()
    return bool(
        np.count_nonzero(fit.agreeing) >= LEAST_SHOWN
        and product > EXACT * math.sqrt(seen * stored)
        and colours < SAME_COLOUR
    )


def _is_overlaid(sighting: Sighting, gallery: Gallery) -> bool:
    """Whether the pixels agree nearly all over, where one picture lies inside the other."""
    shares = (
        polygons.area(sighting.overlap) / math.prod(sighting.page_size),
        polygons.area(sighting.place) / math.prod(sighting.look.scene.size),
    )
    if max(shares) < INSIDE:
        return False
    if (raster := gallery.raster(sighting.position, SIDE)) is None:
        return False
    canvas = Canvas(sighting, raster.zoom)
    fit = Fit(canvas.query, canvas.lay(raster, sighting.transform)).refocused()
    if np.count_nonzero(fit.agreeing) < max(LEAST_AGREEING, AGREEING * fit.detailed.sum()):
        return False
    rows, columns = (slice(length // 4, length - length // 4) for length in fit.agreeing.shape)
    if fit.agreeing[rows, columns].sum() < IN_THE_MIDDLE * fit.either[rows, columns].sum():
        return False
    agreeing, detailed = (
        cv2.resize(cells.astype(np.float32), (DISTRICTS, DISTRICTS), interpolation=cv2.INTER_AREA)
        for cells in (fit.agreeing, fit.detailed)
    )
    return bool((agreeing < AGREEING / 2 * detailed - FEW_CELLS).sum() <= DISTRICTS // 2)
