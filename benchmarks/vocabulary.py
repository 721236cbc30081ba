"""Time leader-follower against faiss k-means, and the DBSCAN-Martingale against scikit-learn.

`python -m benchmarks.vocabulary`; everything runs on one thread, as leader-follower does.
"""

import argparse
import time
from collections.abc import Callable
from typing import TypeVar

import faiss
import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.dbscan_reference import reference_clusters
from benchmarks.measuring import markdown
from benchmarks.papers.colour_words import WORDS, Split
from benchmarks.papers.experiment import Index, Pictures
from sightword.features.sets import BASIC
from sightword.methods import colour_words
from sightword.schema import Settings
from sightword.vocabulary import martingale
from sightword.vocabulary.leader_follower import leader_follower_of_size
from sightword.vocabulary.pca import Pca
from sightword.vocabulary.words import draw

T = TypeVar("T")
SETTINGS = Settings(method="colour-words")


def timed(function: Callable[..., T], *arguments: object) -> tuple[T, float]:
    started = time.perf_counter()
    return function(*arguments), time.perf_counter() - started


def faiss_kmeans(points: np.ndarray, words: int) -> np.ndarray:
    clustering = faiss.Kmeans(points.shape[1], words, niter=20, min_points_per_centroid=1)
    clustering.train(points)
    return clustering.centroids


def clustering_rows(objects: int, words: int) -> list[list[str]]:
    split = Split.of_ukbench(objects)
    rows = draw([features["coloured_sift"] for features in split.features], 40 * words)
    pca = Pca.fit(rows[:, : colour_words.SIFT], colour_words.DIMENSIONS - colour_words.RGB)
    points = colour_words.describe(rows, pca, SETTINGS)

    def accuracy(centres: np.ndarray) -> float:
        model = colour_words.load({"centres": centres, **pca._asdict()}, SETTINGS)
        return split.accuracy(Index.of(split.stored, split.features, model, len(centres)))

    leader_follower_of_size(points[:1000], 10)  # compiles
    found, ours = timed(leader_follower_of_size, points, words)
    centres, theirs = timed(faiss_kmeans, points, words)
    our_score, their_score = accuracy(found.centres), accuracy(centres)
    return [
        [
            f"leader-follower against faiss k-means: {words:,} words, {len(points):,} points",
            f"{theirs / ours:.1f} times ({ours:.1f} s against {theirs:.1f} s)",
        ],
        [
            "their accuracy on `ukbench`",
            f"{our_score - their_score:+.1f} ({our_score:.1f}% against {their_score:.1f}%)",
        ],
    ]


def martingale_row(count: int, realisations: int) -> list[str]:
    wang = Pictures.named("wang", 1)
    pictures = [features["descriptors"] for features in wang.features(BASIC)][:count]
    radii, min_points = martingale.draw_radii(realisations=realisations), martingale.MIN_POINTS[:1]
    martingale.realise(pictures[0], radii, min_points)  # compiles

    def by_sightword() -> list[list[int]]:
        return [martingale.realise(rows, radii, min_points)[0].tolist() for rows in pictures]

    def by_scikit_learn() -> list[list[int]]:
        return [
            [reference_clusters(rows, levels, min_points[0]).max() + 1 for levels in radii]
            for rows in pictures
        ]

    (found, ours), (expected, theirs) = timed(by_sightword), timed(by_scikit_learn)
    if found != expected:
        raise SystemExit("the Martingale and scikit-learn found different numbers of clusters")
    return [
        f"the Martingale against scikit-learn's DBSCAN at each level: {len(pictures)} `wang` "
        f"pictures, {realisations} realisations, `minPts` {min_points[0]}",
        f"{theirs / ours:,.0f} times ({ours * 1000:.1f} ms against {theirs:.1f} s)",
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=float, default=1, help="a share of the full benchmark")
    size = parser.parse_args().size

    def scaled(full: int) -> int:
        return max(1, round(full * size))

    with threadpool_limits(1):
        rows = clustering_rows(scaled(350), scaled(WORDS))
        rows.append(martingale_row(scaled(10), scaled(martingale.REALISATIONS)))
    print(markdown(["measure", "measured"], rows))


if __name__ == "__main__":
    main()
