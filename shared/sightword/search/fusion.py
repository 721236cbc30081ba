"""What the model thinks of a query that geometry has not settled. It ranks, and never judges."""

from collections.abc import Mapping

import numpy as np

from sightword.features.extraction import Features
from sightword.search.meanings import SCANNED, Masks, Meanings

SHORTLIST = 512  # by the scanned embedding; among those, both have their say
CANDIDATES = 8  # that get the closer look
# Geometry's evidence is multiplied by e to the power of the whitened cosines, times these. SigLIP
# reads logos and packages, which DINOv2 cannot; DINOv2 is better at places.
WEIGHTS = {"siglip": 12, "dino": 5}


class Opinion:
    def __init__(self, meanings: Meanings, query: Features, permitted: Masks) -> None:
        self._meanings, spaces = meanings, meanings.spaces
        self._query = {name: spaces[name].whitened(query[name]) for name in WEIGHTS}
        # Whitening the query twice stands in for whitening every picture, but for their lengths.
        (direction,) = spaces[SCANNED].evened(self._query[SCANNED])
        shortlist, _ = meanings.nearest(direction, meanings.pictures(permitted), SHORTLIST)
        self._ranked = shortlist[np.argsort(-self._evidence(shortlist), kind="stable")]
        self.candidates = self.best(CANDIDATES)

    def best(self, count: int) -> list[int]:
        """The positions of permitted pictures, the likeliest first."""
        return self._ranked[:count].tolist()

    def fused(self, strengths: Mapping[int, float]) -> dict[int, float]:
        """Geometry's positive strengths for some pictures, weighed. The greatest stays as great."""
        positions, before = np.array([*strengths], np.int64), np.array([*strengths.values()])
        known = np.concatenate(self._meanings.embedded)[positions]
        if not known.any():
            return dict(strengths)
        evidence = self._evidence(positions)
        # A picture that is not embedded yet keeps its place beside geometry's favourite.
        evidence[~known] = evidence[known][before[known].argmax()]
        after = before * np.exp(evidence)
        return dict(zip(strengths, (after * before.max() / after.max()).tolist(), strict=True))

    def _evidence(self, positions: np.ndarray) -> np.ndarray:
        evidence = np.zeros(len(positions))
        for name, rows in self._meanings.features(positions, WEIGHTS).items():
            cosines = self._meanings.spaces[name].whitened(rows) @ self._query[name][0]
            evidence += WEIGHTS[name] * cosines
        return evidence
