"""The equations of motion that every structural block solves."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from shakeloop.errors import ParameterError
from shakeloop.solvers import checks, sparse
from shakeloop.solvers.checks import Array
from shakeloop.solvers.integrators.contract import Step
from shakeloop.solvers.sparse import Matrix
from shakeloop.structures.damping import inherent_damping
from shakeloop.structures.linear import LinearStructure, positive_each
from shakeloop.structures.partitioning import Partition
from shakeloop.structures.spring_set import SpringSet, listed

MOST_STOREYS = 100_000


@dataclass(frozen=True, eq=False)
class Equations:
    """M x″ + C x′ + K x + acrossᵀ springs(across x) = loading force − ground_mass ground."""

    M: Matrix
    C: Matrix
    K: Matrix
    ground_mass: Array
    springs: SpringSet
    across: Matrix
    loading: Matrix
    # The stiffness and damping of a specimen whose force is `force`, at its own interface.
    specimen: tuple[Array, Array] | None = None

    @property
    def dofs(self) -> int:
        return int(self.M.shape[0])

    @cached_property
    def inverse_mass(self) -> Matrix:
        return sparse.inverse(self.M)

    def spread(self, values: Array) -> Matrix:
        """Return the matrix of linear springs or dashpots that lie where the springs do."""
        return self.across.T @ sparse.diagonal(values, self.dofs) @ self.across

    @cached_property
    def slopes(self) -> tuple[Matrix, Matrix]:
        """The restoring force's stiffness and damping at rest, without the specimen's."""
        return self.K + self.spread(self.springs.stiffness), self.spread(self.springs.damping)

    def system(self, h: float) -> Step:
        """Return the matrices that an integrator sees, with the specimen's in K and C0."""
        s = Step()
        s.h, s.M, s.C, s.inverse_mass = h, self.M, self.C, self.inverse_mass
        s.K, s.C0 = self.slopes
        if self.specimen is not None:
            K, C = (self.loading @ m @ self.loading.T for m in self.specimen)
            s.K, s.C0 = s.K + sparse.stored(K, self.dofs), s.C0 + sparse.stored(C, self.dofs)
        return s

    def linearised(self) -> LinearStructure:
        """Return the structure at rest, without its added devices."""
        K = self.K + self.spread(self.springs.stiffness_without_devices)
        M, C, K = map(sparse.dense, (self.M, self.C, K))
        return LinearStructure(M, C, K, self.ground_mass)


def of_matrices(model: LinearStructure, springs: Any = None, across: Any = None) -> Equations:
    """By default spring i joins degree of freedom i to the ground, and each has a force."""
    dofs, laws = model.dofs, SpringSet("springs", [] if springs is None else springs)
    if across is not None and not laws.count:
        raise ParameterError("across says where the springs are, so give springs too.")
    if across is None and laws.count > dofs:
        raise ParameterError(
            f"there are {laws.count} springs for {dofs} degrees of freedom. Place them with "
            "across, which has a row for each: [-1, 1, 0] is the second storey of three."
        )
    across = (
        np.eye(laws.count, dofs)
        if across is None
        else checks.matrix("across", across, laws.count, dofs)
    )
    matrices = (model.M, model.C, model.K, across, np.eye(dofs))
    M, C, K, across, loading = (sparse.stored(matrix, dofs) for matrix in matrices)
    return Equations(M, C, K, model.ground_mass, laws, across, loading)


def of_partition(parts: Partition, springs: Any = None, across: Any = None) -> Equations:
    """Return the equations of the numerical part, whose `force` is the specimen's."""
    equations = of_matrices(parts.numerical, springs, across)
    loading = sparse.stored(-parts.interface.T, equations.dofs)
    return replace(equations, loading=loading, specimen=(parts.stiffness, parts.damping))


def of_storeys(masses: Any, storeys: Any, damping: Any, dashpots: Any) -> Equations:
    masses = positive_each("masses", checks.vector("masses", masses), "kg")
    dofs = checks.whole("The number of storeys", len(masses), 1, MOST_STOREYS)
    laws = listed(storeys)
    springs = SpringSet("storeys", laws * dofs if laws[:1] and laws[0] is storeys else laws)
    if springs.count != len(springs.given):
        raise ParameterError("a storey has one direction. For two, use blocks.Building.")
    if springs.count != dofs:
        raise ParameterError(f"storeys has {springs.count} values. Give {dofs}, or one for all.")
    positive_each("storeys", springs.stiffness, "N/m")
    dashpots = checks.vector("dashpots", dashpots, dofs)
    positive_each("dashpots", dashpots, "N s/m", zero=True)

    floors, M = np.arange(dofs), sparse.diagonal(masses, dofs)
    unit = sparse.diagonal(np.ones(dofs), dofs)
    across = unit - sparse.assemble(floors[1:], floors[:-1], 1, (dofs, dofs), dofs)
    K, C = (
        across.T @ sparse.diagonal(values, dofs) @ across
        for values in (springs.stiffness_without_devices, dashpots)
    )
    C = C + inherent_damping(M, K, damping)
    return Equations(M, C, 0 * M, masses[:, None], springs, across, unit)


def placed(name: str, springs: Any, across: Any, size: int) -> tuple[list[Any], Array]:
    """Return laws and their `across`. Without one, each of `size` drifts has a law to itself."""
    laws = listed(springs)
    count = SpringSet(name, laws).count
    if across is not None:
        return laws, checks.matrix("across", across, count, size)
    if len(laws) == 1 and laws[0] is springs and size % count == 0:
        return laws * (size // count), np.eye(size)
    if count != size:
        raise ParameterError(f"{name} has {count} values. Give {size}, or one for all.")
    return laws, np.eye(size)
