"""Finds the pictures under `s3://bucket/prefix`, with the user's own credentials."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any
from urllib.parse import urlsplit

import botocore.session
from botocore import UNSIGNED, exceptions
from botocore.config import Config

from sightword.errors import BadImage, InvalidRequest, NotFound, Unavailable
from sightword.interface.disks import Disk
from sightword.interface.special_folders import working_file
from sightword.pictures import formats
from sightword.transfer.origin import File, Passed, is_hidden, reason_to_skip

CONFIG = Config(connect_timeout=5, retries={"mode": "standard", "total_max_attempts": 6})
NO_CREDENTIALS = "no credentials were found, so only a public bucket can be read"

logger = logging.getLogger(__name__)


class Prefix:
    """A whole bucket, a folder in it, or one object. Ids are made as for local folders."""

    def __init__(self, url: str) -> None:
        self._bucket, _, self._key = url.removeprefix("s3://").rstrip("/").partition("/")
        self.root = f"s3://{self._bucket}/{self._key}".rstrip("/")
        self.empty_since: dict[str, float] = {}
        try:
            self._client, self._anonymous = _connect()
        except (exceptions.BotoCoreError, exceptions.ClientError, ValueError, OSError) as error:
            raise InvalidRequest(f"{self.root} cannot be read: {error}") from None
        # A bucket is the same from every machine, but two servers can have one of its name.
        host = urlsplit(self._client.meta.endpoint_url).netloc.rpartition("@")[2]
        self.disk = Disk(None, "amazon" if host.endswith(".amazonaws.com") else host)
        if self._anonymous:
            logger.warning("%s: %s", self.root, NO_CREDENTIALS)

    def read(self, file: File) -> bytes:
        return self._get(file.path)

    def walk(self) -> Iterator[File | Passed]:
        name = self.root.rpartition("/")[2]
        found = False
        try:
            for item in self._list(f"{self._key}/".lstrip("/")):
                if not item["Key"].endswith("/"):  # which only marks a folder
                    found = True
                    inside = item["Key"].removeprefix(self._key).lstrip("/")
                    yield self._entry(item, f"{name}/{inside}", inside)
            if found:
                return
            first = next(self._list(self._key), None)
            if first is None or first["Key"] != self._key:
                raise NotFound(f"{self.root} holds nothing")
            yield self._entry(first, name, "")
        except (BadImage, NotFound) as error:
            # As a failure of the root, this also keeps a sync from removing what was not listed.
            yield Passed.failed(name, self.root, error)

    def _entry(self, item: Any, id: str, inside: str) -> File | Passed:
        path = f"s3://{self._bucket}/{item['Key']}"
        if any(map(is_hidden, inside.split("/"))):
            return Passed.skipped(id, path, "hidden")
        if inside and (reason := working_file(path)):
            return Passed.skipped(id, path, reason)
        head = partial(self._get, path, formats.HEAD) if item["Size"] else bytes
        try:
            if inside and (reason := reason_to_skip(inside, head)):
                return Passed.skipped(id, path, reason)
        except BadImage as error:
            return Passed.failed(id, path, error)
        version, depth = item["ETag"].strip('"')[:64], inside.count("/") + 1
        return File(id, path, path, item["Size"], version, None, self.disk, depth)

    def _list(self, prefix: str) -> Iterator[Any]:
        with self._explained(self.root):
            pages = self._client.get_paginator("list_objects_v2")
            for page in pages.paginate(Bucket=self._bucket, Prefix=prefix):
                yield from page.get("Contents", [])

    def _get(self, path: str, length: int = 0) -> bytes:
        key = path.removeprefix(f"s3://{self._bucket}/")
        part = {"Range": f"bytes=0-{length - 1}"} if length else {}
        with self._explained(path):
            return self._client.get_object(Bucket=self._bucket, Key=key, **part)["Body"].read()

    @contextmanager
    def _explained(self, path: str) -> Iterator[None]:
        try:
            yield
        except exceptions.ClientError as error:
            status = error.response["ResponseMetadata"]["HTTPStatusCode"]
            cause = error.response["Error"].get("Message") or f"status {status}"
            if self._anonymous and status == 403:
                cause = f"{cause.rstrip('.')}; {NO_CREDENTIALS}"
            kind = Unavailable if status >= 500 else BadImage
            raise kind(f"{path} cannot be read: {cause}") from None
        except exceptions.ParamValidationError:
            raise InvalidRequest(f"{self._bucket!r} cannot be the name of a bucket") from None
        except exceptions.BotoCoreError as error:
            raise Unavailable(f"{path} cannot be reached: {error}") from None


def _connect() -> tuple[Any, bool]:
    """A client with the settings that Amazon's own tools would use, and whether it is anonymous."""
    session = botocore.session.Session()
    elsewhere = _settings("AWS_ENDPOINT_URL_S3") or _settings("AWS_ENDPOINT_URL")
    # MinIO's keys are for the user's own server, and must never sign a request to Amazon.
    keys = _settings("MINIO_ACCESS_KEY", "MINIO_SECRET_KEY")
    if keys and elsewhere and not _settings("AWS_ACCESS_KEY_ID"):
        session.set_credentials(*keys)
    if credentials := session.get_credentials():
        credentials.get_frozen_credentials()  # a role that cannot be assumed fails here
    config = CONFIG if credentials else CONFIG.merge(Config(signature_version=UNSIGNED))
    return session.create_client("s3", config=config), credentials is None


def _settings(*names: str) -> list[str]:
    """The values of these variables, if all are set."""
    values = [os.environ.get(name, "") for name in names]
    return values if all(values) else []
