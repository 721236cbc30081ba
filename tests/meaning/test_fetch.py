"""Getting the model: the real client, against a hub on this machine that serves the tiny one."""

import hashlib
import importlib.util
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from huggingface_hub import constants, hf_hub_url

from sightword.errors import SightwordError, Unavailable
from sightword.meaning import fetch
from sightword.state import models
from sightword.storage.folder import FolderStore
from tests.driving import HARM
from tests.models import write_tiny
from tests.samples import synthetic
from tests.servers import bucket_store
from tools.processes import LOOPBACK


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        repository, _, rest = self.path[1:].partition("/resolve/")
        revision, _, name = rest.partition("/")
        if not (content := self.server.files.get((repository, revision, name))):
            self.send_error(404)
            return b""
        self.send_response(200)
        self.send_header("X-Repo-Commit", revision)
        self.send_header("ETag", hashlib.sha256(content).hexdigest())
        self.send_header("Content-Length", len(content))
        self.end_headers()
        return content

    def do_GET(self):
        self.wfile.write(self.server.spoil(self.do_HEAD()))

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(tiny_models, tmp_path, monkeypatch):
    monkeypatch.delenv("SIGHTWORD_MODELS")
    with ThreadingHTTPServer((LOOPBACK, 0), Hub) as server:
        server.files, server.spoil = {}, lambda content: content
        for role, file in fetch.FILES.items():
            server.files[file[:3]] = content = (tiny_models / str(file)).read_bytes()
            pinned = file._replace(sha256=hashlib.sha256(content).hexdigest(), size=len(content))
            monkeypatch.setitem(fetch.FILES, role, pinned)
        url = f"http://{LOOPBACK}:{server.server_port}"
        template = constants.HUGGINGFACE_CO_URL_TEMPLATE.replace(constants.ENDPOINT, url)
        monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", template)
        monkeypatch.setattr(constants, "ENDPOINT", url)
        monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        assert hf_hub_url("a/b", "c").startswith(url)
        monkeypatch.setattr(time, "sleep", lambda _: None)  # between the client's retries
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


@pytest.fixture
def store(tmp_path):
    return FolderStore(tmp_path / "data")


def share(store):
    models.share(store, lambda fraction: None)


def refused(store, message):
    with pytest.raises(SightwordError, match=message):
        share(store)
    assert not models.is_shared(store) and not [*store.list("models/")]


def test_the_pinned_files_are_downloaded_with_progress(hub, store, capfd):
    told = []
    models.share(store, told.append)
    assert models.is_shared(store) and models.name_of(store) == fetch.NAME
    assert told == sorted(told) and told[0] < 0.1 and told[-1] == 1
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda content: content[:100], "could not be downloaded"),
        (lambda content: content[::-1], "was damaged, and is deleted; try again"),
    ],
    ids=["cut off", "damaged"],
)
def test_a_bad_download_changes_nothing_and_can_be_repeated(hub, store, spoil, message):
    hub.spoil = spoil
    refused(store, f"dinov2-small/model.safetensors {message}")
    hub.spoil = lambda content: content
    share(store)
    assert models.is_shared(store)


def test_with_no_network_the_message_names_the_way_round(hub, store):
    hub.shutdown()
    hub.server_close()
    refused(store, "could not be downloaded .*refused.* set SIGHTWORD_MODELS")


def test_a_missing_extra_is_named(tiny_models, store, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: name != "onnxruntime")
    refused(store, r'\(onnxruntime\); run `pip install "\.\[meaning\]"` in your clone')


@pytest.mark.parametrize("harm", HARM)
def test_a_bad_file_in_the_folder_is_named(tiny_models, store, tmp_path, monkeypatch, harm):
    monkeypatch.setenv("SIGHTWORD_MODELS", str(folder := write_tiny(tmp_path / "models")))
    HARM[harm](path := folder / str(fetch.FILES["siglip"]))
    refused(store, f"{path} .*`hf download google/siglip2-base-patch16-224 model.safetensors")


def test_a_store_never_takes_a_second_model(tiny_models, store, tmp_path, monkeypatch):
    share(store)
    first = models.use(store).of_words("bus")
    monkeypatch.setenv("SIGHTWORD_MODELS", str(write_tiny(tmp_path / "other", seed=1)))
    share(store), share(other := FolderStore(tmp_path / "elsewhere"))
    assert np.array_equal(models.use(store).of_words("bus"), first)
    assert not np.array_equal(models.use(other).of_words("bus"), first)

    monkeypatch.setenv("SIGHTWORD_CACHE", str(tmp_path / "another machine"))
    with pytest.raises(SightwordError, match=f"{models.name_of(store)}, and cannot be mixed"):
        share(store)


@pytest.mark.parametrize("harm", HARM)
def test_a_damaged_tower_is_built_again(tiny_models, store, tmp_path, monkeypatch, harm):
    monkeypatch.setenv("SIGHTWORD_CACHE", str(tmp_path / "cache"))
    share(store)
    HARM[harm](next((tmp_path / "cache").rglob("words")))
    with pytest.raises(Unavailable, match="run `sightword train --meaning`"):
        models.use(store).of_words("bus")
    assert not models.is_shared(store)
    share(store)
    assert models.use(store).of_words("bus").any()


@pytest.mark.parametrize("harm", HARM)
def test_the_record_of_the_model_survives_damage(tiny_models, store, harm):
    share(store)
    HARM[harm](store.root / models.RECORD)
    assert models.name_of(FolderStore(store.root)) == fetch.model_name() != fetch.NAME


def test_a_worker_needs_only_the_bucket(tiny_models, bucket, minio_server, tmp_path, monkeypatch):
    share(bucket)
    monkeypatch.setenv("SIGHTWORD_MODELS", str(tmp_path / "nothing"))
    worker = bucket_store(minio_server, cache := tmp_path / "worker", bucket.bucket)
    assert models.is_shared(worker)
    HARM["flipped"](worker.local(next(e.key for e in worker.list("models/") if "pic" in e.key)))
    np.testing.assert_equal(
        *(models.use(s).of_picture(synthetic(0), "dino") for s in (worker, bucket))
    )
    assert not [*cache.rglob("words")]
    worker.close()
