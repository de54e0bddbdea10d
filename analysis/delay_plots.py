"""Plots of what delays do to a hybrid test."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.figure import Figure

from shakeloop.figures import File, finish, legend_above, new_figure

if TYPE_CHECKING:
    from shakeloop.analysis.delay_maps import Bode, RootLocus, StabilityBoundary


def plot_boundary(boundary: StabilityBoundary, file: File) -> Figure:
    figure = new_figure(file, 7, 5)
    axes = figure.subplots()
    order = np.argsort(boundary.numerical_delays)
    delays = 1000 * boundary.numerical_delays[order]
    edges = np.concatenate([delays[:1], (delays[1:] + delays[:-1]) / 2, delays[-1:]])
    for k, row in enumerate(order):
        for ends in 1000 * np.reshape(boundary.stable[row], (-1, 2)):
            axes.fill_betweenx(edges[k : k + 2], *ends, color="#bfe3bf", linewidth=0, aa=False)
            crossed = ends[(ends > 0) & (ends < 1000 * boundary.longest)]
            axes.plot(crossed, np.full(len(crossed), delays[k]), "k.", markersize=3)
    if len(delays) > 1:
        axes.set_ylim(delays[0], delays[-1])
    axes.set(
        xlabel="delay of the specimen's force (ms)",
        ylabel="delay of the numerical restoring force (ms)",
        xlim=(0, 1000 * boundary.longest),
        title="The test is stable in the shaded region",
    )
    return finish(figure, file)


def plot_roots(locus: RootLocus, file: File) -> Figure:
    figure = new_figure(file, 7, 5)
    axes = figure.subplots()
    roots = np.concatenate(locus.roots)
    delays = np.repeat(1000 * locus.delays, [len(found) for found in locus.roots])
    points = axes.scatter(roots.real, roots.imag / (2 * np.pi), 8, delays)
    axes.axvline(0, color="C3", linewidth=1)
    if len(locus.roots[0]):  # the roots that a delay brings in from the far left would dwarf these
        left, right = 1.5 * min(locus.roots[0].real.min(), 0) - 1, max(roots.real.max(), 0)
        axes.set_xlim(left, right + (right - left) / 10)
    axes.set(xlabel="rate of growth (1/s)", ylabel="frequency (Hz)", ylim=(0, None))
    figure.colorbar(points, label="delay (ms)")
    return finish(figure, file)


def plot_bode(response: Bode, dof: int, file: File) -> Figure:
    figure = new_figure(file, 8, 7)
    size, gain, phase = figure.subplots(3, sharex=True, height_ratios=[2, 1, 1])
    frequencies, exact, hybrid = (
        response.frequencies,
        response.exact[:, dof],
        response.hybrid[:, dof],
    )
    size.loglog(frequencies, np.abs(exact), "k", linewidth=0.8, label="exact")
    size.loglog(
        frequencies, np.abs(hybrid), label="hybrid test" + " (unstable)" * (not response.stable)
    )
    size.set(ylabel="displacement / ground acceleration (s²)")
    legend_above(size)
    gain.plot(frequencies, 100 * (np.abs(hybrid / exact) - 1))
    gain.set(ylabel="amplitude error (%)")
    phase.plot(frequencies, np.angle(hybrid / exact, deg=True))
    phase.set(xlabel="frequency (Hz)", ylabel="phase error (°)")
    return finish(figure, file)
