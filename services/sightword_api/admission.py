"""Turns a request away, before its body is read, when the server has too much to do."""

from functools import wraps
from typing import Any

from sightword.errors import Busy
from sightword_api.access import View
from sightword_api.service import collection, service


def slow(view: View) -> View:
    """For views that may block for long, and must leave threads to searches and probes."""

    @wraps(view)
    def admitted(**path: str) -> Any:
        with service().slow_thread():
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
