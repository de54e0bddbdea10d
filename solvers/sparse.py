"""Matrices whose cost follows their entries, so that a chain of storeys costs as its length.

Small ones are plain arrays, which are quicker to set up. Large ones are scipy's sparse arrays.
Both answer to `+`, `*`, `@` and `.T`.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import as_strided

from shakeloop.errors import ParameterError
from shakeloop.solvers.checks import Array

Matrix = Any
MOST_DENSE = 24  # degrees of freedom, up to which plain arrays are chosen
MOST_DOFS = 5000  # of anything that must be a plain array


def assemble(rows: Any, columns: Any, values: Any, shape: tuple[int, int], dofs: int) -> Matrix:
    """Return a matrix from its entries, stored to suit a structure of `dofs`."""
    values = np.broadcast_to(np.asarray(values, float), np.shape(rows))
    if dofs <= MOST_DENSE:
        matrix = np.zeros(shape)
        matrix[rows, columns] = values
        return matrix
    from scipy.sparse import csr_array

    return csr_array((values, (rows, columns)), shape)


def stored(matrix: Matrix, dofs: int) -> Matrix:
    return assemble(*entries(matrix), matrix.shape, dofs)


def diagonal(values: Any, dofs: int) -> Matrix:
    places = np.arange(len(values))
    return assemble(places, places, values, (len(values),) * 2, dofs)


def dense(matrix: Matrix) -> Array:
    if isinstance(matrix, np.ndarray):
        return matrix
    if min(matrix.shape) > MOST_DOFS:
        raise ParameterError(
            f"this needs full matrices, which may have {MOST_DOFS} degrees of freedom and not "
            f"{min(matrix.shape)}. A taller frame takes dashpots or Rayleigh damping."
        )
    return np.asarray(matrix.toarray())


def entries(matrix: Matrix) -> tuple[Any, Any, Array]:
    """Return the rows, the columns and the values of what is not zero, row by row."""
    if isinstance(matrix, np.ndarray):
        rows, columns = np.nonzero(matrix)
        return rows, columns, matrix[rows, columns]
    listed = matrix.tocsr().sorted_indices().tocoo()
    kept = listed.data != 0
    return listed.row[kept].astype(np.int64), listed.col[kept].astype(np.int64), listed.data[kept]


def reach(matrix: Matrix) -> int:
    """Return how far from the diagonal a matrix has entries."""
    rows, columns, _ = entries(matrix)
    return int(np.abs(rows - columns).max(initial=0))


def inverse(matrix: Matrix) -> Matrix:
    dofs = matrix.shape[0]
    if reach(matrix) == 0:
        return diagonal(1 / matrix.diagonal(), dofs)
    return stored(np.linalg.inv(dense(matrix)), dofs)


def factors(matrix: Matrix) -> tuple[Matrix, Matrix, Array]:
    """Return L and U without their diagonals, and U's diagonal.

    The matrices of a time step are positive definite, or nearly so, and need no rows swapped.
    """
    size, width = matrix.shape[0], reach(matrix)
    stock = band(matrix, width)
    # A view in which the band's entries have their usual places. It holds only within the band.
    lu = as_strided(stock.ravel()[width:], (size, size), (2 * width * 8, 8))
    for k in range(size - 1):
        near = slice(k + 1, k + 1 + width)
        lu[near, k] /= lu[k, k]
        lu[near, near] -= lu[near, k, None] * lu[k, near]
    rows, places = np.nonzero(stock)
    lower, upper = (
        assemble(
            rows[side], (rows + places - width)[side], stock[rows, places][side], matrix.shape, size
        )
        for side in (places < width, places > width)
    )
    return lower, upper, stock[:, width]


def band(matrix: Matrix, width: int) -> Array:
    """Return an array whose row i holds the matrix's columns i − width to i + width."""
    rows, columns, values = entries(matrix)
    result = np.zeros((matrix.shape[0], 2 * width + 1))
    result[rows, columns - rows + width] = values
    return result


def solve_band(lu: Any, vector: Any) -> None:
    """Replace `vector` by the solution of a `band` system, which is overwritten, in a kernel."""
    size, width = len(lu), lu.shape[1] >> 1
    for k in range(size):
        count = min(width, size - 1 - k)
        for i in range(1, count + 1):
            factor = lu[k + i, width - i] / lu[k, width]
            vector[k + i] -= factor * vector[k]
            for j in range(1, count + 1):
                lu[k + i, width - i + j] -= factor * lu[k, width + j]
    for k in range(size - 1, -1, -1):
        for j in range(1, min(width, size - 1 - k) + 1):
            vector[k] -= lu[k, width + j] * vector[k + j]
        vector[k] /= lu[k, width]


def windows(**matrices: Matrix) -> dict[str, Any]:
    """Return fields for `times`: each row's entries as one run, and the column where it starts."""
    fields = {}
    for name, matrix in matrices.items():
        rows, columns, values = entries(matrix)
        first = np.full(matrix.shape[0], matrix.shape[1])
        np.minimum.at(first, rows, columns)
        width = int((columns - first[rows]).max(initial=-1)) + 1
        first = np.minimum(first, matrix.shape[1] - width)
        fields[name], fields[f"{name}_from"] = np.zeros((len(first), width)), first
        fields[name][rows, columns - first[rows]] = values
    return fields


def times(window: Any, first: Any, i: int, vector: Any) -> float:
    """Return element i of a matrix's product with a vector, in a kernel."""
    total, width, start = 0.0, window.shape[1], first.flat[i]  # `flat` does not check bounds
    for j in range(width):
        total += window.flat[i * width + j] * vector.flat[start + j]
    return total
