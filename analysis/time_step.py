"""The time step for a whole structure: its stability, its accuracy, and how errors grow."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from shakeloop.analysis.amplification import (
    GROWTH,
    LARGEST,
    first_unstable,
    initial_error,
    integrator_properties,
    oscillators,
    spectral_radius,
    transition,
)
from shakeloop.errors import ParameterError
from shakeloop.solvers import checks, sparse
from shakeloop.solvers.checks import Array
from shakeloop.solvers.integrators import integrator
from shakeloop.solvers.integrators.contract import Integrator, Step
from shakeloop.structures import LinearStructure, Partition
from shakeloop.structures.equations import Equations, of_matrices, of_partition
from shakeloop.structures.linear import circular_frequency

if TYPE_CHECKING:
    from matplotlib.figure import Figure

    from shakeloop.figures import File

MOST_COUPLED = 12  # degrees of freedom whose stability is judged together, and not by the top mode
MOST_ERROR_DOFS = 100
MOST_ERROR_STEPS = 10_000_000


def _equations(structure: Any) -> Equations:
    if isinstance(structure, Partition):
        return of_partition(structure)
    if isinstance(structure, LinearStructure):
        return of_matrices(structure)
    if not isinstance(equations := getattr(structure, "equations", None), Equations):
        raise ParameterError(
            "structure must be a LinearStructure, a Partition, or a block such as a ShearFrame."
        )
    return equations


def _dense(system: Step, h: Any) -> Step:
    """Return the system in time measured in steps, as a stack if there are several."""
    s, h = Step(), np.asarray(h, float)[..., None, None]
    powers = {"M": 0, "inverse_mass": 0, "C": 1, "C0": 1, "K": 2}
    vars(s).update({k: sparse.dense(getattr(system, k)) * h**n for k, n in powers.items()}, h=1.0)
    return s


def _radius(
    system: Step, method: Integrator, ratio: float, specimen: bool = False
) -> tuple[Any, float]:
    """Return the spectral radius as a function of the step, and the highest frequency."""
    top = system.M.shape[0] - 1
    omega = circular_frequency(system.M, system.K, top)
    # A damper is taken to act wholly on the top mode, which is the worst that it can do.
    damping = (
        circular_frequency(system.M, system.C0, top) ** 2 / (2 * omega)
        if top >= MOST_COUPLED and omega
        else 0
    )

    def radius(h: Any) -> Array:
        s = (
            _dense(system, h)
            if top < MOST_COUPLED
            else oscillators(np.asarray(h) * omega, 0, damping)
        )
        return spectral_radius(transition(method, s, ratio * s.K, specimen=specimen)[0])

    return radius, omega


def instability(system: Step, method: Integrator) -> str:
    """Return a warning if the step is past the stability limit at the initial stiffness."""
    try:
        radius, omega = _radius(system, method, 1.0)
    except ParameterError:  # the structure is unstable of itself, whatever the step
        return ""
    if (growth := float(radius(system.h))) <= 1 + 100 * GROWTH:
        return ""
    limit = first_unstable(radius, system.h)
    if limit < 1e-3 * system.h and radius(system.h / 1000) - 1 > (growth - 1) / 1e4:
        return ""  # growth in proportion to the step is the structure's own
    return (
        f"The step of {system.h:.4g} s is past the stability limit of {method.name!r} for this "
        f"structure, {limit:.4g} s (its highest mode is at {omega / math.tau:.4g} Hz). Errors will "
        f"grow {growth:.4g} times a step. Take more than {1 / limit:.4g} steps a second, or use a "
        "method such as 'operator-splitting'."
    )


@dataclass(frozen=True)
class StepAdvice:
    """Steps in s: the one to take, the limit of stability, and the longest that is accurate."""

    step: float
    stable_step: float
    accurate_step: float

    def __str__(self) -> str:
        stable = "any step" if self.stable_step == math.inf else f"{self.stable_step:.3g} s"
        return (
            f"Take a step of at most {self.step:.3g} s. The method is stable to {stable}, and "
            f"accurate to {self.accurate_step:.3g} s."
        )


def advise_step(
    structure: Any,
    method: Any,
    *,
    stiffness_ratios: Any = 1.0,
    modes: int | None = None,
    tolerance: float = 0.01,
) -> StepAdvice:
    """Advise on the step for a `LinearStructure`, a `Partition` or a structure block.

    `stiffness_ratios` are the tangent stiffnesses to expect, over the initial one. The lowest
    `modes`, by default up to three, get a period error and numerical damping within `tolerance`.
    The step advised is at most a tenth of their periods, and 90 % of the stability limit.

    >>> frame = sl.structures.shear_frame([1000] * 3, [2.6e6] * 3)
    >>> print(sl.analysis.advise_step(frame, "newmark-explicit", stiffness_ratios=2, modes=1))
    Take a step of at most 0.0139 s. The method is stable to 0.0154 s, and accurate to 0.015 s.
    """
    equations, method = _equations(structure), integrator(method)
    system, live = equations.system(1.0), equations.specimen is not None
    dofs = system.M.shape[0]
    modes = checks.whole("modes", min(3, dofs) if modes is None else modes, 1, dofs)
    omega = circular_frequency(system.M, system.K, modes - 1)
    checks.positive("The frequency of the highest mode of interest", omega)
    checks.positive("tolerance", tolerance)
    stable = accurate = math.inf
    for ratio in {1.0, *checks.vector("stiffness_ratios", stiffness_ratios).tolist()}:
        radius, highest = _radius(system, method, checks.positive("stiffness_ratios", ratio), live)
        stable = min(stable, first_unstable(radius, LARGEST / highest))
        omega_h = np.geomspace(1e-3, math.tau / 10, 600)
        found = integrator_properties(method, omega_h, stiffness_ratio=ratio)
        good = np.maximum(np.abs(found.period_error), np.abs(found.numerical_damping)) <= tolerance
        count = np.append(good, False).argmin()
        if not count:
            raise ParameterError(f"No practical step meets a tolerance of {tolerance:g}. Raise it.")
        accurate = min(accurate, omega_h[count - 1] / omega)
    return StepAdvice(min(0.9 * stable, float(accurate)), stable, float(accurate))


@dataclass(frozen=True, eq=False)
class ErrorGrowth:
    """The standard `deviation` (m) of each displacement's error at each `time` (s)."""

    time: Array
    deviation: Array

    def plot(self, file: File = None) -> Figure:
        """Plot each degree of freedom's deviation against time."""
        from shakeloop.figures import finish, legend_above, new_figure

        figure = new_figure(file, 7, 3.5)
        axes = figure.subplots()
        for k, deviation in enumerate(self.deviation.T):
            axes.plot(self.time, 1e3 * deviation, label=f"displacement[{k}]")
        axes.set(xlabel="time (s)", ylabel="standard deviation of the error (mm)")
        if self.deviation.shape[1] <= 6:
            legend_above(axes)
        return finish(figure, file)


def error_growth(
    structure: Any,
    method: Any,
    *,
    rate: float,
    until: float,
    force_noise: Any = 0.0,
    displacement_noise: Any = 0.0,
    stiffness_ratio: float = 1.0,
) -> ErrorGrowth:
    """Predict the error that independent errors in each measurement leave in a test's result.

    `force_noise` (N) is the load cells' standard deviation, and `displacement_noise` (m) that with
    which the actuators miss their targets. The specimen is that of a `Partition`, or else the
    whole stiffness. Its tangent is `stiffness_ratio` times its initial stiffness.

    >>> mass_on_spring = sl.structures.LinearStructure(M=1, C=0, K=100)
    >>> growth = sl.analysis.error_growth(mass_on_spring, "chang", rate=50, until=10, force_noise=1)
    >>> growth.deviation[[125, 500], 0].round(3)
    array([0.016, 0.031])
    """
    e, method = _equations(structure), integrator(method)
    checks.whole("The number of degrees of freedom", e.dofs, 1, MOST_ERROR_DOFS)
    h = 1 / checks.positive("rate", rate)
    steps = checks.whole(
        "until × rate", round(checks.positive("until", until) / h), 1, MOST_ERROR_STEPS
    )
    system, loading = _dense(e.system(h), h), sparse.dense(e.loading)
    stiffness = system.K / h**2 if e.specimen is None else e.specimen[0]
    tangent = checks.non_negative("stiffness_ratio", stiffness_ratio) * stiffness
    force, miss = (
        np.diag(checks.vector(name, noise, len(stiffness)))
        for name, noise in (
            ("force_noise", force_noise),
            ("displacement_noise", displacement_noise),
        )
    )
    change = h**2 * loading @ (tangent - stiffness) @ loading.T
    A, B = transition(method, system, system.K + change, specimen=True)
    errors = h**2 * loading @ np.hstack([force, tangent @ miss])
    state = B @ np.kron(np.eye(method.measurements), errors)
    # The error of the first reading acts through the initial acceleration.
    first = initial_error(system, errors)
    variance, added = np.zeros((steps + 1, e.dofs)), np.zeros(e.dofs)
    with np.errstate(over="ignore", invalid="ignore"):
        for n in range(1, steps + 1):
            added += (state[: e.dofs] ** 2).sum(axis=1)
            state, first = A @ state, A @ first
            variance[n] = added + (first[: e.dofs] ** 2).sum(axis=1)
    return ErrorGrowth(
        np.linspace(0, steps * h, steps + 1),
        np.sqrt(np.nan_to_num(variance, nan=math.inf, posinf=math.inf)),
    )
