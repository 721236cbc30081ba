"""Draws precision-recall curves. Needs matplotlib, which the `plot` extra brings."""

import os
from collections.abc import Mapping, Sequence

from matplotlib.figure import Figure

from sightword.evaluation.metrics import RECALL_LEVELS


def draw_curves(curves: Mapping[str, Sequence[float]], file: str | os.PathLike[str]) -> None:
    """`curves` holds the precision at each of the `RECALL_LEVELS`, by the name to show."""
    figure = Figure(figsize=(7, 5), layout="constrained")
    axes = figure.add_subplot(xlabel="recall", ylabel="precision", xlim=(0, 1), ylim=(0, 1.02))
    lines = [axes.plot(RECALL_LEVELS, curve, marker=".")[0] for curve in curves.values()]
    for label in axes.legend(lines, list(curves), fontsize="small").get_texts():
        label.set_parse_math(False)
    axes.grid(alpha=0.3)
    figure.savefig(file, dpi=120)
