"""Commands on a collection as a whole, and `serve`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sightword.errors import NotFound
from sightword_cli import options, output
from sightword_cli.session import Session

if TYPE_CHECKING:
    from sightword.schema import Meaning, Status


def status(session: Session) -> None:
    """Show where a collection is and what it holds."""
    with session.open() as collection:
        _print_status(session, collection.status())


def train(
    session: Session,
    method: options.Method = None,
    clustering: options.Clustering = None,
    words: options.Words = None,
    bandwidth: options.Bandwidth = None,
    dimensions: options.Dimensions = None,
    colour: options.Colour = None,
    alpha: options.Alpha = None,
    eigenimages: options.Eigenimages = None,
    detail: options.Detail = None,
    meaning: options.Meaning = None,
) -> None:
    """Retrain now, or change how pictures are indexed.

    Training also happens by itself as the collection grows. These options then hold for that too.
    """
    settings = options.settings(locals())
    from sightword_cli.progress import Progress

    with session.open() as collection, Progress() as progress:
        trained = collection.train(progress.job, **settings)
    _print_status(session, trained)


def check(session: Session) -> bool:
    """Verify stored files, and rebuild damaged ones."""
    from sightword_cli.progress import Progress

    with session.open() as collection, Progress() as progress:
        report = collection.check(progress.job)
    repaired, lost = report.repaired or [], report.lost or []
    for picture in lost:
        output.error(picture.error or picture.id)
    if session.json:
        output.json(report)
        return not lost
    for key in repaired:
        output.line(f"repaired {key}")
    checked = output.counted(report.checked or 0, "file")
    output.line(f"{checked} checked, {len(repaired):,} repaired, {len(lost):,} lost")
    return not lost


def compact(session: Session) -> None:
    """Erase now what removed and replaced pictures left behind."""
    from sightword_cli.progress import Progress

    with session.open() as collection, Progress() as progress:
        report = collection.compact(progress.job)
    if session.json:
        output.json(report)
    else:
        output.line(f"{output.size(report.freed or 0)} freed")


def backup(
    session: Session,
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new folder for the copy.")],
) -> bool:
    """Copy a data folder, even while it is in use. The copy is a data folder itself."""
    if not isinstance(data := session.location, Path):
        raise typer.BadParameter("backup needs a data folder, not a URL; give --data")
    from sightword.steps.backup import copy
    from sightword.storage.folder import FolderStore

    made = copy(FolderStore(data.expanduser()), FolderStore(folder.expanduser()))
    for fault in made.faults:
        output.error(fault)
    if made.in_place:
        pictures = output.counted(made.in_place, "picture")
        output.note(f"warning: the copy has no original of {pictures}, added with --in-place")
    if session.json:
        counts = {"bytes": made.size, "in_place": made.in_place}
        output.json({"collections": made.collections, "faults": made.faults} | counts)
    else:
        copied = f"{output.counted(len(made.collections), 'collection')} copied"
        faults = f"; {output.counted(len(made.faults), 'file')} lost or damaged" * bool(made.faults)
        output.line(f"{copied}, {output.size(made.size)}{faults}")
    return not made.faults


def cancel(
    session: Session,
    job: Annotated[str, typer.Argument(metavar="JOB", help="As `status` gives it.")],
) -> None:
    """Give up a job that has not ended, such as a retraining."""
    with session.open() as collection:
        cancelled = collection.cancel(job)
    if session.json:
        output.json(cancelled)
    else:
        output.line(f"cancelled {cancelled.id}")


def collections(session: Session) -> None:
    """List the collections in the data folder or on the server."""
    with session.open() as collection:
        names = collection.collections()
    if session.json:
        output.json({"collections": names})
    else:
        for name in names:
            output.line(name)


def drop(
    session: Session,
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Delete a collection and everything in it."""
    with session.open() as collection:
        found = collection.status()
        what = f'the collection "{found.name}" in {found.location}'
        if found.name not in collection.collections():
            raise NotFound(f"{what} does not exist")
        what += f", with {output.counted(found.images, 'picture')}"
        if not yes and not sys.stdin.isatty():
            raise typer.BadParameter(output.safe(f"give --yes to delete {what}"))
        if not yes:
            typer.confirm(output.safe(f"Delete {what}?"), abort=True, err=True)
        collection.drop()
    if session.json:
        output.json({"dropped": found.name})
    else:
        output.line(f"deleted {what}")


def serve(
    session: Session,
    host: Annotated[
        str | None,
        typer.Option(
            metavar="ADDRESS",
            help="Any but loopback needs SIGHTWORD_API_KEY. "
            "[default: 127.0.0.1; env: SIGHTWORD_HOST]",
        ),
    ] = None,
    port: Annotated[
        int | None,
        typer.Option(min=0, max=65535, metavar="N", help="[default: 8000; env: SIGHTWORD_PORT]"),
    ] = None,
) -> None:
    """Serve the web page and the HTTP API for a data folder."""
    if not isinstance(folder := session.location, Path):
        raise typer.BadParameter("serve needs a data folder, not a URL; give --data")
    from sightword_api.server import serve as run

    run(folder.expanduser(), host, port)


def _print_status(session: Session, status: "Status") -> None:
    if session.json:
        return output.json(status)
    vocabulary, job = status.vocabulary, status.training
    words = None
    if vocabulary and vocabulary.words is not None:
        words = f"{output.counted(vocabulary.words, 'word')} by {vocabulary.clustering}"
        words += f", trained on {output.counted(vocabulary.trained_on, 'picture')}"
    chosen = status.settings.model_dump(exclude_defaults=True, exclude={"method"})
    method: str = status.settings.method
    if vocabulary and vocabulary.method != method:
        method = f"{vocabulary.method}, changing to {method}"
    return output.fields(
        [
            ("collection", status.name),
            ("location", status.location),
            ("images", f"{status.images:,}"),
            ("missing", f"{status.missing:,}" if status.missing else None),
            (
                "behind",
                f"{status.behind:,}, whose originals are out of reach" if status.behind else None,
            ),
            ("pending", f"{status.pending:,}"),
            ("failed", f"{status.failed:,}"),
            *(("", failure.error or failure.id) for failure in status.failures),
            ("method", method),
            ("settings", output.metadata(chosen) or None),
            ("vocabulary", words),
            (
                "estimate",
                f"{vocabulary.estimate:,}" if vocabulary and vocabulary.estimate else None,
            ),
            ("why", (vocabulary and vocabulary.reason) or None),
            (
                "training",
                job
                and (job.error or f"{job.stage or job.state}, {job.progress:.0%} (job {job.id})"),
            ),
            ("meaning", status.meaning and _covered(status.meaning)),
            ("segments", status.segments),
        ]
    )


def _covered(meaning: "Meaning") -> str:
    pictures = output.counted(meaning.pending, "picture")
    left = f"; {meaning.progress:.0%} done, words do not find {pictures} yet"
    return meaning.error or meaning.model + (left if meaning.pending else "")
