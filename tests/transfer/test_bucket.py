import io
import uuid

import pytest

from sightword.errors import InvalidRequest
from sightword.transfer.add import add_paths
from tests.samples import jpeg
from tests.transfer.folders import contents, counts


@pytest.fixture
def bucket(minio_server, monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", minio_server.url)
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", minio_server.access_key)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", minio_server.secret_key)
    minio_server.client().make_bucket(bucket_name=(name := uuid.uuid4().hex))
    return name


def put(server, bucket, objects):
    for key, data in objects.items():
        server.client().put_object(
            bucket_name=bucket, object_name=key, data=io.BytesIO(data), length=len(data)
        )


def test_a_prefix_is_a_folder(collection, minio_server, bucket):
    objects = {"x/p/a b+é.jpg": jpeg(1), "x/p/t/bare": jpeg(2), "x/p2/c.jpg": jpeg(3)}
    objects |= {"x/p/notes": b"text", "x/p/none": b"", "x/p/._a.jpg": b"\0", "x/p/dir/": b""}
    put(minio_server, bucket, objects)
    url = f"s3://{bucket}/x/p"
    assert counts(add_paths(collection, url)) == {"added": 2, "skipped": 3}
    assert counts(add_paths(collection, f"s3://{bucket}/x/p2/c.jpg")) == {"added": 1}
    assert list(contents(collection)) == ["p/a b+é.jpg", "p/t/bare", "c.jpg"]
    assert add_paths(collection, f"s3://{bucket}").unchanged == 3

    put(minio_server, bucket, {"x/p/t/bare": jpeg(4)})
    minio_server.client().remove_object(bucket_name=bucket, object_name="x/p/a b+é.jpg")
    synced = add_paths(collection, url + "/", sync=True, force=True)
    assert counts(synced) == {"replaced": 1, "removed": 1, "skipped": 3}
    assert collection.read("p/t/bare") == jpeg(4)


def test_what_cannot_be_listed_is_named(collection, bucket, monkeypatch):
    def failure(url):
        (only,) = add_paths(collection, url, sync=True).failures
        return only.error

    assert failure(f"s3://{bucket}/none") == f"s3://{bucket}/none holds nothing"
    assert "does not exist" in failure(f"s3://{bucket}-not")
    with pytest.raises(InvalidRequest, match="in place"):
        add_paths(collection, f"s3://{bucket}", in_place=True)
    monkeypatch.setenv("AWS_SECRET_ACCESS_KEY", "mistyped-secret")
    assert "signature" in failure(f"s3://{bucket}")
