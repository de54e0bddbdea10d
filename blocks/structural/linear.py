"""Linear structures, the numerical substructure of a hybrid test, and its linear specimen."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from typing import Any

import numpy as np

from shakeloop.blocks.arithmetic import dot
from shakeloop.blocks.base import Block, Setup
from shakeloop.blocks.fields import Input, Output, State
from shakeloop.blocks.linear_form import Linear
from shakeloop.blocks.parameters import Values
from shakeloop.errors import ParameterError
from shakeloop.solvers import checks
from shakeloop.structures import LinearStructure, Partition, shear_frame
from shakeloop.structures.linear import mass_matrix, square, symmetric


class SecondOrder(Block):
    """M x″ + C x′ + K x = loading f, for the `model` and the `loading` of a subclass."""

    force = Input("forces", default=0.0)
    displacement = Output("dofs", "m", feedthrough=())
    velocity = Output("dofs", "m/s", feedthrough=())
    acceleration = Output("dofs", "m/s²")
    x = State("dofs", "initial_displacement")
    v = State("dofs", "initial_velocity")

    def check(self) -> None:
        checks.vector("initial_displacement", self.initial_displacement, self.dofs)
        checks.vector("initial_velocity", self.initial_velocity, self.dofs)

    @property
    def dofs(self) -> int:
        return int(self.model.dofs)

    @property
    def loading(self) -> np.ndarray:
        return np.eye(self.dofs)

    @property
    def forces(self) -> int:
        return int(self.loading.shape[1])

    @cached_property
    def _per_mass(self) -> dict[str, np.ndarray]:
        """The acceleration that each term of the equation gives."""
        model = self.model
        terms = {"by_x": -model.K, "by_v": -model.C, "by_force": self.loading}
        terms["by_ground"] = -model.ground_mass
        return {name: np.linalg.solve(model.M, term) for name, term in terms.items()}

    def prepare(self, setup: Setup) -> Mapping[str, Any]:
        return self._per_mass

    def _rows(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Displacement, velocity and acceleration, in terms of the states and the force."""
        terms = self._per_mass
        unit = np.eye(2 * self.dofs, 2 * self.dofs + self.forces)
        acceleration = np.hstack([terms["by_x"], terms["by_v"], terms["by_force"]])
        return unit[: self.dofs], unit[self.dofs :], acceleration

    def forced(self, i: int) -> float:
        """The acceleration of one degree of freedom, without the ground's part."""
        restoring = dot(self.by_x, i, self.x) + dot(self.by_v, i, self.v)
        return restoring + dot(self.by_force, i, self.force)


class Specimen(SecondOrder):
    """mass x″ + damping x′ + stiffness x = force, in kg, N s/m and N/m, as numbers or matrices.

    >>> specimen = blocks.Specimen(mass=1, damping=20, stiffness=100)
    >>> sl.response(specimen, 50, port="displacement", until=4, step=4).values
    array([0. , 0.5])
    """

    mass: Values
    damping: Values
    stiffness: Values
    initial_displacement: Values = 0.0
    initial_velocity: Values = 0.0
    force = Input("forces")

    @cached_property
    def model(self) -> LinearStructure:
        M = mass_matrix("mass", self.mass)
        C, K = (
            square("damping", self.damping, len(M)),
            symmetric("stiffness", self.stiffness, len(M)),
        )
        return LinearStructure(M, C, K)

    def linear(self, setup: Setup) -> Linear:
        x, v, a = self._rows()
        return Linear.of_rows(np.vstack([v, a, x, v, a]))

    def output(self) -> None:
        for i in range(len(self.x)):
            self.displacement[i] = self.x[i]
            self.velocity[i] = self.v[i]
            self.acceleration[i] = self.forced(i)

    def derivative(self) -> None:
        for i in range(len(self.x)):
            self.x_dot[i] = self.v[i]
            self.v_dot[i] = self.forced(i)


class Grounded(SecondOrder):
    """Adds the input `ground`, in m/s², and the output `absolute_acceleration`."""

    ground = Input("components", default=0.0)
    absolute_acceleration = Output("dofs", "m/s²")

    @property
    def components(self) -> int:
        return int(self.model.ground_mass.shape[1])

    @property
    def influence(self) -> np.ndarray:
        """ι, how far each degree of freedom moves with the ground."""
        return -self._per_mass["by_ground"]

    def feedthrough(self, output: str) -> tuple[str, ...] | None:
        if output == "absolute_acceleration" and not self._ground_share().any():
            return ("force",)
        return super().feedthrough(output)

    def _ground_share(self) -> np.ndarray:
        """The ground's direct part in the absolute acceleration, which a whole structure lacks."""
        return self.influence + self._per_mass["by_ground"]

    def prepare(self, setup: Setup) -> Mapping[str, Any]:
        return self._per_mass | {"ground_share": self._ground_share()}

    def linear(self, setup: Setup) -> Linear | None:
        x, v, a = self._rows()
        still, relative = np.zeros((self.dofs, self.components)), self._per_mass["by_ground"]
        by_ground = np.vstack([still, relative, still, still, relative, self._ground_share()])
        return Linear.of_rows(np.hstack([np.vstack([v, a, x, v, a, a]), by_ground]))

    def output(self) -> None:
        for i in range(len(self.x)):
            forced = self.forced(i)
            self.displacement[i] = self.x[i]
            self.velocity[i] = self.v[i]
            self.acceleration[i] = forced + dot(self.by_ground, i, self.ground)
            self.absolute_acceleration[i] = forced + dot(self.ground_share, i, self.ground)

    def derivative(self) -> None:
        for i in range(len(self.x)):
            self.x_dot[i] = self.v[i]
            self.v_dot[i] = self.forced(i) + dot(self.by_ground, i, self.ground)


class Structure(Grounded):
    """M x″ + C x′ + K x = force − ground_mass ground, for any matrices.

    The parameters are those of `sl.structures.LinearStructure`. Both inputs may be left open.

    >>> oscillator = blocks.Structure(M=1, C=0, K=np.pi**2, initial_displacement=1)
    >>> sl.response(oscillator, port="displacement", until=2, step=1).values
    array([ 1., -1.,  1.])
    """

    M: Values
    C: Values
    K: Values
    ground_mass: Values | None = None
    initial_displacement: Values = 0.0
    initial_velocity: Values = 0.0

    @classmethod
    def of(cls, model: LinearStructure, **keywords: Any) -> Structure:
        """Return the block for a `LinearStructure`."""
        return cls(model.M, model.C, model.K, model.ground_mass, **keywords)

    @cached_property
    def model(self) -> LinearStructure:
        return LinearStructure(self.M, self.C, self.K, self.ground_mass)


class ShearFrame(Grounded):
    """Floors of given `masses` (kg) on `storeys` (N/m), listed from the lowest up.

    `damping` is the modal damping ratio, for all modes or for each. `dashpots` (N s/m) act across
    the storeys. The input `force` loads the floors. Both inputs may be left open.

    >>> frame = blocks.ShearFrame(masses=[1, 1], storeys=[100, 100], damping=0.5)
    >>> sl.response(frame, [0, 10], port="displacement", until=10, step=10).values[-1]
    array([0.1, 0.2])
    """

    masses: Values
    storeys: Values
    damping: Values = 0.0
    dashpots: Values = 0.0
    initial_displacement: Values = 0.0
    initial_velocity: Values = 0.0

    @cached_property
    def model(self) -> LinearStructure:
        return shear_frame(self.masses, self.storeys, self.damping, self.dashpots)


class NumericalSubstructure(Grounded):
    """Mn x″ + Cn x′ + Kn x = −M ι ground − interfaceᵀ force: the numerical part of a `partition`.

    `force` is the specimen's measured force, so it must be connected.

    >>> parts = sl.structures.partition(sl.structures.shear_frame([1], [100], 0.9), stiffness=60)
    >>> block = blocks.NumericalSubstructure(parts)
    >>> sl.response(block, 20, port="displacement", until=9, step=9).values
    array([ 0. , -0.5])
    """

    partition: Partition
    initial_displacement: Values = 0.0
    initial_velocity: Values = 0.0
    force = Input("forces")

    def check(self) -> None:
        if not isinstance(self.partition, Partition):
            raise ParameterError("partition must come from sl.structures.partition(...).")
        super().check()

    @property
    def model(self) -> LinearStructure:
        return self.partition.numerical

    @property
    def loading(self) -> np.ndarray:
        return -self.partition.interface.T

    @property
    def influence(self) -> np.ndarray:
        whole = self.partition.reference
        return np.linalg.solve(whole.M, whole.ground_mass)
