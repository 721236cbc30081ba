"""SIFT versus PCA: the precision tables, and COIL-20."""

import numpy as np

from benchmarks.measuring import markdown
from benchmarks.papers.experiment import Index, Pictures
from sightword.evaluation.metrics import precision_at
from sightword.features import sets
from sightword.schema import Settings

EACH, TOP = 15, 10
METHODS = {
    "`keypoints`": Settings(method="keypoints"),
    "`global-pca`": Settings(method="global-pca"),
    "eigen-images": Settings(method="global-pca", eigenimages=True),
}
PAPER = {  # precision by SIFT, then by PCA
    "mpeg7": {"octopus": [0.9], "hammer": [0.7], "spoon": [0.65], "apple": [0.65], "tree": []},
    "wang": {
        "elephant": [0.8, 0.65],
        "flower": [0.7, 0.7],
        "bus": [0.4, 0.5],
        "dinosaur": [0.9, 0.8],
        "horse": [],
    },
}


def measure() -> dict:
    sets = {}
    for name, classes in PAPER.items():
        pictures = Pictures.named(name, EACH)
        sets[name] = pictures.where(np.isin(pictures.groups, list(classes)))
    coil = Pictures.named("coil20")
    sets["coil20"] = coil.where(coil.places() % 5 == 0)  # 15 of the 72 views, 25 degrees apart
    return {
        name: {title: _quality(pictures, settings) for title, settings in METHODS.items()}
        for name, pictures in sets.items()
    }


def _quality(pictures: Pictures, settings: Settings) -> dict:
    features = pictures.features(sets.needed(settings)[-1])
    index = Index.build(pictures, features, settings)
    right = index.right(index.scores(features))
    precision = precision_at(right, TOP)
    classes = sorted(set(pictures.groups.tolist()))
    return {
        "classes": {name: float(precision[pictures.groups == name].mean()) for name in classes},
        "precision": float(precision.mean()),
        "classified": float(right[:, 0].mean()),
    }


def report(results: dict) -> str:
    def by_class(name: str) -> str:
        rows = []
        for group, papers in PAPER[name].items():
            cells = [f"{run['classes'][group]:.2f}" for run in results[name].values()]
            for column, paper in enumerate(papers):
                cells[column] += f" ({paper:.2f})"
            rows.append([group, *cells])
        return markdown(["class", *METHODS], rows)

    measures = {"precision": f"precision at {TOP}", "classified": "classified by the nearest"}
    overall = [
        [f"`{name}`", title, *(f"{run[measure]:.2f}" for run in runs.values())]
        for name, runs in results.items()
        for measure, title in measures.items()
    ]
    return f"""\
## SIFT versus PCA: `keypoints` and `global-pca`

A comparison of direct SIFT matching with PCA of colour, texture and shape. Each set here has the
first {EACH} pictures of five classes. Every picture is a query, left out of its answers. Each cell
is the mean precision at {TOP}; the paper's is in brackets.

Table 1, binary pictures from `mpeg7`:

{by_class("mpeg7")}

Tables 2 and 3, colour pictures from `wang`:

{by_class("wang")}

Over all classes, with the grey `coil20`, for which the paper has no table ({EACH} views of each of
its 20 objects, 25 degrees apart):

{markdown(["set", "measure", *METHODS], overall)}

Deviations:

- **Other samples.** The paper does not say which {EACH} pictures it took, which were queries, or
  whether a query could find itself, which is worth up to 0.1. It lists four classes of five; tree
  and horse complete them here. Single cells can therefore differ widely in either direction.
- **SIFT does not always beat PCA**, as the paper concludes. Matching finds the same object or the
  same detail. Two elephants or two horses share little of either, though they do share colour.
- **What the paper leaves open is chosen here.** A match passes Lowe's ratio test, and a stored
  keypoint counts once. Hue enters the colour moments as a vector, since it is an angle. Colour,
  texture and shape weigh equally. Eigen-images are of 16 x 16 colour thumbnails.
- **Recall is left out**, because the paper's figures for it do not follow from its precisions.
"""
