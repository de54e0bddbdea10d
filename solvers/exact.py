"""Exact stepping of a linear group z' = A z, by the exponential of A.

z holds the group's states, then its held inputs and the generators of its sources.
"""

from __future__ import annotations

import math
from itertools import accumulate
from typing import Any

import numpy as np

from ..support.errors import ParameterError
from . import sparse
from .kernels import Call, Entry, Fields, Program, breathe, indices, seldom
from .timeline import UNTRIED, WHOLE, H, Timeline

TERMS = 24  # of the Taylor series, whose remainder is below 1e-23 while growth * h <= 1
NEGLIGIBLE = 1e-20  # an entry of a term, beside the ones of the identity
CACHED_LENGTHS = 256
CACHE_BYTES = 2**26
DENSE_LIMIT = 1200  # above this size, squaring a matrix takes seconds
MOST_FILL = 14  # times the entries of A, up to which a sparse exponential beats the series
MOST_WORK = 1e15  # multiplications in a run, which would take weeks


def exact_step(
    rows: list[dict[int, float]],
    states: int,
    cells: list[int],
    memory: np.ndarray,
    timeline: Timeline,
    step: float,
) -> Program:
    """Return the calls that advance a group whose z lies in `memory[cells]`.

    `rows` are those of A, by column. Only the first `states` cells are written.
    """
    size = len(rows)
    starts = indices([0, *accumulate(map(len, rows))])
    columns = indices([j for row in rows for j in sorted(row)])
    values = np.array([row[j] for row in rows for j in sorted(row)], float)
    growth = _growth(starts, columns, values)
    series_cost = TERMS * (len(values) + size) * max(1.0, growth * step)
    dense = size <= DENSE_LIMIT and states * size <= series_cost
    if not dense and series_cost * float(timeline.until) / step > MOST_WORK:
        raise ParameterError(
            f"it is among {states:,} linear states that move at up to {growth:.3g} rad/s, and "
            "would take weeks to step. Check the units: frequencies are in Hz. If so fast a mode "
            "is meant, use solver='stiff'."
        )
    slots = max(1, min(CACHED_LENGTHS, CACHE_BYTES // (8 * size * (states + 3)))) if dense else 0
    fields = {
        "memory": memory,
        "cells": indices(cells),
        "states": states,
        "times": timeline.times,
        "status": timeline.status,
        "z": np.zeros(size),
        "starts": starts,
        "columns": columns,
        "values": values,
        "growth": growth,
        **{name: np.zeros(size) for name in ("total", "term", "following")},  # of the series
        # The last slot takes the lengths that are not kept.
        "lengths": np.zeros(slots + 1),
        # exp(A h) − I for each length, by columns, with rows of zeros that fill the last four.
        "increments": np.zeros((slots + 1 if dense else 0, size, states + -states % 4)),
        "change": np.zeros(states + -states % 4),
        **{name: np.zeros((size * dense, size * dense)) for name in ("power", "square")},
    }
    if dense:
        usual = Call(_advance_by_matrix, fields, scratch=("z", "change"))
    else:
        parts = max(1, math.ceil(growth * step))  # to scale and square would fill the matrix
        increment = _sparse_increment(starts, columns, values, step / parts)
        usual = Call(_advance_by_sparse, fields | increment | {"step": step, "parts": parts})
    other = Entry(Call(_advance, fields), gate=timeline.status[UNTRIED, ...])
    return Program([Entry(usual), other])


def _sparse_increment(
    starts: np.ndarray, columns: np.ndarray, values: np.ndarray, h: float
) -> dict[str, np.ndarray]:
    """Return exp(A h) − I by rows, or no rows if its product would cost more than the series."""
    from scipy.sparse import csr_array

    size = len(starts) - 1
    scaled = total = term = csr_array((values * h, columns, starts), (size, size), copy=True)
    budget = MOST_FILL * (len(values) + size)
    for k in range(2, TERMS + 1):
        products = np.diff(starts)[term.indices].sum()
        if total.nnz > budget or products > MOST_FILL * budget:
            total = csr_array((0, size))
            break
        term = term @ scaled / k
        total = total + term
        # Units can make the first terms look small, so half of the series is always taken.
        if k >= TERMS // 2 and np.abs(term.data).max(initial=0) < NEGLIGIBLE:
            break
    total.sort_indices()
    first, column = total.indptr.astype(np.int64), total.indices.astype(np.int64)
    return {"first": first, "column": column, "increment": total.data}


def _growth(starts: np.ndarray, columns: np.ndarray, values: np.ndarray) -> float:
    """Return ‖|A|ᵖ‖^(1/p) for p = TERMS, which bounds the series' last term.

    Unlike ‖A‖ it barely depends on the units of the states, so A needs no balancing.
    """
    size, sizes, logarithm = len(starts) - 1, np.abs(values), 0.0
    rows, reach = np.arange(size).repeat(starts[1:] - starts[:-1]), np.ones(size)

    def product(vector: np.ndarray) -> np.ndarray:
        return np.bincount(rows, sizes * vector[columns], size)

    if size <= sparse.MOST_DENSE:  # a plain array's is quicker
        product = sparse.assemble(rows, columns, sizes, (size, size), size).dot
    for _ in range(TERMS):
        reach = product(reach)
        peak = reach.item(reach.argmax())  # quicker than max
        if peak == 0:
            return 0.0
        logarithm += math.log(peak)
        reach = reach / peak
    return math.exp(logarithm / TERMS)


def _advance_by_matrix(self: Fields) -> None:
    slot = _slot(self)
    if self.lengths[slot] == self.times[H]:
        _gather(self)
        _multiply(self, slot)
    else:
        self.status[UNTRIED] = 1


@seldom
def _advance_by_sparse(self: Fields) -> None:
    if self.times[H] != self.step or len(self.first) == 1:
        self.status[UNTRIED] = 1
        return
    _gather(self)
    z, change = self.z, self.total
    for _ in range(self.parts):
        breathe()
        for i in range(len(z)):
            # Without a sign, an index needs no test for counting from the end.
            k, end, one = np.uint64(self.first[i]), np.uint64(self.first[i + 1]), np.uint64(1)
            even = odd = 0.0  # one sum would have to wait for each of its terms
            while k + one < end:
                even += self.increment[k] * z[np.uint64(self.column[k])]
                odd += self.increment[k + one] * z[np.uint64(self.column[k + one])]
                k += one + one
            if k < end:
                even += self.increment[k] * z[np.uint64(self.column[k])]
            change[i] = even + odd
        for i in range(len(z)):
            z[i] += change[i]
    for i in range(self.states):
        self.memory[self.cells[i]] = z[i]


@seldom
def _advance(self: Fields) -> None:
    """Take a step of a new length."""
    self.status[UNTRIED] = 0
    _gather(self)
    h, last = self.times[H], len(self.lengths) - 1
    slot = _slot(self) if self.status[WHOLE] else last  # other lengths are unlikely to come again
    if self.lengths[slot] != h:
        if len(self.increments) == 0 or (slot == last and self.growth * h < len(self.z)):
            _advance_by_series(self, h)
            return
        _exponentiate(self, h, slot)
    _multiply(self, slot)


def _gather(self: Fields) -> None:
    for j in range(len(self.z)):
        self.z[j] = self.memory[self.cells[j]]


def _slot(self: Fields) -> int:
    """Return the slot that has this step's length, or else a free one, or else the last."""
    h, slot = self.times[H], 0
    while self.lengths[slot] != h and self.lengths[slot] != 0 and slot < len(self.lengths) - 1:
        slot += 1
    return slot


def _multiply(self: Fields, slot: int) -> None:
    """Four rows at a time share a vector register, and each is still summed in order."""
    z, E, change = self.z, self.increments[slot], self.change
    for quarter in range(len(change) // 4):
        i, a, b, c, d = 4 * quarter, 0.0, 0.0, 0.0, 0.0
        for j in range(len(z)):
            a, b = a + E[j, i] * z[j], b + E[j, i + 1] * z[j]
            c, d = c + E[j, i + 2] * z[j], d + E[j, i + 3] * z[j]
        change[i], change[i + 1], change[i + 2], change[i + 3] = a, b, c, d
    for i in range(self.states):
        self.memory[self.cells[i]] = z[i] + change[i]


def _advance_by_series(self: Fields, h: float) -> None:
    parts = max(1, math.ceil(self.growth * h))
    for _ in range(parts):
        breathe()
        change = _series(self, self.z, h / parts)
        for i in range(len(change)):
            self.z[i] += change[i]
    for i in range(self.states):
        self.memory[self.cells[i]] = self.z[i]


def _series(self: Fields, z: Any, h: float) -> Any:
    """Return (exp(A h) − I) z. Leaving out I keeps the digits of a small change."""
    total, term, following = self.total, self.term, self.following
    for i in range(len(z)):
        total[i], term[i] = 0.0, z[i]
    for k in range(1, TERMS + 1):
        settled = True
        for i in range(len(z)):
            product = 0.0
            for entry in range(self.starts[i], self.starts[i + 1]):
                product += self.values[entry] * term[self.columns[entry]]
            following[i] = product * (h / k)
            total[i] += following[i]
            settled &= abs(following[i]) <= 1e-18 * abs(total[i]) + 1e-300
        if settled:
            break
        term, following = following, term
    return total


def _exponentiate(self: Fields, h: float, slot: int) -> None:
    """Store exp(A h) − I in a slot, by scaling and squaring."""
    size = len(self.z)
    halvings = math.ceil(math.log2(max(1.0, self.growth * h)))
    E, square = self.power, self.square
    unit = square[0]  # free until the squaring starts
    for j in range(size):
        breathe()
        for i in range(size):
            unit[i] = i == j
        column = _series(self, unit, h / 2.0**halvings)
        for i in range(size):
            E[i, j] = column[i]
    for _ in range(halvings):  # (I + E)² − I = 2 E + E²
        for i in range(size):
            breathe()
            for j in range(size):
                square[i, j] = 2 * E[i, j]
            for k in range(size):
                factor = E[i, k]
                for j in range(size):
                    square[i, j] += factor * E[k, j]
        E, square = square, E
    for i in range(self.states):
        for j in range(size):
            self.increments[slot, j, i] = E[i, j]
    self.lengths[slot] = h
