"""Shows how long work is going: a bar on a terminal, and a line now and then in a log."""

import sys
import time
from datetime import timedelta
from typing import Self

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from sightword.schema import Job
from sightword.transfer.summary import Summary
from sightword_cli import output

LOG_SECONDS = 10


class Progress:
    def __init__(self) -> None:
        self._stage, self._done, self._total = "", 0.0, 0.0
        self._is_share = False
        self._started = self._moved = self._logged = time.monotonic()
        self._live = None
        if sys.stderr.isatty():
            console = Console(stderr=True)
            self._live = Live(
                console=console, get_renderable=self._bar, transient=True, redirect_stdout=False
            )

    def __enter__(self) -> Self:
        if self._live:
            self._live.start()
        return self

    def __exit__(self, *exception: object) -> None:
        if self._live:
            self._live.stop()

    def show(self, stage: str, done: float, total: float | None) -> None:
        now = time.monotonic()
        if stage != self._stage or done < self._done:
            self._started = now
        if done != self._done:  # work arrives in batches, and the rate should not sag between them
            self._moved = now
        self._stage, self._done, self._total = stage, done, total or 0
        if not self._live and now - self._logged >= LOG_SECONDS:
            self._logged = now
            output.note(f"{stage} {self._figures()}")

    def summary(self, summary: Summary) -> None:
        self.show(summary.stage, summary.done, summary.total)

    def job(self, job: Job) -> None:
        self._is_share = True
        self.show(job.stage or "waiting", job.progress, 1 if job.progress else None)

    def _bar(self) -> Table:
        row = Table.grid(padding=(0, 1))
        bar = ProgressBar(total=self._total or None, completed=self._done, width=24)
        row.add_row(Text(output.safe(self._stage)), bar, Text(self._figures()))
        return row

    def _figures(self) -> str:
        done, total, elapsed = self._done, self._total, self._moved - self._started
        if self._is_share:
            return f"{done:.0%}" if total else ""
        if not total:
            return f"{done:,}" if done else ""
        if not done or elapsed <= 0:
            return f"{done:,} of {total:,}"
        left = timedelta(seconds=round((total - done) * elapsed / done))
        return f"{done:,} of {total:,}, {done / elapsed:,.1f} a second, {left} left"
