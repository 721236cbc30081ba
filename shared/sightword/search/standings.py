"""How each candidate stands among the others, by all the evidence but its own pixels."""

import math
from collections.abc import Callable, Mapping, Sequence
from heapq import nlargest

from sightword.compare.evidence import Context, Evidence
from sightword.search.sightings import Sighting
from sightword.search.verdicts import boost


class Standings:
    def __init__(
        self,
        strengths: Mapping[int, float],
        sightings: Sequence[Sighting],
        picture: Callable[[int], int],
        likeness: Callable[[int], Context],
    ) -> None:
        self.strengths, self._picture, self._likeness = dict(strengths), picture, likeness
        for one in sightings:
            boosted = strengths[one.position] * boost(one.central_inliers)
            self.strengths[one.position] = max(self.strengths[one.position], boosted)
        self._first = nlargest(1, self.strengths, self.strengths.__getitem__)
        others = (at for at in self.strengths if picture(at) != picture(self._first[0]))
        self._first += nlargest(1, others, self.strengths.__getitem__)

    def evidence(self, position: int, sighting: Sighting | None) -> Evidence:
        """That which was gathered or, of a picture that was not judged, its standing alone."""
        return (sighting and sighting.evidence) or Evidence(self.context(position))

    def context(self, position: int) -> Context:
        picture = self._picture(position)
        rival = next((at for at in self._first if self._picture(at) != picture), None)
        lead = 0.0
        if rival is not None:
            own = self.strengths.get(position, min(self.strengths.values()))
            lead = math.log(own / self.strengths[rival])
        return self._likeness(position)._replace(lead=math.tanh(max(lead, 0) / 2))
