"""PI and PID controllers. Their input is named `error`."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ..solvers.kernels import Fields
from ..support import checks
from .base import Block, Setup
from .fields import Input, Output, State
from .linear_form import Linear
from .nonlinear import check_limits, clamp, unlimited
from .parameters import Values


class PI(Block):
    """A proportional-integral controller.

        y = (kp + ki / s) error

    The integral starts at 0. With a `rate`, the block is discretised by Tustin's method. For limits
    on the output, use `PID`.

    Parameters
    ----------
    kp : unit of y per unit of error
        The proportional gain: one number, or one for each channel.
    ki : unit of kp per s
        The integral gain: one number, or one for each channel.

    Ports
    -----
    error : input
        The target less the measured value.
    y : output
        The command.

    Examples
    --------
    >>> sl.response(blocks.PI(kp=2, ki=1, rate=1), 1, until=2).values
    array([2.5, 3.5, 4.5])
    """

    kp: Values
    ki: Values
    per_channel = ("kp", "ki")
    error = Input()
    y = Output()
    integral = State()

    def feedthrough(self, output: str) -> tuple[str, ...]:
        return ("error",) if self.rate or np.any(self.kp) else ()

    def linear(self, setup: Setup) -> Linear:
        return Linear.per_channel(setup.width, [[0, self.ki], [1, self.kp]], states=1)

    def output(self: Fields) -> None:
        for i in range(len(self.y)):
            self.y[i] = (self.kp[i] + self.ki[i] * self.dt / 2) * self.error[i] + self.integral[i]

    def derivative(self: Fields) -> None:
        for i in range(len(self.error)):
            self.integral_dot[i] = self.ki[i] * self.error[i]

    def update(self: Fields) -> None:
        for i in range(len(self.error)):
            self.integral[i] += self.ki[i] * self.dt * self.error[i]


class PID(Block):
    """A proportional-integral-derivative controller, with limits and anti-windup.

        y = (kp + ki / s + kd s ω / (s + ω)) error,  with ω = 2π cutoff

    The output is then kept within its limits. Against windup, the part that they cut off is divided
    by `tracking_time` and taken from the integral's rate of change (back-calculation). With a
    `rate`, the block is discretised by Tustin's method.

    Parameters
    ----------
    kp : unit of y per unit of error
        The proportional gain.
    ki : unit of kp per s
        The integral gain.
    kd : unit of kp × s
        The derivative gain.
    cutoff : Hz, above 0
        The corner frequency of the low-pass filter on the derivative.
    lower, upper : unit of y
        The limits of the output. `lower` must not be above `upper`.
    tracking_time : s, above 0
        The time constant with which the integral unwinds. Left out, it is √(kd / ki), or kp / ki
        without kd, or 1 / ω without either. A sampled block uses at least one period.

    Ports
    -----
    error : input
        The target less the measured value.
    y : output
        The command.

    Examples
    --------
    >>> sl.response(blocks.PID(kp=1, ki=1, upper=2.5), 1, until=2, step=1).values
    array([1. , 2. , 2.5])
    """

    kp: float
    ki: float = 0.0
    kd: float = 0.0
    cutoff: float = 100.0
    lower: float = -math.inf
    upper: float = math.inf
    tracking_time: float | None = None
    error = Input()
    y = Output()
    x = State((None, 2))  # the integral, and the error through the derivative's filter

    def check(self) -> None:
        checks.positive("cutoff", self.cutoff)
        check_limits(self.lower, self.upper)
        if self.tracking_time is not None:
            checks.positive("tracking_time", self.tracking_time)

    def prepare(self, setup: Setup) -> Mapping[str, Any]:
        omega = 2 * math.pi * self.cutoff
        # Tustin's method lowers the pole by this factor. Without a rate, dt is 0.
        pole = omega / (1 + omega * setup.dt / 2)
        return {"omega": omega, "pole": pole, "given_time": float(self.tracking_time or 0)}

    def linear(self, setup: Setup) -> Linear | None:
        if not unlimited(self.lower, self.upper):
            return None
        pole = 2 * math.pi * self.cutoff
        system = [[0, 0, self.ki], [0, -pole, pole], [1, -self.kd * pole, self.kp + self.kd * pole]]
        return Linear.per_channel(setup.width, system, states=2)

    def demand(self, i: int) -> float:
        """The output before the limits."""
        error = self.error[i]
        slope = self.pole * (error - self.x[i, 1])
        return float((self.kp + self.ki * self.dt / 2) * error + self.x[i, 0] + self.kd * slope)

    def unwinding(self) -> float:
        """Return 1 / the tracking time. It is worked out here so that an export can be retuned."""
        if not self.ki:
            return 0.0
        # Each `or` falls back to the next rule where a gain is zero.
        usual = math.sqrt(abs(self.kd / self.ki)) or abs(self.kp / self.ki) or 1 / self.omega
        return 1 / max(self.given_time or usual, self.dt)

    def rates(self, i: int) -> tuple[float, float]:
        excess = self.demand(i) - clamp(self.demand(i), self.lower, self.upper)
        error = self.error[i]
        unwound = self.unwinding() * excess if excess else 0.0
        return self.ki * error - unwound, self.pole * (error - self.x[i, 1])

    def output(self) -> None:
        for i in range(len(self.y)):
            self.y[i] = clamp(self.demand(i), self.lower, self.upper)

    def derivative(self) -> None:
        for i in range(len(self.error)):
            self.x_dot[i, 0], self.x_dot[i, 1] = self.rates(i)

    def update(self) -> None:
        for i in range(len(self.error)):
            integral, filtered = self.rates(i)
            self.x[i, 0] += self.dt * integral
            self.x[i, 1] += self.dt * filtered
