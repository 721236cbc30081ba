"""Gialampoukidis et al.: Table 1 and the curve over k."""

import numpy as np

from benchmarks.measuring import markdown
from benchmarks.papers.experiment import Index, Pictures
from sightword.evaluation.metrics import average_precision, nmi
from sightword.features.sets import BASIC
from sightword.index.frequencies import Frequencies
from sightword.methods import sift_words
from sightword.methods.bag_of_words import DESCRIPTORS_PER_WORD
from sightword.schema import Settings
from sightword.vocabulary.kmeans import kmeans, nearest

GRID = (100, 250, 500, 1000, 2000, 4000)
SEEDS = range(5)  # of the clustering of pictures, whose NMI varies by a few hundredths
PAPER = {  # the estimate; then mAP and NMI, at the estimate and at the best k
    "wang": (2180, 0.1967, 0.2040, 0.3076, 0.3241),
    "caltech": (1840, 0.1249, 0.1560, 0.4233, 0.4439),
}


def measure() -> dict:
    results = {}
    for name in PAPER:
        pictures = Pictures.named(name)
        features = pictures.features(BASIC)
        runs = {}
        for words in ("auto", *GRID):
            if words != "auto" and words == runs["auto"]["words"]:
                runs[str(words)] = runs["auto"]
                continue
            index = Index.build(pictures, features, Settings(method="sift-words", words=words))
            runs[str(words)] = index.info.model_dump() | quality(index)
        results[name] = runs
    return results


def quality(index: Index) -> dict[str, float]:
    frequencies = Frequencies([index.segment], index.info.words, 2)
    right = index.right(np.array([frequencies.score(bag)[0] for bag in index.entries]))
    vectors = np.zeros((len(index.entries), index.info.words), np.float32)
    for vector, bag in zip(vectors, index.entries, strict=True):
        vector[bag.words] = frequencies.unit(bag)
    groups = index.pictures.groups
    options = len(set(groups)), sift_words.ITERATIONS, sift_words.RESTARTS
    partitions = (nearest(vectors, kmeans(vectors, *options, seed)) for seed in SEEDS)
    return {
        "mAP": float(average_precision(right, right.sum(axis=1)).mean()),
        "NMI": float(np.mean([nmi(groups, partition) for partition in partitions])),
    }


def report(results: dict) -> str:
    rows = []
    for name, runs in results.items():
        estimate, *scores = PAPER[name]
        auto = runs["auto"]
        size = f"{auto['estimate']:,}"
        if auto["words"] != auto["estimate"]:
            size += f", clamped to {auto['words']:,}"
        rows.append([f"`{name}`", "estimated k", f"{estimate:,}", size])
        for measure, at_estimate, best in ("mAP", *scores[:2]), ("NMI", *scores[2:]):
            peak = max(runs.values(), key=lambda run: run[measure])
            ours, our_best = auto[measure], peak[measure]
            rows += [
                ["", f"{measure} at the estimate", f"{at_estimate:.4f}", f"{ours:.4f}"],
                ["", f"best {measure}", f"{best:.4f}", f"{our_best:.4f} (k = {peak['words']:,})"],
                ["", "ratio", f"{at_estimate / best:.4f}", f"{ours / our_best:.4f}"],
            ]
    curves = [
        [f"`{name}` {measure}", *(f"{runs[str(k)][measure]:.3f}" for k in GRID)]
        for name, runs in results.items()
        for measure in ("mAP", "NMI")
    ]
    return f"""\
## Gialampoukidis, Vrochidis and Kompatsiaris: `sift-words`

"Incremental estimation of visual vocabulary size for image retrieval", 2016. The DBSCAN-Martingale
estimates the number of words k from 200 pictures. For mAP, every picture is a query and is left out
of its own full ranking. NMI compares the classes with a k-means clustering of the pictures' tf-idf
vectors, and is the mean over {len(SEEDS)} seeds.

Table 1:

{markdown(["set", "measure", "paper", "Sightword"], rows)}

The curve over k, which the paper gives only as a figure:

{markdown(["k", *(f"{k:,}" for k in GRID)], curves)}

Deviations:

- **The estimate is smaller.** It counts dense patterns among one picture's descriptors, which
  depends on the detector: the paper used LIP-VIREO's SIFT, and these are Sightword's RootSIFT. Many
  pictures hold no such pattern, so `auto` keeps to {sift_words.FLOOR:,} words at least.
- **The stable count ignores zero.** The paper takes the count most robust to `minPts` from 5 to 30.
  Nearly every picture gives zero over most of that range, so Sightword takes the nonzero majority
  vote that holds for the most values, and zero only if there is none.
- **Scores are not comparable one for one.** The paper's queries come from another paper. Here the
  tf-idf vectors are also scaled to unit length before the Euclidean distance, so that a picture
  with few words is not near everything, and `n_i` is the number of pictures that hold a word.
- **`caltech` is another subset.** The paper does not name its 21 classes or 2,516 pictures; this
  one has 21 classes of 40.
- **The grid is coarser**: {len(GRID)} sizes in place of 40, so the best k lies on the grid or at
  the estimate. k-means has the paper's {sift_words.RESTARTS} restarts and {sift_words.ITERATIONS}
  iterations, but runs on a sample: {sift_words.POINTS:,} descriptors, or {DESCRIPTORS_PER_WORD} a
  word if that is more.
"""
