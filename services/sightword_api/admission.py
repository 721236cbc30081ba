"""Turns a request away when its caller has used up its share, or the server has too much to do."""

from contextlib import AbstractContextManager, ExitStack
from functools import wraps
from typing import Any

from flask import Flask, Response, g

from sightword.errors import Busy
from sightword_api import problems
from sightword_api.access import View
from sightword_api.bodies import request
from sightword_api.callers import NOBODY, caller
from sightword_api.service import collection, service, share

# A body or an answer up to this size is not counted, so that large ones hold up no preview.
SMALL_BYTES = 2**20


def register(app: Flask) -> None:
    """After the guard, which finds out who is calling."""
    app.before_request(_admit)
    app.after_request(_hold_until_sent)
    app.teardown_request(lambda _: g.get("held", ExitStack()).close())


def hold(part: AbstractContextManager[None]) -> None:
    """Keep a part of the caller's share until the answer has been sent."""
    g.held.enter_context(part)


def slow(view: View) -> View:
    """For views that may block for long, and must leave threads to searches and probes."""

    @wraps(view)
    def admitted(**path: str) -> Any:
        with share().slow.taken():
            return view(**path)

    return admitted


def in_turn(view: View) -> View:
    """For views that build many records, which takes memory and the interpreter's lock."""

    @wraps(view)
    def admitted(**path: str) -> Any:
        request.text  # noqa: B018 (read first, or a stalled body would keep its turn)
        with share().turns:
            return view(**path)

    return admitted


def adds_backlog(view: View) -> View:
    @wraps(view)
    def admitted(name: str) -> Any:
        backlog, limit = collection(name).backlog(), service().settings.max_backlog
        if backlog >= limit:
            raise Busy(f"{backlog:,} operations are waiting and the limit is {limit:,}; try again")
        return view(name=name)

    return admitted


def _admit() -> None:
    if caller() is NOBODY:  # the probes and the page's own files
        return
    g.held, mine = ExitStack(), share()
    hold(mine.requests.taken())
    request.limit_to(mine.limits.body_bytes)
    counted = SMALL_BYTES

    def count(read: int) -> None:
        """As they arrive: a length that is only announced takes nothing from others."""
        nonlocal counted
        if read > counted:
            hold(mine.bytes.taken(SMALL_BYTES))
            counted += SMALL_BYTES

    request.on_read = count


def _hold_until_sent(response: Response) -> Response:
    if "held" not in g:
        return response
    if (size := response.content_length or 0) > SMALL_BYTES:
        try:
            hold(share().bytes.taken(size))
        except Busy as error:
            response.close()
            response = problems.answer_to(error)
    response.direct_passthrough = False  # or nothing would be called on closing
    response.call_on_close(g.held.pop_all().close)
    return response
