"""The unscented Kalman filter."""

from __future__ import annotations

import math
from functools import cached_property
from typing import Any

import numpy as np

from ...support.checks import Array
from ..fields import Work
from .kalman import OneGaussian


class UnscentedFilter(OneGaussian):
    """An unscented Kalman filter, which estimates a nonlinear model's states and parameters.

    The model, with states x and unknown parameters p, is written as for `KalmanFilter`, but is not
    linearised. With n states and parameters, 2n + 1 sigma points pass through it: the mean, and
    points √max(n, 3) standard deviations to either side. No weight is then negative. Their mean
    and covariance give the prediction.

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
    >>> level = blocks.UnscentedFilter(
    ...     lambda x: 0.0, lambda x: x[0], initial=0, initial_spread=1, measurement_noise=1, rate=1
    ... )
    >>> sl.response(level, 0, 3, port="state", until=2, compiled=False).values
    array([1.5 , 2.  , 2.25])
    """

    root = Work(("size", "size"))
    sigma = Work(("size", "points"))
    sensed = Work(("measured", "points"))

    @property
    def points(self) -> int:
        return 2 * self.size + 1

    @property
    def reach(self) -> float:
        """How many standard deviations the sigma points lie from the mean."""
        return math.sqrt(max(self.size, 3))

    @cached_property
    def shares(self) -> Array:
        """The weights of the sigma points."""
        square = max(self.size, 3)
        return np.append(1 - self.size / square, np.full(2 * self.size, 0.5 / square))

    def spread_points(self) -> None:
        """Place the sigma points by Cholesky's factor, where a variance may be zero."""
        n, root = self.size, self.root
        for a in range(n):
            self.sigma[a, 0] = mean = self.cloud[a, 0]
            for b in range(n):
                rest = self.covariance[a, b, 0]
                for c in range(min(a, b)):
                    rest -= root[a, c] * root[b, c]
                if b == a:
                    root[a, a] = math.sqrt(rest) if rest > 1e-14 * self.covariance[a, a, 0] else 0.0
                elif b < a:
                    root[a, b] = rest / root[b, b] if root[b, b] else 0.0
                self.sigma[a, 1 + b] = mean + self.reach * root[a, b]
                self.sigma[a, 1 + n + b] = mean - self.reach * root[a, b]

    def centre(self, points: Any, means: Any) -> None:
        """Set the mean of each row, and leave the deviations from it."""
        for a in range(len(points)):
            mean = points[a, 0]
            for i in range(1, self.points):
                mean += self.shares[i] * (points[a, i] - points[a, 0])
            means[a, 0] = mean
            for i in range(self.points):
                points[a, i] -= mean

    def covary(self, first: Any, second: Any, out: Any) -> None:
        """Set the weighted covariance of two sets of the sigma points' deviations."""
        for a in range(len(first)):
            for b in range(len(second)):
                total = 0.0
                for i in range(self.points):
                    total += self.shares[i] * (first[a, i] * second[b, i])
                out[a, b, 0] = total

    def predict(self) -> None:
        """Move the sigma points through the model, and take their mean and covariance."""
        self.spread_points()
        self.advance(self.sigma)
        self.centre(self.sigma, self.cloud)
        self.covary(self.sigma, self.sigma, self.covariance)
        self.disturb()

    def correct(self) -> None:
        """Pass the sigma points through the measurement, and find the innovations."""
        self.spread_points()
        self.observe(self.sigma, self.sensed)
        self.centre(self.sigma, self.cloud)
        self.centre(self.sensed, self.expected)
        self.covary(self.sigma, self.sensed, self.cross)
        self.covary(self.sensed, self.sensed, self.scatter)
        self.compare()
