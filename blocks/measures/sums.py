"""Error measures that add up over a test."""

from __future__ import annotations

from shakeloop.blocks.base import Block
from shakeloop.blocks.fields import Input, Output, State
from shakeloop.solvers import checks


class CumulativeError(Block):
    """y = Σ |measured − reference| dt / max|reference|, in s: the CNE, with the peak so far.

    >>> sl.response(blocks.CumulativeError(rate=10), 3, 2, until=0.2).values
    array([0.05, 0.1 , 0.15])
    """

    measured = Input()
    reference = Input()
    y = Output(unit="s")
    total = State()
    peak = State()

    def step(self) -> None:
        for i in range(len(self.y)):
            self.total[i] += abs(self.measured[i] - self.reference[i]) * self.dt
            self.peak[i] = max(self.peak[i], abs(self.reference[i]))
            self.y[i] = self.total[i] / self.peak[i] if self.peak[i] else 0.0


class TrackingIndicator(Block):
    """y = ½ ∫ (target d(measured) − measured d(target)), in m². It rises under a lag.

    >>> sl.response(blocks.TrackingIndicator(rate=1), blocks.Ramp(), 2, until=2).values
    array([0., 1., 2.])
    """

    measured = Input()
    target = Input()
    y = Output(unit="m²")
    area = State()
    before = State((2, None))

    def step(self) -> None:
        for i in range(len(self.y)):
            x, y = self.target[i], self.measured[i]
            self.area[i] += (self.before[0, i] * y - self.before[1, i] * x) / 2
            self.before[0, i], self.before[1, i], self.y[i] = x, y, self.area[i]


class EnergyError(Block):
    """y = ∫ force d(measured) − ∫ feedback d(target), in J, summed over the actuators.

    This is the energy that the interface has added to the test. `force` is the specimen's, and
    `feedback` is that force as the numerical part gets it. With `memory` (s), older energy fades.

    >>> sl.response(blocks.EnergyError(rate=1), blocks.Ramp(), 0, 10, 10, until=2).values
    array([ 0., 10., 20.])
    """

    memory: float | None = None
    measured = Input()
    target = Input()
    force = Input()
    feedback = Input()
    y = Output(1, "J")
    energy = State(1)
    before = State((4, None))

    def check(self) -> None:
        if self.memory is not None:
            checks.positive("memory", self.memory)

    @property
    def fading(self) -> float:
        return 0.0 if self.memory is None else 1 / self.memory

    def step(self) -> None:
        old = self.before
        self.energy[0] /= 1 + self.fading * self.dt
        for i in range(len(self.force)):
            y, x, f, g = self.measured[i], self.target[i], self.force[i], self.feedback[i]
            if self.tick:
                work = (f + old[2, i]) * (y - old[0, i]) - (g + old[3, i]) * (x - old[1, i])
                self.energy[0] += work / 2
            old[0, i], old[1, i], old[2, i], old[3, i] = y, x, f, g
        self.y[0] = self.energy[0]
