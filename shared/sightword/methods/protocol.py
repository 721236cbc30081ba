"""The shape of a method: what it learns, what it stores and how it scores."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

import numpy as np

from sightword.features.extraction import Features
from sightword.index.segment import Entry, Segment
from sightword.schema import Settings, VocabularyInfo

Arrays = dict[str, np.ndarray]


@dataclass(frozen=True)
class Sample:
    """What a method learns from: distinct pictures, in the order of their content hashes."""

    features: Sequence[Features]
    digests: np.ndarray  # uint64, a content hash for each picture
    population: int  # distinct pictures in the whole collection
    strict: bool  # a user asked: refuse an impossible size, where automatic training clamps it
    previous: Mapping[str, np.ndarray] = field(default_factory=dict)  # the serving vocabulary
    report: Callable[[float], None] = lambda fraction: None


class Trained(NamedTuple):
    arrays: Arrays
    info: VocabularyInfo


class Scorer(Protocol):
    def __call__(self, query: Features) -> list[np.ndarray]:
        """For each segment, a float32 score in 0..1 for every row, removed or not."""


class Model(Protocol):
    """A trained method. Safe to share between threads."""

    def encode(self, features: Features) -> Entry:
        """What a segment stores so that this model can score the picture."""

    def scorer(self, segments: Sequence[Segment]) -> Scorer:
        """Called once for each snapshot, so weights that depend on its pictures belong here."""


class Method(Protocol):
    """Each method is a module with these members, listed in `sightword.methods`."""

    SAMPLE_PICTURES: int  # the most that `train` is given, which bounds its memory

    def check(self, settings: Settings) -> None:
        """Raise `InvalidRequest` for options that this method does not have or cannot combine."""

    def train(self, sample: Sample, settings: Settings) -> Trained:
        """Must succeed on one picture with no keypoints, unless `sample.strict`."""

    def load(self, arrays: Mapping[str, np.ndarray], settings: Settings) -> Model: ...
