"""Solves an algebraic loop by Newton's method on the signals at which it is torn."""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from shakeloop.errors import SimulationError
from shakeloop.solvers.kernels import Call, Fields, Program, run
from shakeloop.solvers.lu import factorise, solve

MOST_UNKNOWNS = 1000  # the Jacobian is dense
MOST_ITERATIONS = 200
SINGULAR = 1e-8  # a pivot this small is lost in the error of the finite differences


def algebraic_loop(
    body: Program,
    guesses: list[int],
    values: list[int],
    memory: np.ndarray,
    explain: Callable[[], SimulationError],
) -> Call:
    """Return the call that varies `memory[guesses]` until `body` gives the same at `values`."""
    size = len(guesses)
    fields = {
        "body": body,
        "memory": memory,
        "guesses": np.array(guesses, np.int64),
        "values": np.array(values, np.int64),
        "scale": np.full(size, 1e-3),  # the largest size that each signal has had
        "residual": np.zeros(size),
        "change": np.zeros(size),
        "jacobian": np.zeros((size, size)),
        "pivots": np.zeros(size, np.int64),
    }
    return Call(_solve, fields, explain=explain)


def _solve(self: Fields) -> None:
    memory, guesses = self.memory, self.guesses
    best = math.inf
    for iteration in range(MOST_ITERATIONS):
        norm = _residual(self)
        if iteration and (norm <= 1e-14 or (norm <= 1e-10 and norm > best / 2)):
            return
        if iteration and not norm < best:  # overshot: take half of the last step back
            for i in range(len(guesses)):
                self.change[i] /= 2
                memory[guesses[i]] -= self.change[i]
            continue
        for i in range(len(guesses)):
            self.scale[i] = max(self.scale[i], abs(memory[guesses[i]]))
        best = _norm(self)
        if not _newton_step(self):
            break
    raise FloatingPointError


def _residual(self: Fields) -> float:
    run(self.body)
    for i in range(len(self.guesses)):
        self.residual[i] = self.memory[self.values[i]] - self.memory[self.guesses[i]]
    return _norm(self)


def _norm(self: Fields) -> float:
    norm = 0.0
    for i in range(len(self.guesses)):
        norm += abs(self.residual[i]) / self.scale[i]
    return norm


def _newton_step(self: Fields) -> bool:
    memory, guesses, scale = self.memory, self.guesses, self.scale
    for j in range(len(guesses)):
        held = memory[guesses[j]]
        nudge = 1e-6 * max(scale[j], abs(self.residual[j]))
        memory[guesses[j]] += nudge
        run(self.body)
        for i in range(len(guesses)):
            moved = memory[self.values[i]] - memory[guesses[i]]
            self.jacobian[i, j] = (self.residual[i] - moved) / nudge * scale[j] / scale[i]
        memory[guesses[j]] = held
    if factorise(self.jacobian, self.pivots) < SINGULAR:
        return False
    for i in range(len(guesses)):
        self.change[i] = self.residual[i] / scale[i]
    solve(self.jacobian, self.pivots, self.change)
    for i in range(len(guesses)):
        self.change[i] *= scale[i]
        memory[guesses[i]] += self.change[i]
    return True
