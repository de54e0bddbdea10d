"""Finds the spring forces that agree with the end of an implicit step."""

from __future__ import annotations

import math
from typing import Any

from shakeloop.blocks.fields import Field, Work
from shakeloop.solvers import sparse
from shakeloop.solvers.integrators.contract import Integrator, Step
from shakeloop.solvers.integrators.recurrence import INPUTS, run_rows
from shakeloop.solvers.integrators.splitting import Implicit
from shakeloop.solvers.kernels import Fields
from shakeloop.solvers.sparse import solve_band, times
from shakeloop.structures import spring_kernels as springs
from shakeloop.structures.equations import Equations
from shakeloop.structures.spring_set import switches

TOLERANCE = 1e-7  # on a spring's force, relative to the largest
LATE_TOLERANCE = 1e-5  # after many iterations, since laws with rates are followed less closely
MOST_ITERATIONS = 200
QUICK = 0.01  # an error that shrinks by this factor an iteration needs no tangent
NUDGE = 1e-8  # of a drift, to measure a tangent
ACCEPTED, DIRECTION, ERROR, SLOPE, DRIFT, SPEED = range(6)  # the rows of `search`


def declarations(dofs: int, count: int) -> dict[str, Field]:
    return {
        "remainder": Work(count),
        "search": Work((SPEED + 1, count)),
        "tangent": Work(),
        "change": Work(dofs),
    }


def prepare(equations: Equations, system: Step, method: Integrator) -> dict[str, Any]:
    effective, width, (alpha, beta, gamma) = 0 * system.M, 0, (0.0, 0.0, 0.0)
    if iterates := method.iterates and equations.springs.count > 0:
        assert isinstance(method, Implicit)
        effective, (alpha, beta, gamma) = method.effective_mass(system), method.weights
        spans = sparse.windows(spans=equations.across)["spans"].shape[1]
        width = max(sparse.reach(effective), spans - 1)
    band = sparse.band(effective, width)
    return {
        **switches(iterates=iterates),
        "effective": band,
        "tangent": band,
        "force_weight": 1.0 + alpha,
        "drift_weight": float(beta * system.h**2),
        "speed_weight": float(gamma * system.h),
    }


def load(self: Fields, d: int, v: int, duration: float) -> float:
    """Load the springs with the motion in these cells, and return the scale of their forces."""
    displacement, velocity = self.cells[d:], self.cells[v:]
    for s in range(len(self.drift)):
        self.drift[s] = times(self.spans, self.spans_from, s, displacement)
        self.speed[s] = times(self.spans, self.spans_from, s, velocity)
    if self.fails:
        springs.note_failures(self, duration / self.time_ratio)
    return _remainders(self, duration)


def _remainders(self: Fields, duration: float) -> float:
    springs.load_after(self, duration)
    scale = 0.0
    for s in range(len(self.drift)):
        linear = self.initial_stiffness[s] * self.drift[s] + self.initial_damping[s] * self.speed[s]
        self.remainder[s] = self.spring_force[s] - linear
        scale = max(scale, abs(self.spring_force[s]) + abs(linear))
    return scale


def iterate(self: Fields, phase: int, duration: float) -> None:
    """Start from the last step's remainders. Use the initial slopes for as long as that is quick.

    After that it is Newton's method. A move that raises the error is halved, since a law's
    corners can otherwise trap the iteration in a cycle.
    """
    count, first, search = len(self.drift), self.phases[phase, INPUTS], self.search
    guess, least, halvings, worst = self.cells[first : first + count], math.inf, 0, 0
    for iteration in range(MOST_ITERATIONS):
        run_rows(self, phase, self.cells)
        scale = load(self, self.half, self.half + len(self.change), duration)
        error, worst = 0.0, 0
        for s in range(count):
            search[ERROR, s] = self.remainder[s] - guess[s]
            error += search[ERROR, s] ** 2
            worst = s if abs(search[ERROR, s]) > abs(search[ERROR, worst]) else worst
        tolerance = (TOLERANCE if iteration < 20 else LATE_TOLERANCE) * scale
        if abs(search[ERROR, worst]) <= tolerance and error < math.inf:
            return
        if not error < least and halvings < 6:
            halvings += 1
        else:
            for s in range(count):
                search[ACCEPTED, s], search[DIRECTION, s] = guess[s], search[ERROR, s]
            if iteration > 3 or error > QUICK**2 * least:
                _add_tangent(self, duration)
            least, halvings = error, 0
        for s in range(count):
            guess[s] = search[ACCEPTED, s] + search[DIRECTION, s] / (1 << halvings)
    self.fail(
        "the iteration did not converge at storey (or spring) {}, whose force is out by {:.3g} N. "
        "Raise the rate, smooth its law, or use an explicit method. The error's .result has the "
        "response so far.",
        worst + 1,
        abs(search[ERROR, worst]),
    )


def _measure_slopes(self: Fields, duration: float) -> None:
    """Find how each remainder changes with acceleration across the spring, by a nudge onward.

    Odd and even springs take turns, which parts the two directions of one law.
    """
    search, move = self.search, self.drift_weight + self.speed_weight * duration
    for s in range(len(self.drift)):
        search[DRIFT, s], search[SPEED, s] = self.drift[s], self.speed[s]
    for turn in range(2):
        for s in range(turn, len(self.drift), 2):
            size = NUDGE * (abs(self.drift[s]) + abs(self.speed[s]) * duration) + 1e-16
            search[SLOPE, s] = math.copysign(size / move, self.drift[s] - self.last_drift[s])
            self.drift[s] += self.drift_weight * search[SLOPE, s]
            self.speed[s] += self.speed_weight * search[SLOPE, s]
        _remainders(self, duration)
        for s in range(turn, len(self.drift), 2):
            before = search[ACCEPTED, s] + search[ERROR, s]
            search[SLOPE, s] = (self.remainder[s] - before) / search[SLOPE, s]
            self.drift[s], self.speed[s] = search[DRIFT, s], search[SPEED, s]


def _add_tangent(self: Fields, duration: float) -> None:
    """Turn the direction of search into Newton's."""
    _measure_slopes(self, duration)
    search, spans, width = self.search, self.spans, self.tangent.shape[1] >> 1
    for i in range(len(self.change)):
        self.change[i] = 0.0
        for j in range(self.tangent.shape[1]):
            self.tangent[i, j] = self.effective[i, j]
    for s in range(len(spans)):
        for i in range(spans.shape[1]):
            row, share = self.spans_from[s] + i, self.force_weight * spans[s, i]
            self.change[row] -= share * search[ERROR, s]
            for j in range(spans.shape[1]):
                self.tangent[row, width + j - i] += share * search[SLOPE, s] * spans[s, j]
    solve_band(self.tangent, self.change)
    for s in range(len(spans)):
        search[DIRECTION, s] += search[SLOPE, s] * times(spans, self.spans_from, s, self.change)
