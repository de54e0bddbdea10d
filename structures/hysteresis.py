"""Spring laws that yield."""

from __future__ import annotations

import math
from typing import Any

from shakeloop.errors import ParameterError
from shakeloop.solvers import checks
from shakeloop.structures.springs import Spring


def stretch(drift: float, limit: float, state: Any) -> float:
    """Return the elastic part of a drift, and move the plastic part, state[0], to keep it so."""
    elastic = drift - state[0]
    if abs(elastic) > limit:
        elastic = math.copysign(limit, elastic)
        state[0] = drift - elastic
    return elastic


def power(size: float, exponent: float) -> float:
    """Return size ** exponent, quickly for the two usual exponents."""
    return size * size if exponent == 2 else size if exponent == 1 else size**exponent


class Yielding(Spring):
    """The parameters that all yielding laws share."""

    stiffness: float
    yield_force: float
    hardening: float = 0.0

    def check(self) -> None:
        checks.positive("stiffness", self.stiffness)
        checks.positive("yield_force", self.yield_force)
        if not -1 <= self.hardening <= 1:
            raise ParameterError(
                "hardening is the stiffness after yield as a fraction of that before, from −1 to "
                f"1, so 3 % is 0.03. It is {self.hardening:g}."
            )

    @property
    def initial_stiffness(self) -> float:
        return float(self.stiffness)

    @property
    def asymptote(self) -> tuple[float, float]:
        return (1 - self.hardening) * self.yield_force, self.hardening * self.stiffness

    @property
    def yield_drift(self) -> float:
        """yield_force / stiffness, in m."""
        return self.yield_force / self.stiffness


class Bilinear(Yielding):
    """`stiffness` (N/m) up to `yield_force` (N), then `hardening` × stiffness, kinematically.

    No hardening makes it elastoplastic, and negative hardening makes it soften.

    >>> law = sl.structures.Bilinear(stiffness=100, yield_force=50, hardening=0.1)
    >>> spring = blocks.RestoringForce(law, rate=4)
    >>> sl.response(spring, blocks.Sine(frequency=1), port="force", until=1).values
    array([  0.,  55., -45., -55.,  45.])
    """

    states = 1

    def force(self, drift: float, velocity: float, state: Any) -> float:
        elastic = stretch(drift, self.yield_drift, state)
        return self.stiffness * (elastic + self.hardening * (drift - elastic))


def saturation(law: Any, z: float, velocity: float) -> float:
    """The term of the Bouc-Wen equation that slows z down."""
    return power(abs(z), law.exponent) * (law.gamma + (law.beta if velocity * z > 0 else -law.beta))


class BoucWen(Yielding):
    """A smooth hysteresis, in which z runs between ±1 when beta + gamma = 1.

        force = hardening stiffness drift + (1 − hardening) yield_force z
        z′ = (1 − |z|^exponent (gamma + beta sign(velocity z))) velocity / yield_drift

    >>> spring = blocks.RestoringForce(sl.structures.BoucWen(1, 1), rate=1)
    >>> sl.response(spring, blocks.Ramp(), port="force", until=2).values  # tanh
    array([0.    , 0.7616, 0.964 ])
    """

    exponent: float = 2.0
    beta: float = 0.5
    gamma: float = 0.5
    states = 1

    def check(self) -> None:
        super().check()
        checks.positive("exponent", self.exponent)
        checks.positive("beta", self.beta)
        checks.positive("beta + gamma", self.beta + self.gamma)

    @property
    def asymptote(self) -> tuple[float, float]:
        force, slope = super().asymptote
        return force / (self.beta + self.gamma) ** (1 / self.exponent), slope

    def force(self, drift: float, velocity: float, state: Any) -> float:
        hysteretic = (1 - self.hardening) * self.yield_force * state[0]
        return self.hardening * self.stiffness * drift + hysteretic

    def rates(self, drift: float, velocity: float, state: Any, rate: Any) -> None:
        rate[0] = (1 - saturation(self, state[0], velocity)) * velocity / self.yield_drift


class DegradingBoucWen(BoucWen):
    """`BoucWen` that weakens, softens and slips as it absorbs the energy e = ∫ z du.

    With u = drift / yield_drift, and N the normal density of standard deviation `slip_width`:

        g = (1 − (1 + strength_loss e) |z|^exponent (gamma + beta sign)) / (1 + stiffness_loss e)
        du/dz = 1 / g + slip e N(z)

    So the spring slides by `slip` × e yield drifts as its force passes zero, which pinches loops.

    >>> law = sl.structures.DegradingBoucWen(1, 1, strength_loss=0.1)
    >>> spring = blocks.RestoringForce(law, rate=0.2)
    >>> sl.response(spring, blocks.Ramp(), port="force", until=10).values.round(2)
    array([0.  , 0.86, 0.75])
    """

    strength_loss: float = 0.0
    stiffness_loss: float = 0.0
    slip: float = 0.0
    slip_width: float = 0.2
    states = 2

    def check(self) -> None:
        super().check()
        for name in ("strength_loss", "stiffness_loss", "slip"):
            checks.non_negative(name, getattr(self, name))
        checks.positive("slip_width", self.slip_width)

    def rates(self, drift: float, velocity: float, state: Any, rate: Any) -> None:
        z, energy, width = state[0], max(state[1], 0.0), self.slip_width
        slope = 1 - (1 + self.strength_loss * energy) * saturation(self, z, velocity)
        slope /= 1 + self.stiffness_loss * energy
        density = math.exp(-0.5 * (z / width) ** 2) / (width * math.sqrt(2 * math.pi))
        slope /= 1 + max(slope, 0.0) * self.slip * energy * density
        rate[0] = slope * velocity / self.yield_drift
        rate[1] = z * velocity / self.yield_drift
