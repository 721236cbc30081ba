"""A collection on a server. Imports nothing of the engine, so it starts quickly."""

import json
import time
from collections.abc import Mapping, Sequence
from typing import Any
from urllib.parse import quote, urlencode

import urllib3
from pydantic_core import to_json

from sightword import errors, limits
from sightword.collection import Collection
from sightword.interface.inputs import Example, Stored
from sightword.interface.primitives import Rendition, Watcher
from sightword.schema import (
    Comparison,
    Edit,
    Erasure,
    Hit,
    Job,
    Keys,
    Known,
    Listing,
    Lookup,
    Move,
    Page,
    Query,
    Record,
    SearchResult,
    Status,
    Task,
    Upload,
    checked_name,
)

Fields = list[tuple[str, str | tuple[str, bytes]]]

TIMEOUT = urllib3.Timeout(connect=10, read=300)
CONNECTIONS = 32  # kept open, for callers with many threads
POLL_SECONDS = 20.0  # one wait for a job: shorter than any proxy's patience
WATCHED_POLL_SECONDS = 0.75  # the same, while someone watches its progress
OUTAGE_SECONDS = 60.0  # a wait outlasts a restart of the server or its store


class RemoteCollection(Collection):
    """Safe to share between threads. When the server says 429, a call waits as told and retries."""

    def __init__(self, url: str, name: str = "default", *, api_key: str | None = None) -> None:
        self.url = url.rstrip("/")
        self.name = checked_name(name)
        self._prefix = f"/{quote(name)}"
        key = (api_key or "").strip()
        if not (key.isascii() and key.isprintable()):
            raise errors.InvalidRequest("the API key must be printable ASCII")
        self._headers = {"Authorization": f"Bearer {key}"} if key else {}
        # urllib3 repeats only what is safe to repeat: a request that was not sent, or a GET.
        retries = urllib3.Retry(
            2, allowed_methods=["GET"], respect_retry_after_header=False, backoff_factor=0.1
        )
        self._pool = urllib3.PoolManager(maxsize=CONNECTIONS, timeout=TIMEOUT, retries=retries)

    def submit_images(self, uploads: Sequence[Upload]) -> Job:
        fields: Fields = []
        for upload in uploads:
            if upload.in_place:
                raise errors.InvalidRequest(
                    "a server cannot read pictures in place: add them with --data, or upload them"
                )
            fields += [
                ("image", _file(upload.name or upload.id or "", upload.data)),
                ("id", upload.id or ""),
                ("metadata", "" if upload.metadata is None else to_json(upload.metadata).decode()),
                ("source", upload.source.model_dump_json() if upload.source else ""),
                ("replace", str(upload.replace)),
                ("found", str(upload.found)),
            ]
        return Job.model_validate_json(self._call("POST", "/images", form=fields))

    def submit_removals(
        self, ids: Sequence[str] = (), *, missing: Sequence[Erasure] = (), dismiss: bool = True
    ) -> Job:
        body = {"ids": list(ids), "missing": list(missing), "dismiss": dismiss}
        return Job.model_validate_json(self._call("POST", "/removals", body=body))

    def submit_edits(self, edits: Sequence[Edit]) -> Job:
        return Job.model_validate_json(self._call("POST", "/edits", body={"edits": list(edits)}))

    def submit_moves(self, moves: Sequence[Move]) -> Job:
        return Job.model_validate_json(self._call("POST", "/moves", body={"moves": list(moves)}))

    def submit_task(self, task: Task) -> Job:
        options = task.model_dump(exclude_defaults=True, exclude={"kind"})
        body = task.settings if task.kind == "train" else options
        return Job.model_validate_json(self._call("POST", f"/{task.kind}", body=body))

    def job(self, id: str) -> Job:
        return self._job(id, wait=False)

    def cancel(self, id: str) -> Job:
        return Job.model_validate_json(self._call("DELETE", f"/jobs/{quote(id, safe='')}"))

    def wait(self, job: Job, watch: Watcher | None = None, timeout: float | None = None) -> Job:
        deadline = time.monotonic() + (float("inf") if timeout is None else timeout)
        poll = WATCHED_POLL_SECONDS if watch else POLL_SECONDS
        outage = _Outage()
        while job.state == "pending":
            try:
                left = max(0.0, deadline - time.monotonic())
                job = self._job(job.id, wait=True, timeout=min(poll, left))
                outage.end()
            except errors.Unavailable as error:
                outage.endure(error)
            if watch:
                watch(job)
            if time.monotonic() >= deadline:
                break
        return job

    def settle(self, watch: Watcher | None = None) -> None:
        outage = _Outage()
        while True:
            try:
                with self._send("POST", f"{self._prefix}/settle") as response:
                    for line in filter(bytes.strip, response):
                        if "code" in json.loads(line):
                            raise _error(line, response, self.url)
                        outage.end()
                        if (job := Job.model_validate_json(line)).id == "settled":
                            return
                        if watch:
                            watch(job)
                raise errors.Unavailable(f"{self.url} stopped before the work was done")
            except urllib3.exceptions.HTTPError as error:
                outage.endure(self._unreachable(error))
            except errors.Unavailable as error:
                outage.endure(error)

    def find(self, examples: Sequence[Example], query: Query) -> list[Hit]:
        fields = [field for example in examples for field in _example(example, "image", "id")]
        options = query.model_dump(exclude_defaults=True, exclude={"filter", "region"})
        fields += [(name, str(value)) for name, value in options.items()]
        fields += [("filter", expression) for expression in query.filter]
        if query.region:
            fields.append(("region", ",".join(map(str, query.region))))
        return SearchResult.model_validate_json(self._call("POST", "/search", form=fields)).hits

    def relate(self, a: Example, b: Example) -> Comparison:
        fields = _example(a, "a", "a_id") + _example(b, "b", "b_id")
        return Comparison.model_validate_json(self._call("POST", "/compare", form=fields))

    def get(self, id: str) -> Record:
        record = Record.model_validate_json(self._call("GET", "/image", query={"id": id}))
        record.links = None  # they expire, and a collection in a folder has none
        return record

    def lookup(self, files: Sequence[Lookup]) -> list[Known]:
        answer = json.loads(self._call("POST", "/lookups", body={"files": list(files)}))
        return [Known.model_validate(known) for known in answer["files"]]

    def listed(self, listing: Listing) -> Page:
        query = listing.model_dump(exclude_defaults=True) | {"links": False}
        return Page.model_validate_json(self._call("GET", "/images", query=query))

    def keys(self) -> Keys:
        return Keys.model_validate_json(self._call("GET", "/keys"))

    def read(self, id: str, rendition: Rendition = "original", page: int = 1) -> bytes:
        query = {"id": id, "page": page}
        return self._call("GET", f"/files/{quote(rendition, safe='')}", query=query)

    def status(self) -> Status:
        status = Status.model_validate_json(self._call("GET", ""))
        status.location = self.url
        return status

    def collections(self) -> list[str]:
        return json.loads(self._read(self._send("GET", "")))["collections"]

    def drop(self) -> None:
        self._call("DELETE", "")

    def close(self) -> None:
        self._pool.clear()

    def _job(self, id: str, **query: Any) -> Job:
        return Job.model_validate_json(
            self._call("GET", f"/jobs/{quote(id, safe='')}", query=query)
        )

    def _call(
        self,
        method: str,
        path: str,
        *,
        query: Mapping[str, Any] | None = None,
        form: Fields | None = None,
        body: Any = None,
    ) -> bytes:
        try:
            if query:
                given = {key: value for key, value in query.items() if value is not None}
                path += f"?{urlencode(given, doseq=True)}"
            content = None if body is None else (to_json(body), "application/json")
            if form is not None:
                content = urllib3.encode_multipart_formdata(form)
        except ValueError as error:
            raise errors.InvalidRequest(f"the request cannot be sent: {error}") from None
        return self._read(self._send(method, self._prefix + path, content))

    def _send(
        self, method: str, path: str, content: tuple[bytes, str] | None = None
    ) -> urllib3.BaseHTTPResponse:
        while True:
            try:
                response = self._pool.urlopen(
                    method,
                    f"{self.url}/v1/collections{path}",
                    body=content[0] if content else None,
                    headers=self._headers | ({"Content-Type": content[1]} if content else {}),
                    redirect=False,  # the key goes to the server that it is meant for, or nowhere
                    preload_content=False,
                )
            except urllib3.exceptions.HTTPError as error:
                raise self._unreachable(error) from None
            if response.status < 300 and "html" not in response.headers.get("Content-Type", ""):
                return response
            answer = self._read(response)
            if response.status != errors.Busy.status:
                raise _error(answer, response, self.url)
            time.sleep(urllib3.Retry().get_retry_after(response) or 1)

    def _read(self, response: urllib3.BaseHTTPResponse) -> bytes:
        try:
            return response.read()
        except urllib3.exceptions.HTTPError as error:
            raise self._unreachable(error) from None

    def _unreachable(self, error: Exception) -> errors.Unavailable:
        cause = getattr(error, "reason", None) or error
        return errors.Unavailable(f"cannot reach {self.url}: {cause.__cause__ or cause}")


class _Outage:
    """Lets a wait go on through a short outage: the write is stored, and will be done."""

    def __init__(self) -> None:
        self.began: float | None = None

    def endure(self, error: errors.Unavailable) -> None:
        self.began = self.began or time.monotonic()
        if time.monotonic() - self.began >= OUTAGE_SECONDS:
            raise error
        time.sleep(1)

    def end(self) -> None:
        self.began = None


def _file(name: str, data: bytes) -> tuple[str, bytes]:
    if len(data) > limits.IMAGE_BYTES:
        raise errors.TooLarge(
            f"{name} takes {len(data):,} bytes; the limit is {limits.IMAGE_BYTES:,}"
        )
    return name.replace("\\", "\\\\"), data  # urllib3 leaves them, and the server unescapes


def _example(example: Example, file: str, id: str) -> Fields:
    if isinstance(example, Stored):
        return [(id, example.id), (id.replace("id", "page"), str(example.page))]
    return [(file, _file(example.name, example.data))]


def _error(answer: bytes, response: urllib3.BaseHTTPResponse, url: str) -> errors.SightwordError:
    try:
        problem = json.loads(answer)
        return errors.from_code(problem["code"], problem["error"])
    except (ValueError, KeyError, TypeError):  # a proxy, or some other server
        kind = errors.Unavailable if response.status >= 500 else errors.SightwordError
        moved = response.get_redirect_location()
        cause = f"has moved to {moved}" if moved else "does not answer as a Sightword server"
        return kind(f"{url} {cause} (HTTP {response.status})")
