"""Searching one snapshot: a shortlist by words, reordered by other evidence, then verified."""

import heapq
from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from sightword.features import perceptual_hash
from sightword.features.extraction import Features
from sightword.features.geometry import Geometry
from sightword.features.perceptual_hash import ALL_BITS, COLOUR_BITS
from sightword.index import scan
from sightword.index.catalogue import Catalogue
from sightword.methods.protocol import Model
from sightword.runtime.threads import ahead, promptly
from sightword.runtime.timing import stage
from sightword.schema import Verdict
from sightword.search import similar
from sightword.search.verdicts import RICH, boost, score_of, verdict_of
from sightword.search.verification import Verified, verify_either_way
from sightword.vocabulary.embeddings import LENGTH

SHORTLIST = 64  # by words, and as many by words and colour together
HASH_WORTH = np.exp(-np.arange(257, dtype=np.float32) / 24)  # by the bits that differ
BY_HASH = 16  # candidates by perceptual hash, for a query that its keypoints do not settle
NO_WORDS = 1e-4  # the score of a picture that shares none, so that other evidence can order those
# Light changes colours and a grey query has none, so unlike colours count against a picture only
# this far: they leave it this much of the 1.3 that equal colours give.
COLOUR_FLOOR = 0.3
EMBEDDING_WEIGHT = 1.5  # the same embedding counts 4.5 times an unrelated one
# Verification ends after this many candidates in a row fail: once one has matched, and until then.
PATIENCE = (4, 16)
MOST_VERIFIED = 32  # unless more hits are asked for

UNJUDGED: tuple[Verdict, None] = ("similar", None)


class Found(NamedTuple):
    position: int
    score: float
    verdict: Verdict = "similar"
    verified: Verified | None = None


class Searcher:
    def __init__(self, catalogue: Catalogue, model: Model) -> None:
        self.catalogue = catalogue
        self._score = model.scorer(catalogue.segments)

    def similar(
        self, embeddings: np.ndarray, permitted: Sequence[np.ndarray], limit: int
    ) -> list[Found]:
        with stage("similar"):
            positions, scores = similar.rank(
                self.catalogue.matrices("embedding"), permitted, embeddings, limit
            )
        return [Found(*pair) for pair in zip(positions.tolist(), scores.tolist(), strict=True)]

    def rank(self, query: Features, permitted: Sequence[np.ndarray], limit: int) -> list[Found]:
        """By the model's own score, as a paper has it. Verification only adds the verdicts."""
        with stage("scan"):
            parts = self._score(query)
            positions, scores = self._best(parts, permitted, limit), np.concatenate(parts)
        judged = self._verify(query, Geometry.of(query), positions.tolist())
        pairs = zip(positions.tolist(), scores[positions].tolist(), strict=True)
        return [Found(at, score, *judged.get(at, UNJUDGED)) for at, score in pairs]

    def match(
        self, query: Features, embedding: np.ndarray, permitted: Sequence[np.ndarray], limit: int
    ) -> list[Found]:
        """By all the evidence: words, embedding, colour and geometry."""
        coming_geometry = ahead(partial(Geometry.of, query))
        phash = perceptual_hash.of(query)["perceptual_hash"][0]
        with stage("scan"):
            parts = self._score(query)
            by_words = self._best(parts, permitted, max(limit, SHORTLIST))
            # Among a million pictures, a hard view shares fewer words than chance gives to some.
            by_colour_too = self._best(
                self._weighed(parts, phash, COLOUR_BITS), permitted, SHORTLIST
            )
        words = np.concatenate(parts)
        shortlist = np.union1d(by_words[:SHORTLIST], by_colour_too)
        strengths = self._strengths(query, embedding, np.union1d(by_words, by_colour_too), words)
        # In turn by all the evidence and by words alone, since embedding and colour can mislead.
        ranked = sorted(shortlist.tolist(), key=strengths.__getitem__, reverse=True)
        turns = [at for pair in zip(ranked, by_words.tolist(), strict=False) for at in pair]
        turns += by_words[SHORTLIST:].tolist()
        verify = partial(self._verify, query, coming_geometry())
        judged = verify(list(dict.fromkeys(turns))[: max(limit, MOST_VERIFIED)])

        if len(query["points"]) < RICH or all(v == "similar" for v, _ in judged.values()):
            likeness = self._weighed([np.ones_like(part) for part in parts], phash, ALL_BITS)
            by_hash = self._best(likeness, permitted, max(limit, BY_HASH))
            strengths |= self._strengths(query, embedding, by_hash, words)
            unseen = [at for at in by_hash.tolist() if at not in judged]
            judged |= verify([at for at in unseen if self._alike(query, at)])

        found = []
        for position in {*judged, *heapq.nlargest(limit, strengths, key=strengths.__getitem__)}:
            strength = strengths[position]
            verdict, verified = judged.get(position, UNJUDGED)
            strength *= boost(verified.central_inliers) if verified else 1
            found.append(Found(position, score_of(verdict, strength), verdict, verified))
        digests = self.catalogue.digests
        return sorted(found, key=lambda one: (-one.score, digests[one.position]))[:limit]

    def _best(
        self, scores: Sequence[np.ndarray], permitted: Sequence[np.ndarray], count: int
    ) -> np.ndarray:
        return scan.best(scores, permitted, self.catalogue.digests, count)

    def _weighed(
        self, scores: Sequence[np.ndarray], phash: np.ndarray, bits: np.ndarray
    ) -> list[np.ndarray]:
        pairs = zip(scores, self.catalogue.matrices("perceptual_hash"), strict=True)
        parallel = scan.map_for(len(self.catalogue.digests))
        return list(parallel(lambda p: scan.weighed_by_hash(*p, phash, bits, HASH_WORTH), pairs))

    def _alike(self, query: Features, position: int) -> bool:
        stored = (self.catalogue.cell(name, position) for name in ("thumbnail", "size"))
        return perceptual_hash.same_picture(query["thumbnail"], query["size"], *stored)

    def _strengths(
        self, query: Features, embedding: np.ndarray, positions: np.ndarray, words: np.ndarray
    ) -> dict[int, float]:
        gather = self.catalogue.gather
        embeddings = gather("embedding", positions) @ embedding[0].astype(np.float32) / LENGTH**2
        colours = gather("histogram", positions) @ query["histogram"][0].astype(np.float32) / 255**2
        strengths = (
            (words[positions] + NO_WORDS)
            * np.exp(EMBEDDING_WEIGHT * embeddings)
            * (colours + COLOUR_FLOOR)
        )
        return dict(zip(positions.tolist(), strengths.tolist(), strict=True))

    def _verify(
        self, query: Features, geometry: Geometry, positions: Sequence[int]
    ) -> dict[int, tuple[Verdict, Verified]]:
        judged: dict[int, tuple[Verdict, Verified]] = {}
        patience = PATIENCE[1]

        def judge(position: int) -> tuple[Verdict, Verified]:
            cell = partial(self.catalogue.cell, position=position)
            verified = verify_either_way(geometry, Geometry.stored(cell))
            return verdict_of(verified, query["thumbnail"], cell("thumbnail")), verified

        with stage("verify"):  # a few at a time, to share among the cores
            while patience > 0 and (turn := positions[len(judged) :][: 4 if patience > 2 else 2]):
                for position, judgement in zip(turn, promptly(judge, turn), strict=True):
                    judged[position] = judgement
                    patience = patience - 1 if judgement[0] == "similar" else PATIENCE[0]
        return judged
