"""Groups of pictures: copies, and clusters."""

from typing import Literal

from sightword.schema.base import Schema, omitted_when_none
from sightword.schema.pictures import Record


class Copy(Schema):
    """A member of a group of duplicates, and how it relates to the group's best copy."""

    id: str
    kind: Literal["best", "identical", "resized", "edited"]
    image: Record | None = omitted_when_none()


class Cluster(Schema):
    ids: list[str]  # the most typical first
    representatives: list[Record] = []
