"""Motions without mass, such as the rotations of a frame whose mass is lumped at its joints.

Nothing accelerates them. One that has damping creeps toward equilibrium, and one that has none is
always in it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ..solvers import elimination, sparse
from ..solvers.sparse import Indices, Matrix
from ..support.checks import Array
from ..support.errors import ParameterError

_PLAINLY = 1e-6  # a pivot above this share of its diagonal entry is no rounding
_ROUNDING = 1e-12  # and one below this share is
_INSTANT = 1e-7  # s; a motion that creeps to equilibrium in less is as good as undamped


class Motions(NamedTuple):
    """Column k of `shapes` moves degree of freedom `dofs[k]` by 1, and none of the other `dofs`.

    It moves no others at all unless the matrix couples them, as a mass on a rigid arm does.
    """

    dofs: Indices
    shapes: Matrix

    @classmethod
    def of(cls, dofs: Indices, size: int) -> Motions:
        """Return the motions of single degrees of freedom."""
        count = len(dofs)
        return cls(dofs, sparse.assemble(dofs, np.arange(count), 1, (size, count), size))

    @property
    def others(self) -> Indices:
        """The degrees of freedom that are not among `dofs`."""
        return np.delete(np.arange(self.shapes.shape[0]), self.dofs)

    def only(self, chosen: Indices) -> Motions:
        return Motions(self.dofs[chosen], self.shapes[:, chosen])

    def squared(self) -> Matrix:
        """Return `shapes` with each column at its degree of freedom, and zeros between."""
        rows, columns, values = sparse.entries(self.shapes)
        size = self.shapes.shape[0]
        return sparse.assemble(rows, self.dofs[columns], values, (size, size), size)

    def loaded_by(self, forces: Matrix) -> Indices:
        """Return those `dofs` on whose motion some column of `forces` does work."""
        if not len(self.dofs):
            return self.dofs
        work, size = abs(self.shapes.T @ forces), abs(self.shapes).T @ abs(forces)
        rows, _, excess = sparse.entries(work - 1e-9 * size)
        return self.dofs[np.unique(rows[excess > 0])]

    def resistance(self, matrix: Matrix) -> Matrix:
        """Return the stiffness or damping of these motions, which must hold every one."""
        own = sparse.stored(self.shapes.T @ matrix @ self.shapes, len(self.dofs))
        if len(self.dofs) and not elimination.is_definite((own + own.T) / 2, _ROUNDING / 100):
            loose = self.dofs[own.diagonal() <= 0]
            which = f"Degree of freedom {loose[0]}" if loose.size else "Some motion"
            raise ParameterError(
                f"{which} has no mass, and nothing holds it. Remove it from the matrices, or "
                "give it a mass or a stiffness above zero."
            )
        return own

    def under(self, forces: Array, matrix: Matrix) -> Array:
        """Return how far `forces` move these motions against `matrix`, with all else held."""
        if not len(self.dofs):
            return np.zeros(forces.shape)
        solve = elimination.solver(self.resistance(matrix))
        return np.asarray(self.shapes @ solve(self.shapes.T @ forces))

    def relaxed(self, displacements: Array, K: Matrix) -> Array:
        """Return the displacements once these motions have found their equilibrium."""
        return displacements - self.under(K @ displacements, K)

    def static_shapes(self, K: Matrix) -> Array:
        """Return the whole structure's shape under a unit move of each of the `others`."""
        return self.relaxed(sparse.dense(Motions.of(self.others, K.shape[0]).shapes), K)

    def are_dragged(self, C: Matrix, K: Matrix, static_shapes: Array) -> bool:
        """Tell whether damping pulls these motions out of their `static_shapes`.

        Rayleigh damping and modal damping do not.
        """
        forces = np.abs(self.shapes.T @ (C @ static_shapes)).sum(axis=1)
        moves = np.abs(static_shapes).sum(axis=1)
        sizes = abs(self.shapes).T @ (abs(C) @ moves + (abs(K) @ moves) / 1e3)
        return bool((forces > 1e-6 * sizes).any())  # so a lag of a nanosecond is none

    def by_damping(self, C: Matrix, K: Matrix) -> tuple[Motions, Motions]:
        """Return those of these motions that have damping, and those that have none."""
        own = self.shapes.T @ ((C + C.T) / 2) @ self.shapes
        size = (abs(self.shapes).T @ abs(C) @ abs(self.shapes)).diagonal()
        least = _ROUNDING * size + _INSTANT * (self.shapes.T @ K @ self.shapes).diagonal()
        real = sparse.diagonal(np.abs(own.diagonal()) > np.abs(least), len(size))
        try:
            free = null_space(real @ own @ real)
        except np.linalg.LinAlgError:
            raise ParameterError(
                "A motion without mass has negative damping, so it would run away at once. Check "
                "C, and that a specimen takes no more damping than the structure has there."
            ) from None
        return self.only(free.others), Motions(self.dofs[free.dofs], self.shapes @ free.shapes)


def null_space(matrix: Matrix) -> Motions:
    """Return the motions that a positive semi-definite matrix does not resist.

    Units do not matter: each pivot is judged beside its own diagonal entry. A matrix that is
    indefinite raises numpy's `LinAlgError`.
    """
    size, diagonal = matrix.shape[0], matrix.diagonal()
    rows, columns, _ = sparse.entries(matrix)
    if (diagonal[rows] <= 0).any() or (diagonal[columns] <= 0).any():
        raise np.linalg.LinAlgError("The matrix is indefinite.")
    plain = Motions.of(np.flatnonzero(diagonal == 0), size)
    if (rows == columns).all():
        return plain
    if elimination.is_definite(matrix[plain.others][:, plain.others], _PLAINLY):
        return plain

    from scipy.sparse.csgraph import connected_components

    matrix = sparse.compressed(matrix)
    _, labels = connected_components(matrix != 0, directed=False)
    dofs, parts = [plain.dofs], [sparse.entries(plain.shapes)]
    for group in np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1]):
        if len(group) > 1:
            free = _coupled_null_space(matrix[group][:, group])
            i, j, values = sparse.entries(free.shapes)
            parts.append((group[i], j + sum(map(len, dofs)), values))
            dofs.append(group[free.dofs])
    i, j, values = map(np.concatenate, zip(*parts, strict=True))
    found = np.concatenate(dofs)
    return Motions(found, sparse.assemble(i, j, values, (size, len(found)), size))


def _coupled_null_space(matrix: Matrix) -> Motions:
    """Cholesky's method, taking the largest pivot each time, stops at what has no mass."""
    from scipy.linalg.lapack import dpstrf

    if elimination.is_definite(matrix, _PLAINLY):
        return Motions.of(np.arange(0), matrix.shape[0])
    root = np.sqrt(matrix.diagonal())
    scaled = sparse.dense(matrix) / root / root[:, None]
    _, order, rank, _ = dpstrf(scaled, tol=_ROUNDING)
    kept, free = order[:rank] - 1, order[rank:] - 1
    shapes = np.eye(len(root))[:, free]
    shapes[kept] = -np.linalg.solve(scaled[kept][:, kept], scaled[kept][:, free])
    if np.abs(scaled @ shapes).max(initial=0) > _PLAINLY:
        raise np.linalg.LinAlgError("The matrix is indefinite.")
    shapes[np.abs(shapes) < _ROUNDING / 100] = 0
    return Motions(free, shapes / root[:, None] * root[free])


def acceleration_under(forces: Array, M: Matrix, massless: Motions) -> Array:
    """Solve M a = forces, leaving the degrees of freedom without mass at zero."""
    kept, a = massless.others, np.zeros(forces.shape)
    a[kept] = elimination.solver(M[kept][:, kept])(forces[kept])
    return a


def motion_terms(M: Array, C: Array, K: Array, massless: Motions) -> tuple[Array, Array, Array]:
    """Return the displacement, velocity and acceleration, with columns for x, v and the force.

    x and v are states. What they say of motions without mass gives way to equilibrium. The force's
    rate is not known, so what a force on such a motion adds to its acceleration is left out, and
    to its velocity too if it has no damping.
    """
    x, v, force = np.split(np.eye(3 * len(M)), 3)
    damped, undamped = massless.by_damping(C, K)
    d = x + undamped.under(force - K @ x, K)
    v = undamped.relaxed(v + damped.under(force - K @ d - C @ v, C), K)
    a = acceleration_under(force - K @ d - C @ v, M, massless)
    # Under Rayleigh damping they keep their static shapes. Behind a dashpot they lag.
    held = elimination.is_definite(massless.shapes.T @ K @ massless.shapes)
    if held and not massless.are_dragged(C, K, massless.static_shapes(K)):
        return d, v, massless.relaxed(a, K)
    return d, v, undamped.relaxed(a - damped.under(C @ a + K @ v, C), K)


def token_masses(M: Matrix, K: Matrix) -> Indices:
    """Return the degrees of freedom whose mass only stands in for none.

    Each would swing above 16 kHz, and has under a millionth of the least of the real masses.
    """
    rows, columns, _ = sparse.entries(M)
    masses = M.diagonal()
    fast = (masses > 0) & (K.diagonal() > 1e10 * masses)
    fast[rows[rows != columns]] = False
    real = masses[~fast & (masses > 0)]
    return np.flatnonzero(fast & (masses <= 1e-6 * real.min())) if real.size else np.arange(0)
