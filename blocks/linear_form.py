"""A block's statement that it is linear, which lets the engine step it exactly."""

from __future__ import annotations

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike


class Linear(NamedTuple):
    """The matrices of a linear block, with which the engine steps it exactly.

        x′ = A x + B u,   y = C x + D u

    `Block.linear` returns one, usually made by `Linear.of`. The vectors x, u and y join the block's
    continuous states, inputs and outputs, in the order declared. For a source, x is its `Work`
    field named `generator`, which it sets at each instant.

    Parameters
    ----------
    rows, columns
        The place of each non-zero entry in the matrix [[A, B], [C, D]].
    values
        Those entries.

    Examples
    --------
    >>> class Lag(sl.Block):
    ...     u = sl.Input(1)
    ...     y = sl.Output(1)
    ...     x = sl.State(1)
    ...
    ...     def output(self):
    ...         self.y = self.x
    ...
    ...     def derivative(self):
    ...         self.x_dot = self.u - self.x
    ...
    ...     def linear(self, setup):
    ...         return sl.Linear.of([[-1]], [[1]], [[1]], [[0]])
    >>> sl.response(Lag(compiled=False), 1.0, until=1, step=1).values
    array([0.    , 0.6321])
    """

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, A: ArrayLike, B: ArrayLike, C: ArrayLike, D: ArrayLike) -> Linear:
        """Make the linear form from its four matrices.

        Parameters
        ----------
        A, B, C, D
            The matrices of x′ = A x + B u and y = C x + D u.

        Returns
        -------
        Linear
            Their non-zero entries.

        Examples
        --------
        >>> sl.Linear.of([[-2.0]], [[2.0]], [[1.0]], [[0.0]]).values
        array([-2.,  2.,  1.])
        """
        return cls.of_rows(
            np.block([[np.asarray(A), np.asarray(B)], [np.asarray(C), np.asarray(D)]])
        )

    @classmethod
    def of_rows(cls, system: np.ndarray) -> Linear:
        """Make the linear form from its matrices, joined in one array.

        Parameters
        ----------
        system
            The matrix [[A, B], [C, D]].

        Returns
        -------
        Linear
            Its non-zero entries.

        Examples
        --------
        >>> sl.Linear.of_rows(np.array([[-2.0, 2.0], [1.0, 0.0]])).rows
        array([0, 0, 1])
        """
        rows, columns = np.nonzero(system)
        return cls(rows, columns, system[rows, columns])

    @classmethod
    def per_channel(
        cls, width: int, system: Iterable[Iterable[ArrayLike]], states: int = 0
    ) -> Linear:
        """Make the linear form of a block whose channels are independent of each other.

        The block's state has shape (width, states), and every port has one element for each
        channel.

        Parameters
        ----------
        width
            The number of channels.
        system
            The rows of one channel's [[A, B], [C, D]]. Each entry is a number, or has one for each
            channel.
        states
            The number of states in each channel.

        Returns
        -------
        Linear
            The non-zero entries for all channels together.

        Examples
        --------
        Two channels with the gains 3 and 5:

        >>> sl.Linear.per_channel(2, [[[3.0, 5.0]]])
        Linear(rows=array([0, 1]), columns=array([0, 1]), values=array([3., 5.]))
        """
        if isinstance(system, np.ndarray) and system.ndim == 2:
            entries = system[..., None].repeat(width, 2).astype(float, copy=False)
        else:
            table = [list(row) for row in system]
            entries = np.empty((len(table), len(table[0]), width))
            for i, row in enumerate(table):
                for j, entry in enumerate(row):
                    entries[i, j] = entry
        rows, columns, channels = found = entries.nonzero()

        def place(k: np.ndarray) -> np.ndarray:
            return np.where(k < states, channels * states + k, k * width + channels)

        if width > 1:
            rows, columns = place(rows), place(columns)
        return cls(rows, columns, entries[found])
