"""What the model thinks of a query that geometry has not settled. It ranks, and never judges."""

from collections.abc import Mapping

import numpy as np

from sightword.features.extraction import Features
from sightword.search.meanings import SCANNED, Masks, Meanings

SHORTLIST = 512  # by the scanned embedding; both then have their say
CANDIDATES = 8  # that get the closer look
WEIGHTS = {"siglip": 12, "dino": 5}
EVEN = 3.0


class Opinion:
    def __init__(self, meanings: Meanings, query: Features, permitted: Masks) -> None:
        self._meanings, spaces = meanings, meanings.spaces
        self._query = {name: spaces[name].whitened(query[name]) for name in WEIGHTS}
        self._embedded = np.concatenate(meanings.embedded)
        direction = spaces[SCANNED].evened(self._query[SCANNED])[0]
        shortlist, _ = meanings.nearest(direction, meanings.pictures(permitted), SHORTLIST)
        self._ranked = shortlist[np.argsort(-self._evidence(shortlist), kind="stable")]
        self.candidates = self.best(CANDIDATES)

    def best(self, count: int) -> list[int]:
        """The positions of permitted pictures, the likeliest first."""
        return self._ranked[:count].tolist()

    def fused(self, strengths: Mapping[int, float]) -> dict[int, float]:
        """Geometry's strengths for some pictures, weighed by the model, with its own candidates."""
        weakest = min(strengths.values(), default=1.0)
        pool = dict.fromkeys(self.candidates, weakest) | dict(strengths)
        positions, before = np.array([*pool], np.int64), np.array([*pool.values()])
        known = self._embedded[positions]
        if not known.any():
            return pool
        evidence = self._evidence(positions)
        # A picture that is not embedded yet keeps its place among geometry's favourites.
        evidence[~known] = np.average(evidence[known], weights=before[known] + 1e-12)
        return dict(zip(pool, (before * np.exp(evidence - EVEN)).tolist(), strict=True))

    def _evidence(self, positions: np.ndarray) -> np.ndarray:
        evidence = np.zeros(len(positions))
        for name, rows in self._meanings.features(positions, [*WEIGHTS]).items():
            space, query = self._meanings.spaces[name], self._query[name][0]
            evidence += WEIGHTS[name] * (space.whitened(rows) @ query)
        return evidence
