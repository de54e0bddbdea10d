"""A block's statement that it is linear, which lets the engine step it exactly."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np


class Linear(NamedTuple):
    """The non-zero entries of [[A, B], [C, D]], where x' = A x + B u and y = C x + D u.

    x, u and y join the block's continuous states, inputs and outputs, in the order declared.
    For a source, x is its `Work` field named `generator`, which it sets at each instant.
    """

    rows: np.ndarray
    columns: np.ndarray
    values: np.ndarray

    @classmethod
    def of(cls, A: Any, B: Any, C: Any, D: Any) -> Linear:
        """From the four matrices."""
        return cls.of_rows(
            np.block([[np.asarray(A), np.asarray(B)], [np.asarray(C), np.asarray(D)]])
        )

    @classmethod
    def of_rows(cls, system: np.ndarray) -> Linear:
        """From [[A, B], [C, D]] as one array."""
        rows, columns = np.nonzero(system)
        return cls(rows, columns, system[rows, columns])

    @classmethod
    def per_channel(cls, width: int, system: Any, states: int = 0) -> Linear:
        """From the rows of one channel's [[A, B], [C, D]], for channels that are independent.

        An entry is a number, or has one for each channel. The state has shape (width, states),
        and every port has one element for each channel.
        """
        channels = np.arange(width)

        def place(k: int) -> np.ndarray:
            return channels * states + k if k < states else k * width + channels

        entries = [
            (place(i), place(j), np.broadcast_to(entry, width))
            for i, row in enumerate(system)
            for j, entry in enumerate(row)
        ]
        rows, columns, values = (np.concatenate(part) for part in zip(*entries, strict=True))
        return cls(rows[values != 0], columns[values != 0], values[values != 0])
