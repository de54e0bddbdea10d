"""Plots of logs, and the style that all figures share."""

from __future__ import annotations

from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.figure import Figure

from shakeloop.errors import ParameterError, ShakeloopError

if TYPE_CHECKING:
    from shakeloop.diagrams.result import Result

File = str | PathLike[str] | None
MOST_PANELS = 24
MOST_IN_LEGEND = 12
STAIRS_UP_TO = 2000  # samples; beyond that, stairs and lines look the same


def new_figure(file: File, width: float, height: float) -> Figure:
    """Return a figure, which is pyplot's unless it is only going to a file."""
    if file is not None:
        return Figure((width, height), layout="constrained")
    from matplotlib import pyplot

    return pyplot.figure(figsize=(width, height), layout="constrained")


def finish(figure: Figure, file: File) -> Figure:
    """Give every panel the common style, and save the figure if asked."""
    for axes in figure.axes:
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    if file is not None:
        try:
            figure.savefig(file, dpi=130)
        except (OSError, ValueError) as error:
            raise ShakeloopError(f"The plot cannot be saved as {file}: {error}") from None
    return figure


def literal(text: str) -> str:
    """Keep a user's text from being read as mathematics."""
    return text.replace("$", r"\$")


def legend_above(axes: Any, lines: Any = None, labels: Any = None) -> None:
    """Put the legend in a row above the panel, where it hides no data."""
    entries = () if lines is None else (lines, labels)
    place = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
    axes.legend(*entries, ncols=6, frameon=False, fontsize="small", **place)


def plot_logs(result: Result, panels: list[list[str]], file: File) -> Figure:
    if not 1 <= len(panels) <= MOST_PANELS:
        raise ParameterError(
            f"A plot has 1 to {MOST_PANELS} panels, not {len(panels)}. Log signals with "
            "Diagram.log, and name those to plot."
        )
    logs = [{name: result[name] for name in names} for names in panels]
    figure = new_figure(file, 9, 0.8 + 1.9 * len(panels))
    column = figure.subplots(len(panels), sharex=True, squeeze=False)[:, 0]
    for axes, panel in zip(column, logs, strict=True):
        units = dict.fromkeys(log.unit for log in panel.values() if log.unit)
        lines, labels = [], []
        for name, log in panel.items():
            style = "steps-post" if log.held and len(log) <= STAIRS_UP_TO else "default"
            # Near the end of a run that diverged, the axis limits themselves would overflow.
            values = np.where(np.abs(log.values) < 1e300, log.values, np.nan)
            drawn = axes.plot(log.time, values, linewidth=1, drawstyle=style)
            label = literal(f"{name} ({log.unit})" if len(units) > 1 and log.unit else name)
            lines += drawn
            labels += [f"{label}[{k}]" for k in range(len(drawn))] if len(drawn) > 1 else [label]
        title = [*panel] if len(panel) == 1 else []
        axes.set_ylabel(literal(" ".join([*title, *(f"({u})" if title else u for u in units)])))
        axes.margins(x=0)
        if 1 < len(lines) <= MOST_IN_LEGEND:
            legend_above(axes, lines, labels)
        for time in [time for times in result.events.values() for time in times][:100]:
            axes.axvline(time, color="0.5", linewidth=0.7, linestyle=":")
    column[-1].set_xlabel("time (s)")
    return finish(figure, file)
