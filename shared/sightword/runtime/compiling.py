"""Halves the first run's wait: a second process compiles the later kernels, into numba's cache.

`kernels.txt` lists those that a first add and search call, in order. The helper starts from its
end and the run itself from its start, until they meet. A line that is out of date only loses time;
`python -m sightword.backends.precompile --list` writes the file anew.
"""

import atexit
import importlib
import subprocess
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import filelock
from numba import types

from sightword.runtime.threads import cores

LIST = Path(__file__).with_name("kernels.txt")


def listed() -> list[str]:
    return LIST.read_text().splitlines()


def line(name: str, signature: tuple[types.Type, ...]) -> str | None:
    """As `module.kernel float32[2] const-uint8[1] int64`. None if it takes anything else."""
    words = [name]
    for kind in signature:
        if isinstance(kind, types.Array) and kind.layout == "C":
            words.append(f"{'' if kind.mutable else 'const-'}{kind.dtype}[{kind.ndim}]")
        elif isinstance(kind, types.Number | types.Boolean):
            words.append(str(kind))
        else:
            return None
    return " ".join(words)


def compile_line(text: str) -> None:
    name, *words = text.split()
    module, _, function = name.rpartition(".")
    getattr(importlib.import_module(module), function).compile(tuple(map(_type, words)))


def _type(word: str) -> types.Type:
    name, _, dimensions = word.removeprefix("const-").partition("[")
    scalar = getattr(types, "boolean" if name == "bool" else name)
    if not dimensions:
        return scalar
    return types.Array(scalar, int(dimensions[:-1]), "C", readonly=word.startswith("const-"))


@cache
def help_with(name: str, folder: str) -> None:
    """This kernel is not in its cache `folder`. If it is the first, then neither are the rest."""
    if cores() > 1 and listed()[0].split()[0] == name:
        with suppress(OSError):
            quiet = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.DEVNULL)
            helper = subprocess.Popen([sys.executable, "-P", "-m", __name__, folder], **quiet)  # type: ignore[call-overload]
            atexit.register(helper.wait)
            atexit.register(helper.kill)


if __name__ == "__main__":
    # Services that start together need only one helper.
    with filelock.FileLock(Path(sys.argv[1], "helper.lock"), timeout=0):
        for text in reversed(listed()[1:]):
            with suppress(Exception):
                compile_line(text)
