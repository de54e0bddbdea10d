"""A linear structure: M x″ + C x′ + K x = f − ground_mass a_g."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from shakeloop.errors import ParameterError
from shakeloop.solvers import checks, sparse
from shakeloop.solvers.checks import Array
from shakeloop.solvers.sparse import MOST_DOFS

_ASYMMETRY = 1e-6  # relative to the largest entry; more than this is no rounding in a printout


@dataclass(frozen=True, eq=False, init=False)
class LinearStructure:
    """Mass, damping and stiffness matrices in SI units, with x relative to the ground.

    A list stands for a diagonal matrix. `ground_mass` is M ι, with a column for each component of
    ground motion. By default there is one, which moves every degree of freedom (ι = 1).

    >>> sl.structures.LinearStructure(M=1, C=0, K=(2 * np.pi) ** 2).frequencies
    array([1.])
    """

    M: Array
    C: Array
    K: Array
    ground_mass: Array

    def __init__(self, M: Any, C: Any, K: Any, ground_mass: Any = None) -> None:
        M = mass_matrix("M", M)
        size = len(M)
        ground = M.sum(axis=1) if ground_mass is None else checks.array("ground_mass", ground_mass)
        ground = checks.matrix(
            "ground_mass", ground if ground.ndim == 2 else ground.reshape(-1, 1), size
        )
        vars(self).update(
            M=M, C=square("C", C, size), K=symmetric("K", K, size), ground_mass=ground
        )

    @property
    def dofs(self) -> int:
        """The number of degrees of freedom."""
        return len(self.M)

    @cached_property
    def _modes(self) -> tuple[Array, Array]:
        return _modes(self.M, self.K)

    @property
    def frequencies(self) -> Array:
        """The undamped natural frequencies in Hz, lowest first."""
        return self._modes[0] / (2 * math.pi)

    @property
    def shapes(self) -> Array:
        """The mass-normalised mode shapes, one in each column."""
        return self._modes[1]

    @property
    def damping_ratios(self) -> Array:
        """Each mode's share of critical damping, leaving out any coupling between modes."""
        omega, shapes = self._modes
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.einsum("im,im->m", shapes, self.C @ shapes) / (2 * omega)


def square(name: str, value: Any, size: int | None = None) -> Array:
    """Return a square matrix. A list is its diagonal, and so is a number, repeated."""
    value = checks.array(name, value)
    if value.ndim and len(value) > MOST_DOFS:
        raise ParameterError(
            f"{name} has {len(value)} degrees of freedom. Reduce it to at most {MOST_DOFS}."
        )
    if value.ndim < 2:
        value = np.diag(checks.vector(name, value, size))
    return checks.matrix(name, value, size or len(value), size or len(value))


def symmetric(name: str, value: Any, size: int | None = None) -> Array:
    matrix = square(name, value, size)
    difference = np.abs(matrix - matrix.T)
    if difference.max() > _ASYMMETRY * np.abs(matrix).max():
        i, j = np.unravel_index(difference.argmax(), matrix.shape)
        raise ParameterError(
            f"{name} must be symmetric, but {name}[{i}, {j}] is {matrix[i, j]:g} and "
            f"{name}[{j}, {i}] is {matrix[j, i]:g}. Correct one, or use ({name} + {name}.T) / 2."
        )
    return matrix


def mass_matrix(name: str, value: Any) -> Array:
    matrix = symmetric(name, value)
    positive_each(f"{name}'s diagonal", np.diag(matrix), "kg")
    try:
        np.linalg.cholesky(matrix)
    except np.linalg.LinAlgError:
        raise ParameterError(
            f"{name} must be positive definite. Check its off-diagonal terms, and condense out "
            "degrees of freedom without mass."
        ) from None
    return matrix


def positive_each(name: str, values: Array, unit: str, *, zero: bool = False) -> Array:
    bad = np.flatnonzero(values < 0 if zero else values <= 0)
    if bad.size:
        raise ParameterError(
            f"{name} must be {'zero or ' * zero}positive, but entry {bad[0]} is "
            f"{values[bad[0]]:g} {unit}."
        )
    return values


def _modes(M: Array, K: Array) -> tuple[Array, Array]:
    inverse_root = np.linalg.inv(np.linalg.cholesky(M))
    squares, vectors = np.linalg.eigh(inverse_root @ K @ inverse_root.T)
    if squares[0] < -1e-9 * abs(squares[-1]):
        raise ParameterError(
            "K has a mode of negative stiffness, so the structure has no natural modes. "
            "Check the signs in K."
        )
    shapes = inverse_root.T @ vectors
    largest = shapes[np.abs(shapes).argmax(axis=0), np.arange(len(M))]
    return np.sqrt(np.maximum(squares, 0)), shapes * np.sign(largest)


def circular_frequency(M: Any, K: Any, mode: int) -> float:
    """Return one mode's frequency in rad/s. For a chain of masses its cost is linear."""
    if isinstance(M, np.ndarray) or sparse.reach(M) or sparse.reach(K) > 1:
        return float(_modes(sparse.dense(M), sparse.dense(K))[0][mode])
    from scipy.linalg import eigvalsh_tridiagonal

    root = np.sqrt(M.diagonal())
    scaled = K.diagonal() / root**2, K.diagonal(1) / (root[1:] * root[:-1])
    [square] = eigvalsh_tridiagonal(*scaled, select="i", select_range=(mode, mode))
    return math.sqrt(max(square, 0))


def damping_ratios(value: Any, modes: int) -> Array:
    """Check one damping ratio, or one for each mode."""
    ratios = positive_each("damping", checks.vector("damping", value, modes), "", zero=True)
    if ratios.max() > 1:
        raise ParameterError(
            f"damping is a fraction of critical, so {ratios.max():g} % is {ratios.max() / 100:g}. "
            "For an overdamped structure give dashpots, or the matrix C."
        )
    return ratios


def modal_damping(M: Any, K: Any, damping: Any) -> Array:
    """Return the C that gives each mode a damping ratio: one for all, or one for each.

    >>> sl.structures.modal_damping(M=1, K=100, damping=0.05)
    array([[1.]])
    """
    M = mass_matrix("M", M)
    omega, shapes = _modes(M, symmetric("K", K, len(M)))
    momenta = M @ shapes
    return (momenta * (2 * damping_ratios(damping, len(M)) * omega)) @ momenta.T


def chain(storeys: Array) -> Array:
    """Assemble springs or dashpots that each join a floor to the one below."""
    above = storeys[1:]
    return np.diag(storeys + np.append(above, 0)) - np.diag(above, 1) - np.diag(above, -1)


def shear_frame(masses: Any, storeys: Any, damping: Any = 0, dashpots: Any = 0) -> LinearStructure:
    """Return a shear frame, listed from the lowest storey up.

    `masses` are in kg, `storeys` in N/m and `dashpots` in N s/m. `damping` adds modal damping.

    >>> sl.structures.shear_frame([1, 1], [100, 100]).K
    array([[ 200., -100.],
           [-100.,  100.]])
    """
    M = square("masses", positive_each("masses", checks.vector("masses", masses), "kg"))
    K = chain(positive_each("storeys", checks.vector("storeys", storeys, len(M)), "N/m"))
    dashpots = checks.vector("dashpots", dashpots, len(M))
    C = chain(positive_each("dashpots", dashpots, "N s/m", zero=True))
    if damping_ratios(damping, len(M)).any():
        C = C + modal_damping(M, K, damping)
    return LinearStructure(M, C, K)
