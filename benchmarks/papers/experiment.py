"""Runs a method on a labelled set as the engine does, without a store: extract, train, score."""

import hashlib
import re
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import platformdirs

from sightword import features as features_package
from sightword import methods
from sightword.evaluation.truth import read_truth
from sightword.features.extraction import Features
from sightword.features.sets import FeatureSet
from sightword.index import table
from sightword.index.segment import Entry, Segment
from sightword.methods.protocol import Model, Sample
from sightword.pictures.decode import decode
from sightword.schema import Settings, VocabularyInfo

CHECKOUT = Path(__file__).parents[2]
DATA = CHECKOUT.parent / "shared" / "data"
CACHE = platformdirs.user_cache_path("sightword") / "papers"


@dataclass(frozen=True)
class Pictures:
    paths: list[Path]
    groups: np.ndarray

    @classmethod
    def named(cls, name: str, each: int | None = None) -> "Pictures":
        """A set in the order of the numbers in its file names, or the first `each` of a group."""
        rows = sorted(read_truth(DATA / name), key=lambda row: _numbered(row.path))
        whole = cls([row.path for row in rows], np.array([row.group for row in rows]))
        return whole if each is None else whole.where(whole.places() < each)

    def places(self) -> np.ndarray:
        """Each picture's place within its group, from 0."""
        return np.tril(self.groups[:, None] == self.groups, -1).sum(axis=1)

    def where(self, wanted: np.ndarray) -> "Pictures":
        return Pictures([self.paths[i] for i in np.flatnonzero(wanted)], self.groups[wanted])

    def digests(self) -> np.ndarray:
        hashes = (hashlib.sha256(path.read_bytes()).digest()[:8] for path in self.paths)
        return np.array([int.from_bytes(digest) for digest in hashes], np.uint64)

    def features(self, extractor: FeatureSet) -> list[Features]:
        """Cached until the feature code changes."""
        sources = sorted(Path(features_package.__file__).parent.glob("*.py"))
        key = hashlib.sha256(repr([self.paths, *map(Path.read_bytes, sources)]).encode())
        file = CACHE / f"{extractor.key}-{key.hexdigest()[:16]}.npz"
        if not file.exists():
            pieces = table.pieces([_extract(path, extractor) for path in self.paths])
            found = {name: np.concatenate(parts) for name, parts in pieces.items()}
            CACHE.mkdir(parents=True, exist_ok=True)
            np.savez(unfinished := file.with_suffix(".part.npz"), **found)
            unfinished.replace(file)
        with np.load(file) as arrays:
            columns = table.from_arrays(dict(arrays))
        rows = range(len(self.paths))
        return [{name: column[row] for name, column in columns.items()} for row in rows]


@dataclass(frozen=True)
class Index:
    pictures: Pictures
    model: Model
    entries: list[Entry]
    segment: Segment
    info: VocabularyInfo | None = None

    @classmethod
    def build(cls, pictures: Pictures, features: Sequence[Features], settings: Settings) -> "Index":
        started = time.process_time()
        method = methods.named(settings.method)
        method.check(settings)
        digests, rows = np.unique(pictures.digests(), return_index=True)
        most = method.SAMPLE_PICTURES
        sample = Sample([features[row] for row in rows[:most]], digests[:most], len(rows), True)
        arrays, info = method.train(sample, settings)
        index = cls.of(pictures, features, method.load(arrays, settings), info.words or 0)
        seconds = time.process_time() - started
        print(f"{settings.model_dump(exclude_defaults=True)}: {seconds:.0f} s", file=sys.stderr)
        return replace(index, info=info)

    @classmethod
    def of(
        cls, pictures: Pictures, features: Sequence[Features], model: Model, words: int
    ) -> "Index":
        entries = [model.encode(picture) for picture in features]
        return cls(pictures, model, entries, Segment.build(entries, words))

    def scores(self, queries: Sequence[Features]) -> np.ndarray:
        score = self.model.scorer([self.segment])
        return np.array([score(query)[0] for query in queries])

    def right(self, scores: np.ndarray, groups: np.ndarray | None = None) -> np.ndarray:
        """Which answers are right, best first; ties go by content hash, never by file order.

        Without `groups`, the queries are the indexed pictures, each left out of its answers.
        """
        ties = np.broadcast_to(self.pictures.digests(), scores.shape)
        ranked = np.lexsort((ties, -scores))
        if groups is None:
            groups = self.pictures.groups
            ranked = ranked[ranked != np.arange(len(ranked))[:, None]].reshape(len(ranked), -1)
        return self.pictures.groups[ranked] == groups[:, None]


def _numbered(path: Path) -> list[str]:
    return [part.zfill(9) for part in re.split(r"(\d+)", str(path))]


def _extract(path: Path, extractor: FeatureSet) -> Features:
    picture = decode(path.read_bytes(), extractor.side)
    return extractor.extract(picture.pixels, (picture.width, picture.height))
