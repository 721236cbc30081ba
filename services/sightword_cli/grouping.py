"""`duplicates` and `clusters`."""

import shlex
from functools import partial
from typing import TYPE_CHECKING, Annotated

import typer

from sightword_cli import output
from sightword_cli.session import Session

if TYPE_CHECKING:
    from sightword.schema import Copy, Relocation

COLUMNS = ["group", "kind", "width", "height", "bytes", "id", "source"]
COLUMNS += ["spare", "why", "links", "collection"]
SHOWN = 3  # pictures that stand for a cluster in the table

Csv = Annotated[bool, typer.Option("--csv", help="Answer in CSV, with a row for each picture.")]


def duplicates(
    session: Session,
    against: Annotated[
        str | None,
        typer.Option(metavar="COLLECTION", help="Find copies of what another collection holds."),
    ] = None,
    move_to: Annotated[
        str | None, typer.Option(metavar="DIR", help="Move the spare files into this folder.")
    ] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="With --move-to: only say what would be moved.")
    ] = False,
    undo: Annotated[
        str | None, typer.Option(metavar="DIR", help="Put back what was moved into this folder.")
    ] = None,
    csv: Csv = False,
) -> bool:
    """Find groups of copies, the best first, and which are spare. Nothing is ever deleted."""
    from sightword_cli.progress import Progress

    _one_format(session, csv)
    if "" in (against, move_to, undo):  # an unset shell variable must not mean the current folder
        raise typer.BadParameter("--against, --move-to and --undo cannot be empty")
    if undo and (against or move_to):
        raise typer.BadParameter("--undo goes with neither --against nor --move-to")
    if dry_run and not move_to:
        raise typer.BadParameter("--dry-run goes with --move-to")
    with session.open() as collection:
        if undo:
            return _show_moves(session, collection.undo_move(undo), csv, "put back")
        with Progress() as progress:
            groups = collection.duplicates(progress.job, against=against)
        if not move_to:
            _show_groups(session, groups, csv)
            return True
        with Progress() as progress:
            watch = partial(progress.show, "moving")
            moves = collection.move_spares(groups, move_to, dry_run=dry_run, watch=watch)
    if not dry_run and any(move.status == "moved" for move in moves):
        where = ("--url", session.url) if session.url else ("--data", str(session.location))
        words = ["--undo", move_to, *where, "--collection", session.collection]
        output.note(f"To undo: sightword duplicates {shlex.join(words)}")
    return _show_moves(session, moves, csv, "would move" if dry_run else "moved")


def _show_groups(session: Session, groups: "list[list[Copy]]", csv: bool) -> None:
    from sightword.schema import spare_bytes

    if session.json:
        return output.json({"duplicates": groups, "spare_bytes": spare_bytes(groups)})
    rows = [
        {"group": number, "kind": copy.kind, "width": r.width, "height": r.height, "bytes": r.size}
        | {"id": r.id, "source": r.source.path if r.source else ""}
        | {"spare": "yes" if copy.spare else "no", "why": copy.why}
        | {"links": " | ".join(copy.links), "collection": copy.collection or session.collection}
        for number, group in enumerate(groups, 1)
        for copy in group
        if (r := copy.image)
    ]
    if csv:
        return output.csv([COLUMNS, *([row[name] for name in COLUMNS] for row in rows)])
    if not groups:
        return output.line("no duplicates")
    shown = ["group", "kind", "spare", "width", "height", "bytes", "id", "why", "source"]
    shown += ["links"] * any(row["links"] for row in rows)
    shown[1:1] = ["collection"] * bool(groups[0][0].collection)
    output.table(shown, ([row[name] for name in shown] for row in rows))
    found = output.counted(len(rows) - len(groups), "duplicate")
    spare = f"{sum(copy.spare for group in groups for copy in group):,} spare"
    space = output.size(spare_bytes(groups))
    return output.line(
        f"{found} in {output.counted(len(groups), 'group')}; {spare}, taking {space}"
    )


def _show_moves(session: Session, moves: "list[Relocation]", csv: bool, done: str) -> bool:
    moved = [move for move in moves if move.status == "moved"]
    if session.json:
        output.json({"moves": moves})
    elif csv:
        names = ("id", "status", "source", "target", "size", "error")
        output.csv([names, *([getattr(move, name) for name in names] for move in moves)])
    else:
        for move in moves:
            output.line(
                f"{move.status} {move.id}: {move.error}"
                if move.error
                else f"{move.source} -> {move.target}"
            )
        left = f"; {len(moves) - len(moved):,} not" if len(moved) < len(moves) else ""
        space = output.size(sum(move.size for move in moved))
        output.line(f"{done} {output.counted(len(moved), 'file')}, {space}{left}")
    return all(move.status != "failed" for move in moves)


def clusters(
    session: Session,
    groups: Annotated[
        int | None, typer.Option(metavar="N", help="How many groups; estimated unless given.")
    ] = None,
    csv: Csv = False,
) -> None:
    """Sort the collection into groups of pictures that look alike."""
    from sightword_cli.progress import Progress

    _one_format(session, csv)
    with session.open() as collection, Progress() as progress:
        found = collection.clusters(groups, progress.job)
    numbered = list(enumerate(found, 1))
    if session.json:
        output.json({"clusters": found})
    elif csv:
        output.csv([("group", "id"), *((n, id) for n, cluster in numbered for id in cluster.ids)])
    elif found:
        rows = [(n, f"{len(c.ids):,}", "  ".join(c.ids[:SHOWN])) for n, c in numbered]
        output.table(("group", "pictures", "most typical"), rows)
    else:
        output.line("the collection is empty")


def _one_format(session: Session, csv: bool) -> None:
    if csv and session.json:
        raise typer.BadParameter("give --csv or --json, not both")
