"""Searching one snapshot."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sightword.features import fingerprint
from sightword.features.extraction import Features
from sightword.features.geometry import Geometry, with_mirrored_descriptors
from sightword.index import scan
from sightword.index.catalogue import Catalogue
from sightword.methods.parts import Model
from sightword.schema import Verdict
from sightword.search import similar
from sightword.search.verification import Verified, better, verify


class Found(NamedTuple):
    position: int
    score: float
    verdict: Verdict = "similar"
    verified: Verified | None = None


def judge(verified: Verified, thumbnail_a: np.ndarray, thumbnail_b: np.ndarray) -> Verdict:
    if fingerprint.same_picture(thumbnail_a, verified.a.size, thumbnail_b, verified.b.size):
        return "duplicate"
    return "match" if verified.is_match else "similar"


def confidence(verified: Verified, verdict: Verdict) -> float:
    return 1.0 if verdict == "duplicate" else verified.inliers / (verified.inliers + 10)


class Searcher:
    def __init__(self, catalogue: Catalogue, model: Model, *, reranked: bool) -> None:
        self.catalogue, self._reranked = catalogue, reranked
        self._score = model.scorer(catalogue.segments)

    def similar(
        self, looks: np.ndarray, permitted: Sequence[np.ndarray], limit: int
    ) -> list[Found]:
        positions, scores = similar.rank(self.catalogue.matrices("look"), permitted, looks, limit)
        return [Found(*pair) for pair in zip(positions.tolist(), scores.tolist(), strict=True)]

    def match(self, query: Features, permitted: Sequence[np.ndarray], limit: int) -> list[Found]:
        catalogue, geometry = self.catalogue, Geometry.of(query)
        scores = self._score(query)
        if self._reranked:
            flipped = self._score(with_mirrored_descriptors(query))
            layout = fingerprint.of(query)["colour_sketch"][0]
            colours = [scan.sketch_likeness(m, layout) for m in catalogue.matrices("colour_sketch")]
            scores = [(np.maximum(a, b) + 0.01) * c**2 for a, b, c in zip(scores, flipped, colours)]
        positions = scan.best(scores, permitted, catalogue.digests, max(limit, 20))
        found = []
        for rank, (position, score) in enumerate(
            zip(positions.tolist(), np.concatenate(scores)[positions].tolist())
        ):
            if rank >= 20:
                found.append(Found(position, score / 4 if self._reranked else score))
                continue
            stored = Geometry.stored(partial(catalogue.cell, position=position))
            verified = better(verify(geometry, stored), verify(geometry, stored, mirrored=True))
            verdict = judge(verified, query["thumbnail"], catalogue.cell("thumbnail", position))
            if self._reranked:
                score = score / 4 if verdict == "similar" else confidence(verified, verdict)
            found.append(Found(position, score, verdict, verified))
        return sorted(found, key=lambda one: -one.score)[:limit]
