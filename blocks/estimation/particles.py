"""Particle filters: the bootstrap form, and the form with a Kalman filter in each particle."""

from __future__ import annotations

import math
import warnings
from dataclasses import field
from typing import Any

from shakeloop.blocks.estimation import rows
from shakeloop.blocks.estimation.estimator import (
    Estimator,
    FilterReport,
    never_as_none,
    warn_if_lost,
)
from shakeloop.blocks.estimation.kalman import Linearised
from shakeloop.blocks.fields import Output, State, Work
from shakeloop.errors import ParameterError, ShakeloopWarning
from shakeloop.solvers import checks
from shakeloop.solvers.noise import normal, uniform

MOST_CHANGES = 100  # whose times are kept
_LEAST_WEIGHT = 1e-100  # so that the particle that fits best always has some
_WORST_MISFIT = 1e200  # beyond this, the model has failed
_JITTER = 0.1  # of the parameters' spread, renewed at each resampling
_GRACE = 3.5  # ticks in which a change may show itself after a collapse
_REDRAWN_AT_ONCE, _REDRAWN_AFTER = 0.5, 0.02
_DRAWN, _DISTURBED, _JITTERED, _PLACED = range(4)  # the uses of random numbers


class Particles(Estimator):
    """Weighted samples. `correct` sets the `misfit` and `sharpness` of each."""

    count: int = field(default=1000, kw_only=True)

    particles = Output("samples")
    weights = Output("count")
    effective = Output(1)

    cloud = Work(("size", "count"))
    misfit = Work("count")
    sharpness = Work("count", initial=1.0)
    weight = Work("count")
    parent = Work("count", dtype=int)
    spare = Work("count")
    collapses = State(1)
    collapsed_at = State(1, initial=-1.0)

    def check(self) -> None:
        checks.whole("count", self.count, 10, 1_000_000)
        super().check()

    @property
    def points(self) -> int:
        return self.count

    @property
    def samples(self) -> int:
        return self.count * self.unknowns

    def counter(self, use: int, row: int) -> int:
        """Where the random numbers for a row begin."""
        return int((use * self.size + row) * self.count)

    def draw_parameters(self, i: int) -> None:
        for k in range(self.unknowns):
            low, high, row = self.limits[k, 0], self.limits[k, 1], self.states + k
            chance = uniform(self.stream, self.tick, self.counter(_DRAWN, row) + i)
            self.cloud[row, i] = low + chance * (high - low)

    def scatter_parameter(self, k: int, use: int, spread: float) -> None:
        """Add uniform noise of this standard deviation, and reflect it at the bounds."""
        values, first = self.cloud[self.states + k], self.counter(use, self.states + k)
        low, high, width = self.limits[k, 0], self.limits[k, 1], math.sqrt(12) * spread
        for i in range(len(values)):
            value = values[i] + width * (uniform(self.stream, self.tick, first + i) - 0.5)
            values[i] = min(max(min(max(value, 2 * low - value), 2 * high - value), low), high)

    def walk(self) -> None:
        for k in range(self.unknowns):
            spread = self.disturbed_by(self.states + k)
            if spread > 0:
                self.scatter_parameter(k, _DISTURBED, spread)

    def discard_failures(self) -> int:
        """Give no weight to particles for which the model gave no number, and count them."""
        for a in range(self.states):
            rows.add(self.misfit, 0.0, self.cloud[a])  # NaN, if a state is not finite
        failures = 0
        for i in range(len(self.misfit)):
            failures += not self.misfit[i] < _WORST_MISFIT
        for i in range(self.count if failures else 0):
            if not self.misfit[i] < _WORST_MISFIT:
                self.misfit[i], self.sharpness[i] = _WORST_MISFIT, 0.0
                self.restart(i)
        return failures

    def weigh(self, learn: bool) -> bool:
        """Bring the weights up to date, and tell whether the model failed for every particle."""
        misfit, weight, sharpness = self.misfit, self.weight, self.sharpness
        failures = self.discard_failures()
        best = _WORST_MISFIT
        for i in range(len(misfit)):
            best = misfit[i] if misfit[i] < best else best
        total = 0.0
        for i in range(min(min(len(weight), len(misfit)), len(sharpness))):
            # Against the best particle, so that however poor the fit, not all weights underflow.
            likelihood = sharpness[i] * rows.decay((misfit[i] - best) / 2)
            weight[i] = max(weight[i], _LEAST_WEIGHT) * (likelihood if learn else 1.0)
            total += weight[i]
        if not total > 0:
            rows.fill(weight, 1.0)
        scale, squares = 1 / (total or self.count), 0.0
        for i in range(len(weight)):
            weight[i] *= scale
            squares += weight[i] * weight[i]
        self.effective[0] = 1 / squares
        self.surprise[0] = math.sqrt(best / len(self.measured))
        return bool(failures == self.count)

    def collapsed(self) -> bool:
        return bool(self.effective[0] < max(1.5, min(self.count / 200, 5.0)))

    def note_collapse(self, time: float) -> None:
        self.collapses[0] += 1
        if self.collapsed_at[0] < 0:
            self.collapsed_at[0] = time

    def publish_particles(self) -> None:
        for a in range(self.size):
            mean, variance = rows.moments(self.cloud[a], self.weight)
            self.publish(a, mean, variance + self.own_variance(a))
        for k in range(self.unknowns):
            rows.copy(self.particles[k * self.count :], self.cloud[self.states + k])
        rows.copy(self.weights, self.weight)

    def own_variance(self, row: int) -> float:
        return 0.0

    def resample(self) -> None:
        """Choose parents systematically, then part the copies as Liu and West do."""
        offset = uniform(self.stream, self.tick, self.counter(_PLACED, 0))
        parent, reached = 0, self.weight[0]
        for i in range(self.count):
            while reached < (i + offset) / self.count and parent < self.count - 1:
                parent += 1
                reached += self.weight[parent]
            self.parent[i] = parent
        for a in range(self.size):
            self.inherit(self.cloud[a])
        rows.fill(self.weight, 1 / self.count)
        for k in range(self.unknowns):
            values, shrinkage = self.cloud[self.states + k], math.sqrt(1 - _JITTER**2)
            for i in range(len(values)):
                values[i] = shrinkage * values[i] + (1 - shrinkage) * self.parameters[k]
            self.scatter_parameter(k, _JITTERED, _JITTER * self.parameter_spread[k])

    def inherit(self, row: Any) -> None:
        rows.copy(self.spare, row)
        for i in range(len(row)):
            row[i] = self.spare[self.parent[i]]

    def begin(self) -> None:
        for a in range(self.states):
            self.state[a] = self.prior[a]
        for i in range(self.count):
            self.restart(i)
        rows.fill(self.weight, 1 / self.count)

    def finish(self) -> FilterReport:
        return _report(self, ())


def _report(self: Any, changes: tuple[float, ...]) -> FilterReport:
    collapses, first = int(self.collapses[0]), self.collapsed_at[0]
    if collapses:
        warnings.warn(
            f"A particle filter's weights collapsed {collapses} time(s), first at t = {first:.4g} "
            "s, so its spread is too narrow there. Use more particles, more process_noise or "
            "drift, or a model that gives finite numbers.",
            ShakeloopWarning,
            stacklevel=2,
        )
    return FilterReport(warn_if_lost(self.lost_at[0]), never_as_none(first), collapses, changes)


class ParticleFilter(Particles):
    """The bootstrap particle filter for any model, with the parameters and ports of `KalmanFilter`.

    Each of `count` particles is a guess at the states and parameters, weighted by the likelihood
    of the measurements. They are resampled when fewer than half are effective. Further outputs
    are `particles` (all values of the first parameter, then of the second, …), their `weights`,
    and `effective` = 1 / Σ weights². `surprise` is that of the best particle.

    It seldom survives a sudden change, and warns when its weights collapse.

    >>> level = blocks.ParticleFilter(
    ...     lambda x: 0.0, lambda x: x[0], initial=0, initial_spread=1, measurement_noise=1,
    ...     count=5000, rate=1,
    ... )
    >>> sl.response(level, 0, 1, port="state", until=1, compiled=False).values.round(1)
    array([0.5, 0.7])
    """

    expected = Work(("measured", "count"))

    def restart(self, i: int) -> None:
        for a in range(self.states):
            chance = normal(self.stream, self.tick, self.counter(_DRAWN, a) + i)
            self.cloud[a, i] = self.state[a] + self.prior_spread[a] * chance
        self.draw_parameters(i)

    def predict(self) -> None:
        self.advance(self.cloud)
        for a in range(self.states):
            values, first = self.cloud[a], self.counter(_DISTURBED, a)
            for i in range(len(values) if self.disturbance[a] else 0):
                values[i] += self.disturbance[a] * normal(self.stream, self.tick, first + i)
        self.walk()

    def correct(self) -> None:
        self.observe(self.cloud, self.expected)
        rows.fill(self.misfit, 0.0)
        rows.fill(self.sharpness, 1.0)
        for k in range(len(self.measured)):
            error = self.expected[k]
            rows.shift(error, -self.measured[k])
            rows.add_product(self.misfit, self.sensor_noise[k] ** -2, error, error)

    def estimate(self) -> None:
        if self.weigh(learn=True) or self.collapsed():
            self.note_collapse(self.t)
        self.publish_particles()
        if self.effective[0] < self.count / 2:
            self.resample()


class RaoBlackwellisedFilter(Particles, Linearised):
    """A particle filter that survives a sudden change, with the ports of `ParticleFilter`.

    Each of `count` particles is a guess at the parameters, with its own Kalman filter for the
    states. That is exact where the model is linear in the states, whatever it is in the parameters.

    When even the best particle's `surprise` passes `threshold`, half the particles draw new
    parameters within the `bounds`, and their states become as uncertain as `initial_spread`.
    Then 2 % do so at each tick, for `recovery` seconds. While u is below `excitation` the weights
    stay as they are, since noise alone would bias them.

    >>> gain = blocks.RaoBlackwellisedFilter(
    ...     lambda x: 0.0, lambda u, p: p[0] * u[0], initial=0, bounds=[(0, 10)],
    ...     measurement_noise=0.1, count=200, rate=10, compiled=False,
    ... )
    >>> broken = blocks.Step(time=1, initial=8, final=3)
    >>> sl.response(gain, 1, broken, port="parameters", until=2).values[[9, -1]].round(1)
    array([8., 3.])
    """

    recovery: float = field(default=0.1, kw_only=True)

    recovering_until = State(1, initial=-1.0)
    suspect = State(1, initial=-1.0)
    changes = State(1)
    change_times = Work(MOST_CHANGES)

    def check(self) -> None:
        super().check()
        checks.non_negative("recovery", self.recovery)
        if not self.unknowns:
            raise ParameterError(
                "it needs the bounds of at least one unknown parameter. For states alone, use "
                "KalmanFilter, UnscentedFilter or ParticleFilter."
            )

    @property
    def tracked(self) -> int:
        return self.states

    def restart(self, i: int) -> None:
        for a in range(self.states):
            self.cloud[a, i] = self.state[a]
            for b in range(self.states):
                self.covariance[a, b, i] = 0.0
        self.redraw(i)

    def redraw(self, i: int) -> None:
        self.draw_parameters(i)
        for a in range(self.states):
            self.covariance[a, a, i] += self.prior_spread[a] ** 2

    def own_variance(self, row: int) -> float:
        return rows.moments(self.covariance[row, row], self.weight)[0] if row < self.states else 0.0

    def watch(self, failed: bool, changing: bool) -> None:
        """Note a collapse, unless it proves to be the first sign of a change."""
        if failed:
            self.note_collapse(self.t)
        elif changing:
            self.suspect[0] = -1.0
        elif self.suspect[0] >= 0 and self.t > self.suspect[0] + _GRACE * self.dt:
            self.note_collapse(self.suspect[0])
            self.suspect[0] = -1.0
        elif self.suspect[0] < 0 and self.collapsed():
            self.suspect[0] = self.t

    def estimate(self) -> None:
        failed = self.weigh(learn=not self.quiet())
        recovering, surprised = (
            self.t <= self.recovering_until[0],
            self.surprise[0] > self.threshold,
        )
        self.watch(failed, surprised or recovering)
        self.publish_particles()
        if surprised or recovering or self.effective[0] < self.count / 2:
            self.resample()
            for a in range(self.states):
                for b in range(self.states):
                    self.inherit(self.covariance[a, b])
        if surprised and not recovering:
            if self.changes[0] < MOST_CHANGES:
                self.change_times[int(self.changes[0])] = self.t
            self.changes[0] += 1
        if surprised:
            self.recovering_until[0] = self.t + self.recovery
        for i in range(self.count if surprised or recovering else 0):
            chance = uniform(self.stream, self.tick, self.counter(_PLACED, 1) + i)
            if chance < (_REDRAWN_AT_ONCE if surprised else _REDRAWN_AFTER):
                self.redraw(i)
        self.walk()

    def finish(self) -> FilterReport:
        return _report(self, tuple(self.change_times[: int(self.changes[0])].tolist()))
