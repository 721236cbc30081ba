"""Decoding in a child process, so that a file which crashes a decoder takes nothing else along."""

from __future__ import annotations

import atexit
import json
import os
import signal
import struct
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, TYPE_CHECKING

import numpy as np

from sightword import errors
from sightword.pictures.decode import Picture, Size, decode

if TYPE_CHECKING:
    from sightword.schema import Info, Region

ATTEMPTS = 3  # one dead child may be bad luck; three in a row, on one image alone, is the image
PATIENCE = 300  # seconds; many times what the largest allowed image takes
PIPE_BYTES = 2**20  # a decoded picture fits, so it is handed over in one go
LENGTH = struct.Struct("<Q")
COMMAND = [sys.executable, "-P", "-m", __name__]

_idle: list[_Child] = []
if hasattr(os, "register_at_fork"):  # two parents must not talk to one child
    os.register_at_fork(after_in_child=_idle.clear)


def describe_apart(data: bytes, side: int, name: str) -> tuple[Picture, Info, list[Size]]:
    """The first page, what the file says about itself, and the size of every page."""
    from sightword.schema import Info

    picture = decode_apart(data, side, name)
    return picture, Info(), [(picture.width, picture.height)]


def regions_apart(
    data: bytes, side: int, name: str, page: int, boxes: Sequence[Region]
) -> list[np.ndarray]:
    """The pixels of several parts of one page, each given as x, y, width and height."""
    return [decode_apart(data, side, name, box, page).pixels for box in boxes]


def decode_query(
    data: bytes,
    side: int,
    name: str = "the image",
    region: Region | None = None,
    page: int = 1,
    backdrop: int | None = None,
) -> Picture:
    return decode(data, side, name, region, page, backdrop)


def decode_apart(
    data: bytes,
    side: int,
    name: str = "the image",
    region: Region | None = None,
    page: int = 1,
    backdrop: int | None = None,
) -> Picture:
    for _ in range(ATTEMPTS):
        try:
            child = _idle.pop()
        except IndexError:
            child = _Child()
        try:
            reply, pixels = child.ask(
                json.dumps([side, name, region, page, backdrop]).encode(), data
            )
        except (EOFError, OSError):
            stop_idle_children()  # whatever killed this one may have killed them too
            continue
        _idle.append(child)
        answer = json.loads(reply)
        if "error" in answer:
            raise errors.from_code(answer["code"], answer["error"])
        return Picture(np.frombuffer(pixels, np.uint8).reshape(answer["shape"]), *answer["about"])
    raise errors.BadImage(f"{name} crashed the decoder {ATTEMPTS} times; it is probably damaged")


@atexit.register
def stop_idle_children() -> None:
    with suppress(IndexError):
        while True:
            _idle.pop().stop()


class _Child:
    def __init__(self) -> None:
        self._process = subprocess.Popen(
            COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent; the child ends with its input
            pipesize=PIPE_BYTES,
        )
        try:
            self.ask()
        except (EOFError, OSError) as error:  # no fault of any image
            raise errors.Unavailable("the process that decodes images did not start") from error

    def ask(self, *parts: bytes) -> tuple[bytearray, bytearray]:
        assert self._process.stdin and self._process.stdout
        try:
            _send(self._process.stdin, *parts)
            return _receive(self._process.stdout), _receive(self._process.stdout)
        except BaseException:
            self.stop()
            raise

    def stop(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


def _send(pipe: IO[bytes], *parts: bytes | memoryview) -> None:
    for part in parts:
        pipe.write(LENGTH.pack(len(part)))
        pipe.write(part)
    pipe.flush()


def _receive(pipe: IO[bytes]) -> bytearray:
    def exactly(size: int) -> bytearray:
        if pipe.readinto(data := bytearray(size)) != size:  # type: ignore[attr-defined]
            raise EOFError
        return data

    return exactly(*LENGTH.unpack(exactly(LENGTH.size)))


def _answer(request: bytearray, data: bytes) -> tuple[bytes, bytes | memoryview]:
    _die_in(PATIENCE)
    try:
        pixels, *about = vars(decode(data, *json.loads(request))).values()
        return json.dumps({"shape": pixels.shape, "about": about}).encode(), pixels.ravel().data
    except errors.SightwordError as error:
        return json.dumps({"error": str(error), "code": error.code}).encode(), b""
    finally:
        _die_in(0)


def _die_in(seconds: int) -> None:
    """Never, for 0. A watchdog thread would have to wait for a busy core, twice a picture."""
    if hasattr(signal, "alarm"):
        signal.alarm(seconds)


def serve() -> None:
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # whatever a decoder prints must not pass for a reply
    with suppress(EOFError, BrokenPipeError):
        _send(replies, b"ready", b"")
        while True:
            _send(replies, *_answer(_receive(requests), bytes(_receive(requests))))


if __name__ == "__main__":
    serve()
