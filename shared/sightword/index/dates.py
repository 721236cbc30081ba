"""Dates in ISO form, as precise as they were written, and days as spreadsheets rewrite them."""

import calendar
import re
from datetime import datetime

TIME = r"(?:[T ](\d\d?):(\d\d)(?::(\d\d))?(?P<finer>(?:[.,]\d+)?(?: ?Z| ?[+-]\d\d(?::?\d\d)?)?))?"
ISO = re.compile(rf"([12]\d{{3}})(?:-(\d\d)(?:-(\d\d){TIME})?)?", re.ASCII | re.IGNORECASE)
# Each is followed by a time, if any. Only the last two can both fit: 03/12/1999.
DAYS = [
    re.compile(
        form.format(Y=r"(?P<year>[12]\d{3})", M=r"(?P<month>\d\d?)", D=r"(?P<day>\d\d?)")
        + "(?P<time> .+)?",
        re.ASCII | re.IGNORECASE,
    )
    for form in (
        r"{Y}[./]{M}[./]{D}",
        r"{D}\.{M}\.{Y}",
        r"{D}[ -](?P<month>[a-z]+)\.?[ -]{Y}",
        r"(?P<month>[a-z]+)\.? {D},? {Y}",
        r"{D}[/-]{M}[/-]{Y}",
        r"{M}[/-]{D}[/-]{Y}",
    )
]
NAMES = "january february march april may june july august september october november december"
MONTHS = {name[:n]: number for number, name in enumerate(NAMES.split(), 1) for n in (3, None)}
SPREADSHEET_EPOCH = datetime(1899, 12, 30)
LONGEST = 50  # characters

Period = tuple[int, int]  # its first and last second, each as YYYYMMDDhhmmss


def period_in(text: str) -> Period | None:
    """A year, month, day or time, unless it could be read in two ways."""
    periods = readings(text)
    return periods.pop() if len(periods) == 1 else None


def readings(text: str) -> set[Period]:
    """A time is the one that the clock showed: its zone is left out, as most cameras leave it."""
    if len(text) > LONGEST or not re.search(r"[12]\d{3}", text):
        return set()
    spellings = [text]
    for parts in filter(None, (form.fullmatch(text) for form in DAYS)):
        month = MONTHS.get(parts["month"].lower(), parts["month"])
        spellings.append(f"{parts['year']}-{month:0>2}-{parts['day']:0>2}{parts['time'] or ''}")
    return {period for spelling in spellings if (period := _iso_period(spelling))}


def is_rewritten(iso: str, text: str) -> bool:
    """Whether `text` is what a spreadsheet may make of an ISO date: a local form, or a number."""
    if not (period := _iso_period(iso)) or ISO.fullmatch(text):
        return False
    day = datetime.strptime(str(period[0])[:8], "%Y%m%d")
    return period in readings(text) or text == str((day - SPREADSHEET_EPOCH).days)


def is_finer_than_seconds(text: str) -> bool:
    """Whether a time has a fraction or a zone, which its period does not tell."""
    return bool((parts := ISO.fullmatch(text)) and parts["finer"])


def _iso_period(text: str) -> Period | None:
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


def _digits(parts: list[int]) -> int:
    return int("".join(f"{part:02}" for part in parts))
