"""A user's own S3 and Redis are reached over TLS, and only with a certificate that is trusted."""

import subprocess
from contextlib import closing

import pytest
from kombu.exceptions import OperationalError
from redis import RedisError

from sightword.backends.celery.queues import Queues, queue_of
from sightword.errors import Unavailable
from tests.servers import bucket_store, fetched
from tools.processes import LOOPBACK, free_port
from tools.servers import MinIO, Redis


@pytest.fixture
def certificate(tmp_path):
    (folder := tmp_path / "minio-certificates").mkdir()
    public, private = folder / "public.crt", folder / "private.key"
    command = [
        *(fetched("redis-server") / "openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes"),
        *("-subj", "/CN=test", "-addext", f"subjectAltName=IP:{LOOPBACK}"),
        *("-out", public, "-keyout", private),
    ]
    subprocess.run(command, check=True, capture_output=True)
    return public, private


def test_the_bucket(certificate, tmp_path, monkeypatch):
    fetched("minio-server")
    server = MinIO(tmp_path)
    url = f"https://{server.endpoint}"

    def works():
        with closing(bucket_store(server, tmp_path / "cache", "photos", url)) as store:
            store.put({"a/1": [b"one", bytes(2_000_000)]})
            return store.local("a/1").read_bytes()[:3] == b"one"

    def is_ready():
        try:
            return works()
        except Unavailable:
            return False

    server.ready = is_ready
    monkeypatch.setenv("SSL_CERT_FILE", str(certificate[0]))
    with server:
        assert works()
        monkeypatch.delenv("SSL_CERT_FILE")
        with pytest.raises(Unavailable, match="CERTIFICATE_VERIFY_FAILED"):
            works()


def test_redis(certificate, tmp_path, monkeypatch):

    port, (public, private) = free_port(), certificate
    arguments = ["--tls-port", str(port), "--tls-auth-clients", "no"]
    arguments += ["--tls-cert-file", public, "--tls-key-file", private]
    with Redis(tmp_path, arguments=arguments) as server:
        url = f"rediss://:{server.password}@{LOOPBACK}:{port}/0"
        with closing(Queues(url, store=None)) as queues:
            with pytest.raises(RedisError, match="CERTIFICATE_VERIFY_FAILED"):
                queues.waiting("trainer")
            with pytest.raises(OperationalError, match="CERTIFICATE_VERIFY_FAILED"):
                queues.app.send_task("any", queue=queue_of("trainer"))
            monkeypatch.setenv("SSL_CERT_FILE", str(public))
            queues.app.send_task("any", task_id="train/a/b", queue=queue_of("trainer"))
            assert queues.waiting("trainer") == [("train", "a", "b")]
