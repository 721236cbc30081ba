"""What only the full key may see: paths, the names of failed files, missing pictures, reports.

The read key is given to public front-ends. Every answer and every error passes through here.
"""

from collections.abc import Callable
from typing import Any, TypeVar

from pydantic import BaseModel

from sightword.errors import Forbidden, NotFound, SightwordError
from sightword.schema import Job, Meaning, Outcome, Record, Source, Status
from sightword_api.callers import OWNER, Right, caller, may

T = TypeVar("T")

WITHHELD = "the cause is shown only to the full API key"
_BLANKS: dict[type, dict[str, Any]] = {
    Status: {"location": "", "failures": []},
    Job: {"report": None},
    Outcome: {"id": ""},  # its picture may have failed, or have been removed since
}


def is_owner() -> bool:
    return may(Right.WRITE)


def only_for_owner(**fields: object) -> None:
    """Refuse a question whose very answer would confirm a guessed path, or show what is hidden."""
    if (given := [name for name, value in fields.items() if value]) and not is_owner():
        raise Forbidden(f"`{given[0]}` needs the full API key")


def visible(record: Record) -> Record:
    """A picture whose file its owner has deleted must not stay public, by a link either."""
    if record.missing and caller().name != OWNER.name:
        raise NotFound(f"there is no picture {record.id!r}")
    return record


def veil() -> Callable[[T], T]:
    """For this request's answers. It can be used after the request, by a stream."""
    return (lambda answer: answer) if is_owner() else _veiled


def message_of(error: SightwordError, owner: bool) -> str:
    """Other errors are about the request itself. These may name a file or a server."""
    if owner or (error.status != 404 and error.status < 500):
        return str(error)
    if error.status == 404:
        return "there is no such picture, file or job"
    return f"the server cannot do this now; {WITHHELD}"


def _veiled(value: Any) -> Any:
    if isinstance(value, Source) or (isinstance(value, Record) and value.missing):
        return None
    if isinstance(value, list) and value and isinstance(value[0], list | BaseModel):
        return [veiled for item in value if (veiled := _veiled(item)) is not None]
    if not isinstance(value, BaseModel):
        return value
    blanks = _BLANKS.get(type(value), {})
    fields = {name: _veiled(field) for name, field in value if name not in blanks} | blanks
    if isinstance(value, Outcome | Job | Meaning) and value.error:
        fields["error"] = WITHHELD
    return value.model_copy(update=fields)
