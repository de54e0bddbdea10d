"""The servo-hydraulic actuator."""

from __future__ import annotations

import numpy as np

from ...solvers.kernels import Fields
from ...support import checks
from ..base import Block, Setup
from ..fields import Input, Output, State
from ..linear_form import Linear
from ..parameters import Values


class Actuator(Block):
    """A linear servo-hydraulic actuator under displacement control, coupled to what it pushes.

        valve      q = a1b0 / (s² + beta1 s + beta2) · (gain command − displacement)
        cylinder   force = (q − a2 velocity) / (s + a3)

    The defaults are those of the benchmark control problem (Silva et al., 2020). Vector inputs make
    several actuators, and each parameter is one number or one for each.

    Parameters
    ----------
    a1b0 : N/(m s³), above 0
        The gain of the controller, valve and cylinder together.
    a2 : N/m
        The stiffness of the oil, through which the specimen's velocity lowers the force.
    a3 : 1/s
        The rate at which leakage lets the force decay.
    beta1 : 1/s, above 0
        The valve's damping, 2 ζ ω.
    beta2 : 1/s², above 0
        The square of the valve's circular frequency ω.
    gain : above 0
        The factor on the command.

    Ports
    -----
    command : input, m
        The displacement that is wanted.
    displacement : input, m
        The specimen's, fed back.
    velocity : input, m/s
        The specimen's, fed back.
    force : output, N
        On the specimen.

    Examples
    --------
    >>> sl.response(blocks.Actuator(), 0, 0, -1e-3, until=10, step=10).values.round()
    array([   0., 1282.])
    """

    a1b0: Values = 2.1283e13
    a2: Values = 4.2297e6
    a3: Values = 3.3
    beta1: Values = 425.0
    beta2: Values = 9.9976e4
    gain: Values = 1.0261
    per_channel = ("a1b0", "a2", "a3", "beta1", "beta2", "gain")
    command = Input()
    displacement = Input()
    velocity = Input()
    force = Output(unit="N")
    x = State((None, 3))  # q, q′ and the force

    def check(self) -> None:
        for name in ("a1b0", "beta1", "beta2", "gain"):
            checks.positive(name, min(np.asarray(getattr(self, name)).flat))

    def linear(self: Fields, setup: Setup) -> Linear:
        system = [
            [0, 1, 0, 0, 0, 0],
            [-self.beta2, -self.beta1, 0, self.a1b0 * self.gain, -self.a1b0, 0],
            [1, 0, -self.a3, 0, 0, -self.a2],
            [0, 0, 1, 0, 0, 0],
        ]
        return Linear.per_channel(setup.width, system, states=3)

    def output(self) -> None:
        for i in range(len(self.force)):
            self.force[i] = self.x[i, 2]

    def derivative(self: Fields) -> None:
        for i in range(len(self.command)):
            flow, opening, force = self.x[i, 0], self.x[i, 1], self.x[i, 2]
            error = self.gain[i] * self.command[i] - self.displacement[i]
            self.x_dot[i, 0] = opening
            self.x_dot[i, 1] = self.a1b0[i] * error - self.beta1[i] * opening - self.beta2[i] * flow
            self.x_dot[i, 2] = flow - self.a2[i] * self.velocity[i] - self.a3[i] * force
