"""Sightings: where in a query a stored view may be."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from sightword.features.views import View
from sightword.schema import Verdict
from sightword.search import polygons
from sightword.search.lazy import lazy
from sightword.search.scene import Look
from sightword.search.verification import Verified

LEAD = 5  # inliers that are worth a closer look; chance seldom gives as many
MOSTLY = 0.7  # of a sighting's inliers
AIM = 0.4  # the spread of the weight that inliers have, as a share of the query
FALL_OFF = np.full(2, -0.5 / AIM**2)


@dataclass(eq=False)
class Sighting:
    position: int
    view: View
    look: Look
    verified: Verified  # from the look to the view
    impression: Verdict = "similar"  # by keypoints and thumbnails
    verdict: Verdict = "similar"  # once the pixels have had their say
    is_whole_frame: bool = False  # the two have one thumbnail, and so need no keypoints to align
    is_followed: bool = False  # the closer look has made all that it can of it
    is_doubted: bool = False  # another sighting of its page there was found to be a sibling
    is_unread: bool = False  # its pixels were needed, and were out of reach
    differences: list[np.ndarray] = field(default_factory=list)  # polygons on the view's page

    @property
    def inliers(self) -> int:
        return self.verified.inliers

    @property
    def is_likely(self) -> bool:
        """Whether it has matched, if perhaps only by its design."""
        return self.impression != "similar"

    @property
    def is_verified(self) -> bool:
        return self.verdict != "similar"

    @property
    def is_sibling(self) -> bool:
        return not self.is_verified and bool(self.differences)

    @property
    def is_located(self) -> bool:
        """Whether its outlines mean something."""
        return self.is_verified or self.is_sibling

    @property
    def page_size(self) -> tuple[int, int]:
        return self.view.page_width, self.view.page_height

    @lazy
    def transform(self) -> np.ndarray:
        """The homography from the query's pixels to the page's."""
        if self.is_whole_frame:
            return polygons.placement(np.divide(self.page_size, self.look.scene.size))
        to_page = polygons.placement(1, self.view.box[:2]) @ self.verified.transform
        return to_page @ polygons.inverse(self.look.placement)

    @lazy
    def back(self) -> np.ndarray:
        return polygons.inverse(self.transform)

    @lazy
    def points(self) -> np.ndarray:
        """Of each inlier, x and y in the query and then on the page."""
        pixels = self.verified.pixels
        if not len(pixels):
            return pixels
        in_query = polygons.mapped(pixels[:, :2], self.look.placement)
        return np.concatenate([in_query, pixels[:, 2:] + self.view.box[:2]], axis=1)

    @lazy
    def overlap(self) -> np.ndarray:
        """The part of the page that the query shows, as a polygon on the page."""
        if self.is_whole_frame:
            return polygons.frame(self.page_size)
        size, anchor = self.look.scene.size, self.points[0, 2:]
        return polygons.covered(self.page_size, self.back, (0, 0), size, anchor)

    @lazy
    def place(self) -> np.ndarray:
        """The same part, as a polygon in the query."""
        return polygons.hull(polygons.mapped(self.overlap, self.back))

    @lazy
    def core(self) -> np.ndarray:
        """The polygon in the query that keypoints have shown to be the same."""
        return self.place if self.is_whole_frame else polygons.hull(self.points[:, :2])

    @lazy
    def outlines(self) -> tuple[np.ndarray, np.ndarray]:
        """The matched area, in the query and on the page."""
        area = self.overlap
        if self.is_whole_frame:
            return polygons.frame(self.look.scene.size), area
        if not self.verified.is_whole:
            area = self.verified.inlier_box * max(self.view.box[2:]) + self.view.box[:2]
        in_query = polygons.quadrilateral(polygons.mapped(area, self.back), self.look.scene.size)
        return in_query, polygons.quadrilateral(area, self.page_size)

    @property
    def central_inliers(self) -> float:
        """Inliers count for less towards the query's edges: people aim at what they mean."""
        if self.inliers < LEAD:
            return 0.0
        offsets = self.points[:, :2] / self.look.scene.size - 0.5
        return float(np.exp(offsets**2 @ FALL_OFF).sum())

    def moved(self, transform: np.ndarray) -> "Sighting":
        """With another homography from the query's pixels to the page's."""
        a, b = self.verified.a, self.verified.b
        off_page = polygons.inverse(polygons.placement(b.side, self.view.box[:2]))
        homography = off_page @ transform @ self.look.placement @ polygons.placement(a.side)
        return replace(self, verified=replace(self.verified, homography=homography))

    def lies_in(self, polygon: np.ndarray) -> bool:
        """Whether most of it is inside a polygon of the query."""
        spots = self.place if self.is_whole_frame else self.points[:, :2]
        return bool(np.count_nonzero(polygons.inside(spots, polygon)) >= MOSTLY * len(spots))


def by_place(sightings: Iterable[Sighting]) -> list[list[Sighting]]:
    """Each sighting joins the first one before it in whose place it lies."""
    places: list[list[Sighting]] = []
    for sighting in sightings:
        rivals = next(
            (p for p in places if p[0].is_whole_frame or sighting.lies_in(p[0].place)), None
        )
        if rivals is None:
            places.append(rivals := [])
        rivals.append(sighting)
    return places
