"""The Store in a bucket of MinIO or another S3 server, with a cache on local disk.

Objects travel by presigned requests, because the client library can neither ask for
create-if-absent nor send a file in pieces.
"""

import base64
import copy
import hashlib
import time
import uuid
import zlib
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, cast
from urllib.parse import urlsplit

import urllib3
from filelock import FileLock
from minio import Minio
from minio.deleteobjects import DeleteObject
from minio.error import MinioException, S3Error

from sightword.errors import Unavailable
from sightword.storage.folder import PARTIAL, FolderStore
from sightword.storage.store import Chunks, Entry, Missing, probe
from sightword.storage.transport import Transport

WRITER = "x-amz-meta-writer"
UPLOADS = 8  # at once; each mostly waits for the server's disk
PIECE_BYTES = 2**20  # smaller files are sent in one piece, and downloads are read in such pieces
CONFLICT_RETRIES = 8  # S3 answers 409 while another conditional write to the key is in flight
DOWNLOAD_LOCKS = 64  # keys share lock files, so that these need no cleaning up
ABANDONED_SECONDS = 30  # a download that has not grown for this long has lost its process


class BucketStore:
    """Make one in each process. Several processes may share the `cache` folder."""

    request_bytes = 2**18  # with MinIO on the same machine; for a distant server it is more

    def __init__(
        self,
        url: str,
        bucket: str,
        *,
        access_key: str,
        secret_key: str,
        cache: Path,
        region: str = "us-east-1",
    ) -> None:
        address = urlsplit(url)
        self.bucket, self.location = bucket, f"s3://{bucket}"
        self._http = Transport(f"{address.scheme}://{address.netloc}")
        self._client = Minio(
            endpoint=address.netloc,
            access_key=access_key,
            secret_key=secret_key,
            secure=address.scheme == "https",
            region=region,
            http_client=self._http,
        )
        self._cache = FolderStore(cache / bucket)
        self._locks = cache / ".locks"
        self._uploads = ThreadPoolExecutor(UPLOADS, thread_name_prefix="upload")
        self._prepared = False

    def prepare(self) -> None:
        """Make the bucket if it is missing, and probe it. The first write does this by itself."""
        if self._prepared:
            return
        with self._explained(ignore="BucketAlreadyOwnedByYou"):
            if not self._client.bucket_exists(bucket_name=self.bucket):
                self._client.make_bucket(bucket_name=self.bucket)
        trusting = copy.copy(self)
        trusting._prepared = True
        probe(trusting)
        self._prepared = True

    def get(self, key: str, start: int = 0, length: int | None = None) -> bytes:
        headers = {}
        if start or length is not None:
            last = "" if length is None else start + max(length, 1) - 1
            headers["Range"] = f"bytes={start}-{last}"
        response = self._request("GET", key, also=(404, 416), headers=headers)
        if response.status == 404:
            raise Missing(key)
        return b"" if response.status == 416 else response.data[:length]

    def put(self, files: Mapping[str, Chunks]) -> None:
        self.prepare()
        uploads = [self._uploads.submit(self._upload, *file) for file in files.items()]
        wait(uploads)  # for all, so that none lands after the caller has tidied up a failure
        self._cache.delete(files)
        for upload in uploads:
            upload.result()

    def create(self, key: str, content: Chunks) -> bool:
        self.prepare()
        # When a reply is lost, the repeated request is refused because of the first one's file.
        # Equal content would not prove whose file it is; a tag of this call's own does.
        writer = uuid.uuid4().hex
        for attempt in range(CONFLICT_RETRIES):
            status = self._upload(key, content, writer)
            if status == 200:
                return True
            if status == 412:
                return self._request("HEAD", key, also=(404,)).headers.get(WRITER) == writer
            time.sleep(0.01 * 2**attempt)
        raise Unavailable(f"{self.location} keeps reporting a conflict on {key}")

    def exists(self, key: str) -> bool:
        return self._request("HEAD", key, also=(404,)).status == 200

    def list(self, prefix: str) -> Iterator[Entry]:
        with self._explained(ignore="NoSuchBucket"):
            found = self._client.list_objects(
                bucket_name=self.bucket, prefix=prefix, recursive=True
            )
            for item in cast(Iterator[Any], found):
                yield Entry(item.object_name, item.size, item.last_modified.timestamp())

    def delete(self, keys: Iterable[str]) -> None:
        keys = [*keys]
        with self._explained(ignore="NoSuchBucket"):
            objects = [DeleteObject(key) for key in keys]
            errors = self._client.remove_objects(
                bucket_name=self.bucket, delete_object_list=objects
            )
            for error in errors:
                raise Unavailable(f"{self.location} did not delete {error.name}: {error.message}")
        self._cache.delete(keys)

    def local(self, key: str) -> Path:
        if not self._cache.exists(key):
            # The lock only saves downloads: the first finished copy wins in any case, so every
            # process maps the same file and the pages are in memory once.
            lock = FileLock(self._locks / str(zlib.crc32(key.encode()) % DOWNLOAD_LOCKS))
            with suppress(OSError):
                lock.acquire(timeout=ABANDONED_SECONDS, poll_interval=0.005)
            try:
                if not self._cache.exists(key):
                    self._cache.create(key, cast(Chunks, _Download(self, key)))
            finally:
                lock.release()
        return self._cache.root / key

    def evict(self, prefix: str, keep: Iterable[str] = ()) -> None:
        kept, recently = set(keep), time.time() - ABANDONED_SECONDS
        self._cache.delete(
            key
            for key, _, modified in self._cache.list(prefix)
            if key not in kept and not (key.endswith(PARTIAL) and modified > recently)
        )

    def close(self) -> None:
        self._uploads.shutdown()
        self._http.clear()

    def _upload(self, key: str, content: Chunks, writer: str | None = None) -> int:
        size = sum(memoryview(piece).nbytes for piece in content)
        headers = {"Content-Length": str(size)}
        body: bytes | Chunks = content
        if size <= PIECE_BYTES:
            body = b"".join(content)
            # The server verifies it, as an original that travels in a parcel is not read back.
            digest = hashlib.md5(body, usedforsecurity=False).digest()
            headers["Content-MD5"] = base64.b64encode(digest).decode()
        if writer is None:
            return self._request("PUT", key, headers=headers, body=body).status
        headers["If-None-Match"] = "*"
        tag = {WRITER: writer}
        return self._request("PUT", key, (409, 412), tag, headers=headers, body=body).status

    def _request(
        self, method: str, key: str, also: tuple[int, ...] = (), query: Any = None, **options: Any
    ) -> urllib3.BaseHTTPResponse:
        """Any status but success, or one of `also`, raises `Unavailable`."""
        url = self._client.get_presigned_url(
            method=method, bucket_name=self.bucket, object_name=key, extra_query_params=query
        )
        response = self._http.urlopen(method, url, **options)
        if response.status in (200, 206, *also):
            return response
        cause = f"{response.status} {response.reason}"
        with suppress(SyntaxError):  # there is no XML in the answer to a HEAD, or a proxy's
            cause = S3Error.fromxml(response).message or cause
        raise Unavailable(f"{self.location} refused to {method} {key}: {cause}")

    @contextmanager
    def _explained(self, ignore: str) -> Iterator[None]:
        try:
            yield
        except S3Error as error:
            if error.code != ignore:
                raise Unavailable(f"{self.location} cannot be used: {error.message}") from None
        except MinioException as error:
            raise Unavailable(f"{self.location} cannot be used: {error}") from None


class _Download:
    """An object's pieces, fetched anew whenever they are iterated."""

    def __init__(self, store: BucketStore, key: str) -> None:
        self.store, self.key = store, key

    def __iter__(self) -> Iterator[bytes]:
        with self.store._request("GET", self.key, also=(404,), preload_content=False) as response:
            if response.status == 404:
                raise Missing(self.key)
            try:
                yield from response.stream(PIECE_BYTES)
            except urllib3.exceptions.HTTPError as error:
                raise Unavailable(f"the download of {self.key} broke off: {error}") from None
