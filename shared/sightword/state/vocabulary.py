"""A stored vocabulary, which turns a picture's features into its row of a segment."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from sightword import methods
from sightword.features import perceptual_hash, sets
from sightword.features.extraction import Features
from sightword.features.geometry import Geometry
from sightword.features.views import View
from sightword.index.segment import Entry
from sightword.schema import VocabularyInfo
from sightword.state.extraction import Recipe
from sightword.storage import files
from sightword.storage.manifest import Generation
from sightword.storage.repository import Repository
from sightword.storage.store import Chunks
from sightword.vocabulary import embeddings

EMBEDDINGS = "embeddings/"


class Vocabulary:
    """A method's trained arrays, with those of the embedding, which every method has."""

    def __init__(
        self, generation: Generation, info: VocabularyInfo, arrays: Mapping[str, np.ndarray]
    ) -> None:
        self.recipe, self.info, self.arrays = recipe_of(generation), info, arrays
        self.settings = settings = generation.settings
        self.size = info.words or 0
        self.model = methods.named(settings.method).load(arrays, settings)
        self._embeddings = {
            k.removeprefix(EMBEDDINGS): v for k, v in arrays.items() if k.startswith(EMBEDDINGS)
        }

    @classmethod
    def load(cls, repo: Repository, generation: Generation) -> Self:
        about, arrays = files.mapped(repo.store, key(repo, generation))
        return cls(generation, VocabularyInfo(**about["info"]), arrays)

    def encoded(self) -> Chunks:
        return files.encode({"info": self.info.model_dump()}, self.arrays)

    @cached_property
    def digest(self) -> str:
        """Tells vocabularies apart, which a generation's name does not once `check` rebuilds it."""
        header = self.encoded()[0]  # with the checksum of every array
        return hashlib.sha256(header).hexdigest()

    def embedding(self, features: Features) -> np.ndarray:
        return embeddings.project(self._embeddings, features["global_descriptor"])

    def entries(self, views: Mapping[View, Features]) -> list[Entry]:
        """Of one picture."""
        first, *further = map(self.entry, views.values())
        for entry, view in zip(further, list(views)[1:], strict=True):
            entry.columns["view"] = np.array([view], np.int32)
        return [first, *further]

    def entry(self, features: Features) -> Entry:
        entry = self.model.encode(features)
        columns = Geometry.of(features)._asdict() | perceptual_hash.of(features)
        columns["embedding"] = self.embedding(features)
        for one in self.recipe.sets:
            columns |= {name: features.get(name, blank) for name, blank in one.columns.items()}
        return replace(entry, columns=entry.columns | columns)


def recipe_of(generation: Generation) -> Recipe:
    """A generation's segments all have the same columns, even once there are new feature sets."""
    listed = {key.rpartition("-")[0] for key in generation.features}
    needed = [s for s in sets.needed(generation.settings) if s.name in listed or not s.columns]
    return Recipe(needed, generation.settings.detail)


def key(repo: Repository, generation: Generation) -> str:
    return repo.key("vocabularies", generation.name)
