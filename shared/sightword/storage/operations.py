"""The operations that a batch in the log can hold."""

from typing import Annotated, Any, Literal

from pydantic import Field

from sightword.schema import Move, Outcome, Record, Schema, Source
from sightword.schema.base import omitted_when_none


class Add(Schema):
    op: Literal["add"] = "add"
    id: str
    name: str
    sha256: str
    size: int
    metadata: dict[str, Any] | None = None
    source: Source | None = None
    replace: bool = False
    in_place: bool = False
    found: bool = False


class Amend(Schema):
    """Changes a record. With `sha256`, it is an add of the very picture that the id has."""

    op: Literal["amend"] = "amend"
    id: str
    sha256: str | None = None
    metadata: dict[str, Any] | None = None
    merge: bool = False
    unset: list[str] = Field(default=[])
    expected: dict[str, Any] | None = None
    source: Source | None = None
    in_place: bool = False


class Remove(Schema):
    op: Literal["remove"] = "remove"
    id: str
    dismiss: bool = True
    if_missing: str | None = omitted_when_none()  # it must be missing, and have this SHA-256

    def applies_to(self, record: Record) -> bool:
        return not self.if_missing or (bool(record.missing) and record.sha256 == self.if_missing)


class Moved(Move):
    op: Literal["move"] = "move"


class Refused(Schema):
    """An add that failed on arrival. It is logged so that its job has every result, in order."""

    op: Literal["refused"] = "refused"
    id: str
    outcome: Outcome


Operation = Annotated[Add | Amend | Remove | Moved | Refused, Field(discriminator="op")]
