"""A stored vocabulary, which turns a picture's features into its row of a segment."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from sightword import methods
from sightword.features import perceptual_hash
from sightword.features.extraction import Features
from sightword.features.geometry import Geometry
from sightword.index.segment import Entry
from sightword.schema import Settings, VocabularyInfo
from sightword.storage import files
from sightword.storage.manifest import Generation
from sightword.storage.repository import Repository
from sightword.storage.store import Chunks
from sightword.vocabulary import embeddings

EMBEDDINGS = "embeddings/"


class Vocabulary:
    """A method's trained arrays, with those of the embedding, which every method has."""

    def __init__(
        self, settings: Settings, info: VocabularyInfo, arrays: Mapping[str, np.ndarray]
    ) -> None:
        self.settings, self.info, self.arrays = settings, info, arrays
        self.size = info.words or 0
        self.model = methods.named(settings.method).load(arrays, settings)
        self._embeddings = {
            k.removeprefix(EMBEDDINGS): v for k, v in arrays.items() if k.startswith(EMBEDDINGS)
        }

    @classmethod
    def load(cls, repo: Repository, generation: Generation) -> Self:
        about, arrays = files.mapped(repo.store, key(repo, generation))
        return cls(generation.settings, VocabularyInfo(**about["info"]), arrays)

    def encoded(self) -> Chunks:
        return files.encode({"info": self.info.model_dump()}, self.arrays)

    @cached_property
    def digest(self) -> str:
        """Tells vocabularies apart, which a generation's name does not once `check` rebuilds it."""
        header = self.encoded()[0]  # with the checksum of every array
        return hashlib.sha256(header).hexdigest()

    def embedding(self, features: Features) -> np.ndarray:
        return embeddings.project(self._embeddings, features["global_descriptor"])

    def entry(self, features: Features) -> Entry:
        entry = self.model.encode(features)
        shared = Geometry.of(features)._asdict() | perceptual_hash.of(features)
        return replace(
            entry, columns=entry.columns | shared | {"embedding": self.embedding(features)}
        )


def key(repo: Repository, generation: Generation) -> str:
    return repo.key("vocabularies", generation.name)
