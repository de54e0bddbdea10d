"""Splits a structure into the numerical and the experimental part of a hybrid test."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from shakeloop.errors import ParameterError
from shakeloop.solvers import checks
from shakeloop.solvers.checks import Array
from shakeloop.structures.linear import LinearStructure, positive_each, square, symmetric


@dataclass(frozen=True, eq=False)
class Partition:
    """The `reference` structure is `numerical` plus the specimen.

    The specimen's matrices are `mass`, `damping` and `stiffness`. It deforms by `interface @ x`,
    and its force f acts on the numerical part as `−interface.T @ f`. It stands on the laboratory's
    floor, so the numerical part carries the whole ground load.
    """

    reference: LinearStructure
    numerical: LinearStructure
    mass: Array
    damping: Array
    stiffness: Array
    interface: Array

    def with_specimen(
        self, *, mass: Any = None, damping: Any = None, stiffness: Any = None
    ) -> Partition:
        """Return the test with the same numerical part and a changed specimen, as after damage.

        >>> parts = sl.structures.partition(sl.structures.shear_frame([1], [100]), stiffness=40)
        >>> parts.with_specimen(stiffness=20).reference.K
        array([[80.]])
        """
        T, rest = self.interface, self.numerical
        Me = self.mass if mass is None else symmetric("mass", mass, len(T))
        Ce = self.damping if damping is None else square("damping", damping, len(T))
        Ke = self.stiffness if stiffness is None else symmetric("stiffness", stiffness, len(T))
        M, C, K = rest.M + T.T @ Me @ T, rest.C + T.T @ Ce @ T, rest.K + T.T @ Ke @ T
        return Partition(LinearStructure(M, C, K, rest.ground_mass), rest, Me, Ce, Ke, T)


def partition(
    reference: LinearStructure,
    *,
    mass: Any = 0,
    damping: Any = 0,
    stiffness: Any = 0,
    dofs: Any = None,
    interface: Any = None,
) -> Partition:
    """Take a specimen (kg, N s/m, N/m) out of a structure.

    The specimen joins the degrees of freedom `dofs`, by default 0, to the ground. For any other
    place give `interface`: the row [−1, 1, 0] is the second storey of three.

    >>> frame = sl.structures.shear_frame([10, 10], [100, 100])
    >>> sl.structures.partition(frame, mass=1, stiffness=40).numerical.K
    array([[ 160., -100.],
           [-100.,  100.]])
    """
    if not isinstance(reference, LinearStructure):
        raise ParameterError(
            "reference must be a LinearStructure, such as sl.structures.shear_frame(...) "
            "or a structure block's .model."
        )
    if interface is None:
        last = reference.dofs - 1
        rows = [
            checks.whole("each of dofs", i, 0, last) for i in np.ravel(0 if dofs is None else dofs)
        ]
        interface = np.eye(reference.dofs)[rows]
    elif dofs is not None:
        raise ParameterError("Give dofs or interface, not both.")
    T = checks.matrix("interface", interface, columns=reference.dofs)
    Me, Ke = symmetric("mass", mass, len(T)), symmetric("stiffness", stiffness, len(T))
    Ce = square("damping", damping, len(T))
    positive_each("mass", np.diag(Me), "kg", zero=True)
    Mn = reference.M - T.T @ Me @ T
    if np.linalg.eigvalsh(Mn)[0] <= 0:
        raise ParameterError(
            "The specimen's mass leaves the numerical part with none. Reduce mass, or make the "
            "reference structure heavier."
        )
    numerical = LinearStructure(
        Mn, reference.C - T.T @ Ce @ T, reference.K - T.T @ Ke @ T, reference.ground_mass
    )
    return Partition(reference, numerical, Me, Ce, Ke, T)
