"""Options that several commands have. The library checks their values."""

import os
from typing import Annotated, Any

import typer


def text(value: str) -> str:
    """An id or a filter as typed, with bytes that are not UTF-8 spelt as in stored ids."""
    return os.fsencode(value).decode(errors="backslashreplace")


Filters = Annotated[
    list[str] | None,
    typer.Option(
        "--filter",
        parser=text,
        metavar="KEY=VALUE",
        help="KEY=VALUE, KEY!=VALUE, KEY~=TEXT, KEY<N, KEY>=DATE or id^=PREFIX. Repeatable.",
    ),
]
Mode = Annotated[
    str,
    typer.Option(
        "--mode",
        metavar="match|similar",
        help="match: the same picture or thing. similar: pictures that look alike.",
    ),
]
Method = Annotated[
    str | None,
    typer.Option(
        "--method",
        metavar="NAME",
        help="signatures, colour-words, sift-words, keypoints or global-pca.",
    ),
]
Clustering = Annotated[
    str | None,
    typer.Option(metavar="lf|kmeans", help="Find words by leader-follower clustering or k-means."),
]
Words = Annotated[str | None, typer.Option(metavar="auto|N", help="The vocabulary's size.")]
Bandwidth = Annotated[
    float | None,
    typer.Option(metavar="X", help="The leader-follower bandwidth, in place of a size."),
]
Dimensions = Annotated[
    int | None, typer.Option(metavar="N", help="The descriptor's length after PCA.")
]
Colour = Annotated[
    bool | None, typer.Option("--colour/--no-colour", help="Whether descriptors include colour.")
]
Alpha = Annotated[
    float | None, typer.Option(metavar="0..1", help="The balance of SIFT and colour.")
]
Eigenimages = Annotated[
    bool | None,
    typer.Option("--eigenimages/--no-eigenimages", help="For global-pca: use the raw pixels."),
]
Detail = Annotated[
    str | None,
    typer.Option(metavar="fine|normal", help="fine: small details find large pictures too."),
]
Meaning = Annotated[
    bool | None,
    typer.Option("--meaning/--no-meaning", help="Use a model, to search by words and by kind."),
]


def settings(arguments: dict[str, Any]) -> dict[str, Any]:
    """The training options that were given, out of all of a command's arguments."""
    from sightword.schema import Settings

    given = {name: arguments[name] for name in Settings.model_fields if arguments[name] is not None}
    if given.get("words", "auto") != "auto":
        try:
            given["words"] = int(given["words"])
        except ValueError:
            raise typer.BadParameter("give auto or a whole number", param_hint="--words") from None
    return given
