"""The style that all figures share. It loads matplotlib, so import it where it is needed."""

from __future__ import annotations

from os import PathLike
from typing import Any

from matplotlib.figure import Figure

from shakeloop.errors import ShakeloopError

File = str | PathLike[str] | None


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
    save(figure, file)
    return figure


def save(figure: Figure, file: File, dpi: float = 130) -> None:
    if file is not None:
        try:
            figure.savefig(file, dpi=dpi)
        except (OSError, ValueError) as error:
            raise ShakeloopError(f"The plot cannot be saved as {file}: {error}") from None


def literal(text: str) -> str:
    """Keep a user's text from being read as mathematics."""
    return text.replace("$", r"\$")


def legend_above(axes: Any, lines: Any = None, labels: Any = None) -> None:
    """Put the legend in a row above the panel, where it hides no data."""
    entries = () if lines is None else (lines, labels)
    place = {"loc": "lower right", "bbox_to_anchor": (1, 1), "borderaxespad": 0}
    axes.legend(*entries, ncols=6, frameon=False, fontsize="small", **place)
