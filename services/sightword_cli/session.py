"""What every command shares: which collection it works on, how it answers and how it ends."""

from __future__ import annotations

import inspect
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

import typer

import sightword
from sightword.errors import SightwordError
from sightword_cli import output

if TYPE_CHECKING:
    from sightword.collection import Collection

FAILED = 1  # wrong usage ends with 2
INTERRUPTED = 130

Data = Annotated[
    str | None,
    typer.Option("--data", metavar="DIR", help="The data folder. [env: SIGHTWORD_DATA]"),
]
Url = Annotated[
    str | None,
    typer.Option("--url", metavar="URL", help="A server to use instead. [env: SIGHTWORD_URL]"),
]
Name = Annotated[
    str | None,
    typer.Option(
        "--collection", metavar="NAME", help="[default: default; env: SIGHTWORD_COLLECTION]"
    ),
]
Json = Annotated[bool, typer.Option("--json", help="Answer in JSON.")]


class Session(NamedTuple):
    data: str | None
    url: str | None
    collection: str
    json: bool

    @classmethod
    def from_environment(cls) -> Session:
        data, url, name = (os.environ.get(f"SIGHTWORD_{n}") for n in ("DATA", "URL", "COLLECTION"))
        return cls(data or None, url or None, name or "default", json=False)

    def overridden(
        self, data: str | None, url: str | None, name: str | None, json: bool
    ) -> Session:
        if "" in (data, url, name):  # an unset shell variable must not mean the usual collection
            raise typer.BadParameter("--data, --url and --collection cannot be empty")
        if not (data or url):
            data, url = self.data, self.url
        return Session(data, url, name or self.collection, json or self.json)

    @property
    def location(self) -> str | Path:
        if self.data and self.url:
            raise typer.BadParameter("give --data or --url (SIGHTWORD_DATA or _URL), not both")
        if self.data and "://" in self.data:
            raise typer.BadParameter("--data takes a folder; for a server use --url")
        if self.url and not self.url.lower().startswith(("http://", "https://")):
            raise typer.BadParameter("--url must start with http:// or https://")
        return self.url or (Path(self.data) if self.data else sightword.default_folder())

    @contextmanager
    def open(self) -> Iterator[Collection]:
        """After Ctrl-C it is left open: closing would wait for a step that may be a long one."""
        with ExitStack() as closing:
            collection = closing.enter_context(sightword.open(self.location, self.collection))
            try:
                yield collection
            except KeyboardInterrupt:
                collection.interrupt()
                closing.pop_all()
                raise


def with_session(command: Callable[..., bool | None]) -> Callable[..., None]:
    """Give a command the shared options, as its first argument. It returns False if some of its
    work failed."""

    def run(
        context: typer.Context,
        data: Data = None,
        url: Url = None,
        collection: Name = None,
        json: Json = False,
        **own: Any,
    ) -> None:
        session = context.obj.overridden(data, url, collection, json)
        try:
            succeeded = command(session, **own)
        except BrokenPipeError:  # as from `| head`; Typer ends quietly
            raise
        except (SightwordError, OSError) as error:
            output.error(str(error))
            if session.json:
                output.json({"error": str(error), "code": getattr(error, "code", "error")})
            raise typer.Exit(FAILED) from None
        except KeyboardInterrupt:
            output.note("Interrupted. Nothing is lost: run the command again to carry on.")
            os._exit(INTERRUPTED)  # any step may be cut short, so no thread is waited for
        if succeeded is False:
            raise typer.Exit(FAILED)

    _, *own = inspect.signature(command).parameters.values()
    *shared, _ = inspect.signature(run, eval_str=True).parameters.values()
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared)]
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    run.__doc__ = command.__doc__
    return run
