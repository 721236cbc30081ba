"""One vector for each picture, reduced by PCA and ranked by Euclidean distance.

The vector is colour moments, texture and shape, or with `eigenimages` the pixels of a thumbnail.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from sightword.errors import InvalidRequest
from sightword.features import statistics
from sightword.features.extraction import Features
from sightword.index.segment import Entry, Segment
from sightword.methods.options import allow_only
from sightword.methods.protocol import Sample, Scorer, Trained
from sightword.schema import Settings, VocabularyInfo
from sightword.vocabulary.pca import Pca

SAMPLE_PICTURES = 1000
DIMENSIONS = 20  # hold over nine tenths of the variance of the statistics of photographs
LEAST_SPREAD = 0.02  # so that a value which barely varies, like hue among greys, is not blown up


def check(settings: Settings) -> None:
    allow_only(settings, "dimensions", "eigenimages")
    most = sum(statistics.SIZES.values())
    if not settings.eigenimages and (settings.dimensions or 0) > most:
        raise InvalidRequest(
            f"colour, texture and shape have only {most} dimensions, not {settings.dimensions}"
        )


def train(sample: Sample, settings: Settings) -> Trained:
    vectors = np.concatenate([_vector(features, settings) for features in sample.features])
    if settings.eigenimages:
        weights = np.full(vectors.shape[1], 2 / np.sqrt(vectors.shape[1]))  # black to white is 2
    else:  # each value gets the same spread, and each of the three kinds the same say
        sizes = list(statistics.SIZES.values())
        shares = 1 / np.sqrt(len(sizes) * np.repeat(sizes, sizes))
        weights = shares / np.hypot(vectors.std(axis=0), LEAST_SPREAD)
    arrays = {"weights": weights.astype(np.float32)}

    dimensions = settings.dimensions or DIMENSIONS
    if len(vectors) > dimensions:
        pca = Pca.fit(vectors * arrays["weights"], dimensions)
        arrays |= pca._asdict()
        reason = f"{dimensions} principal components of {vectors.shape[1]} values"
    else:  # fewer components could not tell apart the pictures still to come
        reason = f"all {vectors.shape[1]} values: too few pictures for {dimensions} components"
    return Trained(
        arrays, VocabularyInfo(method="global-pca", reason=reason, trained_on=sample.population)
    )


def load(arrays: Mapping[str, np.ndarray], settings: Settings) -> "GlobalPca":
    return GlobalPca(arrays, settings)


def _vector(features: Features, settings: Settings) -> np.ndarray:
    if settings.eigenimages:
        return features["thumbnail"].reshape(1, -1) / np.float32(255)
    return np.hstack([features[name] for name in statistics.SIZES])


class GlobalPca:
    def __init__(self, arrays: Mapping[str, np.ndarray], settings: Settings) -> None:
        self._settings, self._weights = settings, arrays["weights"]
        self._pca = Pca(*(arrays[name] for name in Pca._fields)) if "components" in arrays else None

    def encode(self, features: Features) -> Entry:
        vector = _vector(features, self._settings) * self._weights
        return Entry(columns={"components": self._pca.project(vector) if self._pca else vector})

    def scorer(self, segments: Sequence[Segment]) -> Scorer:
        def score(query: Features) -> list[np.ndarray]:
            vector = self.encode(query).columns["components"]
            gaps = (segment.columns["components"].values - vector for segment in segments)
            return [1 / (1 + np.sqrt(np.einsum("ij,ij->i", gap, gap))) for gap in gaps]

        return score
