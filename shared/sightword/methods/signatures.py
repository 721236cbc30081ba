"""The default method: visual words, each with a binary signature of where in the word it lies.

This is the aggregated selective match kernel (Tolias, Avrithis and Jégou, 2013): a picture keeps,
for each of its words, the signs of its descriptors' summed residuals.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Self

import numpy as np

from sightword.features.extraction import Features
from sightword.features.sift import MIRRORED
from sightword.index.scan import map_for, signature_matches
from sightword.index.segment import Entry, Segment
from sightword.methods.options import allow_only, check_bandwidth
from sightword.methods.protocol import Sample, Trained
from sightword.runtime.kernels import kernel, read_only
from sightword.runtime.threads import promptly
from sightword.schema import Settings, VocabularyInfo
from sightword.vocabulary.kmeans import hierarchical_kmeans
from sightword.vocabulary.pca import Pca
from sightword.vocabulary.size import choose_size
from sightword.vocabulary.tree import Tree
from sightword.vocabulary.words import PCA_POINTS, draw, leader_words

SAMPLE_PICTURES = 2048
BITS = 64

MOST_WORDS = 2**16
WORDS_PER_PICTURE = 3  # keeps a word's list short as the collection grows
LEAST_WORDS = 8192  # fewer would sum unrelated descriptors of one picture into one signature
# With fewer descriptors a word, its centre is nearly one of them, and the residuals are noise.
POINTS_PER_WORD = 16
MOST_POINTS = 800_000  # 200 MB

STORED_WORDS = 550  # at 10 bytes each, what a search scans stays under 6 kB a picture
UNDECIDED = 0.45  # see `Space.project`; noise moves a descriptor about this far
STORED_PROBES = 2
QUERY_PROBES = 3
QUERY_WORDS = 3  # for each descriptor, as the same spot may fall into a neighbouring word
MOST_POSTINGS = 10_000_000  # for one query; a whole one needs more past about 350,000 pictures
# Unrelated signatures differ in about half their bits; a match counts the more, the fewer differ.
SELECTIVITY = ((1 - np.arange(26) / (BITS / 2)) ** 2.5).astype(np.float32)


def check(settings: Settings) -> None:
    allow_only(settings, "clustering", "words", "bandwidth")
    check_bandwidth(settings)


def words_for(pictures: int) -> int:
    """The least that keeps lists short, which is nearly always more than the estimate."""
    return min(MOST_WORDS, max(LEAST_WORDS, WORDS_PER_PICTURE * pictures))


def train(sample: Sample, settings: Settings) -> Trained:
    descriptors = [features["descriptors"] for features in sample.features]
    ceiling = min(MOST_WORDS, max(1, sum(map(len, descriptors)) // POINTS_PER_WORD))
    size = choose_size(
        settings.words,
        descriptors,
        sample.digests,
        sample.population,
        sample.previous,
        floor=words_for(sample.population),
        ceiling=ceiling,
        strict=sample.strict,
    )
    space, points = _training_points(descriptors, size.words)
    sample.report(0.2)
    clustering = settings.clustering or ("lf" if settings.bandwidth else "kmeans")
    if clustering == "lf":
        centres, _ = leader_words(points, size.words, settings.bandwidth)
    else:
        centres = hierarchical_kmeans(points, size.words)
    sample.report(0.9)
    info = VocabularyInfo(
        method="signatures",
        clustering=clustering,
        words=len(centres),
        estimate=size.estimate,
        reason="set by the bandwidth" if settings.bandwidth else size.reason,
    )
    arrays = space._asdict() | Tree.over(centres)._asdict()
    return Trained(arrays | size.arrays, info)


def _training_points(descriptors: Sequence[np.ndarray], words: int) -> tuple["Space", np.ndarray]:
    drawn = draw(
        descriptors, min(max(PCA_POINTS, POINTS_PER_WORD * words), max(MOST_POINTS, words))
    )
    space, points = Space.fit(drawn[:PCA_POINTS]), np.zeros((max(len(drawn), 1), BITS), np.float32)
    for start in range(0, len(drawn), PCA_POINTS):  # a block at a time, to bound memory
        points[start : start + PCA_POINTS] = space.project(drawn[start : start + PCA_POINTS])[0]
    return space, points


def load(arrays: Mapping[str, np.ndarray], settings: Settings) -> "Signatures":
    return Signatures(arrays)


class Signatures:
    def __init__(self, arrays: Mapping[str, np.ndarray]) -> None:
        self._space = Space(*(arrays[name] for name in Space._fields))
        self._tree = Tree(*(read_only(arrays[name]) for name in Tree._fields))

    def encode(self, features: Features) -> Entry:
        points, _ = self._space.project(features["descriptors"][:STORED_WORDS])
        words, signatures = _signed(points, self._tree.assign(points, 1, STORED_PROBES), self._tree)
        norm = np.array([max(len(words), 1) ** -0.5], np.float32)
        return Entry(words, signatures, {"norm": norm})

    def scorer(self, segments: Sequence[Segment]) -> "SignatureScorer":
        return SignatureScorer(self._space, self._tree, segments)


class Quantised(NamedTuple):
    """A query's descriptors with their words, so that many subsets of them can be scored."""

    points: np.ndarray
    words: np.ndarray  # several for each point
    keypoints: np.ndarray  # which descriptor each point came from

    def only(self, chosen: np.ndarray) -> "Quantised":
        """`chosen` is a mask over the descriptors."""
        kept = chosen[self.keypoints]
        return Quantised(*(array[kept] for array in self))


class SignatureScorer:
    def __init__(self, space: "Space", tree: Tree, segments: Sequence[Segment]) -> None:
        self._space, self._tree, self._segments = space, tree, segments
        self._lengths = np.diff(sum(s.postings.starts.astype(np.int64) for s in segments))
        self._parallel = map_for(sum(map(len, segments)))

    def __call__(self, query: Features) -> list[np.ndarray]:
        return self.scan(self.quantise(query["descriptors"]))

    def quantise(self, descriptors: np.ndarray) -> Quantised:
        def some(start: int) -> Quantised:
            points, rows = self._space.project(descriptors[start : start + half], UNDECIDED)
            return Quantised(
                points, self._tree.assign(points, QUERY_WORDS, QUERY_PROBES), start + rows
            )

        half = (len(descriptors) + 1) // 2
        return Quantised(*map(np.concatenate, zip(*promptly(some, (0, half)), strict=True)))

    def scan(self, query: Quantised) -> list[np.ndarray]:
        words, signatures = _signed(query.points, query.words, self._tree)
        lengths = self._lengths[words]
        if lengths.sum() > MOST_POSTINGS:  # the commonest words cost most and tell least
            rarest = np.argsort(lengths, kind="stable")
            kept = np.sort(rarest[lengths[rarest].cumsum() <= MOST_POSTINGS])
            words, signatures = words[kept], signatures[kept]
        selectivity = SELECTIVITY * (max(len(words), 1) / QUERY_WORDS) ** -0.5

        def scan(segment: Segment) -> np.ndarray:
            totals = signature_matches(words, signatures, selectivity, *segment.postings)
            totals = totals[: len(segment)] * segment.columns["norm"].values
            return np.minimum(totals, 1, out=totals)

        return list(self._parallel(scan, self._segments))


def _signed(points: np.ndarray, assigned: np.ndarray, tree: Tree) -> tuple[np.ndarray, np.ndarray]:
    small = len(tree.centres) < 2**15  # NumPy sorts two bytes by radix, several times as fast
    order = np.argsort(assigned.astype(np.int16) if small else assigned, axis=None, kind="stable")
    return _aggregate(points, assigned, order, tree.centres)


class Space(NamedTuple):
    """Where descriptors are compared. A descriptor and its mirror image are one point there, so
    that a single scan finds mirrored copies too."""

    handedness: np.ndarray  # descriptors on its negative side are mirrored; in standard deviations
    mean: np.ndarray
    projection: np.ndarray

    @classmethod
    def fit(cls, descriptors: np.ndarray) -> Self:
        """The leading components, turned so that every bit tells as much."""
        odd = (descriptors.astype(np.float32) - descriptors[:, MIRRORED]) / 2
        widest = Pca.fit(np.concatenate([odd, -odd]), 1)
        handedness = widest.components[:, 0] / np.sqrt(widest.variances[0] + 1)
        pca = Pca.fit(_right_handed(descriptors, handedness, 0)[0], BITS)
        scale = (pca.variances.sum() + 1) ** -0.5  # so that a bandwidth means the same everywhere
        turn, _ = np.linalg.qr(np.random.default_rng(0).standard_normal((BITS, BITS)))
        return cls(handedness, pca.mean, (pca.components * scale @ turn).astype(np.float32))

    def project(
        self, descriptors: np.ndarray, undecided: float = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Points, and the row of each one's descriptor.

        Descriptors whose handedness is within `undecided` of zero give a point for each hand.
        """
        handed, rows = _right_handed(descriptors, self.handedness, undecided)
        return (handed - self.mean) @ self.projection, rows


def _right_handed(
    descriptors: np.ndarray, handedness: np.ndarray, undecided: float
) -> tuple[np.ndarray, np.ndarray]:
    hands = descriptors @ handedness
    right, left = np.flatnonzero(hands >= -undecided), np.flatnonzero(hands < undecided)
    handed = np.concatenate([descriptors[right], descriptors[left][:, MIRRORED]])
    return handed, np.concatenate([right, left])


@kernel
def _aggregate(
    points: np.ndarray, assigned: np.ndarray, order: np.ndarray, centres: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The distinct words, ascending, and the signs of each one's summed residuals."""
    each, flat = assigned.shape[1], assigned.ravel()
    words, signatures = np.empty(len(flat), np.int32), np.empty(len(flat), np.uint64)
    residual, count = np.zeros(BITS, np.float32), 0
    for k in range(len(order)):
        point, word = order[k] // each, flat[order[k]]
        if word < 0:
            continue
        for d in range(BITS):
            residual[d] += points[point, d] - centres[word, d]
        if k + 1 == len(order) or flat[order[k + 1]] != word:
            signature = np.uint64(0)
            for d in range(BITS):
                signature |= np.uint64(residual[d] > 0) << np.uint64(d)
                residual[d] = 0
            words[count], signatures[count] = word, signature
            count += 1
    return words[:count], signatures[:count]
