"""Structures, the numerical substructure of a hybrid test, and its specimen."""

from __future__ import annotations

import math
from dataclasses import KW_ONLY
from functools import cached_property
from typing import Any

import numpy as np

from shakeloop.blocks.parameters import Values
from shakeloop.blocks.structural.motion import SecondOrder
from shakeloop.errors import ParameterError
from shakeloop.solvers import checks
from shakeloop.structures import LinearStructure, Partition, Spring
from shakeloop.structures.equations import Equations, of_matrices, of_partition, of_storeys, placed
from shakeloop.structures.linear import mass_matrix, positive_each, square, symmetric
from shakeloop.structures.spring_set import listed


class Specimen(SecondOrder):
    """mass x″ + damping x′ + stiffness x = force, in kg, N s/m and N/m, as numbers or matrices.

    `stiffness` may be a spring law, or one for each actuator. With `across` the laws lie elsewhere:
    each row of it gives one spring's drift in terms of x, and so couples the actuators.

    >>> specimen = blocks.Specimen(mass=1, damping=20, stiffness=100)
    >>> sl.response(specimen, 50, port="displacement", until=4, step=4).values
    array([0. , 0.5])
    """

    mass: Values
    damping: Values
    stiffness: Values
    initial_displacement: Values = 0.0
    initial_velocity: Values = 0.0
    _: KW_ONLY
    across: Values | None = None
    grounded = False
    open_force = None

    @cached_property
    def equations(self) -> Equations:
        M = mass_matrix("mass", self.mass)
        C = square("damping", self.damping, len(M))
        if self.across is None and not any(isinstance(k, Spring) for k in listed(self.stiffness)):
            K = symmetric("stiffness", self.stiffness, len(M))
            return of_matrices(LinearStructure(M, C, K))
        laws = placed("stiffness", self.stiffness, self.across, len(M))
        return of_matrices(LinearStructure(M, C, 0), *laws)


class Structure(SecondOrder):
    """M x″ + C x′ + K x + acrossᵀ springs(across x) = force − ground_mass ground.

    The matrices are those of `sl.structures.LinearStructure`. `springs` are laws beside K, and by
    default spring i joins degree of freedom i to the ground. Both inputs may be left open.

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
    _: KW_ONLY
    springs: Any = None
    across: Values | None = None

    @classmethod
    def of(cls, model: LinearStructure | Partition, **keywords: Any) -> Structure:
        """Return the block for a `LinearStructure`, or for a partition's reference structure.

        With a partition, `springs` take the place of the specimen's stiffness. They and `across`
        are given just as a `Specimen` takes them.
        """
        if not isinstance(model, LinearStructure | Partition):
            raise ParameterError("Structure.of takes a LinearStructure or a Partition.")
        whole = model.reference if isinstance(model, Partition) else model
        K = whole.K
        if isinstance(model, Partition) and keywords.get("springs") is not None:
            T = model.interface
            laws, across = placed("springs", keywords["springs"], keywords.get("across"), len(T))
            keywords |= {"springs": laws, "across": across @ T}
            K = K - T.T @ model.stiffness @ T
        return cls(whole.M, whole.C, K, whole.ground_mass, **keywords)

    @cached_property
    def equations(self) -> Equations:
        model = LinearStructure(self.M, self.C, self.K, self.ground_mass)
        return of_matrices(model, self.springs, self.across)


class ShearFrame(SecondOrder):
    """Floors of given `masses` (kg) on `storeys`, listed from the lowest up.

    A storey is a stiffness (N/m) or a spring law. `damping` is the modal damping ratio, for all
    modes or for each, or a `sl.structures.Rayleigh`. `dashpots` (N s/m) act across the storeys.
    The inputs `force`, on the floors, and `ground` (m/s²) may be left open. The run stops where a
    storey has no strength left, or passes `collapse_drift` (m).

    Given a `rate`, the frame is stepped by `method`: a name such as "newmark", the default, or one
    of `sl.integrators`. Without one it is continuous, and the diagram's solver controls the error.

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
    _: KW_ONLY
    collapse_drift: Values = math.inf

    def check(self) -> None:
        super().check()
        positive_each("collapse_drift", self.collapse_at, "m")

    @cached_property
    def equations(self) -> Equations:
        return of_storeys(self.masses, self.storeys, self.damping, self.dashpots)

    @cached_property
    def collapse_at(self) -> np.ndarray:
        return checks.vector("collapse_drift", self.collapse_drift, self.dofs, infinite=True)


class NumericalSubstructure(SecondOrder):
    """Mn x″ + Cn x′ + Kn x = −M ι ground − interfaceᵀ force: the numerical part of a `partition`.

    `force` is the specimen's measured force, so it must be connected. `springs` and `across` add
    laws beside Kn, as in a `Structure`.

    With a `method` and a `rate` it leads the test. `target` and `target_velocity` are for the
    specimen at this tick, and `next_target` is where it must be at the next. In a slow test a
    second of the structure's time takes `time_scale` seconds, and the record is stretched to match.

    >>> parts = sl.structures.partition(sl.structures.shear_frame([1], [100], 0.9), stiffness=60)
    >>> block = blocks.NumericalSubstructure(parts)
    >>> sl.response(block, 20, port="displacement", until=9, step=9).values
    array([ 0. , -0.5])
    """

    partition: Partition
    initial_displacement: Values = 0.0
    initial_velocity: Values = 0.0
    _: KW_ONLY
    springs: Any = None
    across: Values | None = None
    time_scale: float = 1.0
    open_force = None

    def check(self) -> None:
        super().check()
        if checks.positive("time_scale", self.time_scale) != 1 and self.rate is None:
            raise ParameterError("time_scale slows an integrator, so give a method and a rate.")

    @property
    def step_length(self) -> float:
        return super().step_length / self.time_scale

    @cached_property
    def equations(self) -> Equations:
        if not isinstance(self.partition, Partition):
            raise ParameterError("partition must come from sl.structures.partition(...).")
        return of_partition(self.partition, self.springs, self.across)

    @property
    def influence(self) -> np.ndarray:
        whole = self.partition.reference
        return np.linalg.solve(whole.M, whole.ground_mass)
