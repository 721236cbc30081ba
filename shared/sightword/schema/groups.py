"""Groups of pictures: copies, and clusters."""

from typing import Literal

from sightword.schema.base import Schema, omitted_when_none
from sightword.schema.pictures import Record
from sightword.schema.search import Region


class Copy(Schema):
    """A member of a group of duplicates, and how it relates to the group's best copy."""

    id: str
    kind: Literal["best", "identical", "resized", "edited"]
    spare: bool = False  # deleting it loses nothing that the best copy lacks
    why: str = ""  # in a few words: what makes it the best, spare, or worth keeping
    links: list[str] = []  # the ids of other names of the same file
    differences: list[Region] = []  # boxes around the places where it is unlike the best copy
    collection: str | None = omitted_when_none()  # if it is in the one that was compared against
    version: int | None = omitted_when_none()  # changes when the id gets another picture
    image: Record | None = omitted_when_none()


def spare_bytes(groups: list[list[Copy]]) -> int:
    return sum(copy.image.size for group in groups for copy in group if copy.spare and copy.image)


class Cluster(Schema):
    ids: list[str]  # the most typical first
    representatives: list[Record] = []
