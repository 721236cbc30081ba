"""The model's embeddings in one catalogue, where some pictures may have none yet."""

import threading
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from sightword.features.extraction import Features
from sightword.features.meaning import COLUMNS
from sightword.index import scan
from sightword.index.catalogue import Catalogue
from sightword.runtime.kernels import kernel
from sightword.search import similar
from sightword.search.spaces import Space
from sightword.vocabulary.embeddings import DIMENSIONS, LENGTH, unit
from sightword.vocabulary.kmeans import nearest
from sightword.vocabulary.pca import Pca

SCANNED = "siglip"  # the other column is read only for a shortlist
SAMPLE = 2048  # pictures that stand for the collection
BLOCK = 2**12  # pictures reduced at a time
QUERY_STEPS = 2**13  # 768 products of this and 127 still fit int32
# The share of the plain embedding, when pictures of one kind are sought. The model knows kinds, but
# is poor at silhouettes and at following one object through its poses.
PLAIN_SHARE = 0.4

Masks = Sequence[np.ndarray]


class Meanings:
    def __init__(self, catalogue: Catalogue, known: "dict[bytes, dict[str, Space]]") -> None:
        """`known` outlives the catalogue, and holds the spaces of the latest sample."""
        self.catalogue, self._known, self._fitting = catalogue, known, threading.Lock()
        self._matrices = catalogue.matrices(SCANNED)

    @cached_property
    def embedded(self) -> list[np.ndarray]:
        """For each segment, the rows that are not blank."""
        return [*map(_filled, self._matrices)]

    @cached_property
    def sample(self) -> np.ndarray:
        """Embedded pictures, chosen by content alone, so a large collection's seldom changes."""
        present = np.flatnonzero(np.concatenate(self.pictures(self.catalogue.permitted())))
        _, firsts = np.unique(self.catalogue.digests[present], return_index=True)
        return present[firsts[:SAMPLE]]

    @cached_property
    def spaces(self) -> dict[str, Space]:
        key = self.catalogue.digests[self.sample].tobytes()
        with self._fitting:
            if (spaces := self._known.get(key)) is None:
                spaces = {n: Space(self.catalogue.gather(n, self.sample)) for n in COLUMNS}
                self._known.clear()
                self._known[key] = spaces
        return spaces

    def pictures(self, permitted: Masks) -> list[np.ndarray]:
        """Of the permitted views, the first of each picture, if it is embedded."""
        parts = len(self.catalogue.register.records)
        pairs = enumerate(zip(permitted, self.embedded, strict=True))
        return [mask & embedded & (number < parts) for number, (mask, embedded) in pairs]

    def features(
        self, positions: np.ndarray, names: Iterable[str] = (SCANNED, "embedding")
    ) -> Features:
        return {name: self.catalogue.gather(name, positions) for name in names}

    def nearest(
        self, direction: np.ndarray, permitted: Masks, count: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """The permitted, embedded views that point most that way, best first, and their cosines.

        Of a picture's pages, only the best.
        """
        catalogue = self.catalogue
        steps = np.rint(QUERY_STEPS * unit(direction[None])[0]).astype(np.int16)
        pairs = zip(self._matrices, permitted, strict=True)
        parallel = scan.map_for(len(catalogue.digests))
        scores = np.concatenate([*parallel(lambda pair: _closeness(*pair, steps), pairs)])
        if scores[catalogue.pictures :].any():
            best = np.zeros(catalogue.pictures, np.float32)
            np.maximum.at(best, catalogue.owners, scores)
            tops = np.flatnonzero(scores == best[catalogue.owners])
            _, firsts = np.unique(catalogue.owners[tops], return_index=True)  # pages may be equal
            scores *= np.bincount(tops[firsts], minlength=len(scores))
        positions = scan.best([scores], [scores > 0], catalogue.digests, count)
        return positions, scores[positions] - 1

    def blended(self, features: Features) -> np.ndarray:
        """Rows like those of the "embedding" column, which bring pictures of one kind together."""
        learned, plain = (
            self.spaces[SCANNED].centred(features[SCANNED]),
            unit(features["embedding"]),
        )
        joined = np.hstack([(1 - PLAIN_SHARE) ** 0.5 * learned, PLAIN_SHARE**0.5 * plain])
        return np.rint(LENGTH * unit(joined)).astype(np.int8)

    def compact(self, positions: np.ndarray) -> np.ndarray:
        """`blended`, and reduced so that a whole collection's fit in memory.

        A picture that is not embedded yet borrows the row of its closest lookalike in the sample.
        """
        sample = self.features(self.sample)
        pca = Pca.fit(self.blended(sample), DIMENSIONS)
        embedded, rows = np.concatenate(self.embedded), []
        for block in np.split(positions.copy(), range(BLOCK, len(positions), BLOCK)):
            if (waiting := ~embedded[block]).any():
                plain = unit(self.catalogue.gather("embedding", block[waiting]))
                block[waiting] = self.sample[nearest(plain, unit(sample["embedding"]))]
            points = self.blended(self.features(block)) @ pca.components
            rows.append(np.rint(LENGTH * unit(points)).astype(np.int8))
        return np.concatenate(rows)

    def similar(
        self, examples: Features, permitted: Masks, limit: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """As `similar.rank`, among the embedded pictures."""
        direction = self.spaces[SCANNED].centred(examples[SCANNED]).sum(axis=0)
        count = max(limit, similar.SHORTLIST)
        positions, cosines = self.nearest(direction, self.pictures(permitted), count)
        near, far = np.split(positions, [similar.SHORTLIST])
        rows = self.blended(self.features(near))
        order, scores = similar.rank(
            [rows], [np.ones(len(near), bool)], self.blended(examples), count
        )
        trailing = scores.min(initial=1) * (1 + cosines[len(near) :]) / 2
        return np.r_[near[order], far][:limit], np.r_[scores, trailing][:limit]


@kernel
def _filled(rows: np.ndarray) -> np.ndarray:
    filled = np.zeros(len(rows), np.bool_)
    for row in range(len(rows)):
        for value in rows[row]:
            if value:
                filled[row] = True
                break
    return filled


@kernel
def _closeness(rows: np.ndarray, permitted: np.ndarray, query: np.ndarray) -> np.ndarray:
    """One plus the cosine of each permitted row that is not blank; 0 for the rest."""
    closeness = np.zeros(len(rows), np.float32)
    for row in range(len(rows)):
        if permitted[row]:
            dot = square = np.int32(0)
            for d in range(len(query)):
                value = np.int32(rows[row, d])
                dot = np.int32(dot + value * np.int32(query[d]))
                square = np.int32(square + value * value)
            if square:
                closeness[row] = max(1e-6, 1 + dot / (QUERY_STEPS * np.sqrt(square)))
    return closeness
