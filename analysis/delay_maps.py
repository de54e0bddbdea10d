"""What delays do to a hybrid test: its stable region, its roots and its frequency response."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from shakeloop.analysis.delay_loop import Loop, numerical_force, root_bound, specimen_force
from shakeloop.analysis.stability import stability_of, too_heavy
from shakeloop.errors import ParameterError
from shakeloop.solvers import checks
from shakeloop.solvers.checks import Array
from shakeloop.solvers.progress import progress_bar
from shakeloop.structures import Partition

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from shakeloop.figures import File

MOST_POINTS = 100_000


def _sweep(name: str, values: Any) -> Array:
    values = checks.vector(name, values)
    checks.non_negative(f"each of {name}", values.min())
    checks.whole(f"the number of {name}", len(values), 1, MOST_POINTS)
    return values


@dataclass(frozen=True, eq=False)
class StabilityBoundary:
    """For each of `numerical_delays`, the `stable` ranges of the specimen's delay, all in s."""

    numerical_delays: Array
    stable: list[list[tuple[float, float]]]
    longest: float

    def plot(self, file: File = None) -> Figure:
        """Shade the stable region in the plane of the two delays."""
        from shakeloop.analysis.delay_plots import plot_boundary

        return plot_boundary(self, file)


def stability_boundary(
    partition: Partition, numerical_delays: Any, longest: float, *, gain: float = 1.0
) -> StabilityBoundary:
    """Find where Mn x″ + Cn x′ + Kn x(t − τₙ) + gain Tᵀ f(t − τₑ) = 0 is stable, up to `longest`.

    >>> found = sl.analysis.stability_boundary(sl.benchmark.partition(1), [0], longest=0.02)
    >>> np.array(found.stable[0])
    array([[0.    , 0.0146]])
    """
    specimen, numerical = specimen_force(partition, gain), numerical_force(partition)
    delays, longest = (
        _sweep("numerical_delays", numerical_delays),
        checks.positive("longest", longest),
    )
    ratio = Loop.around(partition, gain, specimen).mass_ratio()
    if too_heavy(ratio):
        return StabilityBoundary(delays, [[] for _ in delays], longest)
    loop, reach = (
        Loop.around(partition, gain, specimen, numerical),
        root_bound(partition, gain, ratio),
    )
    stable = []
    with progress_bar(len(delays), "mapping", "delays") as report:
        for delay in delays:
            closed = loop.delayed(len(numerical.placement), delay, reach)
            stable.append(stability_of(closed, ratio).stable_delays(longest))
            report(1)
    return StabilityBoundary(delays, stable, longest)


@dataclass(frozen=True, eq=False)
class RootLocus:
    """For each of `delays` (s), the `roots` (1/s) in the upper half-plane, least damped first."""

    delays: Array
    roots: list[np.ndarray]

    def plot(self, file: File = None) -> Figure:
        """Plot the roots, coloured by delay."""
        from shakeloop.analysis.delay_plots import plot_roots

        return plot_roots(self, file)


def root_locus(partition: Partition, delays: Any, *, gain: float = 1.0) -> RootLocus:
    """Return the roots at each delay of the specimen's force, within a circle that holds all
    unstable ones.

    >>> locus = sl.analysis.root_locus(sl.benchmark.partition(1), [0.014, 0.015])
    >>> [bool(roots[0].real > 0) for roots in locus.roots]
    [False, True]
    """
    specimen, delays = specimen_force(partition, gain), _sweep("delays", delays)
    loop = Loop.around(partition, gain, specimen)
    if too_heavy(ratio := loop.mass_ratio()):
        raise ParameterError(f"{stability_of(loop, ratio)} It then has endless unstable roots.")
    reach, found = root_bound(partition, gain, ratio), []
    with progress_bar(len(delays), "finding roots", "delays") as report:
        for delay in delays:
            roots = loop.delayed(len(specimen.placement), delay, reach).roots().astype(complex)
            roots = roots[(roots.imag >= 0) & (np.abs(roots) <= reach * (1 + 1e-9))]
            found.append(roots[np.argsort(-roots.real)])
            report(1)
    return RootLocus(delays, found)


@dataclass(frozen=True, eq=False)
class Bode:
    """Displacement for a unit ground acceleration, in s², with a row for each of `frequencies`.

    `hybrid` is with the errors, and `exact` without. Unless `stable`, no test would show `hybrid`.
    """

    frequencies: Array
    exact: np.ndarray
    hybrid: np.ndarray
    stable: bool

    def plot(self, file: File = None, *, dof: int = 0) -> Figure:
        """Plot both responses of one degree of freedom, and their ratio."""
        from shakeloop.analysis.delay_plots import plot_bode

        return plot_bode(self, checks.whole("dof", dof, 0, self.exact.shape[1] - 1), file)


def bode(
    partition: Partition, frequencies: Any = None, *, delay: float = 0.0, gain: float = 1.0
) -> Bode:
    """Return the response to the first ground component, with the specimen's force `delay` seconds
    late and `gain` times too large. The `frequencies` (Hz) by default span the modes.

    >>> parts = sl.structures.partition(sl.structures.shear_frame([1], [100], 0.1), stiffness=50)
    >>> response = sl.analysis.bode(parts, [0], gain=1.5)
    >>> abs(response.hybrid / response.exact)
    array([[0.8]])
    """
    force, model = specimen_force(partition, gain), partition.numerical
    if frequencies is None:
        modes = partition.reference.frequencies
        frequencies = np.geomspace(max(modes[0], modes[-1] / 1e4) / 5, 2 * modes[-1], 600)
    frequencies = _sweep("frequencies", frequencies)
    loop = Loop.around(partition, gain, force)
    stability = stability_of(loop, loop.mass_ratio())
    stable = stability.stable_without_delay
    if checks.non_negative("delay (s)", delay):
        stable = any(end == delay for _, end in stability.stable_delays(delay))
    responses = np.empty((2, len(frequencies), model.dofs), complex)
    for k, s in enumerate(1j * math.tau * frequencies):
        numerical = (model.M * s + model.C) * s + model.K
        specimen = force.placement.T @ ((force.mass * s + force.damping) * s + force.stiffness)
        both = [numerical + specimen / gain, numerical + specimen * np.exp(-s * delay)]
        try:
            responses[:, k] = np.linalg.solve(both, -model.ground_mass[:, 0])
        except np.linalg.LinAlgError:
            raise ParameterError(
                f"The response is infinite at {frequencies[k]:g} Hz. Leave that frequency out."
            ) from None
    return Bode(frequencies, responses[0], responses[1], stable)
