"""What long work tells those who wait for it."""

import logging
import time
from collections.abc import Callable

from sightword.errors import SightwordError, Unavailable
from sightword.state.snapshot import Snapshot, latest
from sightword.storage import files
from sightword.storage.repository import Repository
from sightword.storage.store import Missing

INTERVAL = 0.5  # seconds between reports

logger = logging.getLogger(__name__)


class Unwanted(Exception):
    """Ends work that was cancelled or overtaken."""


def writer(
    repo: Repository, name: str, wanted: Callable[[], bool] = lambda: True
) -> Callable[[float], None]:
    """Progress is the one file that is overwritten. Nothing but a progress bar depends on it."""
    due = time.monotonic() + INTERVAL

    def report(fraction: float) -> None:
        nonlocal due
        if time.monotonic() > due:
            due = time.monotonic() + INTERVAL
            if not wanted():
                raise Unwanted
            repo.store.put({repo.key("progress", name): files.encode(float(fraction))})

    return report


def read(repo: Repository, name: str) -> float:
    try:
        return files.read(repo.store, repo.key("progress", name)).value
    except (Missing, files.DamagedFile):
        return 0.0


def lasting(error: Exception, snapshot: Snapshot) -> str:
    """The message of an error that a retry would only repeat. Any other is raised again."""
    overtaken = isinstance(error, Missing) and latest(snapshot.repo) is not snapshot
    if overtaken or isinstance(error, Unavailable | Unwanted):
        raise error
    if isinstance(error, SightwordError):
        return str(error)
    logger.error("unexpected failure", exc_info=error)
    return f"unexpected failure: {error!r}"
