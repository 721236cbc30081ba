"""Who is asking, and what each may do."""

from enum import Flag, auto
from typing import NamedTuple

from flask import g


class Right(Flag):
    NONE = 0
    SEARCH = auto()
    PREVIEWS = auto()  # and views
    LIST = auto()  # records, counts and progress
    ORIGINALS = auto()
    REPORTS = auto()
    WRITE = auto()  # and see what only the owner may


class Caller(NamedTuple):
    name: str
    rights: Right
    by_link: bool = False  # whoever holds a link that was made for this caller

    def through_link(self) -> "Caller":
        return Caller(self.name, self.rights & (Right.PREVIEWS | Right.ORIGINALS), by_link=True)


NOBODY = Caller("nobody", Right.NONE)
READER = Caller("reader", Right.SEARCH | Right.PREVIEWS | Right.LIST)
OWNER = Caller("owner", ~Right.NONE)
NAMED = {one.name: one for one in (READER, OWNER)}


def caller() -> Caller:
    return g.get("caller", NOBODY)


def may(right: Right) -> bool:
    return right in caller().rights
