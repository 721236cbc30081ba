"""Finds the pictures under `s3://bucket/prefix`, with the user's own credentials."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import urllib3
from minio import Minio
from minio import credentials as providers
from minio.error import MinioException, S3Error

from sightword.errors import BadImage, InvalidRequest, NotFound, Unavailable
from sightword.pictures import formats
from sightword.transfer.origin import File, Passed, is_hidden, reason_to_skip

AMAZON = "https://s3.amazonaws.com"
TIMEOUT = urllib3.Timeout(connect=5, read=60)
RETRIES = urllib3.Retry(total=3, backoff_factor=0.2, status_forcelist=(500, 502, 503, 504))


class Prefix:
    """A whole bucket, a folder in it, or one object. Ids are made as for local folders."""

    def __init__(self, url: str) -> None:
        self._bucket, _, self._key = url.removeprefix("s3://").rstrip("/").partition("/")
        self.root = f"s3://{self._bucket}/{self._key}".rstrip("/")
        self.empty_since: dict[str, float] = {}
        self._endpoint = _setting("AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL") or AMAZON
        address = urlsplit(self._endpoint)
        if address.scheme not in ("http", "https"):
            raise InvalidRequest("AWS_ENDPOINT_URL must start with http:// or https://")
        with self._explained(self.root):
            self._client = Minio(
                endpoint=address.netloc,
                secure=address.scheme == "https",
                region=_setting("AWS_REGION", "AWS_DEFAULT_REGION"),
                credentials=_credentials(),
                http_client=urllib3.PoolManager(
                    maxsize=8, timeout=TIMEOUT, retries=RETRIES, ca_certs=_setting("AWS_CA_BUNDLE")
                ),
            )

    def read(self, file: File) -> bytes:
        return self._get(file.path)

    def walk(self) -> Iterator[File | Passed]:
        name = self.root.rpartition("/")[2]
        found = False
        try:
            for item in self._list(f"{self._key}/".lstrip("/"), recursive=True):
                if not item.object_name.endswith("/"):  # which only marks a folder
                    found = True
                    inside = item.object_name.removeprefix(self._key).lstrip("/")
                    yield self._entry(item, f"{name}/{inside}", inside)
            if found:
                return
            first = next(self._list(self._key, recursive=False), None)
            if first is None or first.object_name != self._key:
                raise NotFound(f"{self.root} holds nothing")
            yield self._entry(first, name, "")
        except (BadImage, NotFound) as error:
            # As a failure of the root, this also keeps a sync from removing what was not listed.
            yield Passed.failed(name, self.root, error)

    def _entry(self, item: Any, id: str, inside: str) -> File | Passed:
        path = f"s3://{self._bucket}/{item.object_name}"
        if any(map(is_hidden, inside.split("/"))):
            return Passed.skipped(id, path, "hidden")
        head = partial(self._get, path, formats.HEAD) if item.size else bytes
        try:
            if inside and (reason := reason_to_skip(inside, head)):
                return Passed.skipped(id, path, reason)
        except BadImage as error:
            return Passed.failed(id, path, error)
        return File(id, path, path, item.size, item.etag[:64])

    def _list(self, prefix: str, *, recursive: bool) -> Iterator[Any]:
        with self._explained(self.root):
            yield from self._client.list_objects(
                bucket_name=self._bucket, prefix=prefix, recursive=recursive
            )

    def _get(self, path: str, length: int = 0) -> bytes:
        key = path.removeprefix(f"s3://{self._bucket}/")
        with self._explained(path):
            response = self._client.get_object(
                bucket_name=self._bucket, object_name=key, length=length
            )
            try:
                return response.read()
            finally:
                response.release_conn()

    @contextmanager
    def _explained(self, path: str) -> Iterator[None]:
        try:
            yield
        except S3Error as error:
            raise BadImage(f"{path} cannot be read: {error.message}") from None
        except ValueError as error:
            raise InvalidRequest(f"{path} cannot be read: {error}") from None
        except (MinioException, urllib3.exceptions.HTTPError) as error:
            cause = getattr(error, "reason", error)
            raise Unavailable(f"{path} cannot be reached at {self._endpoint}: {cause}") from None


def _setting(*names: str) -> str | None:
    return next(filter(None, map(os.environ.get, names)), None)


def _credentials() -> providers.Provider | None:
    """None for a public bucket."""
    chain = providers.ChainedProvider(
        [providers.EnvAWSProvider(), providers.EnvMinioProvider(), providers.AWSConfigProvider()]
    )
    with suppress(ValueError):
        chain.retrieve()
        return chain
    return None
