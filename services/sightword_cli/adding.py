"""`add`, `restore` and `export`."""

import itertools
import sys
import time
from typing import TYPE_CHECKING, Annotated

import typer

from sightword import limits
from sightword_cli import options, output
from sightword_cli.session import Session

if TYPE_CHECKING:
    from sightword.collection import Collection
    from sightword.transfer.summary import Summary

PLANNED = {"added": "add", "replaced": "replace", "removed": "remove", "updated": "describe"}
PLANNED |= {"moved": "move"}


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
    force: Annotated[
        bool, typer.Option("--force", help="Sync a folder in which none of its pictures is found.")
    ] = False,
    beside: Annotated[
        bool,
        typer.Option(
            "--beside", help="Add another disk at a known path; keep the earlier one's pictures."
        ),
    ] = False,
    watch: Annotated[
        bool, typer.Option("--watch", help="Sync now, and at every change, until stopped.")
    ] = False,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")
    ] = False,
) -> bool:
    """Add pictures. Run again, it does only what is new."""
    if not (paths or metadata):
        raise typer.BadParameter("name a file or a folder to add")
    if force and (beside or not sync):
        raise typer.BadParameter("--force goes with --sync, and not with --beside")
    if watch:
        if force or beside or dry_run or not paths:
            raise typer.BadParameter(
                "--watch needs a folder, and no --force, --beside or --dry-run"
            )
        return _watch(session, paths, in_place, metadata)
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
            force=force,
            beside=beside,
            dry_run=dry_run,
            metadata=metadata,
            watch=progress.summary,
        )
    ending = "(a dry run: nothing changed)" if dry_run else f"in {time.monotonic() - start:.1f} s"
    _report(session, summary, ending, described=bool(metadata))
    return not summary.failed


def restore(
    session: Session,
    ids: Annotated[
        list[str],
        typer.Argument(metavar="ID", parser=options.text, help="As `list --missing` shows it."),
    ],
) -> bool:
    """Bring back pictures whose files have vanished. A sync then leaves them be."""
    from sightword.schema import Move, checked
    from sightword.transfer.survey import chunks

    outcomes = []
    with session.open() as collection:
        meant = _missing_ids(collection, ids)
        moves = [checked(Move, id=id, action="restore") for id in meant]
        for chunk in chunks(moves, limits.BATCH_IDS):
            outcomes += collection.wait(collection.submit_moves(chunk)).results
        collection.settle()
    failures = [outcome for outcome in outcomes if outcome.status == "failed"]
    restored = sum(outcome.status == "added" for outcome in outcomes)
    for outcome in outcomes:
        if outcome.status == "unchanged":
            output.note(f"{outcome.id} is not missing; `list --missing` shows what is")
        elif outcome.status == "failed":
            output.error(outcome.error or outcome.id)
    if session.json:
        output.json({"restored": restored, "failed": len(failures), "failures": failures})
    else:
        output.line(f"{restored:,} restored")
    return not failures


def _missing_ids(collection: "Collection", ids: list[str]) -> list[str]:
    """An id that another picture has taken over stands for the latest one to have lost it."""
    from sightword.schema.paths import unmarked

    missing = sorted(collection.records(missing=True), key=lambda record: record.missing or "")
    meant = {unmarked(r.id): r.id for r in missing} | {r.id: r.id for r in missing}
    for id in ids:
        if meant.get(id, id) != id:
            output.note(f"{id} is another picture now, so the earlier one returns as {meant[id]}")
    return list(dict.fromkeys(meant.get(id, id) for id in ids))


def _watch(session: Session, paths: list[str], in_place: bool, metadata: str | None) -> bool:
    from sightword.transfer.watching import watch_paths
    from sightword_cli.progress import Progress

    def show(summary: "Summary") -> None:
        if first is None:  # later syncs are short, and a bar would stand there between them
            progress.summary(summary)

    first = None
    with session.open() as collection:
        syncs = watch_paths(collection, paths, in_place=in_place, metadata=metadata, watch=show)
        with Progress() as progress:
            first = next(syncs)
        output.note("Watching for changes; Ctrl-C stops.")
        for summary in itertools.chain([first], syncs):
            _report(session, summary, time.strftime("at %H:%M:%S"), described=bool(metadata))
            sys.stdout.flush()
    return True


def _report(session: Session, summary: "Summary", ending: str, described: bool) -> None:
    _report_problems(summary)
    if session.json:
        hidden = {"stage", "done", "total", "exported"}
        return output.json(summary.model_dump(mode="json", exclude=hidden))

    for change in summary.plan:
        output.line(f"{PLANNED[change.status]:<8} {change.id}")
    always = ("added", "unchanged", "skipped", "failed")
    names = ("added", "replaced", "updated", "moved", "removed", "unchanged", "skipped", "failed")
    counts = [f"{n:,} {name}" for name in names if (n := getattr(summary, name)) or name in always]
    output.line(f"{', '.join(counts)} {ending}")
    if summary.skips:
        reasons = (f"{number:,} {reason}" for reason, number in summary.skips.items())
        output.line(f"skipped: {', '.join(reasons)}")
    if described:
        output.line(f"new metadata for {output.counted(summary.described, 'picture')}")
    if summary.removed and not summary.plan:
        kept = f"kept for {limits.MISSING_DAYS} days"
        output.note(f"The removed pictures are {kept}: see `list --missing` and `restore`.")
    return None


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
    if any(
        failure.code == "conflict" and "--beside" not in str(failure.error)
        for failure in summary.failures
    ):
        output.note(
            "To put a changed file in its picture's place, add it with --replace or --sync."
        )
