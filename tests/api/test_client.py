import socket
import subprocess
import sys
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

import sightword
from sightword import errors
from sightword.backends.remote import RemoteCollection
from sightword.interface.inputs import Encoded
from sightword.schema import Job, Lookup, Query, Source, Upload
from tests.api.conftest import KEY, READ_KEY
from tests.api.photos import AWKWARD_IDS, jpeg, speck

DONE = b'{"id": "1", "state": "done"}'


def test_everything_in_an_upload_arrives_as_it_was_sent(remote):
    metadata = {"n": 624257033651527680, "code": "007", "é": [None, {"a": "\r\n"}]}
    uploads = [
        Upload(
            data=speck(number),
            id=id,
            metadata=metadata,
            source=Source(path=f"/photos/{id}", size=1, modified="2"),
        )
        for number, id in enumerate(AWKWARD_IDS)
    ]
    remote.wait(remote.submit_images(uploads))
    assert [record.id for record in remote.records()] == AWKWARD_IDS
    for upload in uploads:
        record = remote.get(upload.id)
        assert (record.metadata, record.source) == (metadata, upload.source)
        assert remote.lookup([Lookup(id=upload.id)])[0].by_id == record
        assert remote.read(upload.id) == upload.data
        assert remote.search(id=upload.id, limit=1)
    removed = remote.wait(remote.submit_removals(AWKWARD_IDS)).results
    assert {outcome.status for outcome in removed} == {"removed"}


def test_it_answers_as_a_folder_does(api_url, api_folder):
    query = {"limit": 3, "region": (0, 0, 400.5, 400), "filter": {"kind": ["space", "animal"]}}
    with RemoteCollection(api_url, "shelf", api_key=READ_KEY) as shelf:
        hits = shelf.search(jpeg("astronaut"), **query)
    with sightword.open(api_folder, "shelf") as shelf:
        assert hits == shelf.search(jpeg("astronaut"), **query)


def test_errors_keep_their_class_and_cause(api_url, remote):
    with pytest.raises(errors.BadImage, match=r'C:\\a "b"\.jpg'):
        remote.find([Encoded(b"words", 'C:\\a "b".jpg')], Query())
    with pytest.raises(errors.NotFound, match="gone"):
        remote.get("gone")
    with pytest.raises(errors.InvalidRequest, match="in place"):
        remote.submit_images([Upload(data=speck(1), in_place=True)])
    for key, error in [(None, errors.Unauthorised), (READ_KEY, errors.Forbidden)]:
        with RemoteCollection(api_url, api_key=key) as stranger, pytest.raises(error):
            stranger.add(speck(1) + bytes(2**24))  # refused while it is still being sent


def test_settle_waits_for_the_writes_so_far(remote):
    remote.submit_images([Upload(data=speck(number)) for number in range(5)])
    remote.settle()
    status = remote.status()
    assert (status.images, status.pending, status.training) == (5, 0, None)


@contextmanager
def scripted(*answers):
    """A collection on a stand-in that gives these answers in turn, and the time of each request."""
    times, answers = [], list(answers)

    class Handler(BaseHTTPRequestHandler):
        def answer(self):
            self.rfile.read(int(self.headers.get("Content-Length", 0)))
            times.append(time.monotonic())
            status, headers, body = answers.pop(0)
            self.send_response_only(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = answer

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        try:
            with RemoteCollection(f"http://127.0.0.1:{server.server_port}", api_key=KEY) as remote:
                yield remote, times
        finally:
            server.shutdown()


def test_it_obeys_retry_after():
    with scripted((429, {"Retry-After": "2"}, b""), (202, {}, DONE)) as (remote, times):
        assert remote.submit_removals(["a"]).state == "done"
    assert times[1] - times[0] >= 2


def test_a_wait_outlasts_an_outage_but_a_write_reports_it():
    with scripted((502, {}, b"Bad gateway"), (200, {}, DONE), (503, {}, b"")) as (remote, _):
        assert remote.wait(Job(id="1", state="pending")).state == "done"
        with pytest.raises(errors.Unavailable):
            remote.submit_removals(["a"])


def test_settle_starts_again_when_the_server_stops_halfway():
    cut = (200, {}, b'{"id": "1", "state": "pending", "stage": "indexing"}\n\n')
    with scripted(cut, (200, {}, b'{"id": "settled", "state": "done"}\n')) as (remote, times):
        remote.settle((seen := []).append)
    assert ([job.stage for job in seen], len(times)) == (["indexing"], 2)


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        ((200, {"Content-Type": "text/html"}, b"<p>"), "does not answer as a Sightword server"),
        ((301, {"Location": "/moved"}, b""), "has moved to /moved"),
    ],
)
def test_some_other_server_is_named_as_such(answer, cause):
    with scripted(answer) as (remote, _), pytest.raises(errors.SightwordError, match=cause):
        remote.status()


def test_a_server_that_is_not_there():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        remote = RemoteCollection(f"http://127.0.0.1:{unused.getsockname()[1]}")
        with pytest.raises(errors.Unavailable, match=r"cannot reach http.*refused"):
            remote.status()


def test_it_imports_no_engine():
    code = "import sys, sightword.backends.remote; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "cv2", "numba", "flask", "sightword.backends.local"} & set(loaded)
