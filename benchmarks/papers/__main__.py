"""Regenerate docs/papers.md: `python -m benchmarks.papers`, about 14 minutes of one core."""

import argparse
import json

from benchmarks.papers import colour_words, sift_versus_pca, vocabulary_size
from benchmarks.papers.experiment import CACHE, CHECKOUT

PAPERS = {
    "colour-words": colour_words,
    "vocabulary-size": vocabulary_size,
    "sift-versus-pca": sift_versus_pca,
}
INTRODUCTION = """\
# The papers, reproduced

Four of Sightword's [methods](methods.md) implement three papers. This page sets each paper's
results beside Sightword's. `python -m benchmarks.papers` writes it, by running each method's own
extractor, training, index and scorer on the labelled sets in `../shared/data`. Every run is seeded.

The labels are those of the sets' authors: UKBench (Nistér and Stewénius, 2006), WANG (Wang, Li and
Wiederhold, 2001), Caltech-101 (Fei-Fei, Fergus and Perona, 2004), COIL-20 (Nene, Nayar and Murase,
1996) and MPEG-7 CE-Shape-1 (Latecki, Lakämper and Eckhardt, 2000).
"""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--keep", nargs="+", default=[], choices=PAPERS, help="reuse these papers' last results"
    )
    kept = parser.parse_args().keep
    CACHE.mkdir(parents=True, exist_ok=True)
    sections = [INTRODUCTION]
    for name, paper in PAPERS.items():
        file = CACHE / f"{name}.json"
        if name not in kept or not file.exists():
            file.write_text(json.dumps(paper.measure()))
        sections.append(paper.report(json.loads(file.read_text())))
        print(sections[-1], flush=True)
    (CHECKOUT / "docs" / "papers.md").write_text("\n".join(sections), encoding="utf-8")


if __name__ == "__main__":
    main()
