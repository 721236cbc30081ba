"""A stored vocabulary, which turns a picture's features into its row of a segment."""

import hashlib
from collections.abc import Mapping
from dataclasses import replace
from functools import cached_property
from typing import Self

import numpy as np

from sightword import methods
from sightword.features import fingerprint
from sightword.features.extraction import Features
from sightword.features.geometry import Geometry
from sightword.index.segment import Entry
from sightword.schema import Settings, VocabularyInfo
from sightword.storage import files
from sightword.storage.home import Home
from sightword.storage.manifest import Generation
from sightword.storage.store import Chunks
from sightword.vocabulary import looks

LOOKS = "looks/"


class Vocabulary:
    """A method's trained arrays, with those of the looks, which every method has."""

    def __init__(
        self, settings: Settings, info: VocabularyInfo, arrays: Mapping[str, np.ndarray]
    ) -> None:
        self.settings, self.info, self.arrays = settings, info, arrays
        self.size = info.words or 0
        self.model = methods.named(settings.method).load(arrays, settings)
        self._looks = {k.removeprefix(LOOKS): v for k, v in arrays.items() if k.startswith(LOOKS)}

    @classmethod
    def load(cls, home: Home, generation: Generation) -> Self:
        about, arrays = files.mapped(home.store, key(home, generation))
        return cls(generation.settings, VocabularyInfo(**about["info"]), arrays)

    def encoded(self) -> Chunks:
        return files.encode({"info": self.info.model_dump()}, self.arrays)

    @cached_property
    def digest(self) -> str:
        """Tells vocabularies apart, which a generation's name does not once `check` rebuilds it."""
        header = self.encoded()[0]  # with the checksum of every array
        return hashlib.sha256(header).hexdigest()

    def look(self, features: Features) -> np.ndarray:
        return looks.project(self._looks, features["appearance"])

    def entry(self, features: Features) -> Entry:
        entry = self.model.encode(features)
        shared = Geometry.of(features)._asdict() | fingerprint.of(features)
        return replace(entry, columns=entry.columns | shared | {"look": self.look(features)})


def key(home: Home, generation: Generation) -> str:
    return home.key("vocabularies", generation.name)
