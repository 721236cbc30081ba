"""Direct SIFT matching, ranked by the number of matches. A search reads every descriptor."""

from collections.abc import Mapping, Sequence

import numpy as np

from sightword.features.extraction import Features
from sightword.index.matches import count_matches
from sightword.index.segment import Entry, Segment
from sightword.methods.options import allow_only
from sightword.methods.protocol import Sample, Scorer, Trained
from sightword.schema import Settings, VocabularyInfo

SAMPLE_PICTURES = 1  # there is nothing to learn


def check(settings: Settings) -> None:
    allow_only(settings)


def train(sample: Sample, settings: Settings) -> Trained:
    reason = "descriptors are matched directly"
    return Trained(
        {}, VocabularyInfo(method="keypoints", reason=reason, trained_on=sample.population)
    )


def load(arrays: Mapping[str, np.ndarray], settings: Settings) -> "Keypoints":
    return Keypoints()


class Keypoints:
    def encode(self, features: Features) -> Entry:
        return Entry(columns={"descriptors": features["descriptors"]})

    def scorer(self, segments: Sequence[Segment]) -> Scorer:
        def score(query: Features) -> list[np.ndarray]:
            descriptors = query["descriptors"]
            found = (count_matches(descriptors, part.columns["descriptors"]) for part in segments)
            # Closeness is worth at most one match, so it only orders pictures that tie.
            return [
                ((matches + closeness) / (len(descriptors) + 1)).astype(np.float32)
                for matches, closeness in found
            ]

        return score
