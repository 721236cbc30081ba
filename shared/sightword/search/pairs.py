"""Comparing two pictures, as a search for one in a gallery that holds only the other."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from sightword.compare.evidence import Context
from sightword.compare.raster import Raster
from sightword.features.views import View
from sightword.search import escalation, glance
from sightword.search.gallery import Gallery
from sightword.search.ranking import Candidate, Found
from sightword.search.scene import Look, Scene
from sightword.search.sightings import Sighting
from sightword.search.standings import Standings
from sightword.search.verdicts import boost, score_of
from sightword.vocabulary.embeddings import unit


class Alone(Gallery):
    def __init__(self, query: Scene, scene: Scene, is_the_query: Callable[[], bool]) -> None:
        super().__init__()
        self._scene, self._is_the_query = scene, is_the_query
        self._colours = float(
            unit(scene.features["histogram"])[0] @ unit(query.features["histogram"])[0]
        )
        self._cells = scene.features | scene.glance().geometry._asdict()

    def standings(self, sightings: Sequence[Sighting]) -> Standings:
        return Standings({0: 1.0}, sightings, self.picture, lambda _: Context(self._colours))

    def view(self, position: int) -> View:
        return View.whole(1, self._scene.size)

    def cell(self, name: str, position: int) -> np.ndarray:
        return self._cells[name]

    def raster(self, position: int, side: int) -> Raster:
        return self._scene.raster(side / max(self._scene.size))

    def picture(self, position: int) -> int:
        return position

    def is_the_query(self, position: int) -> bool:
        return self._is_the_query()

    def candidates(self, look: Look) -> list[int]:
        return [0]

    def shortlists(
        self, look: Look, masks: Sequence[np.ndarray], count: int
    ) -> Iterator[dict[int, float]]:
        return ({0: 1.0} for _ in masks)

    def lookalikes(self, scene: Scene) -> list[int]:
        return []


def compare(a: Scene, b: Scene, are_one_file: Callable[[], bool]) -> Found:
    """How A relates to B."""
    gallery, look = Alone(a, b, are_one_file), a.glance()
    sightings = glance.glance(look, gallery)
    if not sightings[0].is_located:
        sightings = escalation.look_closer(look, gallery, sightings, list)
    # With no vocabulary here, the share of keypoints that match stands in for the shared words.
    keypoints = max(len(look.descriptors), 1)
    candidates = (
        Candidate(0, one.inliers / keypoints * boost(one.central_inliers), one) for one in sightings
    )
    best = max(candidates, key=lambda one: one.merit)
    evidence = gallery.standings(sightings).evidence(0, best.sighting)
    score = score_of(best.verdict, best.strength)
    return Found(0, score, best.verdict, best.sighting, evidence=evidence)
