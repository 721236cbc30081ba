"""Sightings: where in a query a stored view may be."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from sightword.compare import polygons
from sightword.compare.decide import Decision
from sightword.compare.evidence import Evidence
from sightword.compare.registration import Registration
from sightword.search.scene import Look

LEAD = 5  # inliers that are worth a closer look; chance seldom gives as many
MOSTLY = 0.7  # of a sighting's inliers
SAME_PLACE = 0.5  # of the larger of two places, that they share


@dataclass(eq=False, kw_only=True)
class Sighting(Registration):
    position: int
    look: Look
    is_likely: bool = False  # by keypoints and thumbnails, so its pixels are to be compared
    is_followed: bool = False  # the closer look has made all that it can of it
    evidence: Evidence | None = None  # once it has been judged
    decision: Decision = field(default_factory=Decision)

    @property
    def is_verified(self) -> bool:
        return self.decision.verdict != "similar"

    @property
    def is_sibling(self) -> bool:
        return not self.is_verified and bool(self.decision.differences)

    @property
    def differences(self) -> list[np.ndarray]:
        """As polygons on the view's page."""
        corners = (np.array(region.corners) for region in self.decision.differences)
        return [polygons.mapped(some, self.transform).clip(0, self.page_size) for some in corners]

    @property
    def is_located(self) -> bool:
        """Whether its outlines mean something."""
        return self.is_verified or self.is_sibling

    @property
    def central_inliers(self) -> float:
        return self.inliers * self.centrality if self.inliers >= LEAD else 0.0

    def lies_in(self, polygon: np.ndarray) -> bool:
        """Whether most of it is inside a polygon of the query."""
        spots = self.place if self.is_whole_frame else self.points[:, :2]
        return bool(np.count_nonzero(polygons.inside(spots, polygon)) >= MOSTLY * len(spots))


def by_place(sightings: Iterable[Sighting]) -> list[list[Sighting]]:
    """Each sighting joins the first one before it that has nearly the same place."""

    def is_shared(a: np.ndarray, b: np.ndarray) -> bool:
        return polygons.shared_area(a, b) > SAME_PLACE * max(polygons.area(a), polygons.area(b))

    places: list[list[Sighting]] = []
    for sighting in sightings:
        rivals = next((p for p in places if is_shared(p[0].place, sighting.place)), None)
        if rivals is None:
            places.append(rivals := [])
        rivals.append(sighting)
    return places
