"""HTTP to an S3 server: patient with a slow one, and quick to give up on one that is gone."""

import threading
import time
from typing import Any

import urllib3
from urllib3.connection import HTTPConnection, HTTPSConnection
from urllib3.exceptions import HTTPError, NewConnectionError

from sightword.errors import Unavailable

PROMPT_SECONDS = 2.0  # of silence, after which the server is asked whether it is alive
PATIENT_SECONDS = 20.0  # for a server that is alive but slow
SLOW_DISK = 20e6  # bytes a second; a large write is given this long to reach the server's disk
RETRY_DELAYS = (0.0, 0.05, 0.2)  # before each attempt: enough for a dropped connection
# For a server that is overloaded, as S3 says with `503 SlowDown`: about 13 s of doubling pauses.
BACK_OFF = urllib3.Retry(
    total=7,
    connect=False,
    read=False,
    other=0,
    allowed_methods=None,
    status_forcelist={429, 500, 502, 503, 504},
    backoff_factor=0.1,
    backoff_jitter=0.1,
    raise_on_status=False,
    respect_retry_after_header=False,  # a MinIO that is starting asks for a minute
)
PROBE_SECONDS = 0.5  # between two looks at a server that is away
CONNECTIONS = 32  # kept open; more are made when needed


class _Connection(HTTPConnection):
    """Sends a request's headers together with the first piece of its body.

    MinIO locks a key from the headers of a conditional write until its end. A writer that froze
    between the two would block every reader of the next log entry or manifest.
    """

    _held, _holding = b"", False

    def endheaders(self, *arguments: Any, **options: Any) -> None:
        self._holding = True
        super().endheaders(*arguments, **options)

    def send(self, data: Any) -> None:
        if self._holding:
            self._held, self._holding = data, False
        else:
            held, self._held = self._held, b""
            super().send(held + data if held else data)

    def request(self, *arguments: Any, **options: Any) -> None:
        super().request(*arguments, **options)
        if self._held:  # there was no body
            self.send(b"")


class _SecureConnection(_Connection, HTTPSConnection):
    pass


class _Pool(urllib3.HTTPConnectionPool):
    ConnectionCls = _Connection


class _SecurePool(urllib3.HTTPSConnectionPool):
    ConnectionCls = _SecureConnection


class Transport(urllib3.PoolManager):
    """Every request must be safe to repeat. A failure is raised as `Unavailable`.

    A refused connection costs nothing, but a frozen server or a lost network would cost each
    request its timeout. So once the server is silent, requests fail at once until it answers.
    """

    def __init__(self, url: str) -> None:
        super().__init__(maxsize=CONNECTIONS)
        self.pool_classes_by_scheme = {"http": _Pool, "https": _SecurePool}
        self.url = url
        self._silent = threading.Lock()  # held by the thread that waits for the server

    def urlopen(  # type: ignore[override]
        self, method: str, url: str, redirect: bool = False, **options: Any
    ) -> urllib3.BaseHTTPResponse:
        size = int((options.get("headers") or {}).get("Content-Length", 0))
        patience, cause = PROMPT_SECONDS, "it does not answer"
        for delay in RETRY_DELAYS:
            if self._silent.locked():
                break
            if delay:
                time.sleep(delay)
            options["timeout"] = patience + size / SLOW_DISK
            start = time.monotonic()
            try:
                response = super().urlopen(method, url, redirect=False, retries=BACK_OFF, **options)
            except HTTPError as error:
                cause = str(error.__cause__ or error)
                if time.monotonic() - start >= PROMPT_SECONDS:
                    patience = PATIENT_SECONDS
                    self._check_silence()
                elif isinstance(error, NewConnectionError):
                    break
                continue
            if response.status not in BACK_OFF.status_forcelist:
                return response
            cause = f"it answers {response.status} {response.reason}"
            response.drain_conn()
            self._check_silence()
            break
        raise Unavailable(f"the store at {self.url} cannot be reached: {cause}")

    def _check_silence(self) -> None:
        if not self._silent.locked() and self._is_silent() and self._silent.acquire(blocking=False):
            threading.Thread(target=self._await_answer, daemon=True).start()

    def _await_answer(self) -> None:
        try:
            while self._is_silent():
                time.sleep(PROBE_SECONDS)
        finally:
            self._silent.release()

    def _is_silent(self) -> bool:
        """A refusal shows life, so the request needs no credentials. A proxy's excuse does not."""
        start = time.monotonic()
        try:
            answer = super().urlopen("HEAD", self.url, False, retries=False, timeout=PROMPT_SECONDS)
        except HTTPError:
            return time.monotonic() - start >= PROMPT_SECONDS
        return answer.status in BACK_OFF.status_forcelist
