"""`search` and `compare`."""

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NamedTuple

import typer

from sightword.errors import InvalidRequest, NotFound, Unavailable
from sightword_cli import options, output
from sightword_cli.session import Session

if TYPE_CHECKING:
    from sightword.collection import Collection
    from sightword.interface.inputs import Example
    from sightword.schema import Comparison, Hit, Query

SOURCES = 20  # the first hits are shown with their files, which takes a look-up each
AHEAD = 8  # queries under way for each core; Ctrl-C waits for no more
HOUSEKEEPING = ("hidden", "sidecar")  # reasons to skip what nobody takes for a picture
# Programs may read these by position, so a new one goes last.
COLUMNS = (
    "query",
    "rank",
    "id",
    "verdict",
    "score",
    "inliers",
    "page",
    "thing",
    "error",
    "confidence",
)

Images = Annotated[
    list[str] | None,
    typer.Argument(metavar="IMAGE", help="Image files, or folders of them; - is standard input."),
]
Ids = Annotated[
    list[str] | None,
    typer.Option("--id", parser=options.text, metavar="ID", help="A stored picture. Repeatable."),
]


class Name(NamedTuple):
    """A picture, as the user named it."""

    text: str
    is_stored: bool = False
    problem: str | None = None  # why it cannot be read, where that is known already
    skipped: str | None = None  # why `add` would pass over it


class Answer(NamedTuple):
    title: str
    examples: "list[Example]"  # kept only for drawing
    hits: "list[Hit]"
    error: str | None = None
    skipped: str | None = None


def search(
    session: Session,
    images: Images = None,
    ids: Ids = None,
    text: Annotated[
        str | None,
        typer.Option(
            parser=options.text, metavar="WORDS", help="Search by words; needs train --meaning."
        ),
    ] = None,
    mode: options.Mode = "match",
    limit: Annotated[int, typer.Option(metavar="N", help="How many hits to give.")] = 10,
    min_confidence: Annotated[
        str | None,  # a text, so that "80%" gets the library's advice
        typer.Option(metavar="P", help="Leave out hits with a lower confidence, from 0 to 1."),
    ] = None,
    region: Annotated[
        str | None, typer.Option(metavar="X,Y,W,H", help="Search for this part only, in pixels.")
    ] = None,
    filters: options.Filters = None,
    quick: Annotated[
        bool, typer.Option("--quick", help="Take one glance, and never look closer.")
    ] = False,
    combine: Annotated[
        bool, typer.Option("--combine", help="Make one query of all, with --mode similar.")
    ] = False,
    draw: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Write the query, with what was found.")
    ] = None,
    csv: Annotated[bool, typer.Option("--csv", help="Answer in CSV, a row for each hit.")] = False,
) -> bool:
    """Find the stored pictures that an image shows."""
    from sightword.schema import Query, checked

    if not (images or ids or text is not None):
        raise typer.BadParameter("name an image file, a stored picture with --id, or --text")
    if text is not None and (images or ids):
        raise typer.BadParameter("give --text or pictures, not both")
    if csv and session.json:
        raise typer.BadParameter("give --csv or --json, not both")
    box = None if region is None else _region(region)
    fields = {"mode": mode, "limit": limit, "region": box, "text": text, "quick": quick}
    query = checked(Query, filter=filters or [], min_confidence=min_confidence, **fields)
    names = [*_files(images or [], session), *(Name(id, is_stored=True) for id in ids or [])]
    asked = [name for name in names if not name.skipped]
    if draw:
        if len(asked) != 1:
            raise typer.BadParameter("it needs exactly one picture", param_hint="--draw")
        _check_drawing(draw, images)

    succeeded, questions = True, [[name] for name in names if name.skipped or not combine]
    if combine or not names:
        questions.append(asked)
    with session.open() as collection:
        for number, answer in enumerate(_answers(collection, questions, query, keep=bool(draw))):
            if number == 0 and not answer.hits:
                _check_existence(collection)
            if answer.error and not answer.skipped:
                succeeded = False
                output.error(answer.error)
            elif draw and not answer.skipped:
                _draw_things(collection, answer, draw)
            if csv:
                output.csv([*[COLUMNS] * (number == 0), *_rows(answer)])
            elif session.json:
                output.json(_as_json(answer))
            elif answer.skipped or not answer.error:
                if number:
                    output.line()
                verdict = answer.error or _verdict(collection, answer.hits, query)
                output.line(f"{answer.title}: {verdict}", bold=True)
                _print_hits(collection, answer.hits)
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
    names = [*map(Name, images or []), *(Name(id, is_stored=True) for id in ids or [])]
    if len(names) != 2:
        raise typer.BadParameter(f"name two pictures, not {len(names)}")
    if draw:
        _check_drawing(draw, images)
    a, b = examples = [*map(_example, names)]
    with session.open() as collection:
        comparison = collection.relate(a, b)
        if draw:
            from sightword_cli.drawing import draw_matches

            draw_matches([_content(collection, one) for one in examples], comparison, draw)
    if session.json:
        output.json(comparison)
    else:
        _print_comparison(comparison, options.text(names[1].text))


def _files(paths: Iterable[str], session: Session) -> Iterator[Name]:
    for path in paths:
        if path == "-" or not os.path.isdir(os.path.expanduser(path)):  # noqa: PTH111, PTH112 (never raise)
            yield Name(path)
        else:
            yield from _in_folder(path, session)


def _in_folder(path: str, session: Session) -> list[Name]:
    """The pictures that `add` would take, and what it would pass over, lest that look checked."""
    from sightword.interface.inputs import text_path, to_path
    from sightword.transfer.folder import Folder
    from sightword.transfer.origin import File

    data, names, housekeeping = session.location, [], 0
    folder = Folder(path, data if isinstance(data, Path) else None)
    for entry in folder.walk():
        file = str(to_path(path) / text_path(entry.path).relative_to(text_path(folder.root)))
        if isinstance(entry, File):
            names.append(Name(file))
        elif entry.outcome.status == "failed":
            names.append(Name(file, problem=entry.outcome.error))
        elif entry.outcome.error in HOUSEKEEPING:
            housekeeping += 1
        else:
            names.append(Name(file, skipped=entry.outcome.error))
    if housekeeping:
        count = output.counted(housekeeping, "hidden or sidecar file")
        output.note(f"{options.text(path)}: passed over {count}")
    if all(name.skipped for name in names):
        names.append(Name(path, problem=f"{options.text(path)} holds no pictures"))
    return names


def _answers(
    collection: "Collection", questions: Sequence[Sequence[Name]], query: "Query", *, keep: bool
) -> Iterator[Answer]:
    """In order, though on all cores."""
    from concurrent.futures import ThreadPoolExecutor

    from sightword.runtime.threads import cores

    def answer(names: Sequence[Name]) -> Answer:
        title = query.text or " + ".join(options.text(name.text) for name in names)
        if names and (reason := names[0].skipped):
            return Answer(title, [], [], f"not searched: {reason}", reason)
        try:
            examples = [*map(_example, names)]
            return Answer(title, examples if keep else [], collection.find(examples, query))
        except (InvalidRequest, NotFound) as error:
            return Answer(title, [], [], str(error))

    if len(questions) == 1:
        yield answer(questions[0])
        return
    from sightword_cli.progress import Progress

    step = AHEAD * cores()
    # On a terminal, the answers themselves show the progress, and would tear a bar apart.
    with (
        ThreadPoolExecutor(cores()) as pool,
        nullcontext() if sys.stdout.isatty() else Progress() as bar,
    ):
        for start in range(0, len(questions), step):
            for done, one in enumerate(
                pool.map(answer, questions[start : start + step]), start + 1
            ):
                if bar:
                    bar.show("searching", done, len(questions))
                yield one


def _example(name: Name) -> "Example":
    from sightword import limits
    from sightword.interface.inputs import Encoded, Stored, to_example

    if name.problem:
        raise InvalidRequest(name.problem)
    if name.is_stored:
        return Stored(name.text)
    if name.text == "-":
        return Encoded(sys.stdin.buffer.read(limits.IMAGE_BYTES + 1), "standard input")
    return to_example(name.text)


def _check_existence(collection: "Collection") -> None:
    """A mistyped name must not read as "it is not there"."""
    with suppress(Unavailable):  # a server that has lost its store still answers searches
        if not (status := collection.status()).exists:
            others = ", ".join(collection.collections())
            hint = f"there are: {others}" if others else "`sightword add` creates it"
            raise NotFound(
                f'the collection "{status.name}" does not exist in {status.location}; {hint}'
            )


def _check_drawing(file: Path, images: list[str] | None) -> None:
    if any(file.resolve() == Path(image).resolve() for image in images or []):
        raise typer.BadParameter("that would overwrite the picture itself", param_hint="--draw")


def _content(collection: "Collection", example: "Example") -> bytes:
    from sightword.interface.inputs import Stored

    return collection.read(example.id, "view") if isinstance(example, Stored) else example.data


def _draw_things(collection: "Collection", answer: Answer, file: Path) -> None:
    from sightword.interface.inputs import Stored
    from sightword_cli.drawing import draw_things

    (example,) = answer.examples
    width = collection.get(example.id).width if isinstance(example, Stored) else None
    draw_things(_content(collection, example), width, answer.hits, file)


def _as_json(answer: Answer) -> object:
    from sightword.schema import SearchResult

    if not answer.error:
        return SearchResult(query=answer.title, hits=answer.hits)
    unsearched = {"query": answer.title, "error": answer.error}
    return unsearched | {"skipped": answer.skipped} if answer.skipped else unsearched


def _rows(answer: Answer) -> list[Sequence[object]]:
    shared: dict[str, object] = {"query": answer.title, "error": answer.error}
    rows = [dict(hit, rank=rank, **shared) for rank, hit in enumerate(answer.hits, 1)]
    return [[row.get(name) for name in COLUMNS] for row in rows or [shared]]


def _region(text: str) -> list[float]:
    try:
        x, y, width, height = map(float, text.split(","))
    except ValueError:
        raise typer.BadParameter("give four numbers: X,Y,W,H", param_hint="--region") from None
    return [x, y, width, height]


def _verdict(collection: "Collection", hits: "list[Hit]", query: "Query") -> str:
    if not hits and not (status := collection.status()).images:
        return f'no match: the collection "{status.name}" in {status.location} is empty'
    if not hits and query.min_confidence:
        return f"no hit has a confidence of {query.min_confidence:g} or more"
    if not hits:
        return "no match"
    if not query.is_judged:
        return output.counted(len(hits), "similar picture")
    if found := sum(hit.verdict != "similar" for hit in hits):
        things = len({hit.thing for hit in hits} - {None})
        return f"{found:,} {'match' if found == 1 else 'matches'}" + f" of {things} things" * (
            things > 1
        )
    if hits[0].differences:
        return "no match; the most alike has the same design, but differs"
    return "no match; these pictures are only the most alike"


def _print_hits(collection: "Collection", hits: "list[Hit]") -> None:
    several = any(hit.thing and hit.thing > 1 for hit in hits)

    def details(rank: int, hit: "Hit") -> str:
        source = None
        with suppress(NotFound):  # removed in the meantime
            source = collection.get(hit.id).source if rank <= SOURCES else None
        file = source.path if source else ""
        notes = [
            f"thing {hit.thing}" if hit.thing and several else "",
            f"page {hit.page}" if hit.page else "",
            "mirrored" * hit.mirrored,
            f"differs in {output.counted(len(hit.differences), 'place')}" * bool(hit.differences),
            output.metadata(hit.metadata),
            file,
        ]
        return "  ".join(filter(None, notes))

    rows = [
        {
            "#": rank,
            "score": f"{hit.score:.3f}",
            "verdict": hit.verdict,
            "confidence": _confidence(hit),
            "points": hit.inliers or "-",
            "id": hit.id,
            "": details(rank, hit),
        }
        for rank, hit in enumerate(hits, 1)
    ]
    if rows:
        headings = [heading for heading, cell in rows[0].items() if cell is not None]
        output.table(headings, ([row[heading] for heading in headings] for row in rows))


def _confidence(found: "Hit | Comparison") -> str | None:
    """Rounded down, so that only a certainty reads as 1, and `--min-confidence` keeps the hit."""
    return None if found.confidence is None else f"{found.confidence:.4f}"[:-1]


def _print_comparison(comparison: "Comparison", second: str) -> None:
    def corners(outline: Sequence[tuple[float, float]]) -> str:
        return " ".join(f"{x:.0f},{y:.0f}" for x, y in outline) + f" in {second}"

    output.fields(
        [
            ("verdict", "no match" if comparison.verdict == "similar" else comparison.verdict),
            ("confidence", _confidence(comparison)),
            ("score", f"{comparison.score:.3f}"),
            ("points", comparison.inliers),
            ("mirrored", "yes" if comparison.mirrored else None),
            ("outline", corners(comparison.outline) if comparison.outline else None),
            *(("differs", corners(outline)) for outline in comparison.differences),
        ]
    )
