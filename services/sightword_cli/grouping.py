"""`duplicates` and `clusters`."""

from typing import Annotated

import typer

from sightword_cli import output
from sightword_cli.session import Session

SHOWN = 3  # pictures that stand for a cluster in the table

Csv = Annotated[bool, typer.Option("--csv", help="Answer in CSV, with a row for each picture.")]


def duplicates(session: Session, csv: Csv = False) -> None:
    """Find groups of copies, the best copy first. Nothing is deleted."""
    from sightword_cli.progress import Progress

    _one_format(session, csv)
    with session.open() as collection:
        with Progress() as progress:
            groups = collection.duplicates(progress.job)
        if session.json:
            return output.json({"duplicates": groups})
        rows = [
            (number, copy.kind, r.width, r.height, r.size, r.id, r.source.path if r.source else "")
            for number, group in enumerate(groups, 1)
            for copy in group
            for r in [copy.image or collection.get(copy.id)]
        ]
    headings = ("group", "kind", "width", "height", "bytes", "id", "source")
    if csv:
        return output.csv([headings, *rows])
    if not groups:
        return output.line("no duplicates")
    output.table(headings, rows)
    spare = output.counted(len(rows) - len(groups), "duplicate")
    return output.line(f"{spare} in {output.counted(len(groups), 'group')}")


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
