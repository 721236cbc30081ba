"""The requests and answers that exist only over HTTP. The rest are in `sightword.schema`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, InstanceOf, WithJsonSchema, model_validator
from werkzeug.datastructures import FileStorage

from sightword import limits
from sightword.schema import (
    Edit,
    Erasure,
    Id,
    Known,
    Listing,
    Lookup,
    Move,
    Page,
    Query,
    Region,
    Request,
    Schema,
)

# A wait ends at some point even if every worker is down.
LONGEST_WAIT = 600


def batch(**options: Any) -> Any:
    """A list of ids, or of items about them. One wrong item ends the check."""
    return Field(max_length=limits.BATCH_IDS, fail_fast=True, **options)


def _four_numbers(text: Any) -> list[str]:
    numbers = [number.strip() for number in str(text).strip("[] ").split(",")]
    if len(numbers) != 4:
        raise ValueError("must be four numbers: X,Y,W,H")
    return numbers


def _a_file(value: Any) -> Any:
    if isinstance(value, str):
        raise ValueError("must be a file, not a text: the server opens no path or URL")
    return value


File = Annotated[
    InstanceOf[FileStorage],
    BeforeValidator(_a_file),
    WithJsonSchema({"type": "string", "format": "binary"}),
]
RegionText = Annotated[
    Region | None,
    BeforeValidator(_four_numbers),
    WithJsonSchema({"type": "string", "description": "X,Y,W,H in upright, full-size pixels"}),
]


PageNumber = Annotated[int, Field(ge=1, le=limits.PAGES)]


class Linking(Request):
    links: bool = Field(False, description="Add signed addresses of each picture's files.")


class Waiting(Linking):
    wait: bool = Field(False, description="Answer once the job has ended and searches show it.")
    timeout: float = Field(
        LONGEST_WAIT, ge=0, le=LONGEST_WAIT, description="Seconds after which to answer anyway."
    )


class Naming(Request):
    id: Id


class Paging(Listing):
    links: bool = True


class FileRequest(Naming):
    page: PageNumber = 1
    version: str = ""
    expires: int = Field(0, ge=0, lt=2**40)
    holder: str = ""
    signature: str = ""


class UploadForm(Request):
    """Every field but `image` comes once for each image, in order, or once for all, or not at all.

    An empty text stands for none.
    """

    image: list[File] = Field(min_length=1)
    id: list[str] = Field([], description="Without one, a picture gets its content hash.")
    metadata: list[str] = Field([], description="A JSON object.")
    replace: list[bool] = Field([], description="Replace a different picture that has this id.")
    source: list[str] = Field([], description="A `Source` as JSON. It is recorded, never read.")
    found: list[bool] = Field(
        [],
        description="It was found in a folder, and not named by the user: the picture that it "
        "replaces becomes missing, and it does not bring back a removed one.",
    )


class SearchForm(Query):
    image: list[File] = Field([], max_length=limits.EXAMPLES)
    id: list[Id] = Field([], max_length=limits.EXAMPLES, description="A stored picture.")
    page: list[PageNumber] = Field(
        [], max_length=limits.EXAMPLES, description="Of each `id`, in order."
    )
    region: RegionText = None


class CompareForm(Request):
    """Each of the two pictures is a file or the id of a stored picture."""

    a: File | None = None
    a_id: Id | None = None
    a_page: PageNumber = 1
    b: File | None = None
    b_id: Id | None = None
    b_page: PageNumber = 1


class RenderForm(Request):
    image: File | None = None
    id: Id | None = None
    page: PageNumber = 1
    region: RegionText = None


class Removals(Request):
    ids: list[Id] = batch(default=[])
    missing: list[Erasure] = batch(default=[])
    dismiss: bool = Field(True, description="Keep a later add of their folder from undoing this.")

    @model_validator(mode="after")
    def _has_a_list(self) -> Self:
        if self.model_fields_set.isdisjoint({"ids", "missing"}):
            raise ValueError("give `ids` or `missing`")
        return self


class Edits(Request):
    edits: list[Edit] = batch()


class Moves(Request):
    moves: list[Move] = batch()


class Lookups(Request):
    files: list[Lookup] = batch()


class Comparing(Request):
    against: str | None = Field(None, description="Seek copies of this collection's pictures.")


class Grouping(Request):
    groups: int | None = Field(None, ge=1, le=limits.HITS, description="Estimated unless given.")


class Listed(Page):
    version: str | None = Field(
        description="Pages of one version were read between the same two writes, so their offsets "
        "agree. Null if that is not known."
    )


class Findings(Schema):
    files: list[Known]


class Names(Schema):
    collections: list[str]


class Rights(Schema):
    access: Literal["none", "read", "write"]
    rights: list[str] = Field(description="Of: search, previews, list, originals, reports, write.")
    needs_key: bool


class Examples(Schema):
    examples: list[str]


class Health(Schema):
    status: Literal["ok"] = "ok"


class Problem(Schema):
    error: str = Field(description="The culprit and the cause, in words.")
    code: str = Field(description="The kind of error, for programs.")
    query: str | None = Field(None, exclude_if=lambda value: value is None)
