"""Pictures: their records, and the writes and listings of those."""

from typing import Annotated, Any, Literal

from pydantic import Field

from sightword.schema.base import Id, Metadata, Request, Schema, SourcePath, omitted_when_none


class Source(Request):
    """The file that a picture was read from. Size and time let a rerun skip reading it."""

    path: SourcePath
    size: Annotated[int, Field(ge=0)]
    modified: str = Field(max_length=64)  # opaque: nanoseconds for a file, the ETag in a bucket


class Upload(Request):
    data: bytes = Field(repr=False)
    id: Id | None = None  # None: the content's SHA-256
    name: str | None = None  # what messages call the picture, if not its id
    metadata: Metadata | None = None  # None: keep what the id has
    source: Source | None = None
    replace: bool = False
    in_place: bool = False  # read the original from `source` in future; embedded only


class Edit(Request):
    id: Id
    metadata: Metadata
    merge: bool = False  # keep the keys that `metadata` does not have


class Lookup(Request):
    """Asks what the collection knows of a file, without sending it."""

    id: Id
    source: Source | None = None


class Links(Schema):
    """Signed, expiring addresses that an `<img>` can load."""

    preview: str
    view: str
    original: str


class Record(Schema):
    id: str
    sha256: str
    width: int
    height: int
    size: int  # of the original, in bytes
    format: str
    added: str  # ISO 8601, UTC
    source: Source | None = None
    in_place: bool = False
    metadata: dict[str, Any] = {}
    links: Links | None = omitted_when_none()


class Known(Schema):
    """The answer to a `Lookup`."""

    by_id: Record | None = None
    by_source: Record | None = None
    dismissed: bool = False  # a user removed the picture that came from this very file


class Page(Schema):
    images: list[Record]  # oldest first
    total: int
    next: str | None = None  # pass as `after` for the following page


class Outcome(Schema):
    """What became of one picture in a write."""

    id: str
    status: Literal["added", "replaced", "updated", "unchanged", "removed", "skipped", "failed"]
    error: str | None = omitted_when_none()  # why it failed or was skipped
    code: str | None = omitted_when_none()  # of the matching class in `errors`
