"""Dates in ISO form, as precise as they were written."""

import calendar
import re
from datetime import datetime

ISO = re.compile(
    r"([12]\d{3})(?:-(\d\d)(?:-(\d\d)"
    r"(?:[T ](\d\d):(\d\d)(?::(\d\d))?(?P<finer>(?:[.,]\d+)?(?: ?Z| ?[+-]\d\d(?::?\d\d)?)?))?)?)?",
    re.ASCII | re.IGNORECASE,
)


def period_in(text: str) -> tuple[int, int] | None:
    """The first and last second of a year, month, day or time, each as YYYYMMDDhhmmss.

    A time is the one that the clock showed: its zone is left out, as most cameras leave it out.
    """
    if not (parts := ISO.fullmatch(text)):
        return None
    given = [int(part) for part in parts.groups()[:6] if part]
    year, month, day, hour, minute, second = first = given + [0, 1, 1, 0, 0, 0][len(given) :]
    try:
        datetime(year, month, day, hour, minute, second)
    except ValueError:
        return None
    days = calendar.monthrange(year, month)[1]
    return _digits(first), _digits(given + [0, 12, days, 23, 59, 59][len(given) :])


def is_finer_than_seconds(text: str) -> bool:
    """Whether a time has a fraction or a zone, which its period does not tell."""
    return bool((parts := ISO.fullmatch(text)) and parts["finer"])


def _digits(parts: list[int]) -> int:
    return int("".join(f"{part:02}" for part in parts))
