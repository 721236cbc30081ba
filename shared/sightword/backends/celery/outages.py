"""Keeping a background loop going, and its log short, while Redis or the store is away."""

import logging
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

from kombu.exceptions import OperationalError
from redis import RedisError

from sightword.errors import SightwordError

EXPECTED = (SightwordError, RedisError, OperationalError)  # their messages say it all
REMINDER_SECONDS = 30

logger = logging.getLogger(__name__)


class Outages:
    def __init__(self, purpose: str) -> None:
        self._purpose = purpose
        self._logged = -math.inf

    @contextmanager
    def endured(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if time.monotonic() - self._logged > REMINDER_SECONDS:
                self._logged = time.monotonic()
                trace = not isinstance(error, EXPECTED)
                logger.warning("cannot %s: %s", self._purpose, error, exc_info=trace)
