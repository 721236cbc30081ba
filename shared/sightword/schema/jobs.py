"""A collection as a whole: its settings, its status, and the work done on it."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field

from sightword import limits
from sightword.schema.base import Request, Schema, omitted_when_none
from sightword.schema.groups import Cluster, Copy
from sightword.schema.pictures import Outcome

MethodName = Literal["signatures", "colour-words", "sift-words", "keypoints", "global-pca"]
Clustering = Literal["lf", "kmeans"]
Detail = Literal["normal", "fine"]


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
    detail: Detail = "normal"  # fine: large pictures are indexed in tiles too
    meaning: bool = False  # keep the model's embedding of every picture


class Task(Request):
    """Work on the whole collection, which runs as a job."""

    kind: Literal["train", "compact", "check", "duplicates", "clusters"]
    settings: dict[str, Any] = {}  # train: the `Settings` to change
    groups: Annotated[int, Field(ge=1, le=limits.HITS)] | None = None  # clusters
    against: str | None = None  # duplicates: the collection whose pictures to seek copies of


class Report(Schema):
    """The result of a `Task`. Only the fields of its kind are set."""

    duplicates: list[list[Copy]] | None = omitted_when_none()
    spare_bytes: int | None = omitted_when_none()  # that the spare copies take
    clusters: list[Cluster] | None = omitted_when_none()
    checked: int | None = omitted_when_none()  # files
    repaired: list[str] | None = omitted_when_none()  # keys of the files that were rebuilt
    lost: list[Outcome] | None = (
        omitted_when_none()
    )  # originals and writes that are damaged or gone
    freed: int | None = omitted_when_none()  # bytes


class Job(Schema):
    FORGOTTEN: ClassVar = "its results are no longer kept"  # the stage of an old one

    id: str
    state: Literal["pending", "done", "failed"]  # done: searches show it; see each of `results`
    stage: str = ""  # what is happening now, in words
    progress: float = 0.0  # 0..1
    results: list[Outcome] = []  # once done, one for each picture, in order
    report: Report | None = omitted_when_none()
    error: str | None = omitted_when_none()


class VocabularyInfo(Schema):
    method: MethodName
    clustering: Clustering | None = None
    words: int | None = None  # None for a method with no words
    estimate: int | None = None  # by the DBSCAN-Martingale
    reason: str = ""  # why it has this size
    trained_on: int = 0  # pictures in the collection at the time


class Meaning(Schema):
    """How far the model has come through the collection."""

    model: str
    pending: int  # pictures that a search by words does not cover yet
    progress: float  # 0..1
    error: str | None = omitted_when_none()  # why the work cannot go on


class Status(Schema):
    name: str
    location: str
    exists: bool = False  # one that does not reads as empty
    images: int = 0
    pending: int = 0  # acknowledged operations that searches do not show yet
    failed: int = 0
    failures: list[Outcome] = []  # the latest of them
    segments: int = 0
    settings: Settings = Field(default_factory=Settings)
    vocabulary: VocabularyInfo | None = None
    training: Job | None = None
    missing: int = 0  # pictures whose files have vanished, which `restore` can bring back
    behind: int = 0  # pictures that lack a feature set, since their originals are out of reach
    meaning: Meaning | None = None
