"""Under real gunicorn."""

import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import urllib3

from sightword.errors import Unavailable
from sightword.schema import Record
from sightword_api import downloads, links, server
from tests.api.conftest import KEY, bearer
from tests.api.photos import speck
from tests.api.serving import server_process

CAT = "/v1/collections/shelf/images/cat.jpg"


def request(method, url, **options):
    """On a connection of its own, so that any worker may take it."""
    with urllib3.PoolManager(retries=False) as http:
        return http.request(method, url, headers=bearer(KEY), **options)


def test_twenty_uploads_of_one_name_each_get_their_own_answer(api_url, remote):
    def upload(number):
        address = f"{api_url}/v1/collections/{remote.name}/images?wait=true"
        answer = request("POST", address, fields={"image": ("image.jpg", speck(number))})
        return answer.json()["results"][0]["id"]

    with ThreadPoolExecutor(20) as crowd:
        ids = list(crowd.map(upload, range(20)))
    assert [remote.read(id) for id in ids] == [speck(number) for number in range(20)]


def test_workers_share_metrics_and_links_and_stop_on_sigterm(tmp_path):
    with server_process(tmp_path, API_WORKERS=2) as (process, url):
        pictures = f"{url}/v1/collections/a"
        request("POST", f"{pictures}/images?wait=true", fields={"image": ("", speck(1)), "id": "a"})
        link = request("GET", f"{pictures}/images/a").json()["links"]["preview"]
        with ThreadPoolExecutor(8) as crowd:
            answers = list(crowd.map(lambda _: request("GET", url + link), range(100)))
        assert {answer.status for answer in answers} == {200}

        request("POST", f"{pictures}/search", fields={"image": ("", speck(2))})
        metrics = request("GET", f"{url}/metrics").data.decode()
        assert re.findall(r'request_seconds_count\{.*/files/.*"200"\} (.*)', metrics) == ["100.0"]
        assert 'sightword_images{collection="a"} 1.0' in metrics
        assert "sightword_stage_seconds_count" in metrics

        process.terminate()
        assert process.wait(30) == 0


def test_a_stalled_client_is_let_go(monkeypatch):
    monkeypatch.setattr(server, "STALL_SECONDS", 1)
    with (
        server._listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
    ):
        connection, _ = listener.accept()
        with connection, pytest.raises(BlockingIOError):
            connection.recv(1)


def test_a_busy_port_is_a_clear_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(Unavailable, match=f"port {port}.*--port"):
            server.serve(tmp_path, "127.0.0.1", port)


def test_links_outlive_a_restart_of_a_server_with_no_key(make_client, monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    link = make_client().get(CAT).json["links"]["preview"]
    monkeypatch.setattr(links, "_THIS_RUN", b"another run")
    assert make_client().get(link, headers={"Sec-Fetch-Site": "cross-site"}).status_code == 200
    assert (tmp_path / "sightword").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("settings", "headers", "passed_on"),
    [
        ({"path_prefix": "photos/"}, {}, "/photos"),
        ({"path_prefix": "/photos"}, {}, ""),
        ({}, {"X-Forwarded-Prefix": "/photos"}, ""),
    ],
)
def test_addresses_hold_under_a_path_prefix(make_client, settings, headers, passed_on):
    def through_proxy(method, path):
        assert path.startswith("/photos/")
        return client.open(passed_on + path.removeprefix("/photos"), method=method, headers=headers)

    client = make_client(**settings)
    link = through_proxy("GET", f"/photos{CAT}").json["links"]["preview"]
    assert through_proxy("GET", link).mimetype == "image/jpeg"
    job = through_proxy("POST", "/photos/v1/collections/none/clusters").location
    assert through_proxy("GET", job).json["state"] == "done"
    assert client.get("/photos", headers=headers).location == "/photos/"
    assert client.get("/healthz").status_code == 200


def test_a_prefix_cannot_lead_to_another_server(client):
    link = client.get(CAT, headers={"X-Forwarded-Prefix": "//other.example"}).json["links"]["view"]
    assert link.startswith("/v1/")


@pytest.mark.parametrize(
    ("id", "format", "name"),
    [
        ("2024/a.heic", "HEIF", "a.heic"),
        ("a.JPEG", "JPEG", "a.JPEG"),
        ("a.tif", "TIFF", "a.tif"),
        ("a", "HEIF", "a.heic"),
        ("a.html", "JPEG2000", "a.html.jp2"),
    ],
)
def test_a_download_keeps_an_extension_of_its_format(id, format, name):
    assert downloads.file_name(Record.model_construct(id=id, format=format)) == name


def test_windows_gets_a_clear_refusal():
    code = "import sys, sightword_api.service, sightword_api.links, sightword_api.settings\n"
    code += "sys.platform = 'win32'; import sightword_api.server"
    error = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stderr
    assert "does not run on Windows: use WSL" in error
