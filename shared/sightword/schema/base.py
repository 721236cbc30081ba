"""The base of every model, and the checks on what users give."""

import json
import re
from typing import Annotated, Any, TypeVar

import pydantic
from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from sightword import limits
from sightword.errors import InvalidRequest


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


def omitted_when_none() -> Any:
    return Field(default=None, exclude_if=lambda value: value is None)
