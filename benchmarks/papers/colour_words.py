"""Dahl and Aanæs: Tables 1 and 2."""

from typing import NamedTuple

import numpy as np

from benchmarks.measuring import markdown
from benchmarks.papers.experiment import Index, Pictures
from sightword.evaluation.metrics import precision_at
from sightword.features import coloured_sift, sets
from sightword.features.extraction import Features
from sightword.methods.colour_words import POINTS, SAMPLE_PICTURES
from sightword.schema import Settings

WORDS = 10_000
DIMENSIONS = (6, 11, 15)
TABLE_1 = {  # by colour and clustering
    (True, "kmeans"): (81.7, 87.2, 88.4),
    (True, "lf"): (84.0, 87.5, 89.9),
    (False, "kmeans"): (73.3, 81.6, 82.2),
    (False, "lf"): (76.3, 81.9, 83.9),
}
TABLE_2 = {128: 85.7, 131: 89.6}
NAMES = {"kmeans": "k-means", "lf": "leader-follower"}


class Split(NamedTuple):
    """The paper's protocol: three views of each object are indexed, and the last is the query."""

    stored: Pictures
    features: list[Features]
    groups: np.ndarray
    queries: list[Features]

    @classmethod
    def of_ukbench(cls, objects: int | None = None) -> "Split":
        pictures = Pictures.named("ukbench")
        if objects:
            pictures = pictures.where(np.arange(len(pictures.paths)) < 4 * objects)
        last = pictures.places() == 3
        stored, queries = pictures.where(~last), pictures.where(last)
        (extractor,) = sets.of_method(Settings(method="colour-words"))
        return cls(stored, stored.features(extractor), queries.groups, queries.features(extractor))

    def accuracy(self, index: Index) -> float:
        """The percentage of right pictures in the top 3."""
        right = index.right(index.scores(self.queries), self.groups)
        return float(100 * precision_at(right, 3).mean())


def measure() -> dict:
    split = Split.of_ukbench()

    def cell(**options: object) -> float:
        settings = Settings(method="colour-words", words=WORDS, **options)
        return split.accuracy(Index.build(split.stored, split.features, settings))

    return {
        "reduced": [
            [cell(colour=colour, clustering=clustering, dimensions=d) for d in DIMENSIONS]
            for colour, clustering in TABLE_1
        ],
        "full": [cell(clustering="kmeans", dimensions=d) for d in TABLE_2],
    }


def report(results: dict) -> str:
    def beside(ours: list[float], papers: tuple[float, ...]) -> list[str]:
        return [f"{our:.1f} ({paper})" for our, paper in zip(ours, papers, strict=True)]

    reduced = [
        ["with" if colour else "without", NAMES[clustering], *beside(ours, papers)]
        for ((colour, clustering), papers), ours in zip(
            TABLE_1.items(), results["reduced"], strict=True
        )
    ]
    full = [["k-means", *beside(results["full"], tuple(TABLE_2.values()))]]
    cells = np.reshape(results["reduced"], (2, 2, -1))
    papers = np.reshape(list(TABLE_1.values()), cells.shape)
    colour, papers_colour = (np.mean(table[0] - table[1]) for table in (cells, papers))
    leaders, papers_leaders = (np.mean(table[:, 1] - table[:, 0]) for table in (cells, papers))
    return f"""\
## Dahl and Aanæs: `colour-words`

"Effective image database search via dimensionality reduction", 2008. The set is the first 1,400
pictures of `ukbench`: three views of each object are indexed, and the fourth is the query. A cell
is the percentage of right pictures in the top 3 with {WORDS:,} words; the paper's is in brackets.
With 350 queries, a difference of a point or less is within chance.

Table 1:

{markdown(["colour", "clustering", *(f"{d} dimensions" for d in DIMENSIONS)], reduced)}

Table 2:

{markdown(["clustering", "128 dimensions", "131, with colour"], full)}

Over Table 1, colour changes the score by {colour:+.1f} points (paper: {papers_colour:+.1f}), and
leader-follower in place of k-means by {leaders:+.1f} (paper: {papers_leaders:+.1f}).

Deviations:

- **Other features**, which moves every cell. The paper used those supplied with the set. These are
  up to {coloured_sift.KEYPOINTS:,} of Sightword's RootSIFT, from pictures recompressed at JPEG
  quality 80.
- **Leader-follower is not ahead throughout.** It trails at 6 dimensions. Its words have one radius,
  so dense regions get a few very common words. The k-means tree has the paper's ten branches and
  four levels, but gives each branch leaves in proportion to its points, which evens out the words.
  That is the likely cause; it was not tested apart.
- **Full SIFT with colour is the best cell**, where the paper's is 15 dimensions by 0.3 points. The
  reduction costs these descriptors about three points, and makes assignment cheaper.
- **Bandwidths come from the data**, since the paper gives none. They fall in equal steps from the
  spread of the points to a last one, which a search finds so that there are exactly {WORDS:,}
  words. The paper's vocabularies have 8,000 to 12,000.
- **Training reads a sample**: {POINTS:,} descriptors of {SAMPLE_PICTURES} of the indexed pictures.
  Stored pictures and queries alike are then assigned to their nearest word.
- **Weights are log((N + 1) / n)**, so that a collection of one picture can be searched. The overlap
  is the sum of the smaller of each pair of frequencies; the paper's equation 5 is a misprint.
"""
