"""Matrices whose cost follows their entries, so that a chain of storeys costs as its length.

Small ones are plain arrays, which are quicker to set up. Large ones are scipy's sparse arrays.
Both answer to `+`, `*`, `@` and `.T`.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from shakeloop.solvers.checks import Array

Matrix = Any
MOST_DENSE = 24  # degrees of freedom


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
    return matrix if isinstance(matrix, np.ndarray) else matrix.toarray()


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
    total, start = 0.0, max(first[i], 0)  # known not to be negative, so indexing need not test it
    for j in range(window.shape[1]):
        total += window[i, j] * vector[start + j]
    return total
