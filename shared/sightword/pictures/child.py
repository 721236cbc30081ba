"""The process that decodes for another, and the messages between the two."""

import json
import logging
import os
import signal
import struct
import sys
import threading
import warnings
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, Any

from PIL import Image

from sightword import errors, limits
from sightword.pictures import info
from sightword.pictures.decode import Picture, explained, opened, render
from sightword.pictures.readers.base import Reader

PATIENCE = 120  # seconds; several times what the largest allowed image takes
LINGER = 30  # seconds for which a document stays open, in case its next page is wanted
SMALL_BYTES = 64 * 2**20  # decoding that takes less needs no share of the budget
# Beyond what a file is expected to take: for the libraries, and for the stacks of their threads.
HEADROOM_BYTES = 768 * 2**20 + 32 * 2**20 * (os.cpu_count() or 1)
LENGTH = struct.Struct("<Q")

Message = dict[str, Any]


def send(pipe: IO[bytes], message: Message, parts: Sequence[bytes | memoryview] = ()) -> None:
    text = json.dumps([message, [len(part) for part in parts]]).encode()
    for part in (LENGTH.pack(len(text)), text, *parts):
        pipe.write(part)
    pipe.flush()


def receive(pipe: IO[bytes]) -> tuple[Message, list[bytes]]:
    def exactly(size: int) -> bytes:
        if len(data := pipe.read(size)) != size:
            raise EOFError
        return data

    message, sizes = json.loads(exactly(*LENGTH.unpack(exactly(LENGTH.size))))
    return message, [exactly(size) for size in sizes]


class Server:
    def __init__(self) -> None:
        self._requests, self._replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
        self._held: Reader | None = None
        self._inherited_limit = _memory_limit()

    def run(self) -> None:
        with suppress(EOFError, BrokenPipeError):
            send(self._replies, {})
            while True:
                self._serve_one()

    def _serve_one(self) -> None:
        self._limit_memory(limits.IMAGE_BYTES)
        leaving = threading.Timer(LINGER, os._exit, [0])
        leaving.daemon = True
        if self._held:
            leaving.start()
            self._requests.peek()  # type: ignore[union-attr]
            leaving.cancel()
        request, parts = receive(self._requests)
        reader, self._held = None if parts else self._held, None
        _die_in(PATIENCE)
        try:
            if reader is None:
                with opened(parts[0], request["name"]) as reader:
                    pass
            with explained(reader.format, len(reader.data), reader.name):
                reply, pictures = self._answer(reader, request)
        except errors.SightwordError as error:
            reply, pictures = {"error": str(error), "code": error.code}, []
        _die_in(0)
        reply["holds"] = self._held is not None
        reply["pictures"] = [p._asdict() | {"pixels": p.pixels.shape} for p in pictures]
        send(self._replies, reply, [picture.pixels.ravel().data for picture in pictures])

    def _answer(self, reader: Reader, request: Message) -> tuple[Message, list[Picture]]:
        def reserve(size: int) -> None:
            if size > SMALL_BYTES:
                _die_in(0)
                send(self._replies, {"reserve": size})
                receive(self._requests)
                _die_in(PATIENCE)
            self._limit_memory(2 * (size + len(reader.data)))

        reply: Message = {}
        pictures = []
        if "render" in request:
            pictures = render(reader, **request["render"], reserve=reserve)
        if request.get("describe"):
            reply["info"] = {}
            with suppress(Exception):  # a picture is worth having without its caption
                reply["info"] = info.summary(reader.statements())
            reply["sizes"] = [reader.size(frame) for frame in range(reader.pages)]
        if request.get("count"):
            reply["frames"] = reader.count_frames()
        if request.get("inventory"):
            from sightword.pictures.contents import contents_of

            reserve(2 * len(reader.data))
            reply["contents"] = contents_of(reader)
        if request.get("samples"):
            from sightword.pictures.contents import samples_of

            reply["samples"] = samples_of(reader, reserve)
        if reader.pages > 1 or reply.get("frames", 1) > 1:
            self._held = reader
        return reply, pictures

    def _limit_memory(self, expected: int) -> None:
        """A file whose header understates it then fails, and the machine does not."""
        if sys.platform == "linux":
            import resource

            _, hard = resource.getrlimit(resource.RLIMIT_DATA)
            soft = min(self._inherited_limit, HEADROOM_BYTES + expected)
            resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def _memory_limit() -> int:
    if sys.platform == "linux":
        import resource

        if (soft := resource.getrlimit(resource.RLIMIT_DATA)[0]) != resource.RLIM_INFINITY:
            return soft
    return sys.maxsize


def _die_in(seconds: int) -> None:
    """Never, for 0. A watchdog thread would have to wait for a busy core, twice a picture."""
    if hasattr(signal, "alarm"):
        signal.alarm(seconds)


def serve() -> None:
    server = Server()
    # What a decoder prints names no file, and must not pass for a reply.
    for stream in (1, 2):
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    warnings.simplefilter("ignore")
    logging.disable()
    Image.MAX_IMAGE_PIXELS = limits.IMAGE_PIXELS // 2  # Pillow refuses twice this
    server.run()


if __name__ == "__main__":
    serve()
