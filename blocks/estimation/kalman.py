"""The Kalman filter, written for many at once so that each particle can carry its own."""

from __future__ import annotations

import math
from typing import Any

from ..fields import Work
from . import rows
from .estimator import Estimator


class Gaussians(Estimator):
    """`count` normal distributions over the first `tracked` rows of `cloud`.

    Of the two symmetric matrices, `covariance` and `scatter`, only the lower half is kept.
    """

    cloud = Work(("size", "count"))
    covariance = Work(("tracked", "tracked", "count"))
    expected = Work(("measured", "count"))  # the measurements, as predicted
    cross = Work(("tracked", "measured", "count"))  # their covariance with the rows
    scatter = Work(("measured", "measured", "count"))  # and with each other
    misfit = Work("count")  # the sum of squared innovations, each in standard deviations
    sharpness = Work("count")  # the likelihood's peak, against that of the sensors' noise alone
    innovation = Work(("measured", "count"))
    precision = Work(("measured", "count"))
    gain = Work("count")

    def disturb(self) -> None:
        """Add one tick's process noise and drift to the variances."""
        for a in range(self.tracked):
            rows.shift(self.covariance[a, a], self.disturbed_by(a) ** 2)

    def compare(self) -> None:
        """Find the innovations one channel at a time, which needs no inverse."""
        rows.fill(self.misfit, 0.0)
        rows.fill(self.sharpness, 1.0)
        for k in range(len(self.measured)):
            self.innovate(k)
            for later in range(k + 1, len(self.measured)):
                rows.multiply(self.gain, self.scatter[later, k], self.precision[k])
                rows.add_product(self.expected[later], 1.0, self.gain, self.innovation[k])
                for a in range(self.tracked):
                    rows.add_product(self.cross[a, later], -1.0, self.gain, self.cross[a, k])
                for j in range(k + 1, later + 1):
                    rows.add_product(self.scatter[later, j], -1.0, self.gain, self.scatter[j, k])

    def innovate(self, k: int) -> None:
        """Find the innovation of channel k, which is its reading less its prediction."""
        reading, noise = self.measured[k], self.sensor_noise[k] ** 2
        expected, scatter = self.expected[k], self.scatter[k, k]
        innovation, precision = self.innovation[k], self.precision[k]
        misfit, sharpness = self.misfit, self.sharpness
        for i in range(rows.shortest(expected, scatter, innovation, precision, misfit, sharpness)):
            error, inverse = reading - expected[i], 1 / (abs(scatter[i]) + noise)
            innovation[i], precision[i] = error, inverse
            misfit[i] += error * inverse * error
            sharpness[i] *= math.sqrt(noise * inverse)

    def condition(self) -> None:
        """Update the means and covariances by the innovations that `compare` found."""
        for k in range(len(self.measured)):
            for a in range(self.tracked):
                self.condition_row(a, k)
                for b in range(a):
                    rows.add_product(self.covariance[a, b], -1.0, self.gain, self.cross[b, k])

    def condition_row(self, a: int, k: int) -> None:
        """Find the gain from channel k to row a, and update that row's mean and variance."""
        mean, variance, cross = self.cloud[a], self.covariance[a, a], self.cross[a, k]
        innovation, precision, gain = self.innovation[k], self.precision[k], self.gain
        for i in range(rows.shortest(mean, variance, cross, innovation, precision, gain)):
            gain[i] = cross[i] * precision[i]
            mean[i] += gain[i] * innovation[i]
            variance[i] -= gain[i] * cross[i]


class Linearised(Gaussians):
    """Kalman filters whose matrices are differences of the model: exact if that is linear."""

    # Fᵀ and Hᵀ, so that the slopes along each row lie together.
    transition = Work(("tracked", "tracked", "count"))
    sensitivity = Work(("tracked", "measured", "count"))
    product = Work(("tracked", "tracked", "count"))
    nudges = Work("tracked")

    def choose_nudges(self) -> None:
        """Choose a small part of each row's spread, over which to take the model's slopes."""
        # Only finite numbers count, or one particle whose model has failed would spoil them all.
        for row in range(self.tracked):
            spread = math.sqrt(abs(rows.finite_total(self.covariance[row, row])) / self.count)
            size = abs(rows.finite_total(self.cloud[row, :1]))
            self.nudges[row] = 1e-2 * spread + 1e-7 * size + 1e-100

    def predict(self) -> None:
        """Move the means through the model, and the covariances by P = F P Fᵀ + Q."""
        n = self.states
        self.choose_nudges()
        for row in range(self.tracked):
            nudged = self.transition[row]
            for a in range(self.tracked):
                rows.offset(nudged[a], self.cloud[a], self.nudges[row] if a == row else 0.0)
            self.advance_states(nudged[:n], nudged[n:] if self.tracked > n else self.cloud[n:])
        self.advance(self.cloud)
        for a in range(self.tracked):
            for row in range(self.tracked):
                rows.slope(self.transition[row, a], self.cloud[a], self.nudges[row])
        transform(self.transition, self.covariance, self.product, self.covariance)
        self.disturb()

    def correct(self) -> None:
        """Linearise the measurement about the means, and find the innovations."""
        self.choose_nudges()
        self.observe(self.cloud, self.expected)
        for row in range(self.tracked):
            self.observe_nudged(self.cloud, row, self.nudges[row], self.sensitivity[row])
            for k in range(len(self.measured)):
                rows.slope(self.sensitivity[row, k], self.expected[k], self.nudges[row])
        transform(self.sensitivity, self.covariance, self.cross, self.scatter)
        self.compare()


def transform(A: Any, P: Any, PA: Any, out: Any) -> None:
    """Set PA = P A and then the lower half of out = Aᵀ P A, for each particle. `out` may be P."""
    for a in range(len(P)):
        for b in range(a):
            rows.copy(P[b, a], P[a, b])
    for a in range(len(P)):
        for b in range(A.shape[1]):
            rows.sum_products(PA[a, b], P, a, A, b)
    for a in range(len(out)):
        for b in range(a + 1):
            rows.sum_products(out[a, b], PA, a, A, b)


class OneGaussian(Gaussians):
    """One normal distribution over the states and the parameters together."""

    @property
    def count(self) -> int:
        """The number of normal distributions."""
        return 1

    @property
    def tracked(self) -> int:
        """How many rows have a covariance matrix: here all of them."""
        return self.size

    def begin(self) -> None:
        """Start from the initial states and the prior."""
        for a in range(self.size):
            self.cloud[a, 0] = self.prior_mean[a]
            self.covariance[a, a, 0] = self.prior_spread[a] ** 2

    def assimilate(self) -> None:
        """Correct by the measurements, keep the parameters within their bounds, and publish."""
        self.correct()
        self.condition()
        for k in range(self.unknowns):
            value = self.cloud[self.states + k, 0]
            self.cloud[self.states + k, 0] = min(max(value, self.limits[k, 0]), self.limits[k, 1])
        for a in range(self.size):
            self.publish(a, self.cloud[a, 0], self.covariance[a, a, 0])
        self.surprise[0] = math.sqrt(self.misfit[0] / len(self.measured))


class KalmanFilter(OneGaussian, Linearised):
    """A Kalman filter, which estimates a model's states x and unknown parameters p from sensors.

        x′ = dynamics(x, u, p),  or if `discrete`, the next x = dynamics(x, u, p)
        measured = measurement(x, u, p) + noise

    At each tick it predicts x by the model, and corrects x and p by the measurements. A nonlinear
    model is linearised about the estimate, which makes it the extended Kalman filter.

    The two functions are plain Python. They take any of the arrays `x`, `u` and `p` and the numbers
    `t` and `dt`, by name, and return a number, a tuple or an array. `result.reports` tells if and
    when the measurements stopped fitting the model, or the spread proved too narrow.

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
        The RMS difference between the measurements and their prediction, in standard deviations.

    Examples
    --------
    >>> level = blocks.KalmanFilter(
    ...     lambda x: 0.0, lambda x: x[0], initial=0, initial_spread=1, measurement_noise=1, rate=1
    ... )
    >>> sl.response(level, 0, 3, port="state", until=2, compiled=False).values
    array([1.5 , 2.  , 2.25])
    """
