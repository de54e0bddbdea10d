"""Particle filters: the bootstrap form, and the form with a Kalman filter in each particle."""

from __future__ import annotations

from dataclasses import field

from ...solvers.noise import normal, uniform
from ...support import checks
from ...support.errors import ParameterError
from ..fields import State, Work
from . import rows
from .estimator import FilterReport
from .kalman import Linearised
from .resampling import DISTURBED, DRAWN, PLACED
from .weighting import REMEDY, Particles

MOST_CHANGES = 100  # whose times are kept
_GRACE = 3.5  # ticks in which a change may show itself after a collapse
_REDRAWN_AT_ONCE, _REDRAWN_AFTER = 0.5, 0.02


class ParticleFilter(Particles):
    """A bootstrap particle filter, which estimates the states and parameters of any model.

    The model, with states x and unknown parameters p, is written as for `KalmanFilter`. Each
    particle is a guess at x and p, weighted by the likelihood of the measurements. The particles
    are resampled when fewer than half are effective.

    The spread includes the error of having only `count` particles, so more of them narrow it. The
    filter seldom survives a sudden change, and warns when its weights or its spread collapse.

    Parameters
    ----------
    dynamics
        The function that gives x′, or the next x if `discrete`.
    measurement
        The function that gives what the sensors would read without noise.
    initial : unit of x
        The expected value of each state at the first tick.
    measurement_noise : unit of measured, above 0
        The standard deviation of the noise in each measured channel.
    initial_spread : unit of x, 0 or more
        The standard deviation of each state at the first tick.
    process_noise : unit of x, 0 or more
        The standard deviation of the random change of each state in one tick.
    bounds : unit of p
        (low, high) for each unknown parameter. Without a prior, all values between are equally
        likely at first.
    prior : unit of p
        (mean, standard deviation) of each unknown parameter at the first tick, or None for one
        that has only bounds. It is a normal distribution, cut off at any bounds.
    drift : unit of p, 0 or more
        The standard deviation of the random change of each parameter in one tick.
    excitation : unit of u, 0 or more
        The RMS of u, over about 100 ticks, below which the parameters do not drift.
    discrete
        Whether `dynamics` gives the next x in place of x′.
    held
        Whether u is constant between ticks, as a command is. Otherwise it changes linearly.
    substeps : from 1 to 10000
        The number of Runge-Kutta steps in a tick. It must be 1 if `discrete`.
    threshold : standard deviations, above 0
        The `surprise` that counts as a misfit. One that lasts gives a warning.
    count : from 10 to 1000000
        The number of particles.

    Ports
    -----
    u : input
        The model's known inputs, or 0 if it is not connected.
    measured : input
        The sensors' readings.
    state, state_spread : outputs
        The estimate of x, and its standard deviations.
    parameters, parameter_spread : outputs
        The same for p. These ports exist only if there are `bounds` or a `prior`.
    surprise : output
        The best particle's RMS error in predicting the measurements, in standard deviations.
    particles : output
        Every particle's value of the first parameter, then of the second, and so on, if there are
        any parameters.
    weights : output
        The particles' weights, which add up to 1.
    effective : output
        The effective number of particles, 1 / Σ weights².

    Examples
    --------
    >>> level = blocks.ParticleFilter(
    ...     lambda x: 0.0, lambda x: x[0], initial=0, initial_spread=1, measurement_noise=1,
    ...     count=5000, rate=1,
    ... )
    >>> sl.response(level, 0, 1, port="state", until=1, compiled=False).values.round(1)
    array([0.5, 0.7])
    """

    expected = Work(("measured", "count"))

    def restart(self, i: int) -> None:
        """Draw particle i afresh, with its states around the present estimate."""
        for a in range(self.states):
            chance = normal(self.stream, self.tick, self.counter(DRAWN, a) + i)
            self.cloud[a, i] = self.state[a] + self.prior_spread[a] * chance
        self.draw_parameters(i)

    def predict(self) -> None:
        """Move each particle through the model, and add process noise and drift."""
        self.advance(self.cloud)
        for a in range(self.states):
            spread, first = self.disturbance[a], self.counter(DISTURBED, a)
            if spread:
                rows.add_normal(self.cloud[a], spread, self.stream, self.tick, first)
                self.renewed[a] += spread**2
        self.walk()

    def correct(self) -> None:
        """Set each particle's misfit: its squared errors, in variances of the sensors' noise."""
        self.observe(self.cloud, self.expected)
        rows.fill(self.misfit, 0.0)
        rows.fill(self.sharpness, 1.0)
        for k in range(len(self.measured)):
            error = self.expected[k]
            rows.shift(error, -self.measured[k])
            rows.add_product(self.misfit, self.sensor_noise[k] ** -2, error, error)


class RaoBlackwellisedFilter(Particles, Linearised):
    """A Rao-Blackwellised particle filter, which follows parameters through a sudden change.

    The model is written as for `KalmanFilter`, and needs `bounds` or a `prior`. Each particle is a
    guess at the parameters p, with its own Kalman filter for the states x. That is exact where the
    model is linear in x, whatever it is in p.

    When even the best particle's `surprise` passes `threshold`, half the particles draw new
    parameters within the `bounds` (without bounds, from the `prior`), and the variance of their
    states grows by `initial_spread` squared. Then 2 % do so at each tick, for `recovery` seconds.
    The times of such changes go in `result.reports`.

    Parameters
    ----------
    dynamics
        The function that gives x′, or the next x if `discrete`.
    measurement
        The function that gives what the sensors would read without noise.
    initial : unit of x
        The expected value of each state at the first tick.
    measurement_noise : unit of measured, above 0
        The standard deviation of the noise in each measured channel.
    initial_spread : unit of x, 0 or more
        The standard deviation of each state at the first tick.
    process_noise : unit of x, 0 or more
        The standard deviation of the random change of each state in one tick.
    bounds : unit of p
        (low, high) for each unknown parameter. Without a prior, all values between are equally
        likely at first.
    prior : unit of p
        (mean, standard deviation) of each unknown parameter at the first tick, or None for one
        that has only bounds. It is a normal distribution, cut off at any bounds.
    drift : unit of p, 0 or more
        The standard deviation of the random change of each parameter in one tick.
    excitation : unit of u, 0 or more
        The RMS of u, over about 100 ticks, below which the parameters do not drift. The weights
        then stay as they are too, since noise alone would bias them.
    discrete
        Whether `dynamics` gives the next x in place of x′.
    held
        Whether u is constant between ticks, as a command is. Otherwise it changes linearly.
    substeps : from 1 to 10000
        The number of Runge-Kutta steps in a tick. It must be 1 if `discrete`.
    threshold : standard deviations, above 0
        The `surprise` that counts as a sudden change. One that lasts gives a warning.
    count : from 10 to 1000000
        The number of particles.
    recovery : s, 0 or more
        How long particles go on drawing new parameters after a change.

    Ports
    -----
    u : input
        The model's known inputs, or 0 if it is not connected.
    measured : input
        The sensors' readings.
    state, state_spread : outputs
        The estimate of x, and its standard deviations.
    parameters, parameter_spread : outputs
        The same for p.
    surprise : output
        The best particle's RMS error in predicting the measurements, in standard deviations.
    particles : output
        Every particle's value of the first parameter, then of the second, and so on.
    weights : output
        The particles' weights, which add up to 1.
    effective : output
        The effective number of particles, 1 / Σ weights².

    Examples
    --------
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
                "it needs the bounds or prior of at least one unknown parameter. For states "
                "alone, use KalmanFilter, UnscentedFilter or ParticleFilter."
            )

    @property
    def tracked(self) -> int:
        return self.states

    def restart(self, i: int) -> None:
        """Draw particle i afresh, with its states at the present estimate."""
        for a in range(self.states):
            self.cloud[a, i] = self.state[a]
            for b in range(self.states):
                self.covariance[a, b, i] = 0.0
            for k in range(len(self.measured)):  # so that `condition` leaves it as it is
                self.cross[a, k, i] = self.innovation[k, i] = self.precision[k, i] = 0.0
        self.redraw(i)

    def redraw(self, i: int) -> None:
        """Give particle i new parameters, and make its states less certain."""
        self.draw_parameters(i)
        for a in range(self.states):
            self.covariance[a, a, i] += self.prior_spread[a] ** 2

    def own_variance(self, row: int) -> float:
        return rows.dot(self.covariance[row, row], self.weight) if row < self.states else 0.0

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

    def inherit_more(self) -> None:
        for a in range(self.states):
            for b in range(a + 1):
                self.inherit(self.covariance[a, b])

    def learning(self) -> bool:
        return not self.quiet()

    def conclude(self, failed: bool) -> bool:
        self.condition()
        changing = self.surprise[0] > self.threshold or self.t <= self.recovering_until[0]
        self.watch(failed, changing)
        self.publish_particles()
        return bool(changing or self.effective[0] < self.count / 2)

    def adapt(self) -> None:
        """Note a sudden change, redraw particles while it lasts, and let the parameters drift."""
        recovering = self.t <= self.recovering_until[0]
        surprised = self.surprise[0] > self.threshold
        if surprised or recovering:
            self.forget_claims()
        if surprised and not recovering:
            if self.changes[0] < MOST_CHANGES:
                self.change_times[int(self.changes[0])] = self.t
            self.changes[0] += 1
        if surprised:
            self.recovering_until[0] = self.t + self.recovery
        for i in range(self.count if surprised or recovering else 0):
            chance = uniform(self.stream, self.tick, self.counter(PLACED, 1) + i)
            if chance < (_REDRAWN_AT_ONCE if surprised else _REDRAWN_AFTER):
                self.redraw(i)
        self.walk()

    def finish(self) -> FilterReport:
        return self.report(tuple(self.change_times[: int(self.changes[0])].tolist()), REMEDY)
