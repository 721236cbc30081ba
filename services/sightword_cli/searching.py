"""`search` and `compare`."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sightword.errors import InvalidRequest, NotFound
from sightword_cli import options, output
from sightword_cli.session import Session

if TYPE_CHECKING:
    from sightword.collection import Collection
    from sightword.interface.inputs import Example
    from sightword.schema import Comparison, Hit

SOURCES = 20  # the first hits are shown with their files, which takes a look-up each

Images = Annotated[
    list[str] | None, typer.Argument(metavar="IMAGE", help="Image files; - is standard input.")
]
Ids = Annotated[
    list[str] | None,
    typer.Option("--id", parser=options.text, metavar="ID", help="A stored picture. Repeatable."),
]


def search(
    session: Session,
    images: Images = None,
    ids: Ids = None,
    mode: options.Mode = "match",
    limit: Annotated[int, typer.Option(metavar="N", help="How many hits to give.")] = 10,
    region: Annotated[
        str | None, typer.Option(metavar="X,Y,W,H", help="Search for this part only, in pixels.")
    ] = None,
    filters: options.Filters = None,
    combine: Annotated[
        bool, typer.Option("--combine", help="Make one query of all, with --mode similar.")
    ] = False,
) -> bool:
    """Find the pictures that show the same thing as an image."""
    from sightword.schema import Query, SearchResult, checked

    names = [*((image, False) for image in images or []), *((id, True) for id in ids or [])]
    if not names:
        raise typer.BadParameter("name an image file, or a stored picture with --id")
    box = None if region is None else _region(region)
    query = checked(Query, mode=mode, limit=limit, region=box, filter=filters or [])
    succeeded = True
    with session.open() as collection:
        for number, asked in enumerate([names] if combine else [[name] for name in names]):
            title = " + ".join(options.text(name) for name, _ in asked)
            try:
                hits = collection.find([_example(*name) for name in asked], query)
            except (InvalidRequest, NotFound) as error:
                succeeded = False
                output.error(str(error))
                if session.json:
                    output.json({"query": title, "error": str(error)})
                continue
            if session.json:
                output.json(SearchResult(query=title, hits=hits))
                continue
            if number:
                output.line()
            output.line(f"{title}: {_verdict(collection, hits, mode)}", bold=True)
            _print_hits(collection, hits)
    return succeeded


def compare(
    session: Session,
    images: Annotated[
        list[str] | None,
        typer.Argument(metavar="IMAGE", help="Two image files, or one and an --id."),
    ] = None,
    ids: Ids = None,
    draw: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write a picture of the matching points.")
    ] = None,
) -> None:
    """Say whether two pictures match, and where."""
    names = [*((image, False) for image in images or []), *((id, True) for id in ids or [])]
    if len(names) != 2:
        raise typer.BadParameter(f"name two pictures, not {len(names)}")
    if draw and any(draw.resolve() == Path(image).resolve() for image in images or []):
        raise typer.BadParameter("that would overwrite a picture to compare", param_hint="--draw")
    from sightword.interface.inputs import Stored

    a, b = examples = [_example(*name) for name in names]
    with session.open() as collection:
        comparison = collection.relate(a, b)
        if draw:
            from sightword_cli.drawing import draw_matches

            files = [
                collection.read(e.id, "view") if isinstance(e, Stored) else e.data for e in examples
            ]
            draw_matches(files, comparison, draw)
    if session.json:
        output.json(comparison)
    else:
        _print_comparison(comparison, options.text(names[1][0]))


def _example(name: str, stored: bool) -> "Example":
    from sightword import limits
    from sightword.interface.inputs import Encoded, Stored, to_example

    if name == "-" and not stored:
        return Encoded(sys.stdin.buffer.read(limits.IMAGE_BYTES + 1), "standard input")
    return Stored(name) if stored else to_example(name)


def _region(text: str) -> list[float]:
    try:
        x, y, width, height = map(float, text.split(","))
    except ValueError:
        raise typer.BadParameter("give four numbers: X,Y,W,H", param_hint="--region") from None
    return [x, y, width, height]


def _verdict(collection: "Collection", hits: "list[Hit]", mode: str) -> str:
    if not hits and not (status := collection.status()).images:
        return f'no match: the collection "{status.name}" in {status.location} is empty'
    if not hits:
        return "no match"
    if mode == "similar":
        return output.counted(len(hits), "similar picture")
    if found := sum(hit.verdict != "similar" for hit in hits):
        return f"{found:,} {'match' if found == 1 else 'matches'}"
    return "no match; these pictures are only the most alike"


def _print_hits(collection: "Collection", hits: "list[Hit]") -> None:
    def details(rank: int, hit: "Hit") -> str:
        source = None
        with suppress(NotFound):  # removed in the meantime
            source = collection.get(hit.id).source if rank <= SOURCES else None
        file = source.path if source else ""
        notes = ["mirrored" * hit.mirrored, output.metadata(hit.metadata), file]
        return "  ".join(filter(None, notes))

    rows = [
        (rank, f"{hit.score:.3f}", hit.verdict, hit.inliers or "-", hit.id, details(rank, hit))
        for rank, hit in enumerate(hits, 1)
    ]
    if rows:
        output.table(("#", "score", "verdict", "points", "id", ""), rows)


def _print_comparison(comparison: "Comparison", second: str) -> None:
    corners = " ".join(f"{x:.0f},{y:.0f}" for x, y in comparison.outline or [])
    output.fields(
        [
            ("verdict", "no match" if comparison.verdict == "similar" else comparison.verdict),
            ("score", f"{comparison.score:.3f}"),
            ("points", comparison.inliers),
            ("mirrored", "yes" if comparison.mirrored else None),
            ("outline", f"{corners} in {second}" if corners else None),
        ]
    )
