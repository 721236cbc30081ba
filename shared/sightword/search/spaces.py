"""A model's embeddings, seen against a collection: what all its pictures share says nothing."""

from functools import cached_property

import numpy as np

from sightword.vocabulary.embeddings import unit
from sightword.vocabulary.pca import Pca

# A few pictures say little about what is usual, so the centre is found as if this many more lay
# at the origin.
DOUBT = 4
COMPONENTS = 256  # that are whitened; the others are faint already
FLOOR = 3.0  # added to each variance, in units of their mean, so that noise is not amplified


class Space:
    def __init__(self, sample: np.ndarray) -> None:
        self._sample = sample
        self._centre = unit(sample).sum(axis=0) / (len(sample) + DOUBT)

    def centred(self, rows: np.ndarray) -> np.ndarray:
        """Unit rows, which are close for things of one kind."""
        return unit(unit(rows) - self._centre)

    def whitened(self, rows: np.ndarray) -> np.ndarray:
        """Unit rows in which rare traits count as much as common ones: close for the same thing."""
        return self.evened(self.centred(rows))

    def evened(self, points: np.ndarray) -> np.ndarray:
        axes, excess = self._whitening
        return unit(points - (points @ axes * excess) @ axes.T)

    @cached_property
    def _whitening(self) -> tuple[np.ndarray, np.ndarray]:
        """The principal axes, and the share of a point's length along each that is to go."""
        pca = Pca.fit(self.centred(self._sample), COMPONENTS)
        floor = FLOOR / len(self._centre)
        return pca.components, 1 - np.sqrt(floor / (pca.variances + floor))
