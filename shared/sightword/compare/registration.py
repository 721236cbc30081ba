"""Where a stored page lies in a query, in the pixels of both."""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from sightword.compare import polygons
from sightword.compare.evidence import Keypoints
from sightword.compare.keypoints import LEAST_INLIERS, Alignment
from sightword.compare.raster import FROM_CENTRES, Raster
from sightword.features.views import View
from sightword.runtime.lazy import lazy

FIRM = 12  # inliers; with fewer, perspective is guesswork
AIM = 0.4  # the spread of the weight that inliers have, as a share of the query
SLACK = 0.2  # of a crop's size, by which so few may misplace or squash it
SIMPLER = 1.15  # times a homography's error, within which a similarity does as well
REFINED_SIDE = 96  # pixels
CONVERGED = cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-4


@dataclass(eq=False)
class Registration:
    alignment: Alignment  # of some keypoints of the query with those of the view
    placement: np.ndarray  # the homography from the frame of those keypoints to the query
    query_size: tuple[int, int]
    view: View
    is_whole_frame: bool = False  # the two have one thumbnail, and so need no keypoints to align
    refined: np.ndarray | None = None  # a transform that the pixels gave

    @property
    def inliers(self) -> int:
        return self.alignment.inliers

    @property
    def page_size(self) -> tuple[int, int]:
        return self.view.page_width, self.view.page_height

    @lazy
    def transform(self) -> np.ndarray:
        """The homography from the query's pixels to the page's."""
        if self.is_whole_frame:
            return polygons.placement(np.divide(self.page_size, self.query_size))
        if self.refined is not None:
            return self.refined
        to_page = polygons.placement(1, self.view.box[:2]) @ self.alignment.transform
        homography = to_page @ polygons.inverse(self.placement)
        if self.inliers < LEAST_INLIERS:
            return homography
        # Inliers in one strip leave the perspective wild elsewhere, so a simpler model may win.
        (spots, wanted), flip = np.hsplit(self.points, 2), 1 - 2 * self.alignment.mirrored
        fitted = cv2.estimateAffinePartial2D(spots * (flip, 1), wanted.copy(), method=cv2.LMEDS)[0]
        if fitted is None:
            return homography
        similarity = np.vstack([fitted * (flip, 1, 1), (0, 0, 1)])
        simple, full = (
            np.median(np.hypot(*(polygons.mapped(spots, model) - wanted).T))
            for model in (similarity, homography)
        )
        return similarity if simple < SIMPLER * full else homography

    @lazy
    def back(self) -> np.ndarray:
        return polygons.inverse(self.transform)

    @lazy
    def points(self) -> np.ndarray:
        """Of each inlier, x and y in the query and then on the page."""
        if not len(pixels := self.alignment.pixels):
            return pixels
        in_query = polygons.mapped(pixels[:, :2], self.placement)
        return np.concatenate([in_query, pixels[:, 2:] + self.view.box[:2]], axis=1)

    @lazy
    def overlap(self) -> np.ndarray:
        """The part of the page that the query shows, as a polygon on the page."""
        if self.is_whole_frame:
            return polygons.frame(self.page_size)
        anchor = self.points[0, 2:]
        return polygons.covered(self.page_size, self.back, (0, 0), self.query_size, anchor)

    @lazy
    def place(self) -> np.ndarray:
        """The same part, as a polygon in the query."""
        return polygons.hull(polygons.mapped(self.overlap, self.back))

    @lazy
    def hull(self) -> np.ndarray:
        """The polygon in the query that keypoints have shown to be the same."""
        return self.place if self.is_whole_frame else polygons.hull(self.points[:, :2])

    @lazy
    def outlines(self) -> tuple[np.ndarray, np.ndarray]:
        """The matched area, in the query and on the page."""
        area = self.overlap
        if self.is_whole_frame:
            return polygons.frame(self.query_size), area
        if self.refined is None and not self.alignment.is_whole:
            area = self.alignment.inlier_box * max(self.view.box[2:]) + self.view.box[:2]
        in_query = polygons.quadrilateral(polygons.mapped(area, self.back), self.query_size)
        return in_query, polygons.quadrilateral(area, self.page_size)

    @lazy
    def centrality(self) -> float:
        """Inliers count for less towards the query's edges: people aim at what they mean."""
        offsets = self.points[:, :2] / self.query_size - 0.5
        return float(np.exp(-0.5 * (offsets**2).sum(axis=1) / AIM**2).sum()) / max(self.inliers, 1)

    def affine(self) -> np.ndarray:
        """From the page to the query, fitted without perspective."""
        back, on_page = np.eye(3), np.c_[self.points[:, 2:], np.ones(self.inliers)]
        back[:2] = np.linalg.lstsq(on_page, self.points[:, :2])[0].T
        return back

    @property
    def may_be_a_crop(self) -> bool:
        """Whether the query seems to be nothing but a part of the page, turned or not."""
        back = self.affine()
        longer, shorter = np.linalg.svd(back[:2, :2], compute_uv=False)
        corners = polygons.mapped(polygons.frame(self.query_size), polygons.inverse(back))
        margin = SLACK * np.ptp(corners, axis=0).max()
        is_inside = (corners > -margin).all() and (corners - margin < self.page_size).all()
        return bool(is_inside and (1 - SLACK) * longer < shorter)

    def refine(self, query: Raster, page: Raster) -> None:
        """By the pixels, for a crop that has few keypoints (Evangelidis and Psarakis, 2008)."""
        rough, centre = polygons.inverse(self.affine()), self.points.mean(axis=0)
        left, scales, right = np.linalg.svd(rough[:2, :2])
        rough[:2, :2] = left @ right * scales.mean()  # as in a crop, turned or not
        rough[:2, 2] = centre[2:] - rough[:2, :2] @ centre[:2]
        shown = polygons.covered(self.query_size, rough, (0, 0), self.page_size, centre[:2])
        extent = np.ptp(shown, axis=0).clip(1)
        zoom = min(scales.mean() * page.zoom, REFINED_SIDE / extent.max())
        width, height = np.rint(extent * zoom).clip(8).astype(int).tolist()
        to_query = polygons.placement(extent / (width, height), shown.min(axis=0))
        seen, stored = (
            cv2.cvtColor(raster.warped(back, (width, height)), cv2.COLOR_RGB2GRAY)
            for raster, back in ((query, to_query), (page, rough @ to_query))
        )
        step, unmoved = np.eye(3), np.eye(2, 3, dtype=np.float32)
        try:
            step[:2] = cv2.findTransformECC(seen, stored, unmoved, cv2.MOTION_AFFINE, CONVERGED)[1]
        except cv2.error:  # it does not converge on unlike pictures
            return
        frame = to_query @ FROM_CENTRES
        self.move(rough @ frame @ step @ polygons.inverse(frame))

    def move(self, transform: np.ndarray) -> None:
        self.refined = transform
        for derived in ("transform", "back", "overlap", "place", "outlines"):
            vars(self).pop(derived, None)

    def keypoint_evidence(self) -> Keypoints:
        hull, place = polygons.area(self.hull), polygons.area(self.place)
        error = 0.0
        if self.inliers >= FIRM:
            errors = polygons.mapped(self.points[:, 2:], self.back) - self.points[:, :2]
            error = float(np.median(np.hypot(*errors.T))) / math.sqrt(hull + 1)
        (a, b, _), (c, d, _), (e, f, g) = self.transform.tolist()
        slant = (abs(b) + abs(c)) / (abs(a) + abs(d) + 1e-9)
        slant += (abs(e) * self.query_size[0] + abs(f) * self.query_size[1]) / (abs(g) + 1e-9)
        return Keypoints(
            inliers=math.log(1 + self.inliers),
            span=math.sqrt(min(1, hull / (place + 1))),
            dense=math.sqrt(self.alignment.core_share),
            unevenness=min(1.0, 50 * error),
            of_page=math.sqrt(polygons.area(self.overlap) / math.prod(self.page_size)),
            upright=math.exp(-50 * slant),
            same_thumbnail=self.is_whole_frame,
        )
