"""Groups of pictures: copies, and clusters."""

from typing import Literal

from sightword.schema.base import Schema, omitted_when_none
from sightword.schema.pictures import Info, Record
from sightword.schema.search import Region

Kind = Literal["best", "identical", "resized", "edited"]
SAME_BYTES = "the same bytes"


class Copy(Schema):
    """A member of a group of duplicates, and how it relates to the group's best copy."""

    id: str
    kind: Kind
    spare: bool = False  # deleting it loses nothing that the best copy lacks
    why: str = ""  # in a few words: what makes it the best, spare, or worth keeping
    links: list[str] = []  # the ids of other names of the same file
    differences: list[Region] = []  # boxes around the places where it is unlike the best copy
    collection: str | None = omitted_when_none()  # if it is in the one that was compared against
    version: int | None = omitted_when_none()  # changes when the id gets another picture
    image: Record | None = omitted_when_none()


def spare_bytes(groups: list[list[Copy]]) -> int:
    return sum(copy.image.size for group in groups for copy in group if copy.spare and copy.image)


def own_info(copy: Info, best: Info) -> str | None:
    """In words, what a copy says about itself that the best one does not."""
    keywords = [word for word in copy.keywords if word not in best.keywords]
    said = dict(copy) | {"keywords": keywords}
    names = [name for name, value in said.items() if value and value != getattr(best, name)]
    return f"has its own {', '.join(names).replace('taken', 'date')}" if names else None


class Relocation(Schema):
    """What became of one file when spare copies were moved aside, or back."""

    id: str
    status: Literal["moved", "skipped", "failed"]
    source: str | None = None  # where it was
    target: str | None = None  # and where it is now
    size: int = 0  # bytes; none for a further name of a file
    error: str | None = omitted_when_none()  # why it stayed


class Cluster(Schema):
    ids: list[str]  # the most typical first
    representatives: list[Record] = []
