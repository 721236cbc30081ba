"""Puts the commands together."""

import atexit
import gc
import io
import sys
import warnings
from collections.abc import Callable
from typing import Annotated

import typer

from sightword_cli import adding, evaluating, grouping, pictures, searching, upkeep
from sightword_cli.session import Data, Json, Name, Session, Url, with_session

COMMANDS: dict[str, Callable[..., bool | None]] = {
    "add": adding.add,
    "search": searching.search,
    "compare": searching.compare,
    "list": pictures.list_pictures,
    "show": pictures.show,
    "edit": pictures.edit,
    "remove": pictures.remove,
    "restore": adding.restore,
    "duplicates": grouping.duplicates,
    "clusters": grouping.clusters,
    "status": upkeep.status,
    "train": upkeep.train,
    "evaluate": evaluating.evaluate,
    "export": adding.export,
    "check": upkeep.check,
    "compact": upkeep.compact,
    "backup": upkeep.backup,
    "cancel": upkeep.cancel,
    "collections": upkeep.collections,
    "drop": upkeep.drop,
    "serve": upkeep.serve,
}

app = typer.Typer(
    name="sightword",
    no_args_is_help=True,
    rich_markup_mode=None,  # loading Rich would double the time that `--help` takes
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for name, command in COMMANDS.items():
    app.command(name)(with_session(command))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print("sightword", version("sightword"))
        raise typer.Exit


@app.callback()
def _before_command(
    context: typer.Context,
    data: Data = None,
    url: Url = None,
    collection: Name = None,
    json: Json = False,
    version: Annotated[
        bool,
        typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Search your pictures by image.

    \b
      sightword add ~/Pictures
      sightword search photo.jpg
    """
    context.obj = Session.from_environment().overridden(data, url, collection, json)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # an id may have letters that the locale lacks
        sys.stdout.reconfigure(errors="backslashreplace")
    # Nearly all objects come from imports and live to the end, so looking for cycles is wasted.
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)
    warnings.filterwarnings("ignore", module="PIL")  # a damaged file gets our own message
    app(prog_name="sightword")
