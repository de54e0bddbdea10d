"""Spring laws for the devices that are added to a structure."""

from __future__ import annotations

import math
from typing import Any

from shakeloop.solvers import checks
from shakeloop.structures.hysteresis import power, stretch
from shakeloop.structures.springs import Spring


class Viscous(Spring):
    """force = damping |velocity|^exponent, with the velocity's sign.

    Below `linear_below` (m/s) the force is linear, since its slope would be infinite at rest.

    >>> damper = blocks.RestoringForce(sl.structures.Viscous(10, exponent=0.5), rate=1)
    >>> sl.response(damper, blocks.Ramp(4), port="force", until=2).values
    array([ 0., 20., 20.])
    """

    damping: float
    exponent: float = 1.0
    linear_below: float = 1e-3
    device = True

    def check(self) -> None:
        checks.non_negative("damping", self.damping)
        checks.positive("exponent", self.exponent)
        checks.positive("linear_below", self.linear_below)

    def force(self, drift: float, velocity: float, state: Any) -> float:
        speed = max(abs(velocity), self.linear_below)
        return self.damping * power(speed, self.exponent) * (velocity / speed)


class Maxwell(Spring):
    """A spring in series with a dashpot whose force is damping |its velocity|^exponent.

    >>> damper = blocks.RestoringForce(sl.structures.Maxwell(stiffness=1, damping=1), rate=1)
    >>> sl.response(damper, blocks.Ramp(), port="force", until=2).values  # 1 − exp(−t)
    array([0.    , 0.6321, 0.8647])
    """

    stiffness: float
    damping: float
    exponent: float = 1.0
    states = 1  # the spring's extension
    device = True

    def check(self) -> None:
        for name in ("stiffness", "damping", "exponent"):
            checks.positive(name, getattr(self, name))

    def force(self, drift: float, velocity: float, state: Any) -> float:
        return self.stiffness * state[0]

    def rates(self, drift: float, velocity: float, state: Any, rate: Any) -> None:
        flow = power(abs(state[0]) * self.stiffness / self.damping, 1 / self.exponent)
        rate[0] = velocity - math.copysign(flow, state[0])


class Friction(Spring):
    """A slider on a brace of given `stiffness` (N/m), which slips at a force in N of

        slip_force (1 + speed_gain (1 − exp(−|velocity| / speed)))

    >>> slider = blocks.RestoringForce(sl.structures.Friction(slip_force=5, stiffness=1e3), rate=4)
    >>> sl.response(slider, blocks.Sine(frequency=1), port="force", until=1).values
    array([ 0.,  5., -5., -5.,  5.])
    """

    slip_force: float
    stiffness: float
    speed_gain: float = 0.0
    speed: float = 0.05
    states = 1
    device = True

    def check(self) -> None:
        for name in ("slip_force", "stiffness", "speed"):
            checks.positive(name, getattr(self, name))
        checks.positive("1 + speed_gain", 1 + self.speed_gain)

    @property
    def asymptote(self) -> tuple[float, float]:
        return self.slip_force, 0.0

    def force(self, drift: float, velocity: float, state: Any) -> float:
        gain = 1 + self.speed_gain * (1 - math.exp(-abs(velocity) / self.speed))
        return self.stiffness * stretch(drift, gain * self.slip_force / self.stiffness, state)


class MRDamper(Spring):
    """A magnetorheological damper, as a Bouc-Wen element beside a dashpot.

        force = (yield_force + force_per_volt u) z + (damping + damping_per_volt u) velocity
        z′ = (1 − z² where velocity z > 0, and else 1) velocity / yield_drift

    u is `voltage` plus the block's input `control`, which acts through a `lag` in s. It is never
    below zero.

    >>> law = sl.structures.MRDamper(100, 50, yield_drift=1e-3, force_per_volt=200, voltage=2)
    >>> sl.response(blocks.RestoringForce(law, rate=1), blocks.Ramp(0.1), port="force", until=1
    ... ).values.round(1)
    array([  0., 505.])
    """

    yield_force: float
    damping: float
    yield_drift: float
    force_per_volt: float = 0.0
    damping_per_volt: float = 0.0
    voltage: float = 0.0
    lag: float = 0.005
    states = 2
    device = True

    def check(self) -> None:
        for name in ("yield_force", "damping", "force_per_volt", "damping_per_volt", "voltage"):
            checks.non_negative(name, getattr(self, name))
        checks.positive("yield_drift", self.yield_drift)
        checks.positive("lag", self.lag)

    @property
    def asymptote(self) -> tuple[float, float]:
        return self.yield_force + self.force_per_volt * self.voltage, 0.0

    def force(self, drift: float, velocity: float, state: Any) -> float:
        volts = max(self.voltage + state[1], 0.0)
        viscous = (self.damping + self.damping_per_volt * volts) * velocity
        return (self.yield_force + self.force_per_volt * volts) * state[0] + viscous

    def rates(self, drift: float, velocity: float, state: Any, rate: Any) -> None:
        z = state[0]
        rate[0] = (1 - z * z if velocity * z > 0 else 1.0) * velocity / self.yield_drift
        rate[1] = (self.control - state[1]) / self.lag
