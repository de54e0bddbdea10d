"""What the particle filters share: drawing particles, and weighing them by the measurements."""

from __future__ import annotations

import math
from dataclasses import field

from ...solvers.kernels import regrouped
from ...solvers.noise import uniform
from ...support import checks
from ..base import Kernels
from ..fields import Output, State, Work
from . import rows
from .estimator import FilterReport
from .resampling import DISTURBED, DRAWN, Resampled

REMEDY = "Use more particles, a narrower prior, or more process_noise or drift."
_LEAST_WEIGHT = 1e-100  # so that the particle that fits best always has some
_WORST_MISFIT = 1e200  # beyond this, the model has failed
_HOPELESS = 200.0  # the fall in log likelihood from the best particle's, at which a weight is zero
_ENOUGH = 0.25  # the share of the particles that one step of weighing must leave effective
_MOST_STAGES = 50  # in which one tick's measurements are weighed
_SMALLEST_PART = 1e-30
_OUTLIER = 9.0  # the most misfit that is counted for one reading
_TOLERATED, _UNLIKELY = 0.5, 7.0  # an excess misfit: for each reading, and in standard deviations
_FEWEST_READINGS = 50  # by which to judge the fit
_AMID = 0.1  # the best misfit over the mean one, below which particles surround the measurement


class Particles(Resampled):
    """Weighted samples. `correct` sets the `misfit` and `sharpness` of each."""

    count: int = field(default=1000, kw_only=True)

    particles = Output("samples")
    weights = Output("count")
    effective = Output(1)

    misfit = Work("count")
    sharpness = Work("count", initial=1.0)
    trial = Work("count")  # weights
    readings = State(1)  # how many have been weighed
    excess = State(1)  # their misfit, beyond the 1 for each that noise gives

    def check(self) -> None:
        checks.whole("count", self.count, 10, 1_000_000)
        super().check()

    @property
    def points(self) -> int:
        return self.count

    @property
    def samples(self) -> int:
        """The width of the output `particles`."""
        return self.count * self.unknowns

    def kernels(self) -> Kernels:
        """Put the particles in vector registers, which a few points would not repay."""
        kernels = super().kernels()
        direct = kernels["step"] is Particles.step_with_input
        step = Particles.step_all_with_input if direct else Particles.step_all_on_past_input
        return kernels | {"step": step}

    @regrouped
    def step_all_with_input(self) -> None:
        """Take a tick that needs this tick's u."""
        self.step_with_input()

    @regrouped
    def step_all_on_past_input(self) -> None:
        """Take a tick that does not."""
        self.step_on_past_input()

    def begin(self) -> None:
        """Draw all the particles, with equal weights."""
        for a in range(self.states):
            self.state[a] = self.prior_mean[a]
        for i in range(self.count):
            self.restart(i)
        rows.fill(self.weight, 1 / self.count)

    def draw_parameters(self, i: int) -> None:
        """Draw from the prior at first. After a change it no longer holds, but the bounds do."""
        for k in range(self.unknowns):
            low, high, row = self.limits[k, 0], self.limits[k, 1], self.states + k
            chance = uniform(self.stream, self.tick, self.counter(DRAWN, row) + i)
            if not self.started[0] or high == math.inf:
                place = chance * (len(self.quantiles[k]) - 1)
                low, high = self.quantiles[k, int(place)], self.quantiles[k, int(place) + 1]
                chance = place - int(place)
            self.cloud[row, i] = low + chance * (high - low)

    def walk(self) -> None:
        """Let the parameters drift by one tick's random step, within their bounds."""
        for k in range(self.unknowns):
            row = self.states + k
            spread = self.disturbed_by(row)
            if spread > 0:
                self.add_uniform_noise(self.cloud[row], self.counter(DISTURBED, row), spread)
                rows.reflect(self.cloud[row], self.limits[k, 0], self.limits[k, 1])
                self.renewed[row] += spread**2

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

    def assimilate(self) -> None:
        """Weigh this tick's measurements, publish the estimate, and resample if that is due.

        Measurements far sharper than the particles' spread would leave all the weight to a few.
        So they are weighed in parts, as powers of the likelihood, with a resampling after each.
        """
        left = 1.0
        for stage in range(_MOST_STAGES):
            self.correct()
            failed = self.discard_failures() == self.count
            left -= self.weigh(left, divisible=stage < _MOST_STAGES - 1)
            if left or self.conclude(failed):
                self.resample()
                self.inherit_more()
            if not left:
                break
        self.adapt()

    def weigh(self, power: float, divisible: bool) -> float:
        """Weigh by this power of the likelihood, or by a part of it. Return the power taken."""
        best, learning = rows.least(self.misfit), self.learning()
        self.surprise[0] = math.sqrt(best / len(self.measured))
        rows.temper(self.sharpness, power if learning else 0.0)
        while self.try_weights(best, power if learning else 0.0) < _ENOUGH * self.count:
            if not (divisible and learning and power > _SMALLEST_PART and self.surrounds(best)):
                break
            power /= 2
            rows.temper(self.sharpness, 0.5)
        rows.copy(self.weight, self.trial)
        return power

    def learning(self) -> bool:
        """Tell whether the measurements are to change the weights."""
        return True

    def conclude(self, failed: bool) -> bool:
        """Publish the estimate once all is weighed, and tell whether to resample."""
        if failed or self.collapsed():
            self.note_collapse(self.t)
        self.check_fit()
        self.publish_particles()
        return bool(self.effective[0] < self.count / 2)

    def check_fit(self) -> None:
        """Note when the particles have long fitted worse than the truth would, if only a little.

        That is the one sign of a cloud that has settled, sure of itself, in the wrong place.
        """
        channels = len(self.measured)
        self.readings[0] += channels
        self.excess[0] += min(rows.dot(self.misfit, self.weight), _OUTLIER * channels) - channels
        chance = _UNLIKELY * math.sqrt(2 * self.readings[0])  # by the χ² distribution
        poor = self.excess[0] > max(_TOLERATED * self.readings[0], chance)
        if poor and self.readings[0] >= _FEWEST_READINGS and self.lost_at[0] < 0:
            self.lost_at[0] = self.t

    def adapt(self) -> None:
        """Ready the particles for the next tick."""

    def surrounds(self, best: float) -> bool:
        """Tell whether the particles could have given the measurements, so that nothing changed."""
        fits = self.surprise[0] <= self.threshold
        return bool(fits or best < _AMID * rows.dot(self.misfit, self.weight))

    def try_weights(self, best: float, power: float) -> float:
        """Weigh by a power of the likelihood into `trial`, and return how many are effective.

        `sharpness` has been raised to that power already.
        """
        misfit, weight, sharpness, trial = self.misfit, self.weight, self.sharpness, self.trial
        total = 0.0
        for i in range(min(min(len(weight), len(misfit)), min(len(sharpness), len(trial)))):
            # Against the best particle, so that however poor the fit, not all weights underflow.
            fall = power * (misfit[i] - best) / 2
            likelihood = sharpness[i] * rows.decay(fall) * (fall < _HOPELESS)
            trial[i] = max(weight[i], _LEAST_WEIGHT) * likelihood
            total += trial[i]
        if not total > 0:
            rows.fill(trial, 1.0)
        rows.scale(trial, 1 / (total or self.count))
        self.effective[0] = 1 / rows.dot(trial, trial)
        return float(self.effective[0])

    def inherit_more(self) -> None:
        """Pass on to the children whatever a particle has besides its place in the cloud."""

    def collapsed(self) -> bool:
        """Tell whether nearly all the weight lies on a few particles."""
        return bool(self.effective[0] < max(1.5, min(self.count / 200, 5.0)))

    def publish_particles(self) -> None:
        """Write the estimate, the particles and their weights to the outputs."""
        for a in range(self.size):
            mean, variance = rows.moments(self.cloud[a], self.weight)
            self.publish(a, mean, variance + self.own_variance(a))
        for k in range(self.unknowns):
            rows.copy(self.particles[k * self.count :], self.cloud[self.states + k])
        rows.copy(self.weights, self.weight)

    def own_variance(self, row: int) -> float:
        """The variance of a row within a particle, which adds to that between particles."""
        return 0.0

    def finish(self) -> FilterReport:
        return self.report((), REMEDY)
