"""The pictures that a query is sought among: those of an index, or a single one."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache, partial

import numpy as np

from sightword.compare.evidence import Context, Evidence
from sightword.compare.keypoints import align_either_way
from sightword.compare.raster import Raster
from sightword.features import perceptual_hash
from sightword.features.geometry import Geometry
from sightword.features.perceptual_hash import ALL_BITS, COLOUR_BITS, same_picture
from sightword.features.views import View
from sightword.index import scan
from sightword.index.catalogue import Catalogue
from sightword.methods.protocol import Scorer
from sightword.methods.signatures import Quantised, SignatureScorer
from sightword.runtime.threads import promptly
from sightword.runtime.timing import stage
from sightword.search.scene import Look, Scene
from sightword.search.sightings import Sighting
from sightword.search.standings import Standings
from sightword.vocabulary.embeddings import LENGTH, unit

# The pixels of a view's page, with a longest side of about so many; None if they are out of reach.
ReadPage = Callable[[int, int], np.ndarray | None]

SHORTLIST = 64  # by words, and as many by words and colour together
HASH_WORTH = np.exp(-np.arange(257, dtype=np.float32) / 24)  # by the bits that differ
BY_HASH = 16  # candidates by perceptual hash, for a query that its keypoints do not settle
CHANCE_RANK = 32  # the score at this rank is taken for what chance gives
NO_WORDS = 1e-4  # the score of a picture that shares none, so that other evidence can order those
# Light changes colours and a grey query has none, so unlike colours count against a picture only
# this far: they leave it this much of the 1.3 that equal colours give.
COLOUR_FLOOR = 0.3
HARD_COLOUR_FLOOR = 1.5  # a view that needs a closer look is often one in other light
# Pages of text, or forms, can have equal thumbnails. Where both pictures are rich in keypoints,
# a duplicate must have a good share of them in common too.
RICH, SHARE_OF_DUPLICATE = 200, 0.15
EMBEDDING_WEIGHT = 1.5  # the same embedding counts 4.5 times an unrelated one


class Gallery(ABC):
    """Views, by their positions. Each query has a gallery of its own."""

    def __init__(self) -> None:
        self.judged: dict[tuple[Sighting, ...], list[Evidence]] = {}  # so that it is gathered once

    @abstractmethod
    def standings(self, sightings: Sequence[Sighting]) -> Standings: ...

    @abstractmethod
    def view(self, position: int) -> View: ...

    @abstractmethod
    def cell(self, name: str, position: int) -> np.ndarray: ...

    @abstractmethod
    def raster(self, position: int, side: int) -> Raster | None:
        """The view's whole page, unless its pixels are out of reach."""

    @abstractmethod
    def picture(self, position: int) -> int:
        """The position of the first view of the same picture."""

    @abstractmethod
    def is_the_query(self, position: int) -> bool:
        """Whether it is known to be the very same file."""

    @abstractmethod
    def candidates(self, look: Look) -> list[int]:
        """For a look at the whole query, the likeliest first."""

    @abstractmethod
    def shortlists(
        self, look: Look, masks: Sequence[np.ndarray], count: int
    ) -> Iterator[dict[int, float]]:
        """For each subset of a look's keypoints, the likeliest, and how far each stands out."""

    @abstractmethod
    def lookalikes(self, scene: Scene) -> list[int]:
        """Views that may have the same thumbnail."""

    def shortlist(self, look: Look, count: int) -> list[int]:
        """For a look at a part of the query."""
        (found,) = self.shortlists(look, [np.ones(len(look.descriptors), bool)], count)
        return list(found)

    def sight_all(self, tasks: Sequence[tuple[Look, int]]) -> list[Sighting]:
        return [*promptly(lambda task: self.sight(*task), tasks)] if tasks else []

    def sight(self, look: Look, position: int) -> Sighting:
        """Align a look with a view, by keypoints and thumbnails alone."""
        cell, view, scene = partial(self.cell, position=position), self.view(position), look.scene
        aligned = align_either_way(look.geometry, Geometry.stored(cell))
        keypoints = min(len(aligned.a.places), len(aligned.b.places))
        is_whole_frame = (
            look.is_glance
            and view.is_whole
            and same_picture(
                scene.features["thumbnail"], aligned.a.size, cell("thumbnail"), aligned.b.size
            )
            # In a repeating pattern, not even a picture's own keypoints pair up.
            and (
                keypoints < RICH
                or aligned.inliers >= SHARE_OF_DUPLICATE * keypoints
                or self.is_the_query(position)
            )
        )
        return Sighting(
            aligned,
            look.placement,
            scene.size,
            view,
            is_whole_frame,
            position=position,
            look=look,
            is_likely=is_whole_frame or aligned.is_promising,
        )


class IndexGallery(Gallery):
    """The permitted views of a snapshot. It remembers what the words have said of each."""

    def __init__(
        self,
        catalogue: Catalogue,
        scorer: Scorer,
        permitted: Sequence[np.ndarray],
        scene: Scene,
        embedding: np.ndarray,
        read: ReadPage,
        is_the_query: Callable[[int], bool],
    ) -> None:
        super().__init__()
        self._catalogue, self._scorer, self._permitted = catalogue, scorer, permitted
        self._likeness = {"embedding": embedding[0], "histogram": scene.features["histogram"][0]}
        self._own = {name: unit(own[None])[0] for name, own in self._likeness.items()}
        self._hash = perceptual_hash.of(scene.features)["perceptual_hash"][0]
        self._read, self._is_the_query = cache(read), is_the_query
        self.words = np.zeros(0, np.float32)  # for each view, from the looks at the whole query
        self.pool: set[int] = set()  # the views that have been candidates
        self._latest: tuple[Look, Quantised] | None = None

    def view(self, position: int) -> View:
        return self._catalogue.view(position)

    def cell(self, name: str, position: int) -> np.ndarray:
        return self._catalogue.cell(name, position)

    def raster(self, position: int, side: int) -> Raster | None:
        pixels, view = self._read(position, side), self.view(position)
        return None if pixels is None else Raster(pixels, (view.page_width, view.page_height))

    def picture(self, position: int) -> int:
        catalogue = self._catalogue
        return position if position < catalogue.pictures else int(catalogue.owners[position])

    def is_the_query(self, position: int) -> bool:
        return self._is_the_query(position)

    def candidates(self, look: Look) -> list[int]:
        with stage("scan"):
            parts = self._signatures.scan(self._quantised(look))
            by_words = self.best(parts, SHORTLIST)
            # Among a million pictures, a hard view shares fewer words than chance gives to some.
            by_colour_too = self.best(self._weighed(parts, self._hash, COLOUR_BITS), SHORTLIST)
        words = np.concatenate(parts)
        self.words = np.maximum(self.words, words) if len(self.words) else words
        shortlist = np.union1d(by_words, by_colour_too)
        self.pool.update(shortlist.tolist())
        strengths = self.strengths(shortlist, words)
        ranked = shortlist[np.lexsort((self._catalogue.digests[shortlist], -strengths))]
        # In turn by all the evidence and by words alone, since embedding and colour can mislead.
        pairs = zip(ranked.tolist(), by_words.tolist(), strict=False)
        return list(dict.fromkeys(position for pair in pairs for position in pair))

    def shortlists(
        self, look: Look, masks: Sequence[np.ndarray], count: int
    ) -> Iterator[dict[int, float]]:
        quantised = self._quantised(look)

        def within(mask: np.ndarray) -> dict[int, float]:
            parts = self._signatures.scan(quantised.only(mask))
            positions = self.best(parts, CHANCE_RANK)
            scores = np.concatenate(parts)[positions] + NO_WORDS
            return dict(
                zip(positions[:count].tolist(), (scores / scores[-1:]).tolist(), strict=False)
            )

        return promptly(within, masks) if masks else iter(())

    def lookalikes(self, scene: Scene) -> list[int]:
        phash = perceptual_hash.of(scene.features)["perceptual_hash"][0]
        ones = [np.ones(len(mask), np.float32) for mask in self._permitted]
        found = self.best(self._weighed(ones, phash, ALL_BITS), BY_HASH).tolist()
        self.pool.update(found)
        return found

    def strengths(
        self, positions: np.ndarray, words: np.ndarray, colour_floor: float = COLOUR_FLOOR
    ) -> np.ndarray:
        """By all the evidence but geometry: words, embedding and colour."""
        embeddings, colours = (
            self._catalogue.gather(name, positions) @ unit(self._likeness[name][None])[0] / length
            for name, length in (("embedding", LENGTH), ("histogram", 255))
        )
        return (
            (words[positions] + NO_WORDS)
            * np.exp(EMBEDDING_WEIGHT * embeddings)
            * (colours + colour_floor)
            * (1 + COLOUR_FLOOR)
            / (1 + colour_floor)
        )

    def standings(self, sightings: Sequence[Sighting]) -> Standings:
        positions = np.array(sorted({*self.pool, *(one.position for one in sightings)}), np.int64)
        strengths = self.strengths(positions, self.words, HARD_COLOUR_FLOOR)
        rank = min(CHANCE_RANK, len(self.words) // 4)  # the last of a few is far below chance
        chance = np.sort(self.words[[*self.pool]])[::-1][rank - 1 : rank] + NO_WORDS

        def likeness(position: int) -> Context:
            colours = float(self.cell("histogram", position)[0] @ self._own["histogram"]) / 255
            if len(self.pool) < CHANCE_RANK:
                return Context(colours)
            prominence = math.log((self.words[position] + NO_WORDS) / chance[0])
            look = float(self.cell("embedding", position)[0] @ self._own["embedding"]) / LENGTH
            return Context(colours, 1, math.tanh(prominence / 3), look)

        by_position = dict(zip(positions.tolist(), strengths.tolist(), strict=True))
        return Standings(by_position, sightings, self.picture, likeness)

    def expand(self, positions: Collection[int]) -> None:
        """Let other views of what the query shows speak for it too (Chum et al., 2007)."""
        for name, own in self._likeness.items():
            others = (self.cell(name, position)[0] for position in positions)
            self._likeness[name] = sum(others, own.astype(np.float32))

    def best(self, scores: Sequence[np.ndarray], count: int) -> np.ndarray:
        return scan.best(scores, self._permitted, self._catalogue.digests, count)

    def by_words(self, count: int) -> list[int]:
        return self.best(np.split(self.words, self._catalogue.firsts[1:-1]), count).tolist()

    @property
    def _signatures(self) -> SignatureScorer:
        assert isinstance(self._scorer, SignatureScorer), "no other method takes looks"
        return self._scorer

    def _quantised(self, look: Look) -> Quantised:
        if self._latest is None or self._latest[0] is not look:
            self._latest = look, self._signatures.quantise(look.descriptors)
        return self._latest[1]

    def _weighed(
        self, scores: Sequence[np.ndarray], phash: np.ndarray, bits: np.ndarray
    ) -> list[np.ndarray]:
        pairs = zip(scores, self._catalogue.matrices("perceptual_hash"), strict=True)
        parallel = scan.map_for(len(self._catalogue.digests))
        return list(parallel(lambda p: scan.weighed_by_hash(*p, phash, bits, HASH_WORTH), pairs))
