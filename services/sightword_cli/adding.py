"""`add` and `export`."""

import time
from typing import TYPE_CHECKING, Annotated

import typer

from sightword_cli import output
from sightword_cli.session import Session

if TYPE_CHECKING:
    from sightword.transfer.summary import Summary

PLANNED = {"added": "add", "replaced": "replace", "removed": "remove", "updated": "describe"}


def add(
    session: Session,
    paths: Annotated[
        list[str] | None,
        typer.Argument(metavar="PATH", help="Files, folders or s3://bucket/prefix."),
    ] = None,
    replace: Annotated[
        bool, typer.Option("--replace", help="Replace a different picture that has the same id.")
    ] = False,
    metadata: Annotated[
        str | None,
        typer.Option(
            metavar="FILE.csv", help="A table whose rows name pictures and describe them."
        ),
    ] = None,
    in_place: Annotated[
        bool, typer.Option("--in-place", help="Leave the originals where they are; do not copy.")
    ] = False,
    sync: Annotated[
        bool, typer.Option("--sync", help="Also replace edited files and remove vanished ones.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")
    ] = False,
) -> bool:
    """Add pictures. Run again, it does only what is new."""
    if not (paths or metadata):
        raise typer.BadParameter("name a file or a folder to add")
    from sightword.transfer.add import add_paths
    from sightword_cli.progress import Progress

    start = time.monotonic()
    with session.open() as collection, Progress() as progress:
        summary = add_paths(
            collection,
            paths or [],
            replace=replace,
            in_place=in_place,
            sync=sync,
            dry_run=dry_run,
            metadata=metadata,
            watch=progress.summary,
        )
    _report_problems(summary)
    if session.json:
        output.json(summary.model_dump(mode="json", exclude={"stage", "done", "total", "exported"}))
        return not summary.failed

    for change in summary.plan:
        output.line(f"{PLANNED[change.status]:<8} {change.id}")
    always = ("added", "unchanged", "skipped", "failed")
    names = ("added", "replaced", "updated", "removed", "unchanged", "skipped", "failed")
    counts = [f"{n:,} {name}" for name in names if (n := getattr(summary, name)) or name in always]
    ending = "(a dry run: nothing changed)" if dry_run else f"in {time.monotonic() - start:.1f} s"
    output.line(f"{', '.join(counts)} {ending}")
    if summary.skips:
        reasons = (f"{number:,} {reason}" for reason, number in summary.skips.items())
        output.line(f"skipped: {', '.join(reasons)}")
    if metadata:
        output.line(f"new metadata for {output.counted(summary.described, 'picture')}")
    return not summary.failed


def export(
    session: Session,
    folder: Annotated[str, typer.Argument(metavar="FOLDER", help="A new or empty folder.")],
) -> bool:
    """Write the originals and metadata to a folder. `add` reads it back whole."""
    from sightword.transfer.export import export as write
    from sightword_cli.progress import Progress

    with session.open() as collection, Progress() as progress:
        summary = write(collection, folder, progress.summary)
    _report_problems(summary)
    if session.json:
        output.json(summary.model_dump(mode="json", include={"exported", "failed", "failures"}))
    else:
        output.line(f"{summary.exported:,} exported to {folder}, {summary.failed:,} failed")
    return not summary.failed


def _report_problems(summary: "Summary") -> None:
    for warning in summary.warnings:
        output.note(f"warning: {warning}")
    for failure in summary.failures:
        output.error(failure.error or failure.id)
    if any(failure.code == "conflict" for failure in summary.failures):
        output.note(
            "To put a changed file in its picture's place, add it with --replace or --sync."
        )
