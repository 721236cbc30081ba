"""Pictures: their records, and the writes and listings of those."""

import json
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from sightword import limits
from sightword.schema.base import Id, Metadata, Request, Schema, SourcePath, omitted_when_none

REMOVED_EARLIER = "removed earlier"  # why a file is skipped

Sha256 = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Label = Annotated[str, Field(max_length=limits.LABEL_LENGTH)]


class Info(Request):
    """What a file says about itself, in EXIF, IPTC and XMP. It never has a location."""

    taken: str | None = None  # ISO 8601, as precise as the file has it
    title: str | None = None
    caption: str | None = None
    creator: str | None = None
    keywords: list[str] = []
    camera: str | None = None


class Sidecar(Request):
    """The file beside a picture's file that describes it."""

    modified: str = Field(max_length=64)  # opaque
    info: Info

    @field_validator("info")
    @classmethod
    def _bounded(cls, info: Info) -> Info:
        if len(info.model_dump_json()) > limits.METADATA_BYTES:
            raise ValueError(f"is longer than the limit of {limits.METADATA_BYTES:,}")
        return info


class Source(Request):
    """The file that a picture was read from. Size and times let a rerun skip reading it."""

    path: SourcePath
    size: Annotated[int, Field(ge=0)]
    modified: str = Field(max_length=64)  # opaque: nanoseconds for a file, the ETag in a bucket
    changed: Label | None = omitted_when_none()  # as `modified`, but no program can set it back
    # What the path led to. Two machines, or two cards in one reader, can have the same paths.
    machine: Label | None = omitted_when_none()
    disk: Label | None = omitted_when_none()
    depth: Annotated[int, Field(ge=1)] | None = omitted_when_none()  # below the added folder
    # Of the file and of the added folder. They tell a move from a copy off an unplugged disk.
    inode: Label | None = omitted_when_none()
    folder_inode: Label | None = omitted_when_none()
    sidecar: Sidecar | None = omitted_when_none()

    def is_untouched(self, size: int, modified: str, changed: str | None) -> bool:
        """Whether its file, which has these now, has not been written to since."""
        return (size, modified) == (self.size, self.modified) and self.changed in (None, changed)


class Upload(Request):
    data: bytes = Field(repr=False)
    id: Id | None = None  # None: the content's SHA-256
    name: str | None = None  # what messages call the picture, if not its id
    metadata: Metadata | None = None  # None: keep what the id has
    source: Source | None = None
    replace: bool = False
    in_place: bool = False  # read the original from `source` in future; embedded only
    # Found in a folder, and not named by the user. So the picture that it replaces becomes
    # missing, and it does not bring back a removed one.
    found: bool = False


class Edit(Request):
    id: Id
    metadata: Metadata
    merge: bool = False  # keep the keys that `metadata` does not have
    unset: list[str] = Field([], max_length=limits.BATCH_IDS, description="Keys to delete.")
    expected: Metadata | None = Field(
        None,
        description="The metadata that the editor saw. If a key that the edit changes has since "
        "been given yet another value, the edit fails as a conflict.",
    )


class Move(Request):
    """Says what has become of a picture's file."""

    id: Id
    action: Literal["vanish", "restore", "move", "detach", "forget"] = Field(
        description="vanish: it becomes missing. restore: it is back, and detached. move: its "
        "file is now `source`. detach: no sync is to miss its file. forget: only the id's "
        "failure to be added is dropped from the status."
    )
    sha256: Sha256 | None = Field(None, description="Fail unless it is this very picture.")
    dismiss: bool = Field(False, description="vanish: its file is not to bring it back.")
    source: Source | None = None
    to: Id | None = Field(None, description="move: its new id, whose holder becomes missing.")


class Erasure(Request):
    """A removal that fails unless the picture is still missing, and is this very one."""

    id: Id
    sha256: Sha256


class Listing(Request):
    """Which records a page holds."""

    limit: Annotated[int, Field(ge=1, le=limits.HITS)] = 100
    after: str | None = Field(None, description="The `next` of the page before.")
    offset: Annotated[int, Field(ge=0, lt=2**31)] = 0
    filter: list[str] = Field(default=[], max_length=limits.FILTERS)
    text: str | None = Field(None, description="Words that its id, metadata or info must hold.")
    order: Literal["added", "taken"] = Field("added", description="Undated pictures come first.")
    under: SourcePath | None = Field(None, description="The folder that their files came from.")
    missing: bool = Field(False, description="List the pictures whose files have vanished instead.")


class Lookup(Request):
    """Asks what the collection knows of a file, without sending it."""

    id: Id
    source: Source | None = None
    sha256: Sha256 | None = None


class Links(Schema):
    """Signed, expiring addresses that an `<img>` can load."""

    preview: str
    view: str
    original: str | None = omitted_when_none()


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
    missing: str | None = None  # since when, if its file has vanished
    dismissed: bool = False  # it is missing because a user removed it, so no file brings it back
    detached: bool = False  # it stays, whatever a sync finds at its source
    links: Links | None = omitted_when_none()

    def keeps_all_of(self, other: "Record") -> bool:
        """Whether nothing goes with the other's record, if this one's file has all of its file."""
        return (
            (other.in_place or not self.in_place)
            and json.dumps(self.metadata | other.metadata) == json.dumps(self.metadata)
            and _sidecar_info(other) in (None, _sidecar_info(self))
        )


def _sidecar_info(record: Record) -> Info | None:
    return record.source.sidecar.info if record.source and record.source.sidecar else None


class Known(Schema):
    """The answer to a `Lookup`."""

    by_id: Record | None = None
    by_source: Record | None = None
    by_content: list[Record] = []  # missing ones too
    familiar_size: bool = False  # if not, then the file's content is surely new
    dismissed: bool = False  # a user removed the picture of this very file, or with this content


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
    status: Literal[
        "added", "replaced", "updated", "moved", "unchanged", "removed", "skipped", "failed"
    ]
    error: str | None = omitted_when_none()  # why it failed or was skipped
    code: str | None = omitted_when_none()  # of the matching class in `errors`
