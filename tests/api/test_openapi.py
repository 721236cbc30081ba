import os

import pytest
import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.api.conftest import stock
from tests.api.photos import speck

EXAMPLES = int(os.environ.get("FUZZ_EXAMPLES", 5))  # for each operation and mode
CHECKS = [not_a_server_error, status_code_conformance, response_schema_conformance]


def plausible(value):
    """Random bytes would all be turned away at the door, so half of them become pictures."""
    if isinstance(value, list):
        return [plausible(item) for item in value]
    data = getattr(value, "data", value)
    return speck(len(data)) if isinstance(data, bytes) and len(data) % 2 else value


@pytest.mark.parametrize("mode", GenerationMode)
def test_no_request_gets_a_500_or_an_undocumented_answer(client, api_library, fresh_name, mode):
    stock(api_library.collection(fresh_name))
    document = schemathesis.openapi.from_wsgi("/openapi.json", client.application)
    operations = [result.ok() for result in document.exclude(path="/readyz").get_all_operations()]
    assert len(operations) > 25

    # Dropping the collection, and changing its method, come last.
    for operation in sorted(operations, key=lambda o: (o.method == "delete", "train" in o.path)):
        if mode is GenerationMode.NEGATIVE and not (operation.query or operation.body):
            continue  # there is nothing to get wrong

        @given(operation.as_strategy(generation_mode=mode))
        @settings(max_examples=EXAMPLES, phases=[Phase.generate], suppress_health_check=HealthCheck)
        def fuzz(case):
            if "name" in case.path_parameters and len(str(case.path_parameters["name"])) % 8:
                case.path_parameters["name"] = fresh_name
            if case.media_type == "multipart/form-data" and isinstance(case.body, dict):
                case.body = {key: plausible(value) for key, value in case.body.items()}
            case.call_and_validate(checks=CHECKS)

        fuzz()
    api_library.collection(fresh_name).drop()
