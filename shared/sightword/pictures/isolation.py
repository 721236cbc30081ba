"""Decoding in child processes, so that a file which crashes a decoder takes nothing else along."""

from __future__ import annotations

import atexit
import os
import signal
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, suppress
from itertools import count
from typing import TYPE_CHECKING, Any
from weakref import WeakSet

import numpy as np

from sightword import errors
from sightword.pictures import child, formats
from sightword.pictures.budget import Budget
from sightword.pictures.child import SMALL_BYTES, Message
from sightword.pictures.contents import Contents
from sightword.pictures.decode import Picture, opened, render
from sightword.pictures.readers.base import Size
from sightword.runtime.threads import cores
from sightword.schema import Info

if TYPE_CHECKING:
    from sightword.schema import Region

ATTEMPTS = 3  # one dead child may be bad luck; three in a row, on one image alone, is the image
BUDGET_BYTES = 2**30
# A process keeps much of the memory that it has once used. So what takes more than this is never
# decoded in the caller's, and the child that decodes it ends.
LARGE_BYTES = 256 * 2**20
# The commonest queries, whose decoders are the ones that browsers expose to every page.
TRUSTED_FORMATS = ("JPEG", "PNG")
PIPE_BYTES = 2**20  # a decoded picture fits, so it is handed over in one go
WIDE_PIPES = 8  # children that get such pipes: Linux allows a user 64 MB of pipes in all
COMMAND = [sys.executable, "-P", "-m", child.__name__]


def decode_apart(
    data: bytes,
    side: int,
    name: str = "the image",
    region: Region | None = None,
    page: int = 1,
    backdrop: int | None = None,
    in_srgb: bool = True,
) -> Picture:
    """As `decode.decode`, and `decode.render` for `in_srgb`."""
    wanted = {"side": side, "regions": [region], "page": page, "backdrop": backdrop}
    return _pool.ask(data, name, render=wanted | {"in_srgb": in_srgb})["pictures"][0]


def decode_query(
    data: bytes,
    side: int,
    name: str = "the image",
    region: Region | None = None,
    page: int = 1,
    backdrop: int | None = None,
) -> Picture:
    """As `decode_apart`, but an everyday JPEG or PNG file is decoded here, which is quicker."""
    if formats.recognise(data) in TRUSTED_FORMATS:
        with suppress(_Large), _pool.places_here, ExitStack() as shares:

            def reserve(size: int) -> None:
                if size > LARGE_BYTES:
                    raise _Large
                if size > SMALL_BYTES:
                    shares.enter_context(_pool.budget.share(size))

            with opened(data, name) as reader:
                options: dict[str, Any] = {"page": page, "backdrop": backdrop, "reserve": reserve}
                return render(reader, side, [region], **options)[0]
    return decode_apart(data, side, name, region, page, backdrop)


def describe_apart(data: bytes, side: int, name: str) -> tuple[Picture, Info, list[Size]]:
    """The first page, what the file says about itself, and the size of every page."""
    reply = _pool.ask(data, name, render={"side": side, "regions": [None]}, describe=True)
    return reply["pictures"][0], Info(**reply["info"]), [(w, h) for w, h in reply["sizes"]]


def info_apart(data: bytes, name: str) -> Info:
    return Info(**_pool.ask(data, name, describe=True)["info"])


def contents_apart(data: bytes, name: str) -> Contents:
    return Contents(*_pool.ask(data, name, inventory=True)["contents"])


def samples_apart(data: bytes, name: str) -> str:
    """As `contents.samples_of`."""
    return _pool.ask(data, name, samples=True)["samples"]


def regions_apart(
    data: bytes, side: int, name: str, page: int, boxes: Sequence[Region]
) -> list[np.ndarray]:
    """The pixels of several parts of one page, each given as x, y, width and height."""
    if not boxes:
        return []
    regions = [[float(number) for number in box] for box in boxes]
    reply = _pool.ask(data, name, render={"side": side, "regions": regions, "page": page})
    return [picture.pixels for picture in reply["pictures"]]


def frames_apart(data: bytes, side: int, name: str) -> Iterator[np.ndarray]:
    """The pixels of every page, or of every frame of an animation, blank ones included."""
    for frame in count():
        wanted = {"side": side, "regions": [None], "frame": frame}
        reply = _pool.ask(data, name, render=wanted, count=True)
        yield reply["pictures"][0].pixels
        if frame + 1 >= reply["frames"]:
            return


@atexit.register
def stop_idle_children() -> None:
    _pool.stop_idle()


class _Large(errors.SightwordError):
    pass


class _Child:
    def __init__(self, *, wide: bool) -> None:
        self.holds: object = None  # the file that it has open
        self._process = subprocess.Popen(
            COMMAND,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | {"OPENBLAS_NUM_THREADS": "1", "OMP_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is for the parent; the child ends with its input
        )
        assert self._process.stdin and self._process.stdout
        self._requests, self._replies = self._process.stdin, self._process.stdout
        if wide and sys.platform == "linux":
            import fcntl

            for pipe in (self._requests, self._replies):
                with suppress(OSError):  # the user's allowance is used up
                    fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        try:
            child.receive(self._replies)
        except (EOFError, OSError) as error:  # no fault of any image
            self.stop()
            raise errors.Unavailable("the process that decodes images did not start") from error

    def ask(self, data: bytes, request: Message, budget: Budget) -> Message:
        is_held = self.holds is not None and self.holds == _identity(data, request["name"])
        with ExitStack() as shares:
            try:
                child.send(self._requests, request, [] if is_held else [data])
                reply, parts = child.receive(self._replies)
                if size := reply.get("reserve", 0):
                    shares.enter_context(budget.share(size))
                    child.send(self._requests, {})
                    reply, parts = child.receive(self._replies)
            except BaseException:
                self.stop()
                raise
            if size > LARGE_BYTES:
                self.stop()
        self.holds = _identity(data, request["name"]) if reply["holds"] else None
        reply["pictures"] = [
            Picture(
                **about | {"pixels": np.frombuffer(part, np.uint8).reshape(about["pixels"]).copy()}
            )
            for about, part in zip(reply["pictures"], parts, strict=True)
        ]
        return reply

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    @property
    def ran_out_of_time(self) -> bool:
        return hasattr(signal, "SIGALRM") and self._process.returncode == -signal.SIGALRM

    def stop(self) -> None:
        with suppress(OSError), self._process:
            self._process.kill()


class _Pool:
    def __init__(self) -> None:
        places = max(4, 2 * cores())  # so that a query need not wait for ingestion
        self.budget = Budget(BUDGET_BYTES)
        self.places_here, self._places = threading.Semaphore(places), threading.Semaphore(places)
        self._lock = threading.Lock()
        self._idle: list[_Child] = []
        self._all: WeakSet[_Child] = WeakSet()

    def ask(self, data: bytes, name: str, **request: Any) -> Message:
        formats.check_size(len(data), name)
        for _ in range(ATTEMPTS):
            with self._places:
                chosen = self._take(data, name)
                try:
                    reply = chosen.ask(data, {"name": name} | request, self.budget)
                except (EOFError, OSError):
                    if chosen.ran_out_of_time:
                        raise errors.TooLarge(
                            f"{name} takes more than the limit of {child.PATIENCE} s to decode"
                        ) from None
                    self.stop_idle()  # whatever killed this one may have killed them too
                    continue
                with self._lock:
                    self._idle.append(chosen)
            if "error" in reply:
                raise errors.from_code(reply["code"], reply["error"])
            return reply
        raise errors.BadImage(
            f"{name} crashed the decoder {ATTEMPTS} times; it is probably damaged"
        )

    def stop_idle(self) -> None:
        with self._lock:
            idle, self._idle = self._idle, []
        for each in idle:
            each.stop()

    def _take(self, data: bytes, name: str) -> _Child:
        """The child that has the file open, or else one that has none open."""
        wanted = any(each.holds for each in self._idle) and _identity(data, name)
        with self._lock:
            for ended in [each for each in self._idle if each.has_ended]:
                self._idle.remove(ended)
                self._all.discard(ended)
                ended.stop()
            holding = [each for each in self._idle if each.holds == wanted]
            free = [each for each in self._idle if each.holds is None]
            # Two files that are read side by side must not keep closing each other.
            if chosen := holding or free[::-1] or self._idle[:-1]:
                self._idle.remove(chosen[0])
                return chosen[0]
            wide = len(self._all) < WIDE_PIPES
        started = _Child(wide=wide)
        with self._lock:
            self._all.add(started)
        return started


def _identity(data: bytes, name: str) -> tuple[int, int, str]:
    """Python's hash of bytes is keyed at random, and computed once for each object."""
    return hash(data), len(data), name


def _start_afresh() -> None:
    """Two parents must not talk to one child."""
    global _pool
    _pool = _Pool()


_pool = _Pool()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_start_afresh)
