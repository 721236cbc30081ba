"""Reads requests into their schemas, and derives the OpenAPI document from the same schemas."""

from collections.abc import Callable
from importlib.metadata import version
from typing import Any, get_origin

import flask
import spectree
from pydantic import BaseModel, ValidationError
from spectree.plugins.base import Context
from spectree.plugins.flask_plugin import FlaskPlugin
from werkzeug.datastructures import CombinedMultiDict

from sightword.errors import InvalidRequest, TooLarge
from sightword.schema import explain
from sightword_api import privacy
from sightword_api.access import View, needs
from sightword_api.bodies import QUERY_TEXT_BYTES, request
from sightword_api.callers import Right
from sightword_api.messages import Problem
from sightword_api.service import share

MOST_ERRORS = 1000  # pydantic describes all or none, at a kilobyte each


class StrictPlugin(FlaskPlugin):
    """SpecTree's own reading takes broken JSON for `{}`, and a list of one field for a text."""

    def request_validation(
        self, request: Any, query: Any, json: Any, form: Any, headers: Any, cookies: Any
    ) -> None:
        # Beside a form, a field may come in the form or in the address alike.
        fields = _form_and_address() if form else dict(request.args.lists())
        options = (
            {key: fields.pop(key) for key in query.model_fields if key in fields} if query else {}
        )
        try:
            request.context = Context(
                query and _from_fields(query, options if form else options | fields),
                json and _from_json(json),
                form and _from_fields(form, fields),
                None,
                None,
            )
        except ValidationError as error:
            if (count := error.error_count()) > MOST_ERRORS:
                raise InvalidRequest(f"{count:,} fields are wrong or unknown") from None
            too_many = error.errors()[0]["type"] == "too_long"
            raise (TooLarge if too_many else InvalidRequest)(explain(error)) from None

    def validate_response(self, resp: Any, *_: Any, **__: Any) -> tuple[flask.Response, None]:
        answer, *status = resp if isinstance(resp, tuple) else (resp,)
        if isinstance(answer, BaseModel):
            answer = flask.Response(
                privacy.veil()(answer).model_dump_json(), mimetype="application/json"
            )
        return flask.make_response(answer, *status), None


def _from_json(model: type[BaseModel]) -> BaseModel:
    return model.model_validate_json(request.json_text(share().limits.json_values) or b"{}")


def _form_and_address() -> dict[str, list[Any]]:
    if request.mimetype != "multipart/form-data":  # nothing else counts such a form's fields
        request.max_text_bytes = QUERY_TEXT_BYTES
    if request.content_length and request.mimetype not in FlaskPlugin.FORM_MIMETYPE:
        raise InvalidRequest(f"send multipart/form-data, not {request.mimetype or 'a bare body'}")
    sources: list[Any] = [request.args, request.form, request.files]
    return dict(CombinedMultiDict(sources).lists())


def _from_fields(model: type[BaseModel], fields: dict[str, list[Any]]) -> BaseModel:
    values = {}
    for key, given in fields.items():
        field = model.model_fields.get(key)
        repeatable = field is None or get_origin(field.annotation) is list
        if len(given) > 1 and not repeatable:
            raise InvalidRequest(f"{key}: is given {len(given)} times; give it once")
        values[key] = given if repeatable else given[0]
    return model.model_validate(values)


api = spectree.SpecTree(
    backend=StrictPlugin,
    mode="strict",
    title="Sightword",
    version=version("sightword"),
    description="Search your pictures by image. A collection is created by its first write.",
    servers=[{"url": "."}],  # wherever the document is, so under a path prefix too
    security_schemes=[{"name": "key", "data": {"type": "http", "scheme": "bearer"}}],
    security={"key": []},
    validation_error_status=400,
    validation_error_model=Problem,
    naming_strategy=lambda model: model.__name__,
    nested_naming_strategy=lambda _, child: child,
)

ERRORS = (401, 403, 404, 413, 422, 429, 503)


def operation(
    tag: str, answer: type[BaseModel] | None, right: Right = Right.WRITE, *, later: bool = False
) -> Callable[[View], View]:
    """Describe a view. `answer` is None unless it is JSON; with `later` it may come as 202."""
    successes = ["HTTP_200", "HTTP_202"] if later else ["HTTP_200"]
    models: dict[str, Any] = {f"HTTP_{status}": Problem for status in ERRORS}
    if answer:
        responses = spectree.Response(**dict.fromkeys(successes, answer), **models)
    else:
        responses = spectree.Response(*successes, **models)

    def describe(view: View) -> View:
        validated = api.validate(
            resp=responses,
            tags=[tag],
            operation_id=view.__name__,
            security={} if right is Right.NONE else None,
        )
        return needs(right)(validated(view))

    return describe
