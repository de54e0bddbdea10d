"""The figure of a tuning."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from shakeloop.figures import File, finish, legend_above, literal, new_figure

if TYPE_CHECKING:
    from shakeloop.diagrams.sweeps.tuning import Tuning

MOST_PAIRS = 6


def plot_tuning(tuning: Tuning, file: File) -> Figure:
    pairs = list(itertools.combinations(tuning.objectives, 2))[:MOST_PAIRS]
    figure = new_figure(file, 2 + 4 * max(len(pairs), 1), 4.2)
    panels = figure.subplots(1, max(len(pairs), 1), squeeze=False)[0]
    if not pairs:
        least = np.where(np.isfinite(tuning.history), tuning.history, np.nan)
        panels[0].plot(range(1, len(least) + 1), least, ".-")
        panels[0].set(xlabel="generation", ylabel=literal(f"least {next(iter(tuning.objectives))}"))
        panels[0].xaxis.get_major_locator().set_params(integer=True)
    for axes, (x, y) in zip(panels, pairs, strict=False):
        axes.plot(tuning.front[x], tuning.front[y], "o", markersize=4, label="Pareto front")
        axes.plot(tuning.objectives[x], tuning.objectives[y], "*", markersize=14, label="chosen")
        axes.set(xlabel=literal(x), ylabel=literal(y))
        legend_above(axes)
    return finish(figure, file)
