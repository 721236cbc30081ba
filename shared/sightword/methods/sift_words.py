"""Words of full SIFT, as many as the DBSCAN-Martingale estimates, ranked by tf-idf.

Gialampoukidis, Vrochidis and Kompatsiaris, "Incremental estimation of visual vocabulary size for
image retrieval", 2016.
"""

from collections.abc import Mapping
from functools import partial

import numpy as np

from sightword.features.extraction import Features
from sightword.features.sift import LENGTH
from sightword.methods.bag_of_words import DESCRIPTORS_PER_WORD, BagOfWords, learn_words, size_for
from sightword.methods.options import allow_only, check_bandwidth
from sightword.methods.protocol import Sample, Trained
from sightword.schema import Clustering, Settings
from sightword.vocabulary.kmeans import kmeans
from sightword.vocabulary.words import draw

SAMPLE_PICTURES = 600
ITERATIONS, RESTARTS = 20, 5  # the paper's
FLOOR = 500  # most pictures hold no dense pattern, so a small collection's estimate is near zero
CEILING = 4000  # the largest size that the paper tried; flat k-means costs its square
POINTS = 20_000  # the fewest clustered; a large vocabulary gets DESCRIPTORS_PER_WORD


def check(settings: Settings) -> None:
    allow_only(settings, "clustering", "words", "bandwidth")
    check_bandwidth(settings)


def train(sample: Sample, settings: Settings) -> Trained:
    size = size_for(sample, settings, FLOOR, CEILING, "descriptors")
    sample.report(0.1)
    pictures = [features["descriptors"] for features in sample.features]
    points = _scaled(draw(pictures, max(POINTS, DESCRIPTORS_PER_WORD * size.words)))
    clustering: Clustering = settings.clustering or ("lf" if settings.bandwidth else "kmeans")
    restarted = partial(kmeans, iterations=ITERATIONS, restarts=RESTARTS)
    return learn_words(points, size, sample, settings, clustering, restarted)


def load(arrays: Mapping[str, np.ndarray], settings: Settings) -> BagOfWords:
    def describe(features: Features) -> np.ndarray:
        return _scaled(features["descriptors"])

    return BagOfWords(describe, arrays["centres"], 2)


def _scaled(descriptors: np.ndarray) -> np.ndarray:
    """To unit length, so that a bandwidth has the same scale as in `colour-words`."""
    return descriptors / np.float32(LENGTH)
