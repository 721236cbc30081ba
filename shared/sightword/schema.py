"""What goes into and comes out of a collection: the same objects in Python, JSON and HTTP.

Coordinates are pixels of the upright, full-size image, with x to the right and y down.
"""

import json
import re
from typing import Annotated, Any, Literal, TypeVar

import pydantic
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from sightword import limits
from sightword.errors import InvalidRequest

MethodName = Literal["signatures", "colour-words", "sift-words", "keypoints", "global-pca"]
Clustering = Literal["lf", "kmeans"]
Mode = Literal["match", "similar"]
Verdict = Literal["duplicate", "match", "similar"]
Region = tuple[float, float, float, float]  # x, y, width, height
Point = tuple[float, float]


def _storable(metadata: dict[str, Any]) -> dict[str, Any]:
    level: list[Any] = [metadata]
    for _ in range(limits.METADATA_DEPTH):
        inside = (node.values() if isinstance(node, dict) else node for node in level)
        level = [v for values in inside for v in values if isinstance(v, dict | list | tuple)]
    if level:
        raise ValueError(f"is nested deeper than the limit of {limits.METADATA_DEPTH}")
    try:
        text = json.dumps(metadata, allow_nan=False, ensure_ascii=False).encode()
    except (TypeError, ValueError) as error:
        raise ValueError(f"is not JSON: {error}") from None
    if len(text) > limits.METADATA_BYTES:
        raise ValueError(f"takes {len(text):,} bytes; the limit is {limits.METADATA_BYTES:,}")
    return json.loads(text)


Id = Annotated[str, Field(min_length=1, max_length=limits.ID_LENGTH)]
Metadata = Annotated[dict[str, Any], AfterValidator(_storable)]
SourcePath = Annotated[str, Field(min_length=1, max_length=limits.SOURCE_LENGTH)]
NAME_PATTERN = rf"[\w][\w .-]{{0,{limits.NAME_LENGTH - 1}}}"

T = TypeVar("T", bound=BaseModel)


def checked(model: type[T], /, **fields: Any) -> T:
    """Build a model from a user's values, with a readable error if they do not fit."""
    try:
        return model(**fields)
    except pydantic.ValidationError as error:
        raise InvalidRequest(explain(error)) from None


def explain(error: pydantic.ValidationError) -> str:
    first = error.errors()[0]
    # Past a union, the location names the type that was tried, which means nothing to a user.
    field = ".".join(
        str(part) for part in first["loc"] if not re.match(r"constrained-|\w+\[", str(part))
    )
    cause = first["msg"].removeprefix("Value error, ")
    return f"{field}: {cause}" if field else cause


def checked_name(name: str) -> str:
    if not re.fullmatch(NAME_PATTERN, name):
        raise InvalidRequest(
            f"{name[:80]!r} cannot name a collection: use up to {limits.NAME_LENGTH} letters, "
            "digits, spaces, dots, dashes and underscores, starting with a letter or digit"
        )
    return name


class Schema(BaseModel):
    model_config = ConfigDict(defer_build=True)  # a command builds only the models that it uses


class Request(Schema):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


def _omitted_when_none() -> Any:
    return Field(default=None, exclude_if=lambda value: value is None)


# Requests


class Settings(Request):
    """How a collection is indexed. Options left as None take the method's default."""

    method: MethodName = "signatures"
    clustering: Clustering | None = None
    words: Annotated[int, Field(ge=1, le=limits.WORDS)] | Literal["auto"] = "auto"
    bandwidth: Annotated[float, Field(gt=0)] | None = None
    dimensions: Annotated[int, Field(ge=1, le=131)] | None = None
    colour: bool | None = None
    alpha: Annotated[float, Field(ge=0, le=1)] | None = None
    eigenimages: bool | None = None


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


class Query(Request):
    mode: Mode = "match"
    limit: Annotated[int, Field(ge=1, le=limits.HITS)] = 10
    region: Region | None = None
    # KEY=VALUE (repeat a key for one of several), KEY>=N, KEY>N, KEY<=N, KEY<N, id^=PREFIX
    filter: list[str] = Field(default=[], max_length=limits.FILTERS)


class Task(Request):
    """Work on the whole collection, which runs as a job."""

    kind: Literal["train", "compact", "check", "duplicates", "clusters"]
    settings: dict[str, Any] = {}  # train: the `Settings` to change
    groups: Annotated[int, Field(ge=1, le=limits.HITS)] | None = None  # clusters


# Answers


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
    links: Links | None = _omitted_when_none()


class Known(Schema):
    """The answer to a `Lookup`."""

    by_id: Record | None = None
    by_source: Record | None = None
    dismissed: bool = False  # a user removed the picture that came from this very file


class Page(Schema):
    images: list[Record]  # oldest first
    total: int
    next: str | None = None  # pass as `after` for the following page


class Hit(Schema):
    id: str
    score: float
    verdict: Verdict
    inliers: int = 0
    mirrored: bool = False
    outline: list[Point] | None = None  # the matched area in the stored image
    metadata: dict[str, Any] = {}
    width: int
    height: int
    sha256: str
    links: Links | None = _omitted_when_none()


class SearchResult(Schema):
    query: str
    hits: list[Hit]


class Comparison(Schema):
    """How picture A relates to picture B."""

    score: float
    verdict: Verdict
    inliers: int
    mirrored: bool
    outline: list[Point] | None  # the matched area in B
    transform: list[list[float]] | None  # a 3 x 3 homography from A to B, mirroring included
    points: list[tuple[float, float, float, float]]  # x and y in A, then in B
    size_a: tuple[int, int]
    size_b: tuple[int, int]


class Outcome(Schema):
    """What became of one picture in a write."""

    id: str
    status: Literal["added", "replaced", "updated", "unchanged", "removed", "skipped", "failed"]
    error: str | None = _omitted_when_none()  # why it failed or was skipped
    code: str | None = _omitted_when_none()  # of the matching class in `errors`


class Copy(Schema):
    """A member of a group of duplicates, and how it relates to the group's best copy."""

    id: str
    kind: Literal["best", "identical", "resized", "edited"]
    image: Record | None = _omitted_when_none()


class Cluster(Schema):
    ids: list[str]  # the most typical first
    representatives: list[Record] = []


class Report(Schema):
    """The result of a `Task`. Only the fields of its kind are set."""

    duplicates: list[list[Copy]] | None = _omitted_when_none()
    clusters: list[Cluster] | None = _omitted_when_none()
    checked: int | None = _omitted_when_none()  # files
    repaired: list[str] | None = _omitted_when_none()  # keys of the files that were rebuilt
    lost: list[Outcome] | None = _omitted_when_none()  # pictures whose original is damaged or gone
    freed: int | None = _omitted_when_none()  # bytes


class Job(Schema):
    id: str
    state: Literal["pending", "done", "failed"]  # done: searches show it; see each of `results`
    stage: str = ""  # what is happening now, in words
    progress: float = 0.0  # 0..1
    results: list[Outcome] = []  # once done, one for each picture, in order
    report: Report | None = _omitted_when_none()
    error: str | None = _omitted_when_none()


class VocabularyInfo(Schema):
    method: MethodName
    clustering: Clustering | None = None
    words: int | None = None  # None for a method with no words
    estimate: int | None = None  # by the DBSCAN-Martingale
    reason: str = ""  # why it has this size
    trained_on: int = 0  # pictures in the collection at the time


class Status(Schema):
    name: str
    location: str
    images: int = 0
    pending: int = 0  # acknowledged operations that searches do not show yet
    failed: int = 0
    failures: list[Outcome] = []  # the latest of them
    segments: int = 0
    settings: Settings = Field(default_factory=Settings)
    vocabulary: VocabularyInfo | None = None
    training: Job | None = None
