"""The plots of docs/benchmarks.md, from its tables."""

import re

import numpy as np
from matplotlib.figure import Figure

from benchmarks.measuring import IMAGES

NUMBER = re.compile(r"\d[\d,]*\.?\d*")
SEARCHES = ("search, ms", "`--quick` search with no match, ms", "search with no match, ms")


def draw(tables: dict[str, str]) -> None:
    for name, command, plot in (("peers", "peers accuracy", _peers), ("scale", ".scale", _scale)):
        first = (
            next(text for key, text in tables.items() if command in key).strip().split("\n\n")[0]
        )
        headings, _, *rows = (line.strip("| ").split(" | ") for line in first.splitlines())
        axes = (figure := Figure((9, 3.6), layout="constrained")).subplots()
        plot(axes, headings[1:], {label: [*map(_numbers, cells)] for label, *cells in rows})
        axes.spines[["top", "right"]].set_visible(False)
        figure.legend(loc="outside upper center", ncols=5, frameon=False)
        figure.savefig(IMAGES / f"{name}.png", dpi=100)


def _numbers(cell: str) -> list[float]:
    return [float(number.replace(",", "")) for number in NUMBER.findall(cell)]


def _peers(axes, engines: list[str], rows: dict[str, list]) -> None:
    names = [*rows][: [*rows].index("mean of those six") + 1]
    for n, engine in enumerate(engines):
        mean, low, high = np.array([rows[name][n] for name in names]).T
        places, spread = np.arange(len(names)) + 0.16 * (n - 2), np.abs([mean - low, high - mean])
        style = {"yerr": spread, "error_kw": {"linewidth": 0.6}, "label": engine.replace("`", "")}
        axes.bar(places, mean, 0.15, **style)
    axes.set_xticks(range(len(names)), [name.partition(",")[0].strip("`") for name in names])
    axes.set_ylabel("top-1, odd queries")


def _scale(axes, sizes: list[str], rows: dict[str, list]) -> None:
    for label in SEARCHES:
        name = label.removesuffix(", ms").replace("`", "")
        axes.semilogx([*map(_numbers, sizes)], rows[label], marker="o", label=name)
    axes.set(xlabel="pictures", ylabel="milliseconds", ylim=0)
