"""Measure docs/benchmarks.md anew: `python -m benchmarks [WORD...]`, or `make bench`.

A paragraph that ends in a command and a colon is followed by the tables that the command prints.
With words, only the commands that hold one of them are run. The plots are drawn from the tables.
"""

import re
import shlex
import subprocess
import sys

from benchmarks import plots
from benchmarks.measuring import PAGE

TABLE = r"(?:^\|.*\n)+"
MEASURED = re.compile(rf"`python (-m benchmarks\.[^`]+)`:\n((?:\n{TABLE})*)", re.MULTILINE)


def tables() -> dict[str, str]:
    return dict(MEASURED.findall(PAGE.read_text(encoding="utf-8")))


def measure(command: str) -> None:
    print("python", command, file=sys.stderr, flush=True)
    printed = subprocess.check_output([sys.executable, *shlex.split(command)], text=True)
    print(fresh := "".join(f"\n{table}" for table in re.findall(TABLE, printed, re.MULTILINE)))
    page = PAGE.read_text(encoding="utf-8")
    start, end = next(one for one in MEASURED.finditer(page) if one[1] == command).span(2)
    PAGE.write_text(page[:start] + fresh + page[end:], encoding="utf-8")


if __name__ == "__main__":
    for command in tables():
        if any(word in command for word in sys.argv[1:] or [""]):
            measure(command)
    plots.draw(tables())
