"""Matrices whose cost follows their entries, so that a chain of storeys costs as its length.

Small ones are plain arrays, which are quicker to set up. Large ones are scipy's sparse arrays.
Both answer to `+`, `*`, `@` and `.T`. No cost depends on how the unknowns are numbered.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..support.checks import Array
from ..support.errors import ParameterError

Matrix = Any  # a plain array, or one of scipy's sparse ones
Indices = NDArray[np.int64]
MOST_DENSE = 24  # degrees of freedom, up to which plain arrays are chosen
MOST_DOFS = 5000  # of anything that must be a plain array
MOST_ENTRIES = 10**8  # of one that is far from square


def is_sparse(value: object) -> bool:
    """Tell whether a value is one of scipy's sparse matrices, without importing scipy."""
    return hasattr(value, "tocsr")


def compressed(matrix: Matrix) -> Matrix:
    """Return a matrix as a sparse array, whatever its size."""
    from scipy.sparse import csr_array

    return csr_array(matrix)


def like(matrix: Matrix, model: Matrix) -> Matrix:
    """Return a matrix as a plain array or a sparse one, whichever the `model` is."""
    return compressed(matrix) if is_sparse(model) else dense(matrix)


def assemble(rows: Any, columns: Any, values: Any, shape: tuple[int, int], dofs: int) -> Matrix:
    """Return a matrix from its entries, stored to suit a structure of `dofs`."""
    if dofs <= MOST_DENSE:
        matrix = np.zeros(shape)
        matrix[rows, columns] = values
        return matrix
    from scipy.sparse import csr_array

    values = np.broadcast_to(np.asarray(values, float), np.shape(rows))
    return csr_array((values, (rows, columns)), shape)


def stored(matrix: Matrix, dofs: int) -> Matrix:
    return assemble(*entries(matrix), matrix.shape, dofs)


def diagonal(values: Any, dofs: int) -> Matrix:
    places = np.arange(len(values))
    return assemble(places, places, values, (len(values),) * 2, dofs)


def dense(matrix: Matrix) -> Array:
    if isinstance(matrix, np.ndarray):
        return matrix
    rows, columns = matrix.shape
    if min(rows, columns) > MOST_DOFS or rows * columns > MOST_ENTRIES:
        raise ParameterError(
            f"this needs full matrices, which may have {MOST_DOFS} degrees of freedom and not "
            f"{max(rows, columns)}. A larger structure takes dashpots or Rayleigh damping, and "
            "gives its lowest modes by modes(count)."
        )
    return np.asarray(matrix.toarray())


def entries(matrix: Matrix) -> tuple[Any, Any, Array]:
    """Return the rows, the columns and the values of what is not zero, row by row."""
    if isinstance(matrix, np.ndarray):
        rows, columns = matrix.nonzero()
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


def joined(rows: list[dict[int, Matrix]], width: int) -> tuple[Any, Any, Array]:
    """Return the entries of a matrix of blocks. Each row has its blocks by their first columns."""
    placed, top = [], 0
    for row in rows:
        placed += [(top, left, block) for left, block in row.items()]
        top += placed[-1][2].shape[0]
    if width <= 4 * MOST_DENSE and not any(is_sparse(block) for *_, block in placed):
        whole = np.zeros((top, width))
        for top, left, block in placed:
            whole[top : top + block.shape[0], left : left + block.shape[1]] = block
        return entries(whole)
    parts = [(top + i, left + j, v) for top, left, block in placed for i, j, v in [entries(block)]]
    i, j, values = map(np.concatenate, zip(*parts, strict=True))
    return i, j, values


def packed(**matrices: Matrix) -> dict[str, Array | Indices]:
    """Return two fields for `times` from each matrix: its entries, and where they are.

    The second, whose name ends in `_at`, begins with the place at which each row starts. From
    there on it has the columns, and the first has the values.
    """
    fields: dict[str, Array | Indices] = {}
    for name, matrix in matrices.items():
        rows, columns, values = entries(matrix)
        head = matrix.shape[0] + 1
        starts = head + rows.searchsorted(np.arange(head))
        fields[name] = np.concatenate([np.zeros(head), values])
        fields[f"{name}_at"] = np.concatenate([starts, columns])
    return fields


def times(values: Array, at: Indices, i: int, vector: Array) -> float:
    """Return element i of a `packed` matrix's product with a vector, in a kernel."""
    total, k, end = 0.0, at.flat[i], at.flat[i + 1]  # `flat` does not check bounds
    while k < end:
        total += values.flat[k] * vector.flat[at.flat[k]]
        k += 1
    return total
