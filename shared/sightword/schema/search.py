"""Searches and comparisons."""

from typing import Annotated, Any, Literal

from pydantic import Field

from sightword import limits
from sightword.schema.base import Request, Schema, omitted_when_none
from sightword.schema.pictures import Links

Mode = Literal["match", "similar"]
Verdict = Literal["duplicate", "match", "similar"]
Region = tuple[float, float, float, float]  # x, y, width, height
Point = tuple[float, float]


class Query(Request):
    mode: Mode = "match"
    limit: Annotated[int, Field(ge=1, le=limits.HITS)] = 10
    region: Region | None = None
    quick: bool = False  # the glance alone, with no closer look
    text: Annotated[str, Field(min_length=1, max_length=limits.TEXT_LENGTH)] | None = None
    # KEY=VALUE (repeat a key for one of several), KEY>=N, KEY>N, KEY<=N, KEY<N, id^=PREFIX
    filter: list[str] = Field(default=[], max_length=limits.FILTERS)


class Hit(Schema):
    id: str
    score: float
    verdict: Verdict
    inliers: int = 0
    mirrored: bool = False
    outline: list[Point] | None = None  # the matched area in the stored image
    query_outline: list[Point] | None = None  # and in the query
    differences: list[list[Point]] = []  # where the two disagree, in the stored image
    thing: int | None = None  # numbers the things in the query; hits of one thing share it
    provisional: bool = False  # from a quick search that a closer look may improve on
    page: int | None = None  # counted from 1, in a file that has pages
    metadata: dict[str, Any] = {}
    width: int
    height: int
    sha256: str
    links: Links | None = omitted_when_none()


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
    query_outline: list[Point] | None = None  # the matched area in A
    differences: list[list[Point]] = []  # where the two disagree, in B
