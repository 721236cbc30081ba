"""How an add or an export is going, and what came of it."""

from collections.abc import Callable
from typing import Literal

from pydantic import Field

from sightword.errors import SightwordError
from sightword.schema import Outcome, Schema

Stage = Literal[
    "looking",
    "comparing",
    "moving",
    "adding",
    "removing",
    "describing",
    "indexing",
    "training",
    "exporting",
    "done",
]


class Summary(Schema):
    stage: Stage
    done: int = 0  # of the stage's `total`
    total: int | None = None

    added: int = 0
    replaced: int = 0
    updated: int = 0  # the same picture, with new metadata or info, or now copied
    moved: int = 0  # the same picture, under a new id
    unchanged: int = 0
    removed: int = 0  # now missing, as their files have vanished
    exported: int = 0
    skipped: int = 0
    failed: int = 0
    described: int = 0  # pictures whose metadata a CSV file changed

    skips: dict[str, int] = Field(default_factory=dict)  # how many, for each reason
    failures: list[Outcome] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)  # such as CSV rows that name no picture
    plan: list[Outcome] = Field(default_factory=list)  # in a dry run, each change to be made

    def count(self, outcome: Outcome) -> None:
        setattr(self, outcome.status, getattr(self, outcome.status) + 1)
        if outcome.status == "failed":
            self.failures.append(outcome)
        elif outcome.status == "skipped":
            reason = outcome.error or "skipped"
            self.skips[reason] = self.skips.get(reason, 0) + 1


Watch = Callable[[Summary], None]


def failure(id: str, error: SightwordError) -> Outcome:
    return Outcome(id=id, status="failed", error=str(error), code=error.code)
