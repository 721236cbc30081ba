"""A body is refused before it costs many times its size."""

import subprocess
import sys

import pytest

from tests.api.conftest import KEY, READ_KEY, bearer, file

SHELF = "/v1/collections/shelf"

# In a process of its own, whose peak includes what pydantic takes outside Python's heap.
REFUSALS = """
import resource, sys
from sightword.backends.threads import open_library
from sightword_api.app import create_app
from sightword_api.settings import ServerSettings

def bodies(size=16 * 2**20):
    json, many = "application/json", lambda item: item * (size // len(item))
    yield "lookups", json, b'{"files":[' + many(b"{},") + b"{}]}"
    yield "removals", json, b'{"ids":[' + many(b'"a",') + b'"a"]}'
    yield "edits", json, b'{"edits":[{"id":"a","metadata":{"a":[' + many(b"[],") + b"0]}}]}"
    yield "train", json, b'{"words":[' + many(b"0,") + b"0]}"
    for route in ("search", "images"):
        yield route, "application/x-www-form-urlencoded", many(b"id=ab&")
    part = b'--x\\r\\nContent-Disposition: form-data; name="image"; filename="a"\\r\\n'
    part += b"a:b\\r\\n" * 20_000 + b"\\r\\n\\r\\n"
    yield "search", "multipart/form-data; boundary=x", many(part) + b"--x--\\r\\n"

client = create_app(open_library(sys.argv[1]), ServerSettings()).test_client()
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
before = peak()
for route, kind, body in bodies():
    status = client.post(f"/v1/collections/a/{route}", data=body, content_type=kind).status_code
    growth = (peak() - before) / (2**20 if sys.platform == "darwin" else 2**10)
    assert (status, growth < 160) == (413, True), (route, status, growth)
"""


def test_a_large_body_is_refused_in_little_memory(tmp_path):
    ended = subprocess.run([sys.executable, "-c", REFUSALS, tmp_path], capture_output=True)
    assert ended.returncode == 0, ended.stderr.decode()


@pytest.mark.parametrize(
    "files",
    [[{"id": "a", "source": None, "sha256": None}] * 10_000, [{"id": '\\",[{' * 200}] * 200],
    ids=["a full batch", "punctuation in texts"],
)
def test_the_count_of_values_refuses_no_proper_request(make_client, files):
    client = make_client(api_key=KEY, read_key=READ_KEY)
    answer = client.post(f"{SHELF}/lookups", json={"files": files}, headers=bearer(READ_KEY))
    assert len(answer.json["files"]) == len(files)


def test_a_multitude_of_wrong_fields_is_only_counted(client):
    answer = client.post(f"{SHELF}/lookups", json=dict.fromkeys(map(str, range(5000))))
    assert answer.json["error"] == "5,001 fields are wrong or unknown"


def test_the_read_key_has_a_lower_limit_on_a_query(make_client):
    client = make_client(api_key=KEY, read_key=READ_KEY)
    for key, status in [(KEY, 422), (READ_KEY, 413)]:
        form = {"image": file(bytes(65 * 2**20))}
        assert client.post(f"{SHELF}/search", data=form, headers=bearer(key)).status_code == status
