"""Searches and comparisons."""

import re
from collections.abc import Callable
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, WrapValidator, model_validator

from sightword import limits
from sightword.schema.base import Request, Schema, omitted_when_none
from sightword.schema.pictures import Links

Mode = Literal["match", "similar"]
Verdict = Literal["duplicate", "match", "similar"]
Region = tuple[float, float, float, float]  # x, y, width, height
Point = tuple[float, float]


def _a_probability(value: Any, check: Callable[[Any], float]) -> float:
    try:
        return check(value)
    except ValidationError:
        typed = re.fullmatch(r"(\d{1,3}(?:\.\d+)?) ?%?", str(value).strip())
        percent = float(typed[1]) if typed and float(typed[1]) <= 100 else 80
        hint = f"for {percent:g}%, give {percent / 100:g}"
        raise ValueError(f"must be a number from 0 to 1; {hint}") from None


Probability = Annotated[float, Field(ge=0, le=1), WrapValidator(_a_probability)]


class Query(Request):
    mode: Mode = "match"
    limit: Annotated[int, Field(ge=1, le=limits.HITS)] = 10
    min_confidence: Probability | None = None  # leave out the hits below it
    region: Region | None = None
    quick: bool = False  # the glance alone, with no closer look
    text: Annotated[str, Field(min_length=1, max_length=limits.TEXT_LENGTH)] | None = None
    # KEY=VALUE (repeat a key for one of several), KEY>=N, KEY>N, KEY<=N, KEY<N, id^=PREFIX
    filter: list[str] = Field(default=[], max_length=limits.FILTERS)

    @property
    def is_judged(self) -> bool:
        """Whether its hits are compared with the query, and so have a confidence."""
        return self.mode == "match" and self.text is None

    @model_validator(mode="after")
    def _has_confidences(self) -> Self:
        if self.min_confidence is not None and not self.is_judged:
            kind = "in similar mode" if self.text is None else "by words"
            raise ValueError(
                f"min_confidence: a search {kind} only ranks, so its hits have no confidence"
            )
        return self


class Hit(Schema):
    id: str
    score: float
    verdict: Verdict
    # The probability that it shows the same thing as the query. None in similar mode and by words.
    confidence: float | None = None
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
    # The probability that they show the same thing. None only from a server older than 0.3.
    confidence: float | None = None
    inliers: int
    mirrored: bool
    outline: list[Point] | None  # the matched area in B
    transform: list[list[float]] | None  # a 3 x 3 homography from A to B, mirroring included
    points: list[tuple[float, float, float, float]]  # x and y in A, then in B
    size_a: tuple[int, int]
    size_b: tuple[int, int]
    query_outline: list[Point] | None = None  # the matched area in A
    differences: list[list[Point]] = []  # where the two disagree, in B
