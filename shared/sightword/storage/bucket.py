"""The Store in a bucket of Amazon S3, MinIO or the like, with a cache on local disk.

botocore signs the requests, and our own transport sends them: every search asks the store, so a
request must cost little, and must fail at once while the store is away.
"""

import base64
import copy
import hashlib
import time
import uuid
import zlib
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any, cast
from urllib.parse import quote, urlencode, urlsplit
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import urllib3
from botocore.credentials import Credentials
from filelock import FileLock

from sightword.errors import Unavailable
from sightword.storage.folder import PARTIAL, FolderStore
from sightword.storage.signing import DEFAULT_REGION, Signer, region_of
from sightword.storage.store import Chunks, Entry, Missing, probe
from sightword.storage.transport import Transport

Keys = list[str]  # inside the class, `list` is a method

WRITER = "x-amz-meta-writer"
UPLOADS = 8  # at once; each mostly waits for the server's disk
PIECE_BYTES = 2**20  # smaller files are sent in one piece, and downloads are read in such pieces
CONFLICT_RETRIES = 8  # S3 answers 409 while another conditional write to the key is in flight
DELETIONS = 1000  # the most that one request may name
DOWNLOAD_LOCKS = 64  # keys share lock files, so that these need no cleaning up
REMEMBERED_DOWNLOADS = 4096
ABANDONED_SECONDS = 30  # a download that has not grown for this long has lost its process


class BucketStore:
    """Make one in each process. Several processes may share the `cache` folder."""

    request_bytes = 2**18  # with MinIO on the same machine; for a distant server it is more

    def __init__(
        self,
        url: str,
        bucket: str,
        *,
        cache: Path,
        access_key: str | None = None,
        secret_key: str | None = None,
        session_token: str | None = None,
        region: str | None = None,
    ) -> None:
        address = urlsplit(url)
        self.bucket, self.location = bucket, f"s3://{bucket}"
        self._http = Transport(f"{address.scheme}://{address.netloc}")
        keys = Credentials(access_key, secret_key, session_token) if access_key else None
        self._signer = Signer(region or region_of(url), keys)
        self._folder, self._cache = cache, FolderStore(cache / bucket)
        self._downloads: deque[str] = deque(maxlen=REMEMBERED_DOWNLOADS)
        self._uploads = ThreadPoolExecutor(UPLOADS, thread_name_prefix="upload")
        self._prepared = False

    def prepare(self) -> None:
        """Make the bucket if it is missing, and probe it. The first write does this by itself."""
        if self._prepared:
            return
        if self._request("HEAD", also=(404,)).status == 404:
            region = self._signer.region
            place = _xml("CreateBucketConfiguration", _xml("LocationConstraint", escape(region)))
            body = b"" if region == DEFAULT_REGION else place.encode()
            self._request("PUT", also=(409,), body=body)  # 409: another process was quicker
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
        query = {"list-type": "2", "prefix": prefix}
        while (response := self._request("GET", also=(404,), query=query)).status == 200:
            page = self._parsed(response)
            for item in page.iterfind("{*}Contents"):
                key, size, modified = (_text(item, n) for n in ("Key", "Size", "LastModified"))
                if not key.endswith("/"):  # which only marks a folder
                    yield Entry(key, int(size), datetime.fromisoformat(modified).timestamp())
            if _text(page, "IsTruncated") != "true":
                return
            query["continuation-token"] = _text(page, "NextContinuationToken")

    def delete(self, keys: Iterable[str]) -> None:
        keys = [*keys]
        for start in range(0, len(keys), DELETIONS):
            named = (_xml("Object", _xml("Key", escape(k))) for k in keys[start:][:DELETIONS])
            body = _xml("Delete", _xml("Quiet", "true"), *named).encode()
            digest = base64.b64encode(hashlib.md5(body, usedforsecurity=False).digest()).decode()
            headers, query = {"Content-MD5": digest}, {"delete": ""}
            response = self._request("POST", also=(404,), query=query, headers=headers, body=body)
            for error in self._parsed(response).iterfind("{*}Error"):
                key, cause = _text(error, "Key"), _text(error, "Message")
                raise Unavailable(f"{self.location} did not delete {key}: {cause}")
        self._cache.delete(keys)

    def local(self, key: str) -> Path:
        if not self._cache.exists(key):
            # The lock only saves downloads: the first finished copy wins in any case, so every
            # process maps the same file and the pages are in memory once.
            lock = FileLock(self._folder / f".locks/{zlib.crc32(key.encode()) % DOWNLOAD_LOCKS}")
            with suppress(OSError):
                self._cache.root.mkdir(0o700, parents=True, exist_ok=True)
                self._cache.root.chmod(0o700)  # an older release left it open to all
                lock.acquire(timeout=ABANDONED_SECONDS, poll_interval=0.005)
            try:
                if not self._cache.exists(key):
                    self._cache.create(key, cast(Chunks, _Download(self, key)))
                    self._downloads.append(key)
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

    def cached(self, prefix: str) -> Keys:
        return [entry.key for entry in self._cache.list(prefix)]

    def take_downloads(self) -> Keys:
        """What this process has put in the cache since it last asked."""
        return [self._downloads.popleft() for _ in range(len(self._downloads))]

    def close(self) -> None:
        self._uploads.shutdown()
        self._http.clear()

    def _upload(self, key: str, content: Chunks, writer: str | None = None) -> int:
        size = sum(memoryview(piece).nbytes for piece in content)
        headers = {"Content-Length": str(size)}
        body = b"".join(content) if size <= PIECE_BYTES else content
        if writer:
            headers |= {"If-None-Match": "*", WRITER: writer}
        refusals = (409, 412) if writer else ()
        return self._request("PUT", key, refusals, headers=headers, body=body).status

    def _request(
        self,
        method: str,
        key: str = "",
        also: tuple[int, ...] = (),
        query: Mapping[str, str] | None = None,
        headers: Mapping[str, str] | None = None,
        body: bytes | Chunks = b"",
        **options: Any,
    ) -> urllib3.BaseHTTPResponse:
        """Any status but success, or one of `also`, raises `Unavailable`."""
        url = f"{self._http.url}/{self.bucket}/{quote(key)}".removesuffix("/")
        url += f"?{urlencode(query, quote_via=quote)}" if query else ""
        whole = body if isinstance(body, bytes) else None  # hashing a large one takes too long
        signed = self._signer.signed(method, url, headers or {}, whole)
        response = self._http.urlopen(method, url, headers=signed, body=body or None, **options)
        if response.status in (200, 206, *also):
            return response
        cause = f"{response.status} {response.reason}"
        with suppress(Unavailable):  # there is no XML in the answer to a HEAD, or a proxy's
            cause = _text(self._parsed(response), "Message") or cause
        if (region := response.headers.get("x-amz-bucket-region")) not in (
            None,
            self._signer.region,
        ):
            cause = f"it is in {region}; name that region in SIGHTWORD_S3_URL"
        raise Unavailable(f"{self.location} refused to {method} {key or 'the bucket'}: {cause}")

    def _parsed(self, response: urllib3.BaseHTTPResponse) -> ElementTree.Element:
        try:
            return ElementTree.fromstring(response.data)
        except ElementTree.ParseError:
            raise Unavailable(f"{self._http.url} does not answer as an S3 server does") from None


def _xml(tag: str, *content: str) -> str:
    return f"<{tag}>{''.join(content)}</{tag}>"


def _text(element: ElementTree.Element, tag: str) -> str:
    return element.findtext("{*}" + tag, "")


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
