"""Fixtures for real Redis and MinIO. Each pytest process starts its own, on ports of its own."""

import os
import uuid

import pytest

from sightword.storage.bucket import BucketStore
from tools import servers

# No test, and no process that one starts, may find the machine's own cloud credentials.
for name in [name for name in os.environ if name.startswith("AWS_")]:
    del os.environ[name]
os.environ["AWS_EC2_METADATA_DISABLED"] = "true"
for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
    os.environ[name] = os.devnull


def fetched(*packages):
    """The folder of these programs. Offline, a test is skipped; in CI it fails."""
    try:
        return servers.fetch(*packages)
    except Exception as error:
        if os.environ.get("CI"):
            raise
        pytest.skip(f"cannot fetch {', '.join(packages)}: {error}")


def bucket_store(server, cache, bucket=None, url=None):
    return BucketStore(
        url or server.url,
        bucket or uuid.uuid4().hex,
        access_key=server.access_key,
        secret_key=server.secret_key,
        cache=cache,
    )


@pytest.fixture(scope="session")
def minio_server(tmp_path_factory):
    fetched("minio-server")
    with servers.MinIO(tmp_path_factory.mktemp("minio")) as server:
        yield server


@pytest.fixture(scope="session")
def redis_server(tmp_path_factory):
    fetched("redis-server")
    with servers.Redis(tmp_path_factory.mktemp("redis")) as server:
        yield server


@pytest.fixture
def bucket(minio_server, tmp_path):
    """An empty `BucketStore`."""
    store = bucket_store(minio_server, tmp_path / "cache")
    yield store
    store.close()
