"""Reads a request's body, and refuses it before it costs much more memory than it has bytes."""

import io
import re
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from tempfile import SpooledTemporaryFile
from typing import IO, Any, cast

import flask
from werkzeug.exceptions import RequestEntityTooLarge

from sightword import limits

# A full batch of edits or uploads, with long metadata.
TEXT_BYTES = 64 * 2**20
# All that comes with a query, and the 64 kB that the parser reads ahead.
QUERY_TEXT_BYTES = 256 * 2**10
SPOOL_BYTES = 500 * 2**10  # a larger file goes to temporary disk

# Up to the comma or bracket that comes before a value. Those inside a text do not count.
_TO_NEXT_VALUE = rb'(?:[^",\[{]++|"(?:[^"\\]++|\\.)*+")*+[,\[{]'


class Request(flask.Request):
    max_text_bytes = TEXT_BYTES  # of all in the body but its files
    on_read: Callable[[int], None] = staticmethod(lambda read: None)  # told the bytes so far
    _read = _files = _in_files = 0

    def limit_to(self, size: int) -> None:
        self.max_content_length = min(size, self.max_content_length or size)

    @cached_property
    def text(self) -> bytes:
        """The whole of a body that is no form."""
        self.limit_to(TEXT_BYTES)
        return self.get_data(cache=False)

    def json_text(self, most_values: int) -> bytes:
        """A parser builds every value before any limit is checked, at up to 100 times its size."""
        if re.match(rb"(?s)(?:%s){%d}+" % (_TO_NEXT_VALUE, most_values), self.text):
            raise _too_many("JSON values", most_values)
        return self.text

    @cached_property
    def stream(self) -> IO[bytes]:
        return cast(IO[bytes], _Counted(super().stream, self._count))

    def _count(self, size: int) -> None:
        self._read += size
        if self._read - self._in_files > self.max_text_bytes:
            raise _too_many("bytes of text", self.max_text_bytes)
        self.on_read(self._read)

    @cached_property
    def _spools(self) -> ExitStack:
        return ExitStack()

    def _get_file_stream(self, *_: Any, **__: Any) -> IO[bytes]:
        def count(size: int) -> None:
            self._in_files += size

        self._files += 1
        if self._files > limits.BATCH_IMAGES:
            raise _too_many("images", limits.BATCH_IMAGES)
        return self._spools.enter_context(_Spool(count))

    def close(self) -> None:
        """Werkzeug leaves the files of a refused or broken upload to the garbage collector."""
        self._spools.close()


request = cast(Request, flask.request)


def _too_many(things: str, limit: int) -> RequestEntityTooLarge:
    """Not our own `TooLarge`: Werkzeug takes any `ValueError` for an empty form."""
    return RequestEntityTooLarge(f"this request has too many {things}; the limit is {limit:,}")


class _Counted(io.RawIOBase):
    def __init__(self, stream: Any, count: Callable[[int], None]) -> None:
        self._stream, self._count = stream, count

    def readinto(self, buffer: Any) -> int:
        self._count(size := self._stream.readinto(buffer))
        return size


class _Spool(SpooledTemporaryFile[bytes]):
    def __init__(self, count: Callable[[int], None]) -> None:
        super().__init__(SPOOL_BYTES)
        self._count = count

    def write(self, data: Any) -> int:
        self._count(len(data))
        return super().write(data)
