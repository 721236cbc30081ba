"""PCA-SIFT with colour, exact assignment, entropy weights and L1 overlap.

Dahl and Aanæs, "Effective image database search via dimensionality reduction", 2008.
"""

import math
from collections.abc import Mapping

import numpy as np

from sightword.errors import InvalidRequest
from sightword.methods.bag_of_words import BagOfWords, learn_words, size_for
from sightword.methods.options import allow_only, check_bandwidth
from sightword.methods.protocol import Sample, Trained
from sightword.schema import Clustering, Settings
from sightword.vocabulary.embeddings import unit
from sightword.vocabulary.kmeans import hierarchical_kmeans
from sightword.vocabulary.pca import Pca
from sightword.vocabulary.words import LEADER_DIMENSIONS, PCA_POINTS, draw

SAMPLE_PICTURES = 600
SIFT, RGB = 128, 3  # dimensions
DIMENSIONS, ALPHA = 15, 0.5  # the paper's best
FLOOR = 10_000  # the paper's size; the estimate alone leaves words too common to tell objects apart
CEILING = 30_000  # what the sample can fill with clusters, rather than with single points
POINTS = 400_000  # clustered; more make words no better


def check(settings: Settings) -> None:
    allow_only(settings, "clustering", "words", "bandwidth", "dimensions", "colour", "alpha")
    check_bandwidth(settings)
    shape, _ = _layout(settings)
    if shape < 1:
        raise InvalidRequest(f"colour takes {RGB} dimensions, so ask for at least {RGB + 1}")
    if shape > SIFT:
        raise InvalidRequest(f"without colour there are at most {SIFT} dimensions")


def train(sample: Sample, settings: Settings) -> Trained:
    size = size_for(sample, settings, FLOOR, CEILING, "coloured_sift")
    sample.report(0.2)
    pictures = [features["coloured_sift"] for features in sample.features]
    rows = draw(pictures, max(POINTS, size.words))
    shape, _ = _layout(settings)
    pca = Pca.fit(rows[: 5 * PCA_POINTS, :SIFT], shape) if shape < SIFT else None
    blocks = np.array_split(rows, 1 + len(rows) // PCA_POINTS)  # SIFT as floats is large
    points = np.concatenate([describe(block, pca, settings) for block in blocks])
    sample.report(0.4)
    suits_leaders = points.shape[1] <= LEADER_DIMENSIONS or settings.bandwidth
    clustering: Clustering = settings.clustering or ("lf" if suits_leaders else "kmeans")
    arrays, info = learn_words(points, size, sample, settings, clustering, _tenfold_kmeans)
    return Trained(arrays | (pca._asdict() if pca else {}), info)


def load(arrays: Mapping[str, np.ndarray], settings: Settings) -> BagOfWords:
    pca = Pca(*(arrays[name] for name in Pca._fields)) if "components" in arrays else None
    return BagOfWords(
        lambda features: describe(features["coloured_sift"], pca, settings), arrays["centres"], 1
    )


def describe(rows: np.ndarray, pca: Pca | None, settings: Settings) -> np.ndarray:
    """The paper's equation 1: shape and colour at unit length, weighted, at unit length again."""
    shape = unit(pca.project(rows[:, :SIFT]) if pca else rows[:, :SIFT])
    if not _layout(settings)[1]:
        return shape
    alpha = ALPHA if settings.alpha is None else settings.alpha
    colour = unit(rows[:, SIFT:] + np.float32(0.5))  # the half makes black a grey, not nothing
    return unit(np.hstack([alpha * shape, (1 - alpha) * colour]))


def _layout(settings: Settings) -> tuple[int, bool]:
    """The dimensions that SIFT keeps, and whether colour follows. 128 alone means plain SIFT."""
    total = settings.dimensions or DIMENSIONS
    colour = total != SIFT if settings.colour is None else settings.colour
    return total - RGB * colour, colour


def _tenfold_kmeans(points: np.ndarray, words: int) -> np.ndarray:
    """The paper's tree: ten branches at each level."""
    return hierarchical_kmeans(points, words, levels=max(1, round(math.log10(words))))
