"""Pictures: their records, and the writes and listings of those."""

from typing import Annotated, Any, Literal

from pydantic import Field

from sightword import limits
from sightword.schema.base import Id, Metadata, Request, Schema, SourcePath, omitted_when_none


class Source(Request):
    """The file that a picture was read from. Size and time let a rerun skip reading it."""

    path: SourcePath
    size: Annotated[int, Field(ge=0)]
    modified: str = Field(max_length=64)  # opaque: nanoseconds for a file, the ETag in a bucket


class Info(Request):
    """What a file says about itself, in EXIF, IPTC and XMP. Its location is never read."""

    taken: str | None = None  # ISO 8601, as precise as the file has it
    title: str | None = None
    caption: str | None = None
    creator: str | None = None
    keywords: list[str] = []
    camera: str | None = None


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


class Move(Request):
    """Says what has become of a picture's file."""

    id: Id
    action: Literal["vanish", "restore"]


class Listing(Request):
    """Which records a page holds."""

    limit: Annotated[int, Field(ge=1, le=limits.HITS)] = 100
    after: str | None = Field(None, description="The `next` of the page before.")
    offset: Annotated[int, Field(ge=0, lt=2**31)] = 0
    filter: list[str] = Field(default=[], max_length=limits.FILTERS)
    text: str | None = Field(None, description="Words that its id, metadata or info must hold.")
    order: Literal["added", "taken"] = "added"
    missing: bool = Field(False, description="List the pictures whose files have vanished instead.")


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
    info: Info = Field(default_factory=Info)
    pages: int = 1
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


class Keys(Schema):
    """What filters can test."""

    keys: dict[str, list[str]]  # each with its commonest values


class Outcome(Schema):
    """What became of one picture in a write."""

    id: str
    status: Literal["added", "replaced", "updated", "unchanged", "removed", "skipped", "failed"]
    error: str | None = omitted_when_none()  # why it failed or was skipped
    code: str | None = omitted_when_none()  # of the matching class in `errors`
