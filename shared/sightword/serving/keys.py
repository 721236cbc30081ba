"""The keys that a collection's filters can test."""

from sightword.schema import Keys
from sightword.state.snapshot import Snapshot


def in_use(snapshot: Snapshot | None) -> Keys:
    raise NotImplementedError
