"""What all the filters share: the user's model, the ports and the report."""

from __future__ import annotations

import math
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ...support import checks
from ...support.checks import Array
from ...support.errors import ParameterError, ShakeloopWarning
from ..base import Block, Kernels, Setup
from ..fields import ANY, Field, Input, Output, State, Work
from ..jacobian import OperatingPoint
from ..parameters import Values, read_only
from . import functions
from .priors import Prior, prior_of

MOST_NUMBERS = 200_000_000  # in a filter's memory, which is 1.6 GB
# A filter is lost when this many ticks have surprised it, less a tenth for each that has not.
_PATIENCE, _FORGIVEN = 50.0, 0.1
_CERTAIN = 4.0  # standard deviations to each side of an estimate, within which the truth must lie


@dataclass(frozen=True)
class FilterReport:
    """How a filter fared during a run, as `result.reports` holds it. None stands for never.

    Attributes
    ----------
    lost_at : s
        The time by which the measurements had stopped fitting the model.
    collapsed_at : s
        When the spread was first found to be too narrow.
    collapses
        How often it was.
    changes : s
        When `RaoBlackwellisedFilter` found sudden changes, up to the first 100.
    """

    lost_at: float | None
    collapsed_at: float | None = None
    collapses: int = 0
    changes: tuple[float, ...] = ()


def never_as_none(time: float) -> float | None:
    return None if time < 0 else float(time)


class Estimator(Block):
    """A filter for a user's model. A subclass defines `begin`, `predict` and `assimilate`.

    Arrays over particles or sigma points have these as their last axis, with the states in the
    first rows and the unknown parameters below them.
    """

    dynamics: Callable[..., ArrayLike]
    measurement: Callable[..., ArrayLike]
    initial: Values = field(kw_only=True)
    measurement_noise: Values = field(kw_only=True)
    initial_spread: Values = field(default=0.0, kw_only=True)
    process_noise: Values = field(default=0.0, kw_only=True)
    bounds: Values | None = field(default=None, kw_only=True)
    prior: Values | None = field(default=None, kw_only=True, metadata={"added": True})
    drift: Values = field(default=0.0, kw_only=True)
    excitation: float = field(default=0.0, kw_only=True)
    discrete: bool = field(default=False, kw_only=True)
    held: bool = field(default=False, kw_only=True)
    substeps: int = field(default=1, kw_only=True)
    threshold: float = field(default=6.0, kw_only=True)

    u = Input(ANY, default=0.0)
    measured = Input(ANY)
    state = Output("states")
    state_spread = Output("states")
    parameters = Output("unknowns")
    parameter_spread = Output("unknowns")
    surprise = Output(1)

    present = State("u")
    previous = State("u")
    mean_square = State(1)  # of u, over about 100 ticks
    started = State(1)
    doubt = State(1)
    lost_at = State(1, initial=-1.0)
    collapses = State(1)
    collapsed_at = State(1, initial=-1.0)
    claimed = Work(("size", 2))  # the range of each parameter on which all estimates so far agree
    between = Work((3, "u"))  # at the start, the middle and the end of a substep

    def jacobian_at(self, point: OperatingPoint) -> None:
        if not point.time:
            raise ParameterError(
                "a filter has no gain before it has run. Give at=, a time when it has settled."
            )

    def check(self) -> None:
        functions.arguments("dynamics", self.dynamics)
        functions.arguments("measurement", self.measurement)
        checks.positive("measurement_noise", self._spreads("measurement_noise", None).min())
        self._spreads("initial_spread", self.states)
        self._spreads("process_noise", self.states)
        if self._spreads("drift", self.unknowns or None).any() and not self.unknowns:
            raise ParameterError("drift moves unknown parameters, so give their bounds or prior.")
        checks.non_negative("excitation", self.excitation)
        checks.positive("threshold", self.threshold)
        checks.whole("substeps", self.substeps, 1, 1 if self.discrete else 10_000)
        if self.points * self.size * (8 + 4 * self.tracked) > MOST_NUMBERS:
            raise ParameterError("it would need over 1.6 GB. Use fewer particles or states.")

    def _spreads(self, name: str, size: int | None) -> Array:
        values = checks.vector(f"{name}, in standard deviations,", getattr(self, name), size)
        checks.non_negative(name, values.min())
        return values

    @cached_property
    def belief(self) -> Prior:
        """What is known of the unknown parameters before the first measurement."""
        return prior_of(self.bounds, self.prior)

    @property
    def limits(self) -> Array:
        """The lowest and highest value of each unknown parameter."""
        return self.belief.limits

    @property
    def states(self) -> int:
        """The number of states."""
        return len(checks.vector("initial", self.initial))

    @property
    def unknowns(self) -> int:
        """The number of unknown parameters."""
        return len(self.limits)

    @property
    def size(self) -> int:
        """The number of states and unknown parameters together."""
        return self.states + self.unknowns

    @property
    def points(self) -> int:
        """At how many points the model is evaluated together."""
        return 1

    @property
    def tracked(self) -> int:
        """How many rows have a covariance matrix."""
        return 0

    def declarations(self) -> Mapping[str, Field]:
        declared = dict(super().declarations())
        for name in () if self.unknowns else ("parameters", "parameter_spread", "particles"):
            if name in declared:
                declared[name] = Work(1)  # no port can have a width of zero
        return declared

    def kernels(self) -> Kernels:
        """Where the estimate needs only past inputs, it can be fed back to u without a loop."""
        ramps = not (self.discrete or self.held) and "u" in functions.arguments("", self.dynamics)
        direct = ramps or "u" in functions.arguments("", self.measurement)
        step = Estimator.step_with_input if direct else Estimator.step_on_past_input
        return super().kernels() | {"step": step}

    def prepare(self, setup: Setup) -> Mapping[str, Any]:
        channels = setup.widths["measured"]
        x, p = checks.vector("initial", self.initial), self.belief.mean
        u = np.zeros(setup.widths["u"])
        trial = {"x": x, "u": read_only(u), "p": read_only(p), "t": 0.0, "dt": setup.dt}
        state_spread = self._spreads("initial_spread", self.states)
        walk = self._spreads("drift", self.unknowns) if self.unknowns else np.zeros(0)
        return {
            "move": functions.step(self.dynamics, trial, self.discrete),
            "sense": functions.readings(self.measurement, trial, channels),
            "prior_mean": np.append(x, p),
            "prior_spread": np.append(state_spread, self.belief.spread),
            "quantiles": self.belief.quantiles,
            "disturbance": np.append(self._spreads("process_noise", self.states), walk),
            "sensor_noise": self._spreads("measurement_noise", channels),
        }

    def step_with_input(self) -> None:
        """Take a tick that needs this tick's u."""
        self.present = self.u
        self.step_on_past_input()

    def step_on_past_input(self) -> None:
        """Take a tick: predict, correct by the measurements, and note any sign of failure."""
        if self.started[0]:
            self.predict()
        else:
            self.begin()
            self.forget_claims()
            self.started[0] = 1
        self.assimilate()
        self.note_doubts()

    def note_doubts(self) -> None:
        """Note a spread that has collapsed, or measurements that have stopped fitting."""
        self.check_claims()
        if self.surprise[0] > self.threshold:
            self.doubt[0] += 1
        else:
            self.doubt[0] -= min(self.doubt[0], _FORGIVEN)
        if self.doubt[0] > _PATIENCE and self.lost_at[0] < 0:
            self.lost_at[0] = self.t

    def forget_claims(self) -> None:
        """Forget the range on which the estimates of each parameter have agreed so far."""
        for k in range(self.unknowns):
            self.claimed[k, 0], self.claimed[k, 1] = -math.inf, math.inf

    def check_claims(self) -> None:
        """Note a collapse if two estimates of a parameter exclude each other: one was too sure."""
        for k in range(self.unknowns):
            reach = _CERTAIN * self.parameter_spread[k]
            wander = _CERTAIN * self.disturbance[self.states + k]
            low = max(self.claimed[k, 0] - wander, self.parameters[k] - reach)
            high = min(self.claimed[k, 1] + wander, self.parameters[k] + reach)
            self.claimed[k, 0], self.claimed[k, 1] = low, high
            if low >= high:
                self.note_collapse(self.t)
                self.forget_claims()

    def note_collapse(self, time: float) -> None:
        """Count a collapse of the spread, and keep the time of the first."""
        self.collapses[0] += 1
        if self.collapsed_at[0] < 0:
            self.collapsed_at[0] = time

    def commit(self) -> None:
        """Keep u for the next tick, and update its mean square."""
        power = 0.0
        for k in range(len(self.u)):
            self.previous[k] = self.u[k]
            power += self.u[k] ** 2
        self.mean_square[0] += (power - self.mean_square[0]) / 100

    def disturbed_by(self, row: int) -> float:
        """The standard deviation that a row gains in this tick."""
        return 0.0 if row >= self.states and self.quiet() else float(self.disturbance[row])

    def quiet(self) -> bool:
        """Tell whether the RMS of u is below `excitation`."""
        return bool(self.mean_square[0] < self.excitation**2)

    def publish(self, row: int, mean: float, variance: float) -> None:
        """Write the estimate of one state or parameter to the outputs."""
        spread = math.sqrt(max(variance, 0.0))
        if row < self.states:
            self.state[row], self.state_spread[row] = mean, spread
        else:
            k = row - self.states
            self.parameters[k], self.parameter_spread[k] = mean, spread

    def observe(self, points: Array, out: Array) -> None:
        """Set what the sensors would read at each point."""
        self.observe_nudged(points, len(points), 0.0, out)  # which is no row

    def observe_nudged(self, points: Array, row: int, nudge: float, out: Array) -> None:
        """Set what they would read if `nudge` were added to a row of the points."""
        n = self.states
        self.sense(points[:n], self.present, points[n:], self.t, self.dt, row, nudge, out)

    def advance(self, points: Array) -> None:
        """Move the states of each point from the last tick to this, by classical Runge-Kutta."""
        self.advance_states(points[: self.states], points[self.states :])

    def advance_states(self, x: Array, p: Array) -> None:
        """Do that where the states and the parameters are in separate arrays."""
        h = self.dt / self.substeps
        for substep in range(self.substeps):
            for k in range(3):
                ramp = 0.0 if self.held else (substep + k / 2) / self.substeps
                for j in range(len(self.present)):
                    self.between[k, j] = (1 - ramp) * self.previous[j] + ramp * self.present[j]
            time = self.t - (1 - substep / self.substeps) * self.dt
            self.move(x, self.between, p, time, self.dt, h)

    def finish(self) -> FilterReport:
        return self.report((), "Give a narrower prior, or more process_noise or drift.")

    def report(self, changes: tuple[float, ...], remedy: str) -> FilterReport:
        """Return how the filter fared, and warn if it was lost or its spread collapsed."""
        collapses, first = int(self.collapses[0]), self.collapsed_at[0]
        if collapses:
            warnings.warn(
                f"A filter's spread collapsed {collapses} time(s), first seen at t = {first:.4g} "
                "s, so its estimate is less certain than it says. Check that the model gives "
                f"finite numbers, and that its parameters are constant. {remedy}",
                ShakeloopWarning,
                stacklevel=2,
            )
        return FilterReport(warn_if_lost(self.lost_at[0]), never_as_none(first), collapses, changes)


def warn_if_lost(time: float) -> float | None:
    if time >= 0:
        warnings.warn(
            f"By t = {time:.4g} s a filter's measurements had stopped fitting its model, so its "
            "estimate and spread cannot be trusted. Check the model, the bounds and "
            "measurement_noise, or let the states and parameters change more freely.",
            ShakeloopWarning,
            stacklevel=2,
        )
    return never_as_none(time)
