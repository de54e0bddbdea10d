"""Explicit Runge-Kutta solvers, and the step control that they share with the stiff one."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from shakeloop.errors import SimulationError
from shakeloop.solvers.event_loop import ROUNDING
from shakeloop.solvers.kernels import Call, Fields, Program, run
from shakeloop.solvers.timeline import START, H, T, Timeline


@dataclass
class Ode:
    """x' = f(t, x), where running `derivatives` fills `x_dot` from `x`."""

    x: np.ndarray
    x_dot: np.ndarray
    derivatives: Program
    timeline: Timeline
    rtol: float
    atol: float
    stalled: Callable[[int], SimulationError]  # the error for a state that no step can follow

    def call(self, kernel: Callable[[Fields], None], a: Any, error: Any, **more: Any) -> Call:
        """Return a solver's call, for the rows `a` of a tableau whose last row gives the step."""
        tableau = np.array([[*row, *[0.0] * (len(a) - len(row))] for row in a])
        worst = np.zeros(1, np.int64)
        fields = {
            "x": self.x,
            "x_dot": self.x_dot,
            "derivatives": self.derivatives,
            "times": self.timeline.times,
            "a": tableau,
            "c": tableau.sum(axis=1),
            "error_weights": np.array(error, float),
            "x0": np.zeros_like(self.x),
            "k": np.zeros((len(a), len(self.x))),
            "rtol": self.rtol,
            "atol": self.atol,
            "proposal": np.full(1, math.inf),
            "worst": worst,
        }
        return Call(kernel, fields | more, explain=lambda: self.stalled(int(worst[0])))


def rk4(ode: Ode) -> Call:
    """The classical fourth-order method, with no error control."""
    return ode.call(_fixed, [[], [1 / 2], [0, 1 / 2], [0, 0, 1], [1 / 6, 1 / 3, 1 / 3, 1 / 6]], [])


def dormand_prince(ode: Ode) -> Call:
    """The adaptive 5(4) pair of Dormand and Prince (1980)."""
    a = [
        [],
        [1 / 5],
        [3 / 40, 9 / 40],
        [44 / 45, -56 / 15, 32 / 9],
        [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729],
        [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656],
        [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84],
    ]
    error = [71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40]
    return ode.call(_adaptive, a, error)


def _fixed(self: Fields) -> None:
    copy(self.x, self.x0)
    for stage in range(len(self.a) - 1):
        enter_stage(self, stage)
        evaluate(self)
        copy(self.x_dot, self.k[stage])
    enter_stage(self, len(self.a) - 1)


def _adaptive(self: Fields) -> None:
    begin_step(self)
    first = 0
    while True:
        for stage in range(first, len(self.a)):
            enter_stage(self, stage)
            evaluate(self)
            copy(self.x_dot, self.k[stage])
        first = 1  # the slope at the start holds for a shorter step too
        estimate_error(self, self.x_dot)
        if accept(self, error_norm(self, self.x_dot), 5):
            return


def copy(source: Any, target: Any) -> None:
    for i in range(len(source)):
        target[i] = source[i]


def begin_step(self: Fields) -> None:
    """Save the state, and cut what remains into equal steps no longer than the one proposed."""
    copy(self.x, self.x0)
    if self.proposal[0] < self.times[H]:
        self.times[H] /= np.ceil(self.times[H] / self.proposal[0])


def enter_stage(self: Fields, stage: int) -> None:
    """Set the time of a stage, and its state as far as the earlier stages give it."""
    h = self.times[H]
    self.times[T] = self.times[START] + self.c[stage] * h
    for i in range(len(self.x)):
        slope = 0.0
        for earlier in range(stage):
            slope += self.a[stage, earlier] * self.k[earlier, i]
        self.x[i] = self.x0[i] + h * slope


def evaluate(self: Fields) -> None:
    for i in range(len(self.x_dot)):
        self.x_dot[i] = 0.0  # the states of a disabled block stand still
    run(self.derivatives)


def estimate_error(self: Fields, error: Any) -> None:
    for i in range(len(error)):
        slope = 0.0
        for stage in range(len(self.error_weights)):
            slope += self.error_weights[stage] * self.k[stage, i]
        error[i] = self.times[H] * slope


def error_norm(self: Fields, error: Any) -> float:
    """Return the largest error over its tolerance, so that calm states cannot dilute it."""
    norm = 0.0
    for i in range(len(error)):
        ratio = abs(error[i]) / (self.atol + self.rtol * max(abs(self.x0[i]), abs(self.x[i])))
        if not ratio <= norm:
            self.worst[0] = i
            if math.isnan(ratio):
                return math.inf
            norm = ratio
    return norm


def accept(self: Fields, norm: float, order: int) -> bool:
    """Judge a step by its error, and choose the length of the next or of another try."""
    h = self.times[H]
    factor = 5.0 if norm < 1e-4 else min(5.0, max(0.1, 0.9 * norm ** (-1 / order)))
    if norm <= 1:
        # A step that an event cut short says nothing against a longer one.
        self.proposal[0] = max(h * factor, self.proposal[0]) if factor >= 1 else h * factor
        return True
    self.times[H] = self.proposal[0] = h * factor
    if h * factor <= ROUNDING * self.times[START] + 1e-30:
        raise FloatingPointError
    return False
