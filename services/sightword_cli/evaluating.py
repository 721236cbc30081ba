"""`evaluate`."""

from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sightword.runtime.extras import how_to_install
from sightword_cli import options, output
from sightword_cli.session import Session

if TYPE_CHECKING:
    from collections.abc import Mapping

    from sightword.evaluation.run import Evaluation
    from sightword.evaluation.scores import Scores


def evaluate(
    session: Session,
    truths: Annotated[
        list[str],
        typer.Argument(metavar="SET", help="A truth.csv or an answers.csv, or its folder."),
    ],
    distractors: Annotated[
        list[str] | None,
        typer.Option(metavar="SET", help="A set to index but not to score. Repeatable."),
    ] = None,
    mode: options.Mode = "match",
    k: Annotated[
        int, typer.Option("--k", "-k", min=1, metavar="N", help="For top-k, precision and recall.")
    ] = 10,
    neighbours: Annotated[
        int, typer.Option(min=1, metavar="N", help="How many pictures vote on a query's class.")
    ] = 5,
    hold_out: Annotated[
        bool, typer.Option("--hold-out", help="Query each group's last picture; index the others.")
    ] = False,
    nmi: Annotated[bool, typer.Option("--nmi", help="Also cluster, and score that.")] = False,
    per_class: Annotated[
        bool, typer.Option("--per-class", help="Also give each group's scores.")
    ] = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Draw precision-recall curves.")
    ] = None,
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
    """Score a method on labelled pictures.

    All the sets go into one temporary collection, and each is scored by itself. Your own
    collections are left alone.
    """
    settings = options.settings(locals())
    if plot:
        _check_plot(plot)
    from sightword.evaluation.run import evaluate as run
    from sightword_cli.progress import Progress

    with Progress() as progress:
        result = run(
            truths,
            distractors=distractors or [],
            settings=settings,
            mode=mode,  # type: ignore[arg-type]
            k=k,
            neighbours=neighbours,
            hold_out=hold_out,
            nmi=nmi,
            url=None if isinstance(session.location, Path) else session.url,
            watch=progress.show,
        )
    if session.json:
        omitted = None if per_class else {"sets": {"__all__": {"groups"}}}
        output.json(result.model_dump(mode="json", exclude=omitted))
    else:
        _print(result, per_class)
    if plot:
        from sightword.evaluation.plot import draw_curves

        curves = {found.name: found.curve for found in result.sets}
        if per_class:
            curves |= {name: s.curve for found in result.sets for name, s in found.groups.items()}
        draw_curves(curves, plot)


def _check_plot(file: Path) -> None:
    """Before the long work, not after it."""
    if find_spec("matplotlib") is None:
        raise typer.BadParameter(
            f"it needs matplotlib; {how_to_install('plot')}", param_hint="--plot"
        )
    if file.suffix.lower() not in (".png", ".svg", ".pdf") or not file.parent.is_dir():
        message = "name a .png, .svg or .pdf file in a folder that exists"
        raise typer.BadParameter(message, param_hint="--plot")


def _print(result: "Evaluation", per_class: bool) -> None:
    summary = f"{output.counted(result.images, 'picture')} added in {result.add_seconds:.1f} s"
    if result.train_seconds is not None:
        summary += f", retrained in {result.train_seconds:.1f} s"
    if vocabulary := result.vocabulary:
        summary += f"; {vocabulary.method}"
        summary += f", {output.counted(vocabulary.words, 'word')}" if vocabulary.words else ""
    output.line(f"{summary}; mode {result.mode}")
    _print_scores(result, "set", {found.name: found for found in result.sets})
    for found in result.sets:
        if found.unanswerable:
            output.line(f"{found.name}: {found.unanswerable:,} with no right answer are not ranked")
        if per_class:
            output.line()
            _print_scores(result, found.name, found.groups)


def _print_scores(result: "Evaluation", title: str, rows: "Mapping[str, Scores]") -> None:
    columns = {
        "queries": ("queries", ",d"),
        "ns": ("N-S", ".3f"),
        "top_1": ("top-1", ".3f"),
        "verified": ("verified", ".3f"),
        "wrong_match": ("wrong match", ".3f"),
        "calibration_error": ("ECE", ".3f"),
        "recall_at_98": ("R@98%", ".3f"),
        "top_k": (f"top-{result.k}", ".3f"),
        "map": ("mAP", ".4f"),
        "precision": (f"P@{result.k}", ".3f"),
        "recall": (f"R@{result.k}", ".3f"),
        "classified": (f"{result.neighbours}-NN", ".3f"),
        "bullseye": ("bullseye", ".3f"),
        "top_3_share": ("in top 3", ".3f"),
        "nmi": ("NMI", ".4f"),
        "search_ms": ("ms/query", ".1f"),
    }
    cells = {
        heading: ["-" if value is None else format(value, style) for value in values]
        for field, (heading, style) in columns.items()
        if set(values := [getattr(row, field, None) for row in rows.values()]) != {None}
    }
    output.table([title, *cells], zip(rows, *cells.values(), strict=True))
