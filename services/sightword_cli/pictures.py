"""`list`, `show`, `edit` and `remove`."""

import json
from itertools import islice
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sightword_cli import options, output
from sightword_cli.session import Session

if TYPE_CHECKING:
    from sightword.schema import Record

Id = Annotated[str, typer.Argument(parser=options.text, metavar="ID")]
Missing = Annotated[
    bool, typer.Option("--missing", help="Take the pictures whose files have vanished instead.")
]


def list_pictures(
    session: Session,
    filters: options.Filters = None,
    limit: Annotated[int | None, typer.Option(min=1, metavar="N", help="Only the first.")] = None,
    missing: Missing = False,
    csv: Annotated[
        bool, typer.Option("--csv", help="Ids and metadata, as `add --metadata` reads them.")
    ] = False,
) -> None:
    """List the pictures' ids. The oldest comes first; --json gives whole records."""
    if csv and session.json:
        raise typer.BadParameter("give --csv or --json, not both")
    with session.open() as collection:
        records = islice(collection.records(filters or [], missing=missing), limit)
        if csv:
            from sightword.transfer.metadata import rows_of

            return output.csv(rows_of(records))
        for record in records:
            if session.json:
                output.json(record)
            else:
                output.line(record.id)
    return None


def show(session: Session, id: Id) -> None:
    """Show a picture's size, source and metadata, and what its file says about it."""
    with session.open() as collection:
        _print_record(session, collection.get(id))


def edit(
    session: Session,
    id: Id,
    values: Annotated[
        list[str] | None,
        typer.Argument(
            parser=options.text, metavar="KEY=VALUE", help="Text; KEY:=VALUE is read as JSON."
        ),
    ] = None,
    unset: Annotated[
        list[str] | None, typer.Option(metavar="KEY", help="Delete this key. Repeatable.")
    ] = None,
    clear: Annotated[bool, typer.Option("--clear", help="Delete all other keys.")] = False,
) -> None:
    """Change a picture's metadata."""
    if not (values or unset or clear):
        raise typer.BadParameter("give KEY=VALUE, --unset KEY or --clear")
    changes = dict(map(_assignment, values or []))
    with session.open() as collection:
        if unset and not clear:
            changes = {
                k: v for k, v in collection.get(id).metadata.items() if k not in unset
            } | changes
        collection.update(id, changes, merge=not (unset or clear))
        _print_record(session, collection.get(id))


def remove(
    session: Session,
    ids: Annotated[list[str] | None, typer.Argument(parser=options.text, metavar="ID")] = None,
    filters: options.Filters = None,
    missing: Missing = False,
) -> bool:
    """Remove pictures, by id or by filter. Your own files are never deleted."""
    if bool(ids) == bool(filters or missing):
        raise typer.BadParameter("give either ids or --filter (or --missing)")
    from sightword import limits
    from sightword.transfer.survey import chunks

    with session.open() as collection:
        chosen = collection.records(filters or [], missing=missing)
        wanted = dict.fromkeys(ids or [record.id for record in chosen])
        jobs = [collection.submit_removals(chunk) for chunk in chunks(wanted, limits.BATCH_IDS)]
        outcomes = [outcome for job in jobs for outcome in collection.wait(job).results]
        collection.settle()
    failures = [outcome for outcome in outcomes if outcome.status != "removed"]
    for failure in failures:
        output.error(failure.error or f"there is no picture with the id {failure.id}")
    removed = len(outcomes) - len(failures)
    if session.json:
        output.json({"removed": removed, "failed": len(failures), "failures": failures})
    else:
        output.line(f"{removed:,} removed")
    return not failures


def _assignment(text: str) -> tuple[str, Any]:
    key, equals, value = text.partition("=")
    if not equals or not key.removesuffix(":"):
        raise typer.BadParameter(f"{text!r} is not KEY=VALUE")
    try:
        return (key[:-1], json.loads(value)) if key.endswith(":") else (key, value)
    except (ValueError, RecursionError):
        raise typer.BadParameter(f"the value of {key[:-1]!r} is not JSON") from None


def _print_record(session: Session, record: "Record") -> None:
    if session.json:
        return output.json(record)
    shape = f"{record.width} x {record.height} {record.format}, {output.size(record.size)}"
    return output.fields(
        [
            ("id", record.id),
            ("image", shape),
            ("pages", record.pages if record.pages > 1 else None),
            ("source", record.source and record.source.path + " (in place)" * record.in_place),
            ("missing", record.missing and f"since {record.missing}"),
            ("added", record.added),
            ("sha256", record.sha256),
            *((name, ", ".join(v) if isinstance(v, list) else v) for name, v in record.info if v),
            ("metadata", output.metadata(record.metadata) or None),
        ]
    )
