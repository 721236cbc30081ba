"""What `colour-words` and `sift-words` share: a vocabulary, and pictures as bags of its words."""

from collections.abc import Callable, Sequence
from typing import Literal

import numpy as np

from sightword.features.extraction import Features
from sightword.index.frequencies import Frequencies, bag_of
from sightword.index.segment import Entry, Segment
from sightword.methods.protocol import Sample, Scorer, Trained
from sightword.schema import Clustering, Settings, VocabularyInfo
from sightword.vocabulary.size import PAPER_PICTURES, Size, choose_size
from sightword.vocabulary.words import assigner, leader_words

DESCRIPTORS_PER_WORD = 10  # "auto" asks for no more words than the sample can place this well


def size_for(sample: Sample, settings: Settings, floor: int, ceiling: int, key: str) -> Size:
    """The size of a vocabulary of the features under `key`, whose rows begin with SIFT."""
    descriptors = [features[key][:, :128] for features in sample.features]
    placeable = max(1, sum(map(len, descriptors)) // DESCRIPTORS_PER_WORD)
    return choose_size(
        settings.words,
        descriptors,
        sample.digests,
        sample.population,
        sample.previous,
        floor=min(floor, placeable),
        ceiling=min(ceiling, placeable),
        strict=sample.strict,
        kind=key,
        pictures=PAPER_PICTURES,
    )


def learn_words(
    points: np.ndarray,
    size: Size,
    sample: Sample,
    settings: Settings,
    clustering: Clustering,
    kmeans: Callable[[np.ndarray, int], np.ndarray],
) -> Trained:
    """Cluster shuffled points into "centres", by leader-follower or by the method's `kmeans`."""
    reason = size.reason
    if not len(points):
        centres = np.zeros((1, points.shape[1]), np.float32)
    elif clustering == "kmeans":
        centres = kmeans(points, size.words)
    else:
        centres, bandwidth = leader_words(points, size.words, settings.bandwidth)
        if settings.bandwidth is None:
            reason += f"; bandwidth {bandwidth:.3g}"
        else:
            reason = f"what the bandwidth of {bandwidth:g} gives"
    if len(centres) < size.words and settings.bandwidth is None:
        reason += f"; the descriptors are too alike for all {size.words:,} words"
    info = VocabularyInfo(
        method=settings.method,
        clustering=clustering,
        words=len(centres),
        estimate=size.estimate,
        reason=reason,
        trained_on=sample.population,
    )
    return Trained({"centres": centres, **size.arrays}, info)


class BagOfWords:
    """`describe` turns a picture's features into points in the space of the centres."""

    def __init__(
        self, describe: Callable[[Features], np.ndarray], centres: np.ndarray, norm: Literal[1, 2]
    ) -> None:
        self._describe, self._assign = describe, assigner(centres)
        self._words, self._norm = len(centres), norm

    def encode(self, features: Features) -> Entry:
        return bag_of(self._assign(self._describe(features)))

    def scorer(self, segments: Sequence[Segment]) -> Scorer:
        frequencies = Frequencies(segments, self._words, self._norm)
        return lambda query: frequencies.score(self.encode(query))
