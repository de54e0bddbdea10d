"""Plots of records and of their spectra."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from shakeloop.figures import File, finish, legend_above, literal, new_figure
from shakeloop.solvers.checks import Array

if TYPE_CHECKING:
    from shakeloop.records.record import Record
    from shakeloop.records.spectra import Spectrum

MOST_PANELS = 8
_COLUMNS = 4000  # more than a figure has pixels


def plot_record(record: Record, file: File) -> Figure:
    names = record.channels
    if len(names) > 1:
        panels = [record.channel(k) for k in range(1, min(len(names), MOST_PANELS) + 1)]
    elif record.quantity == "acceleration":
        panels = [record, record.velocity(), record.displacement()]
    else:
        panels = [record]
    figure = new_figure(file, 9, 0.9 + 1.6 * len(panels))
    column = figure.subplots(len(panels), sharex=True, sharey=len(names) > 1, squeeze=False)[:, 0]
    for axes, panel in zip(column, panels, strict=True):
        shown, at = _extremes(panel.values), np.abs(panel.values).argmax()
        axes.plot(shown * panel.dt, panel.values[shown], linewidth=0.7)
        axes.plot(at * panel.dt, panel.values[at], "o", color="C3", markersize=4)
        axes.set_ylabel(f"{panel.quantity}\n({panel.units})")
        axes.margins(x=0, y=0.08)
        peak = f"peak {panel.peak:.4g} {panel.units} at {at * panel.dt:.2f} s"
        title = f"{panel.channels[0]}: {peak}" if len(names) > 1 else peak
        axes.set_title(literal(title), loc="right", fontsize="small", pad=2)
    column[-1].set_xlabel("time (s)")
    rest = f" (the first {MOST_PANELS} of {len(names)} channels)" * (len(names) > MOST_PANELS)
    figure.suptitle(literal(record.name) + rest)
    return finish(figure, file)


def _extremes(values: Array) -> np.ndarray:
    """Return the samples that draw the same picture as all would."""
    size = len(values) // _COLUMNS
    if size < 4:
        return np.arange(len(values))
    groups = values[: len(values) // size * size].reshape(-1, size)
    starts = size * np.arange(len(groups))
    kept = starts + groups.argmin(axis=1), starts + groups.argmax(axis=1)
    return np.unique(np.concatenate([*kept, np.arange(groups.size - 1, len(values))]))


def plot_spectrum(spectrum: Spectrum, file: File) -> Figure:
    figure = new_figure(file, 7, 7)
    panels = {
        "pseudo-acceleration (m/s²)": spectrum.pseudo_acceleration,
        "pseudo-velocity (m/s)": spectrum.pseudo_velocity,
        "displacement (m)": spectrum.displacement,
    }
    column = figure.subplots(3, sharex=True)
    order = [k for k in np.argsort(spectrum.periods) if spectrum.periods[k]]
    for axes, (label, values) in zip(column, panels.items(), strict=True):
        lines = axes.semilogx(
            spectrum.periods[order], values[order], marker="o" * (len(order) < 20)
        )
        axes.set(ylabel=label, ylim=0)
        axes.margins(x=0)
    if 1 < len(lines) <= 12:
        legend_above(column[0], lines, [literal(name) for name in spectrum.channels])
    column[-1].set_xlabel("period (s)")
    column[-1].xaxis.set_major_formatter("{x:g}")
    title = f"response spectra at {100 * spectrum.damping:g} % damping"
    figure.suptitle(f"{literal(spectrum.name)}: {title}" if spectrum.name else title)
    return finish(figure, file)
