"""Records an integrator's step as rows of arithmetic on one array, which one kernel can run.

A row sets a cell to a weighted sum of others. Solving a system is rows too, those of its
triangular factors, so every integrator costs as the entries of its matrices.

The array starts with two equal halves: what the last step left, and what this one would leave.
A step reads the first and writes the second, so it can be tried again until it is accepted.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from shakeloop.solvers import sparse
from shakeloop.solvers.integrators.contract import Integrator, Motion, Step, Vector
from shakeloop.solvers.sparse import Matrix

# The columns of `phases`: its rows, where its displacement and velocity are, and its inputs.
# Phase 0 starts a run, and each later one follows a measurement. The last line is the predictor.
FIRST_ROW, END_ROW, TARGET, TARGET_VELOCITY, INPUTS = range(5)
CARRIED = 14  # vectors in each half: the motion, and room for the predictor


def run_rows(self: Any, phase: int, cells: Any) -> None:
    """Run a phase, in a kernel that has the fields of a `Recurrence`."""
    # The rows were made to fit, and `flat` spares them the checks of bounds.
    values, weights, terms = cells.flat, self.weights.flat, self.terms.flat
    ends, results = self.row_ends.flat, self.results.flat
    k = ends[self.phases[phase, FIRST_ROW]]
    for row in range(self.phases[phase, FIRST_ROW], self.phases[phase, END_ROW]):
        total, end = 0.0, ends[row + 1]
        while k < end:
            total += weights[k] * values[terms[k]]
            k += 1
        values[results[row]] = total


def accept(self: Any) -> None:
    """Make the step that was last tried the start of the next, in a kernel."""
    cells = self.cells.flat
    for i in range(self.carried):
        cells[i] = cells[self.half + i]


class Recurrence(Step):
    """The matrices `by_input` turn the inputs into the load, the impulse and the rest of r.

    `linear` has the parts of K and C0 that the inputs omit. Unless `live`, all inputs are
    those of the step's end, and the load is interpolated for the measurements before it.
    """

    def __init__(
        self,
        method: Integrator,
        system: Step,
        linear: tuple[Matrix, Matrix],
        by_input: tuple[Matrix, Matrix, Matrix],
        *,
        live: bool,
    ) -> None:
        vars(self).update(vars(system))
        self._method, self._linear, self._by_input, self._live = method, linear, by_input, live
        self._dofs, self._inputs = self.M.shape[0], by_input[0].shape[1]
        self._half = CARRIED * self._dofs
        self._width = 2 * self._half + (method.measurements + 1) * (12 * self._dofs + self._inputs)
        self._used = 0
        self._rows: list[list[tuple[Any, Vector]]] = [[]]
        self._places: list[list[int]] = []
        self.start = Motion(*(self._cells(self._reserve(self._dofs)) for _ in Motion._fields))
        self._target = self.start.target
        self._finish(*method.advance(self), self._target, self.start.target)
        self._begin()

    def _reserve(self, count: int) -> Any:
        self._used += count
        return np.arange(self._used - count, self._used)

    def _cells(self, places: Any) -> Vector:
        shape = len(places), self._width
        return sparse.assemble(np.arange(len(places)), places, 1, shape, self._dofs)

    def _store(self, vector: Vector) -> tuple[int, Vector]:
        places = self._reserve(self._dofs)
        self._rows[-1].append((places, vector))
        return places[0], self._cells(places)

    def _read(self, d: Vector, v: Vector, at: list[int]) -> Vector:
        """Open a phase, and return the restoring force in terms of its inputs."""
        self._used = max(self._used, 2 * self._half)
        places = self._reserve(self._inputs)
        self._rows.append([])
        self._places.append([*at, places[0]])
        self.load, self.impulse, rest = (by @ self._cells(places) for by in self._by_input)
        return self._linear[0] @ d + self._linear[1] @ v + rest

    def measure(self, d: Vector, v: Vector) -> tuple[Vector, Vector, Vector]:
        (d_at, d), (v_at, v) = self._store(d), self._store(v)
        r = self._read(d, v, [d_at, v_at])
        if not self._live:
            part = len(self._places) / self._method.measurements
            self.load = (1 - part) * self.start.f + part * self.load
        self._target = d
        return d, v, r

    def matrix(self, array: Any) -> Matrix:
        return sparse.stored(array, self._dofs)

    def solve(self, matrix: Matrix, vector: Vector) -> Vector:
        if sparse.reach(matrix) == 0:
            return self._store(sparse.inverse(matrix) @ vector)[1]
        lower, upper, pivots = sparse.factors(matrix)
        places = self._reserve(self._dofs)
        x = self._cells(places)
        scale = sparse.diagonal(1 / pivots, self._dofs)
        self._rows[-1].append((places, vector - lower @ x))
        self._rows[-1].append((places[::-1], (scale @ (x - upper @ x))[::-1]))
        return x

    def _finish(self, d: Vector, v: Vector, a: Vector, r: Vector, *targets: Vector) -> None:
        for k, vector in enumerate((d, v, a, r, self.load, *targets)):
            self._rows[-1].append((self._half + k * self._dofs + np.arange(self._dofs), vector))

    def _begin(self) -> None:
        """Record the first phase, which finds the acceleration from the initial conditions."""
        d, v, h = self.start.d, self.start.v, self.h
        r = self._read(d, v, [0, self._dofs])
        a = self.solve(self.M, self.load - r - self.C @ v)
        self._finish(d, v, a, r, d, d - h * v + h**2 / 2 * a)

    def fields(self, displacement: Any, velocity: Any) -> dict[str, Any]:
        """Return what `run_rows` needs, and the array `cells` for these initial conditions."""
        ordered = [self._rows[-1], *self._rows[1:-1], self._rows[0]]
        phases = [[(at, *sparse.entries(vector)) for at, vector in rows] for rows in ordered]
        for _ in range(2):  # drop what the method never reads, then what only that read
            read = np.zeros(self._width, bool)
            read[: 3 * self._dofs] = True
            read[np.concatenate([part[2] for parts in phases for part in parts])] = True
            carried = read[: self._half].reshape(CARRIED, -1).any(axis=1)
            unread = self._half + self._dofs * np.flatnonzero(~carried)
            phases = [[part for part in parts if part[0][0] not in unread] for parts in phases]

        parts = [part for parts in phases for part in parts]
        lengths = [np.bincount(rows, minlength=len(at)) for at, rows, _, _ in parts]
        ends = np.cumsum([0, *(len(parts) * self._dofs for parts in phases)])
        places = [self._places[-1], *self._places[:-1], self._places[0]]
        cells = np.zeros(self._used)
        cells[: self._dofs], cells[self._dofs : 2 * self._dofs] = displacement, velocity
        return {
            "phases": np.column_stack([ends[:-1], ends[1:], places]),
            "results": np.concatenate([part[0] for part in parts]),
            "row_ends": np.cumsum(np.concatenate([[0], *lengths])),
            "terms": np.concatenate([part[2] for part in parts]),
            "weights": np.concatenate([part[3] for part in parts]),
            "cells": cells,
            "half": self._half,
            "carried": int(self._places[0][1] + self._dofs),
        }
